/** Writes a file's contents as `sstabledump` does: JSON with a row's parts and cells each on a line, in flat memory. */
import { keyParts, keyString } from './key-text.ts';
import type { OfflineFile } from './offline.ts';
import { type DumpOptions, Partitions, RawJson } from './partitions.ts';

export interface DumpLayout {
  /** None means all. */
  readonly included: readonly string[];
  readonly excluded: readonly string[];
  readonly form: 'array' | 'lines' | 'keys';
}

export function* dump(file: OfflineFile, options: DumpOptions & DumpLayout): Generator<string> {
  const { included, excluded, form } = options;
  const line = (depth: number): string => (form === 'lines' ? '' : `\n${'  '.repeat(depth)}`);
  const spread = (object: object, depth: number): string => {
    const members = membersOf(object).map(([name, value]) => {
      const cells = name === 'cells' && Array.isArray(value) ? value.map((cell) => line(depth + 2) + inline(cell)) : [];
      const flat = name === 'start' || name === 'end' ? spread(value as object, depth + 1) : inline(value);
      return `${line(depth + 1)}"${name}" : ${cells.length > 0 ? `[${cells.join()}${line(depth + 1)}]` : flat}`;
    });
    return `{${members.join()}${line(depth)}}`;
  };
  let count = 0;
  if (form !== 'lines') yield '[';
  for (const { key, partition, rows } of new Partitions(file, options)) {
    const text = keyString(file.table, key);
    if (excluded.includes(text) || (included.length > 0 && !included.includes(text))) continue;
    yield (count++ > 0 && form !== 'lines' ? ',' : '') + line(1);
    if (form === 'keys') {
      yield inline(keyParts(file.table, key));
      continue;
    }
    yield `{${line(2)}"table kind" : "REGULAR",${line(2)}"partition" : ${spread(partition, 2)},${line(2)}"rows" : [`;
    let rowCount = 0;
    for (const row of rows) yield (rowCount++ > 0 ? ',' : '') + line(3) + spread(row, 3);
    yield `${rowCount > 0 ? line(2) : ' '}]${line(1)}}${form === 'lines' ? '\n' : ''}`;
  }
  if (form !== 'lines') yield '\n]\n';
}

function inline(value: unknown): string {
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return value.length === 0 ? '[ ]' : `[ ${value.map(inline).join(', ')} ]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = membersOf(value).map(([name, member]) => `"${name}" : ${inline(member)}`);
  return `{ ${members.join(', ')} }`;
}

function membersOf(object: object): [string, unknown][] {
  return Object.entries(object).filter(([, value]) => value !== undefined);
}
