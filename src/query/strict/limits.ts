/** What a Cassandra node refuses or warns of, by the names and with the defaults of its `cassandra.yaml`. */
import { InvalidRequestError, ShortfallError } from '../../base/errors.ts';
import type { Consistency } from '../../base/consistency.ts';
import { type Address, formatAddress } from '../../env/network.ts';
import { DEFAULT_OPTIONS } from '../../schema/options.ts';
import type { Table } from '../../schema/table.ts';

export interface CassandraLimits {
  /** Without it, only traces look at the others. */
  readonly strict: boolean;
  readonly tombstoneWarnThreshold: number;
  readonly tombstoneFailureThreshold: number;
  /** In bytes. */
  readonly batchSizeWarnThreshold: number;
  readonly batchSizeFailThreshold: number;
  readonly materializedViewsEnabled: boolean;
  readonly dynamicDataMaskingEnabled: boolean;
  /** For a new table that names none, strict or not. */
  readonly defaultGcGraceSeconds: number;
}

export const DEFAULT_LIMITS: CassandraLimits = {
  strict: false,
  tombstoneWarnThreshold: 1000,
  tombstoneFailureThreshold: 100_000,
  batchSizeWarnThreshold: 5 * 1024,
  batchSizeFailThreshold: 50 * 1024,
  materializedViewsEnabled: false,
  dynamicDataMaskingEnabled: false,
  defaultGcGraceSeconds: DEFAULT_OPTIONS.gc_grace_seconds,
};

const LAST_EXPIRY_SECONDS = 2 ** 31 - 2;

export class TombstoneOverwhelmingError extends ShortfallError {
  constructor(node: Address, consistency: Consistency, required: number) {
    const message = `Operation failed - received 0 responses and 1 failures: READ_TOO_MANY_TOMBSTONES from /${formatAddress(node)}`;
    super(message, 'read', consistency, 0, required, [node.host]);
  }
}

export function checkViewsEnabled({ strict, materializedViewsEnabled }: CassandraLimits): void {
  if (strict && !materializedViewsEnabled) {
    throw new InvalidRequestError(
      'Materialized views are disabled. Enable in cassandra.yaml to use. Beside --strict, that is --materialized-views-enabled',
    );
  }
}

export function checkMaskingEnabled({ strict, dynamicDataMaskingEnabled }: CassandraLimits): void {
  if (strict && !dynamicDataMaskingEnabled) {
    throw new InvalidRequestError(
      'Cannot mask columns because dynamic data masking is not enabled. Beside --strict, enable it with --dynamic-data-masking-enabled',
    );
  }
}

/** Cassandra's default storage format ends in 2038. */
export function checkExpiry({ keyspace, name, options }: Table, ttl: number, nowSeconds: number): void {
  if (ttl === 0 || nowSeconds + ttl <= LAST_EXPIRY_SECONDS) return;
  const which = ttl === options.default_time_to_live ? 'default ttl' : 'ttl';
  throw new InvalidRequestError(
    `Request on table ${keyspace}.${name} with ${which} of ${ttl} seconds exceeds maximum supported expiration date of 2038-01-19T03:14:06+00:00. Use a lower TTL, or leave out --strict`,
  );
}
