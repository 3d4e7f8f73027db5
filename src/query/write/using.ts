/** The timestamp and TTL of a write. */
import { InvalidRequestError } from '../../base/errors.ts';
import { getInt64, type Int64 } from '../../base/int64.ts';
import { viewOf } from '../../base/slice.ts';
import type { Using } from '../../cql/ast.ts';
import { MAX_TTL_SECONDS } from '../../schema/options.ts';
import { BIGINT, INT } from '../../types/types.ts';
import { UNSET } from '../api.ts';
import type { Execution, PlanContext } from '../context.ts';
import type { PlannedTerm } from '../terms/expression.ts';
import { planTerm } from '../terms/term.ts';

const MIN_INT64 = -(2n ** 63n);

export class UsingPlan {
  private readonly timestampTerm: PlannedTerm | undefined;
  private readonly ttlTerm: PlannedTerm | undefined;

  /** `keyspace` and `table` are those that the markers' metadata shows. */
  constructor({ timestamp, ttl }: Using, keyspace: string, table: string, context: PlanContext) {
    this.timestampTerm =
      timestamp && planTerm(timestamp, { keyspace, table, name: '[timestamp]', type: BIGINT }, context);
    this.ttlTerm = ttl && planTerm(ttl, { keyspace, table, name: '[ttl]', type: INT }, context);
  }

  /** Undefined where it is left out or unset. */
  timestamp(execution: Execution): Int64 | undefined {
    const value = this.timestampTerm ? this.timestampTerm.evaluate(execution) : UNSET;
    if (value === UNSET) return undefined;
    if (value === null || value.length === 0) throw new InvalidRequestError('Invalid null value of timestamp');
    return getInt64(viewOf(value), 0);
  }

  /** In seconds, with 0 for none. Undefined where it is left out or unset. */
  ttl(execution: Execution): number | undefined {
    const value = this.ttlTerm ? this.ttlTerm.evaluate(execution) : UNSET;
    if (value === UNSET) return undefined;
    const ttl = value === null || value.length === 0 ? 0 : value.readInt32BE();
    if (ttl < 0) throw new InvalidRequestError(`A TTL must be greater or equal to 0, but was ${ttl}`);
    if (ttl > MAX_TTL_SECONDS) {
      throw new InvalidRequestError(`ttl is too large. requested (${ttl}) maximum (${MAX_TTL_SECONDS})`);
    }
    return ttl;
  }
}

/** Overwriting a collection deletes just before the write, so the least timestamp of all cannot be used. */
export function checkTimestamp(timestamp: Int64): void {
  if (typeof timestamp === 'bigint' && timestamp === MIN_INT64) {
    throw new InvalidRequestError(`Out of bound timestamp, must be in [${MIN_INT64 + 1n}, ${-MIN_INT64 - 1n}]`);
  }
}
