/** The tables in which a node keeps its own unfinished business: byte strings by key and sequence, never replicated. */
import type { Slice } from '../base/slice.ts';
import { EVERYTHING, Keys, type Span } from '../rows/keys.ts';
import { Changes } from '../rows/changes.ts';
import { MutationBuilder } from '../rows/mutation.ts';
import { systemTableId } from '../schema/ids.ts';
import { buildTable, type Table } from '../schema/table.ts';
import { damaged } from '../storage/failures.ts';
import { BIGINT, BLOB } from '../types/types.ts';
import type { Local } from './local.ts';
import type { Topology } from './ring/topology.ts';

const NAMES = ['hints', 'batches', 'paxos'] as const;
const PAGE_BYTES = 1024 * 1024;

export interface LocalRow {
  readonly key: Buffer;
  readonly sequence: number;
  readonly value: Buffer;
}

const COLUMNS = [
  { name: 'key', type: BLOB, kind: 'partition_key' },
  { name: 'sequence', type: BIGINT, kind: 'clustering' },
  { name: 'value', type: BLOB, kind: 'regular' },
] as const;

/** By their numbers, which are negative so as never to meet the cluster's. */
const TABLES: ReadonlyMap<number, Table> = new Map(
  NAMES.map((name, i) => [
    -1 - i,
    buildTable({ id: systemTableId('system', name), keyspace: 'system', name, columns: COLUMNS }),
  ]),
);

/** All that a node stores, by number. */
export function storedTables(topology: Topology): Map<number, Table> {
  return new Map([...TABLES, ...topology.tables]);
}

export class LocalTable {
  private readonly number: number;
  private readonly table: Table;
  private readonly keys: Keys;
  private readonly builder = new MutationBuilder();

  constructor(
    private readonly local: Local,
    name: (typeof NAMES)[number],
  ) {
    this.number = -1 - NAMES.indexOf(name);
    this.table = TABLES.get(this.number)!;
    this.keys = new Keys(this.table);
  }

  /** The changes that store a value, or with null delete it. */
  putting(key: Buffer, sequence: number, value: Buffer | null): Slice {
    const builder = this.begin();
    builder.row(this.keys.partition([key]), [encodeSequence(sequence)]);
    if (value) builder.cell(this.table.columns[2], value);
    else builder.deleteRow();
    return this.finish();
  }

  /** The changes that delete a key's values up to a sequence, or all of them. */
  deleting(key: Buffer, upTo = Number.MAX_SAFE_INTEGER): Slice {
    const end = { prefix: [encodeSequence(upTo)], inclusive: true };
    this.begin().deleteSpan(this.keys.slice(this.keys.partition([key]), undefined, end));
    return this.finish();
  }

  get(key: Buffer, sequence: number): Buffer | undefined {
    return this.read(this.keys.rows(this.keys.partition([key]), [encodeSequence(sequence)]), 1).at(0)?.value;
  }

  /** A key's first values, in sequence. */
  head(key: Buffer, limit: number): LocalRow[] {
    return this.read(this.keys.rows(this.keys.partition([key]), []), limit);
  }

  *distinctKeys(): Generator<Buffer> {
    for (let rows = this.read(EVERYTHING, 1); rows.length > 0;) {
      yield rows[0].key;
      rows = this.read({ from: this.keys.after(this.keys.partition([rows[0].key])), to: EVERYTHING.to }, 1);
    }
  }

  /** Every row, a page at a time. It may be written to between pages. */
  *pages(limit = 256): Generator<LocalRow[]> {
    for (let rows = this.read(EVERYTHING, limit); rows.length > 0;) {
      yield rows;
      const { key, sequence } = rows[rows.length - 1];
      const last = this.keys.rows(this.keys.partition([key]), [encodeSequence(sequence)]);
      rows = this.read({ from: last.to, to: EVERYTHING.to }, limit);
    }
  }

  private read(span: Span, limit: number): LocalRow[] {
    const rows: LocalRow[] = [];
    let bytes = 0;
    const { table } = this;
    this.local.store.readAtOnce(
      { table, spans: [span], reversed: false, nowSeconds: 0 },
      {
        accept(row) {
          const [key, sequence, value] = table.columns.map((column) => row.value(column));
          if (!key || sequence?.length !== 8 || !value) throw damaged(`system.${table.name}`, 'a row is malformed');
          bytes += value.length;
          rows.push({ key, sequence: Number(sequence.readBigInt64BE()), value });
          return rows.length < limit && bytes < PAGE_BYTES ? 'continue' : 'stop';
        },
      },
    );
    return rows;
  }

  private begin(): MutationBuilder {
    const stamp = this.local.marks.nextStamp();
    this.builder.begin(stamp, 0).using(this.table, stamp, 0);
    return this.builder;
  }

  private finish(): Slice {
    const { changes } = this.builder.finish();
    for (const change = new Changes(changes); change.next();) change.tableNumber = this.number;
    return changes;
  }
}

function encodeSequence(sequence: number): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigInt64BE(BigInt(sequence));
  return bytes;
}
