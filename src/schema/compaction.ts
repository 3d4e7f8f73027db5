/** The `compaction` option: Cassandra's strategies, and the sub-options that each understands. */
import { ConfigurationError } from '../base/errors.ts';
import { isDecimal, isInt, isWhole, qualifiedClass, type SubOptions } from './setting.ts';

/** Says what is wrong with a sub-option's value, if anything. */
type Check = (value: string, name: string) => string | undefined;
type Checks = Readonly<Record<string, Check>>;

const PACKAGE = 'org.apache.cassandra.db.compaction';
export const LEVELED = `${PACKAGE}.LeveledCompactionStrategy`;

const anything: Check = () => undefined;

const flag: Check = (value, name) =>
  /^(true|false)$/i.test(value) ? undefined : `${name} should either be 'true' or 'false', not ${value}`;

const threshold: Check = (value, name) =>
  isInt(value) && /^\d/.test(value)
    ? undefined
    : `Invalid value ${value} for '${name}' compaction sub-option - must be an integer`;

function whole(least: number): Check {
  return (value, name) => {
    if (!isWhole(value)) return `${value} is not a parsable int (base10) for ${name}`;
    return Number(value) < least ? `${name} must be at least ${least}, but was ${value}` : undefined;
  };
}

function decimal(least: number): Check {
  return (value, name) => {
    if (!isDecimal(value)) return `${value} is not a parsable float for ${name}`;
    return Number(value) < least ? `${name} must be at least ${least}, but was ${value}` : undefined;
  };
}

function matching(pattern: RegExp): Check {
  return (value, name) => (pattern.test(value) ? undefined : `${value} is not valid for ${name}`);
}

const size = matching(/^\d+(\.\d*)?(e[+-]?\d+)? ?([kKMGTPE]i?)?B$/);

const COMMON: Checks = {
  enabled: flag,
  log_all: flag,
  only_purge_repaired_tombstones: anything,
  provide_overlapping_tombstones: (value, name) =>
    /^(none|row|cell)$/i.test(value)
      ? undefined
      : `Invalid value ${value.toUpperCase()} for '${name}' compaction sub-option - must be one of the following [NONE, ROW, CELL].`,
  tombstone_compaction_interval: whole(0),
  tombstone_threshold: decimal(0),
  unchecked_tombstone_compaction: flag,
};

const TIERED: Checks = {
  ...COMMON,
  bucket_high: decimal(-Infinity),
  bucket_low: decimal(-Infinity),
  max_threshold: threshold,
  min_sstable_size: whole(0),
  min_threshold: threshold,
};

const STRATEGIES: ReadonlyMap<string, Checks> = new Map(
  Object.entries<Checks>({
    [`${PACKAGE}.SizeTieredCompactionStrategy`]: TIERED,
    [LEVELED]: { ...TIERED, fanout_size: whole(1), single_sstable_uplevel: anything, sstable_size_in_mb: whole(1) },
    [`${PACKAGE}.TimeWindowCompactionStrategy`]: {
      ...TIERED,
      compaction_window_size: whole(1),
      compaction_window_unit: matching(/^(MINUTES|HOURS|DAYS)$/),
      expired_sstable_check_frequency_seconds: whole(0),
      timestamp_resolution: matching(/^(MILLI|MICRO|NANO)?SECONDS$/),
      unsafe_aggressive_sstable_expiration: flag,
    },
    [`${PACKAGE}.UnifiedCompactionStrategy`]: {
      ...COMMON,
      base_shard_count: whole(1),
      expired_sstable_check_frequency_seconds: whole(1),
      flush_size_override: size,
      max_sstables_to_compact: whole(-Infinity),
      min_sstable_size: size,
      overlap_inclusion_method: matching(/^(none|single|transitive)$/i),
      scaling_parameters: matching(/^ *(N|[LT+-]?\d+) *(, *(N|[LT+-]?\d+) *){0,31}$/),
      sstable_growth: matching(/^(\d+(\.\d*)?%|0?\.\d+|[01](\.0*)?)$/),
      target_sstable_size: size,
      unsafe_aggressive_sstable_expiration: flag,
    },
  }),
);

/** Returns the option as Cassandra shows it back. */
export function parseCompaction({ class: name, ...given }: SubOptions): SubOptions {
  if (name === undefined) throw new ConfigurationError("Missing sub-option 'class' for the 'compaction' option");
  const strategy = qualifiedClass(name, PACKAGE);
  const checks = STRATEGIES.get(strategy);
  if (!checks) throw new ConfigurationError(`Unable to find compaction strategy class '${strategy}'`);

  const unknown = Object.keys(given).filter((key) => !Object.hasOwn(checks, key));
  if (unknown.length > 0) {
    const shortName = strategy.slice(PACKAGE.length + 1);
    throw new ConfigurationError(`Properties specified [${unknown.join(', ')}] are not understood by ${shortName}`);
  }
  for (const [key, value] of Object.entries(given)) {
    const fault = checks[key](value, key);
    if (fault) throw new ConfigurationError(fault);
  }
  if (!('min_threshold' in checks)) return { class: strategy, ...given };
  const options = { class: strategy, max_threshold: '32', min_threshold: '4', ...given };
  checkTiers(options);
  return options;
}

function checkTiers({ min_threshold, max_threshold, bucket_low = '0.5', bucket_high = '1.5' }: SubOptions): void {
  const [min, max] = [Number(min_threshold), Number(max_threshold)];
  if (Number(bucket_high) <= Number(bucket_low)) {
    throw new ConfigurationError(
      `bucket_high value (${bucket_high}) is less than or equal to the bucket_low value (${bucket_low})`,
    );
  }
  if (min === 0 || max === 0) {
    throw new ConfigurationError(
      "Disabling compaction by setting compaction thresholds to 0 has been removed, set the compaction option 'enabled' to false instead.",
    );
  }
  if (min < 2) throw new ConfigurationError(`Min compaction threshold cannot be less than 2 (got ${min})`);
  if (min > max) {
    throw new ConfigurationError(
      `Min compaction threshold (got ${min}) cannot be greater than max compaction threshold (got ${max})`,
    );
  }
}
