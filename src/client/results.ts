/** Decodes the body of a RESULT. Values stay the bytes that the server sent. */
import type { BodyReader } from '../protocol/body-reader.ts';
import type { DataType } from '../types/data-type.ts';
import { decodeValue } from '../types/native.ts';
import type { Response } from './connection.ts';
import { readType } from './read-type.ts';

const Kind = { ROWS: 2, KEYSPACE: 3, SCHEMA: 5 } as const;
const Metadata = { ONE_TABLE: 0x1, MORE_PAGES: 0x2, ABSENT: 0x4 } as const;

export interface Column {
  readonly name: string;
  readonly type: DataType;
}

export type Row = readonly (Buffer | null)[];

/** Rows stay one run of bytes until they are taken, since a page of them as objects would burden the garbage collector. */
export class Rows {
  private taken = 0;

  constructor(
    private readonly body: BodyReader,
    private readonly width: number,
    readonly count: number,
  ) {}

  /** The next rows, or none at the end. */
  take(most = this.count): Row[] {
    const { body, width } = this;
    const rows: Row[] = [];
    for (; rows.length < most && this.taken < this.count; this.taken++) {
      // oxlint-disable-next-line unicorn/no-new-array -- An array that grows by pushing reserves 17 slots.
      const row = new Array<Buffer | null>(width);
      for (let i = 0; i < width; i++) row[i] = body.bytes() ?? null;
      rows.push(row);
    }
    return rows;
  }
}

/** Rows that have been taken, with their columns. */
export interface Table {
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
}

export function tableOf({ columns, rows }: Result): Table {
  return { columns, rows: rows.take() };
}

export interface Result extends Pick<Response, 'traceId' | 'warnings'> {
  /** None unless the statement returns rows. */
  readonly columns: readonly Column[];
  readonly rows: Rows;
  /** Set where more rows may follow. */
  readonly pagingState: Buffer | undefined;
  readonly sizeBytes: number;
  /** Set by `USE`. */
  readonly keyspace: string | undefined;
  readonly changedSchema: boolean;
}

export interface Prepared {
  readonly text: string;
  readonly id: Buffer;
  readonly columns: readonly Column[];
}

export function readResult({ body, traceId, warnings }: Response): Result {
  const sizeBytes = body.remaining;
  const kind = body.i32();
  const keyspace = kind === Kind.KEYSPACE ? body.string() : undefined;
  const { columns, pagingState } = kind === Kind.ROWS ? readMetadata(body) : { columns: [], pagingState: undefined };
  const rows = new Rows(body, columns.length, kind === Kind.ROWS ? body.i32() : 0);
  return { columns, rows, pagingState, sizeBytes, keyspace, changedSchema: kind === Kind.SCHEMA, traceId, warnings };
}

export function readPrepared(text: string, { body }: Response): Prepared {
  body.i32();
  const id = Buffer.from(body.shortBytes());
  const [flags, variables, keyIndexes] = [body.i32(), body.i32(), body.i32()];
  body.raw(2 * keyIndexes);
  readColumns(body, flags, variables);
  return { text, id, columns: readMetadata(body).columns };
}

/** The rows as objects of JavaScript values. The caller answers for `Shape`. */
export function recordsOf<Shape>({ columns, rows }: Result): Shape[] {
  return rows
    .take()
    .map((row) => Object.fromEntries(columns.map(({ name, type }, i) => [name, decodeValue(type, row[i])])) as Shape);
}

function readMetadata(body: BodyReader): Pick<Result, 'columns' | 'pagingState'> {
  const [flags, count] = [body.i32(), body.i32()];
  const pagingState = flags & Metadata.MORE_PAGES ? body.bytes() : undefined;
  return { pagingState, columns: flags & Metadata.ABSENT ? [] : readColumns(body, flags, count) };
}

function readColumns(body: BodyReader, flags: number, count: number): Column[] {
  const skipTable = () => [body.shortBytes(), body.shortBytes()];
  if (flags & Metadata.ONE_TABLE) skipTable();
  const columns: Column[] = [];
  while (columns.length < count) {
    if (!(flags & Metadata.ONE_TABLE)) skipTable();
    columns.push({ name: body.string(), type: readType(body) });
  }
  return columns;
}
