/** The policies of the `speculative_retry` and `additional_write_policy` options. */
import { ConfigurationError } from '../base/errors.ts';
import { isDecimal, MAX_INT } from './setting.ts';

/** Returns the policy as Cassandra shows it back: `ALWAYS`, `NEVER`, `99p`, `50ms` or `MAX(99p,50ms)`. */
export function parseSpeculation(text: string, option: string): string {
  const invalid = `Invalid value ${text} for option '${option}'`;

  function threshold(part: string): string {
    const [, digits = '', unit = ''] = /^([\d.]+)(ms|p|percentile)$/i.exec(part) ?? [];
    if (!isDecimal(digits)) throw new ConfigurationError(invalid);
    const amount = Number(digits);
    if (unit.toLowerCase() === 'ms') return `${Math.min(Math.trunc(amount), MAX_INT)}ms`;
    if (amount > 0 && amount < 100) return `${Number(amount.toFixed(4))}p`;
    throw new ConfigurationError(
      `Invalid value ${text} for PERCENTILE option '${option}': must be between (0.0 and 100.0)`,
    );
  }

  if (/^always$/i.test(text)) return 'ALWAYS';
  if (/^(never|none)$/i.test(text)) return 'NEVER';
  const hybrid = /^(min|max)\(([\w.]+)\s*,\s*([\w.]+)\)$/i.exec(text);
  if (!hybrid) return threshold(text);

  const parts = [threshold(hybrid[2]), threshold(hybrid[3])];
  const percentile = parts.find((part) => part.endsWith('p'));
  const fixed = parts.find((part) => part.endsWith('ms'));
  if (percentile && fixed) return `${hybrid[1].toUpperCase()}(${percentile},${fixed})`;
  throw new ConfigurationError(
    `${invalid}: MIN()/MAX() arguments should be of different types, but both are of type ${fixed ? 'FIXED' : 'PERCENTILE'}`,
  );
}
