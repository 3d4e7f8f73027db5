/** The Gregorian calendar over the whole range of `date` and `timestamp`, which is far wider than `Date`'s. */

export const MS_PER_DAY = 86_400_000;
/** The calendar repeats every 400 years, so `Date` only ever sees one such era. */
const ERA_YEARS = 400;
const ERA_DAYS = 146_097;

export interface CalendarDay {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

/** Days since 1970. A month or day out of range carries over. */
export function daysOf(year: number, month: number, day: number): number {
  const carried = Math.floor((month - 1) / 12);
  const eras = Math.floor((year + carried - 2000) / ERA_YEARS);
  return Date.UTC(year + carried - eras * ERA_YEARS, month - 1 - 12 * carried, day) / MS_PER_DAY + eras * ERA_DAYS;
}

export function calendarDayOf(days: number): CalendarDay {
  const eras = Math.floor(days / ERA_DAYS);
  const date = new Date((days - eras * ERA_DAYS) * MS_PER_DAY);
  return { year: date.getUTCFullYear() + eras * ERA_YEARS, month: date.getUTCMonth() + 1, day: date.getUTCDate() };
}

export function daysInMonth(year: number, month: number): number {
  return daysOf(year, month + 1, 1) - daysOf(year, month, 1);
}

/** Whole days since 1970, and the milliseconds into the next. */
export function splitMillis(millis: bigint): [days: number, rest: number] {
  const rest = (Number(millis % BigInt(MS_PER_DAY)) + MS_PER_DAY) % MS_PER_DAY;
  return [Number((millis - BigInt(rest)) / BigInt(MS_PER_DAY)), rest];
}

export function joinMillis(days: number, rest: number): bigint {
  return BigInt(days) * BigInt(MS_PER_DAY) + BigInt(rest);
}

/** A day that the new month lacks becomes its last. */
export function addMonths(millis: bigint, months: number): bigint {
  const [days, rest] = splitMillis(millis);
  const { year, month, day } = calendarDayOf(days);
  return joinMillis(daysOf(year, month + months, Math.min(day, daysInMonth(year, month + months))), rest);
}

export function padded(value: number, width: number): string {
  return String(value).padStart(width, '0');
}

/** As ISO 8601 has it: `2011-02-03`, with a sign before a year that is negative or has over four digits. */
export function formatDay(days: number): string {
  const { year, month, day } = calendarDayOf(days);
  return `${year < 0 ? '-' : year > 9999 ? '+' : ''}${padded(Math.abs(year), 4)}-${padded(month, 2)}-${padded(day, 2)}`;
}
