/** Turns a file's records into bound statements. */
import { messageOf } from '../../base/errors.ts';
import { equalities, isKey, namesOf, qualified, type TableColumn } from '../../client/catalog.ts';
import type { Bound, Value } from '../../client/client.ts';
import type { Prepared } from '../../client/results.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { BIGINT, COUNTER } from '../../types/types.ts';
import { UsageError } from '../failures.ts';
import type { CopyJob } from './command.ts';
import { fieldParser, type FieldParser } from './fields.ts';
import { delimiterHint, type Mapping } from './header.ts';

interface Source {
  readonly column: TableColumn;
  readonly field: number;
  readonly parse: FieldParser;
}

interface Form {
  readonly prepared: Prepared;
  readonly sources: readonly Source[];
}

export function hasCounters({ columns }: CopyJob): boolean {
  return columns.some(({ type }) => type === COUNTER);
}

export class Binder {
  private readonly counts: boolean;
  private lastPartition: string | undefined;

  private constructor(
    private readonly job: CopyJob,
    private readonly width: number,
    private readonly row: Form,
    /** For a partition that has static values and no rows, which is exported with no clustering key. */
    private readonly statics: Form | undefined,
  ) {
    this.counts = hasCounters(job);
  }

  static async create(job: CopyJob, mapping: Mapping): Promise<Binder> {
    const all = mapping.flatMap((column, field) =>
      column ? [{ column, field, parse: fieldParser(column.type, job.options) }] : [],
    );
    const statics = all.filter(({ column }) => column.kind === 'partition_key' || column.kind === 'static');
    const hasStatics = statics.some(({ column }) => column.kind === 'static');
    return new Binder(job, mapping.length, await formOf(job, all), hasStatics ? await formOf(job, statics) : undefined);
  }

  /** Throws with the reason why the record is no row. */
  bind(fields: readonly string[]): Bound {
    const { width, row, statics, counts } = this;
    const { options, session } = this.job;
    if (fields.length !== width && (fields.length < width || fields.slice(width).some((field) => field !== ''))) {
      throw new UsageError(`Invalid row length ${fields.length} should be ${width}${delimiterHint(fields)}`);
    }
    const isStatic =
      statics &&
      row.sources.every((source) => statics.sources.includes(source) || fields[source.field] === options.null);
    const { prepared, sources } = isStatic ? statics : row;
    const values: Value[] = [];
    for (const { column, field, parse } of sources) {
      let value: Value;
      try {
        value = parse(fields[field]);
      } catch (error) {
        throw new UsageError(`column ${column.name}: ${messageOf(error)}`);
      }
      if (value === null && isKey(column)) {
        throw new UsageError(
          `Cannot insert null value for primary key column '${column.name}'. For empty text, use WITH NULL = '<null>'`,
        );
      }
      values.push(value ?? (counts || options.skipnulls ? undefined : null));
    }
    if (counts && statics) this.countStaticsOnce(sources, fields, values);
    // Of two rows with one key the later wins, even within a batch.
    if (!counts) values.push(BIGINT.encode(session.client.nextTimestamp()));
    return { prepared, values };
  }

  /** An export repeats a static counter in each row of its partition. */
  private countStaticsOnce(sources: readonly Source[], fields: readonly string[], values: Value[]): void {
    const partition = JSON.stringify(
      sources
        .map(({ column, field }) => column.kind === 'partition_key' && fields[field])
        .filter((text) => text !== false),
    );
    for (const [i, { column }] of sources.entries()) {
      if (column.kind === 'static' && partition === this.lastPartition) values[i] = undefined;
    }
    this.lastPartition = partition;
  }
}

async function formOf(job: CopyJob, given: readonly Source[]): Promise<Form> {
  const { session, table, options } = job;
  const keys = given.filter(({ column }) => isKey(column));
  const others = given.filter(({ column }) => !isKey(column));
  const sources = [...others, ...keys];
  const columnsOf = (list: readonly Source[]) => list.map(({ column }) => column);
  const ttl = options.ttl === undefined ? '' : ` AND TTL ${options.ttl}`;
  if (hasCounters(job) && ttl) throw new UsageError('A table of counters takes no TTL');
  const tuple = options.skipnulls && others.find(({ column }) => column.type.kind === 'tuple');
  if (tuple) throw new UsageError(`SKIPNULLS cannot skip ${tuple.column.name}, since CQL cannot leave a tuple unset`);
  const sums = others.map(({ column }) => quoteIdentifier(column.name)).map((name) => `${name} = ${name} + ?`);
  const text = hasCounters(job)
    ? `UPDATE ${qualified(table)} SET ${sums.join(', ')} WHERE ${equalities(columnsOf(keys))}`
    : `INSERT INTO ${qualified(table)} (${namesOf(columnsOf(sources))}) VALUES (${sources.map(() => '?').join(', ')}) USING TIMESTAMP ?${ttl}`;
  return { prepared: await session.client.prepare(text), sources };
}
