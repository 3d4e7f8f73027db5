/** The `caching` option. */
import { ConfigurationError } from '../base/errors.ts';
import { MAX_INT, type SubOptions } from './setting.ts';

/** Returns the option as Cassandra shows it back. */
export function parseCaching({ keys = 'NONE', rows_per_partition = 'NONE', ...unknown }: SubOptions): SubOptions {
  if (!/^(all|none)$/i.test(keys)) {
    throw new ConfigurationError(
      `Invalid value '${keys}' for caching sub-option 'keys': only 'ALL' and 'NONE' are allowed`,
    );
  }
  if (!/^(all|none|\d+)$/i.test(rows_per_partition)) {
    throw new ConfigurationError(
      `Invalid value '${rows_per_partition}' for caching sub-option 'rows_per_partition': only 'ALL', 'NONE', and integer values are allowed`,
    );
  }
  if (Object.keys(unknown).length > 0) {
    throw new ConfigurationError(
      `Invalid caching sub-options [${Object.keys(unknown).join(', ')}]: only 'keys' and 'rows_per_partition' are allowed`,
    );
  }
  return { keys: keys.toUpperCase(), rows_per_partition: rowCount(rows_per_partition) };
}

function rowCount(text: string): string {
  const count = Number(text);
  if (Number.isNaN(count)) return text.toUpperCase();
  if (count === 0) return 'NONE';
  return count >= MAX_INT ? 'ALL' : String(count);
}
