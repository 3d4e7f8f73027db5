/** What the tools that imitate Cassandra's share: the `-F` flag, and how they write sizes and tables. */
import { Option } from 'commander';

export type Format = 'json' | 'yaml';

const SIZE_UNITS = ['bytes', 'KiB', 'MiB', 'GiB', 'TiB'];

export function formatOption(): Option {
  return new Option('-F, --format <FORMAT>', 'print data instead of text').choices(['json', 'yaml']);
}

export async function serialize(data: unknown, format: Format): Promise<string> {
  return format === 'json' ? JSON.stringify(data, undefined, 2) : (await import('yaml')).stringify(data).trimEnd();
}

export function formatSize(bytes: number | undefined): string {
  if (bytes === undefined) return '?';
  const power = Math.max(
    SIZE_UNITS.findLastIndex((_, index) => bytes >= 1024 ** index),
    0,
  );
  return `${Number((bytes / 1024 ** power).toFixed(2))} ${SIZE_UNITS[power]}`;
}

export function align(rows: readonly string[][], gap = '  '): string[] {
  const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, row.at(column)?.length ?? 0), 0));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])).join(gap));
}
