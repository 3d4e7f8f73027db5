/** Quantities as the console writes them: three digits and a unit. */
type Units = readonly (readonly [size: number, name: string])[];

const SHORT = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat('en', { maximumSignificantDigits: 3, notation: 'compact' });
const PERCENT = new Intl.NumberFormat('en', { style: 'percent' });

const BYTES: Units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'].map((name, power) => [1024 ** power, name]);
const MICROS: Units = ['µs', 'ms', 's'].map((name, power) => [1000 ** power, name]);
const SECONDS: Units = [
  [1, 's'],
  [60, 'min'],
  [3600, 'h'],
  [86_400, 'd'],
];

function inUnits(amount: number, units: Units, round = (scaled: number) => scaled): string {
  const [size, name] = units.findLast(([each]) => amount >= each) ?? units[0];
  return `${SHORT.format(round(amount / size))} ${name}`;
}

export const count = (amount: number): string => COMPACT.format(amount);
export const percent = (fraction: number): string => PERCENT.format(fraction);
export const bytes = (amount: number): string => inUnits(amount, BYTES);
export const micros = (amount: number): string => inUnits(amount, MICROS);
export const age = (ms: number): string => inUnits(Math.max(ms, 0) / 1000, SECONDS, Math.round);
export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
