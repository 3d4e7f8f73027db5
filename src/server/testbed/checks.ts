/** Refuses a control's bad arguments, which come from untyped JavaScript and from the admin port too. */
import { InvalidRequestError } from '../../base/errors.ts';

export function refuse(message: string): never {
  throw new InvalidRequestError(message);
}

/** A misspelt option would otherwise be ignored. */
export function checkOptions(given: unknown, known: readonly string[]): void {
  if (typeof given !== 'object' || given === null) refuse(`Expected an object, with any of ${known.join(', ')}`);
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown !== undefined) refuse(`There is no option ${unknown}: expected ${known.join(', ')}`);
}

export function checkWhole(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  refuse(`${name} must be a whole number from ${least} to ${most}, but is ${String(value)}`);
}
