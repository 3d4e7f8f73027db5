/** Decides which column each field of a file belongs to. */
import { isKey, type TableColumn } from '../../client/catalog.ts';
import { UsageError } from '../failures.ts';
import { columnNamed, type CopyJob } from './command.ts';

/** By field. Undefined for one that is skipped. */
export type Mapping = readonly (TableColumn | undefined)[];

const OTHER_DELIMITER = /[;\t|,]/;

/** Without a list in the command, a header that names the columns gives their order. */
export function mappingOf(job: CopyJob, header?: readonly string[]): Mapping {
  const { listed, columns, options } = job;
  const titles = header?.slice(0, header.findLastIndex((field) => field.trim() !== '') + 1);
  if (
    options.trim === undefined &&
    titles &&
    titles.length > 1 &&
    titles.slice(1).every((title) => title.startsWith(' '))
  ) {
    throw new UsageError(
      'A space follows each delimiter. Use WITH TRIM = true to drop such spaces, or false to keep them',
    );
  }
  const named = titles?.map((title) => nameFor(title, [...columns.map(({ name }) => name), ...options.skipcols]));
  const byHeader = !listed && named?.every((name) => name !== undefined) ? named : undefined;
  const names = byHeader ?? listed ?? columns.map(({ name }) => name);
  if (titles && titles.length !== names.length) {
    const unknown = listed ? [] : titles.filter((_, i) => named![i] === undefined);
    const advice = unknown.length > 0 && titles.length > 1 ? `. No column is named '${unknown[0]}': see SKIPCOLS` : '';
    throw new UsageError(
      `The header has ${titles.length} fields for ${names.length} columns${advice}${delimiterHint(titles)}`,
    );
  }
  const moved = named?.findIndex((name, i) => name !== undefined && name !== names[i] && names.includes(name)) ?? -1;
  if (moved >= 0) {
    throw new UsageError(
      `The header has ${named![moved]} where the columns are (${names.join(', ')}). List the columns in the file's order`,
    );
  }
  const mapping = names.map((name) => (options.skipcols.includes(name) ? undefined : columnNamed(job, name)));
  const twice = mapping.find((column, i) => column && mapping.indexOf(column) < i);
  if (twice) throw new UsageError(`Column ${twice.name} is named twice`);
  const missing = columns.find((column) => isKey(column) && !mapping.includes(column));
  if (missing) throw new UsageError(`Primary key column '${missing.name}' missing or skipped`);
  return mapping;
}

/** Whether the fields are just the names of columns. */
export function isHeader({ columns }: CopyJob, fields: readonly string[]): boolean {
  const names = columns.map(({ name }) => name);
  return fields.length > 1 && fields.every((field) => nameFor(field, names) !== undefined);
}

/** Whether this is a line of prose above the header. */
export function isTitle({ listed, columns }: CopyJob, fields: readonly string[]): boolean {
  const names = listed ?? columns.map(({ name }) => name);
  const filled = fields.filter((field) => field.trim() !== '');
  const words = filled[0].split(OTHER_DELIMITER);
  const namesColumn = words.some((word) => nameFor(word, names) !== undefined);
  return names.length > 1 && filled.length === 1 && words.length < Math.max(names.length, 3) && !namesColumn;
}

export function delimiterHint(fields: readonly string[]): string {
  const delimiter = fields.length === 1 ? OTHER_DELIMITER.exec(fields[0])?.[0] : undefined;
  return delimiter ? `. Try WITH DELIMITER = '${delimiter.replace('\t', '\\t')}'` : '';
}

function nameFor(title: string, names: readonly string[]): string | undefined {
  const plain = (name: string) =>
    name
      .trim()
      .toLowerCase()
      .replace(/[\s-]+/g, '_');
  return names.includes(title) ? title : names.find((name) => plain(name) === plain(title));
}
