/** The value of a `WITH name = value` clause, and the ways to read it. Cassandra calls a wrong form a syntax error. */
import { CqlSyntaxError } from '../base/errors.ts';

export type Setting = string | ReadonlyMap<string, string>;
export type Settings = ReadonlyMap<string, Setting>;

/** The map that an option such as `compaction` holds. */
export type SubOptions = Readonly<Record<string, string>>;

export const MAX_INT = 2 ** 31 - 1;

export function isWhole(text: string): boolean {
  return /^[+-]?\d+$/.test(text);
}

export function isInt(text: string): boolean {
  return isWhole(text) && Number(text) === (Number(text) | 0);
}

export function isDecimal(text: string): boolean {
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text);
}

export function readText(setting: Setting, name: string): string {
  if (typeof setting === 'string') return setting;
  throw new CqlSyntaxError(`Invalid value for property '${name}'. It should be a string`);
}

export function readMap(setting: Setting, name: string): SubOptions {
  if (typeof setting !== 'string') return Object.fromEntries(setting);
  throw new CqlSyntaxError(`Invalid value for property '${name}'. It should be a map.`);
}

export function readBoolean(setting: Setting, name: string): boolean {
  const text = readText(setting, name);
  if (/^(1|true|yes)$/i.test(text)) return true;
  if (/^(0|false|no)$/i.test(text)) return false;
  throw new CqlSyntaxError(
    `Invalid boolean value ${text} for '${name}'. Positive values can be '1', 'true' or 'yes'. ` +
      "Negative values can be '0', 'false' or 'no'.",
  );
}

export function readInt(setting: Setting, name: string): number {
  const text = readText(setting, name);
  if (isInt(text)) return Number(text) | 0;
  throw new CqlSyntaxError(`Invalid integer value ${text} for '${name}'`);
}

export function readDouble(setting: Setting, name: string): number {
  const text = readText(setting, name);
  if (isDecimal(text)) return Number(text);
  throw new CqlSyntaxError(`Invalid double value ${text} for '${name}'`);
}

export function checkKnown(settings: Settings, known: readonly string[]): void {
  for (const name of settings.keys()) {
    if (!known.includes(name)) throw new CqlSyntaxError(`Unknown property '${name}'`);
  }
}

/** Users may leave out the Java package of a class that ships with Cassandra. */
export function qualifiedClass(name: string, javaPackage: string): string {
  return name.includes('.') ? name : `${javaPackage}.${name}`;
}
