/** Turns a restriction on `token(…)` into a span of partitions. */
import { InvalidRequestError } from '../../base/errors.ts';
import { EVERYTHING, type Keys, type Span, TOKEN_BYTES, type TokenBound } from '../../rows/keys.ts';
import type { Execution } from '../context.ts';
import type { Bound, Restriction } from './restriction.ts';

/** No key has it. As an upper bound it stands for the end of the ring, which is how clients close their last range. */
const MIN_TOKEN = -(2n ** 63n);

export function tokenSpan(keys: Keys, restriction: Restriction | undefined, execution: Execution): Span {
  if (restriction?.kind === 'range') return between(keys, restriction.lower, restriction.upper, execution);
  if (restriction?.kind !== 'equal') return EVERYTHING;
  const bound = { operand: restriction.operand, inclusive: true };
  return between(keys, bound, bound, execution);
}

function between(keys: Keys, lower: Bound | undefined, upper: Bound | undefined, execution: Execution): Span {
  const start = lower && bind(lower, execution);
  const end = upper && bind(upper, execution);
  return keys.tokens(start, end?.token === MIN_TOKEN ? undefined : end);
}

function bind({ operand, inclusive }: Bound, execution: Execution): TokenBound {
  const [value] = operand(execution);
  if (value instanceof Buffer && value.length === TOKEN_BYTES) return { token: value.readBigInt64BE(), inclusive };
  throw new InvalidRequestError(`Invalid ${value === null ? 'null' : 'unset or empty'} token value`);
}
