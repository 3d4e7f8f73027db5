/** Reads a COPY command, and starts it. */
import { columnsOf, qualified, type TableColumn, type TableName } from '../../client/catalog.ts';
import { Cursor } from '../../cql/cursor.ts';
import { identifier, tableName } from '../../cql/names.ts';
import { UsageError } from '../failures.ts';
import type { Session } from '../session.ts';
import type { NextLine } from '../text-input.ts';
import { type CopyOptions, parseOptions } from './options.ts';

export interface CopyJob {
  readonly session: Session;
  readonly table: TableName;
  readonly columns: readonly TableColumn[];
  /** The command's own list of columns, if it has one. */
  readonly listed: readonly string[] | undefined;
  /** Undefined for STDIN and STDOUT. */
  readonly path: string | undefined;
  readonly options: CopyOptions;
}

export async function copy(session: Session, text: string, nextLine: NextLine): Promise<void> {
  const cursor = new Cursor(text);
  cursor.expect('copy');
  const { keyspace = session.client.keyspace, name } = tableName(cursor);
  const listed = cursor.at('(') ? cursor.parenthesized(identifier) : undefined;
  const direction = cursor.accept('to') ? 'TO' : 'FROM';
  if (direction === 'FROM') cursor.expect('from');
  const path = cursor.accept(direction === 'TO' ? 'stdout' : 'stdin') ? undefined : cursor.expectType('string');
  const given = new Map(cursor.accept('with') ? cursor.list(option, 'and') : []);
  if (cursor.token.type !== 'end') throw cursor.mismatch('EOF');

  // Rows that follow the command are taken even if it fails, or they would be run as statements.
  const inline = direction === 'FROM' && path === undefined ? new InlineRows(nextLine) : undefined;
  try {
    if (keyspace === undefined) throw new UsageError('Not in any keyspace.');
    const options = parseOptions(direction, given, (line) => session.warn(line));
    const table = { keyspace, name };
    const job = { session, table, columns: await columnsOf(session.client, table), listed, path, options };
    if (direction === 'TO') return await (await import('./export.ts')).exportCsv(job);
    if (inline && session.user) session.say('[Use \\. on a line by itself to end input]');
    await (await import('./import.ts')).importCsv(job, inline);
  } finally {
    if (!session.user) await inline?.skipRest();
  }
}

export function columnNamed({ table, columns }: CopyJob, name: string): TableColumn {
  const column = columns.find((each) => each.name === name);
  if (!column) throw new UsageError(`Invalid column name ${name} in ${qualified(table)}`);
  return column;
}

export function announce({ session, table }: CopyJob, columns: readonly TableColumn[]): void {
  const names = columns.map(({ name }) => name).join(', ');
  session.say(`\nStarting copy of ${table.keyspace}.${table.name} with columns [${names}].`);
}

function option(cursor: Cursor): [string, string] {
  const name = cursor.take().text.toLowerCase();
  cursor.expect('=');
  if (cursor.token.type === 'end') throw cursor.unexpected();
  return [name, cursor.take().text];
}

/** The lines up to one that holds only `\.`. */
class InlineRows implements AsyncIterable<string> {
  private ended = false;

  constructor(private readonly nextLine: NextLine) {}

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    for (let line; (line = await this.next()) !== undefined;) yield `${line}\n`;
  }

  async skipRest(): Promise<void> {
    while (!this.ended) await this.next();
  }

  private async next(): Promise<string | undefined> {
    const line = this.ended ? undefined : await this.nextLine();
    this.ended ||= line === undefined || /^\\?\.\s*$/.test(line);
    return this.ended ? undefined : line;
  }
}
