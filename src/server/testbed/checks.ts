/** Refuses a control's bad arguments, which come from untyped JavaScript and from the admin port too. */
import { InvalidRequestError } from '../../base/errors.ts';

export function refuse(message: string): never {
  throw new InvalidRequestError(message);
}

export function checkWhole(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  refuse(`${name} must be a whole number from ${least} to ${most}, but is ${String(value)}`);
}
