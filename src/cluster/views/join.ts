/** Shows each stored row of a view as the base row that it points to, unless that is gone or belongs elsewhere. */
import type { Slice } from '../../base/slice.ts';
import type { Writer } from '../../base/writer.ts';
import { partitionOf, sharesPartition } from '../../rows/keys.ts';
import type { LiveRow, RowSink, Verdict } from '../../rows/read.ts';
import type { Column, Table } from '../../schema/table.ts';
import { WITNESSES } from '../../schema/views.ts';
import type { Pointers } from './pointers.ts';
import { decodeWitness, type Projection, valuesOf } from './projection.ts';

/** Finds the live base row that a stored row points to, if there is one. */
export type Lookup = (stored: LiveRow) => LiveRow | undefined;

export class Join implements RowSink {
  liveRows = 0;
  /** Stored rows that pointed to nothing. */
  staleRows = 0;
  private shown: ViewRow | undefined = undefined;
  private partition: Slice | undefined = undefined;

  /** `settled` is the mark as it was before any base row was read. */
  constructor(
    private readonly projection: Projection,
    private readonly pointers: Pointers,
    private readonly settled: number,
    private readonly lookup: Lookup,
    private readonly sink: RowSink,
  ) {}

  accept(stored: LiveRow): Verdict {
    const row = this.lookup(stored);
    if (row === undefined || !this.projection.agrees(stored, row)) {
      this.staleRows++;
      this.forgetStale(stored, undefined);
      return 'continue';
    }
    if (stored.elements(WITNESSES).length > 1) this.forgetStale(stored, row);
    return this.show(stored, row);
  }

  private show({ key }: LiveRow, row: LiveRow): Verdict {
    const shown = (this.shown ??= new ViewRow(this.projection.base, key, row));
    shown.key = key;
    shown.row = row;
    shown.startsPartition = this.partition === undefined || !sharesPartition(this.partition, key);
    if (shown.startsPartition) this.partition = partitionOf(key);
    this.liveRows++;
    return this.sink.accept(shown);
  }

  /** A pointer comes before its base write, so a witness that is missing is stale only once that write cannot come. */
  private forgetStale(stored: LiveRow, row: LiveRow | undefined): void {
    const { table } = this.projection;
    const current = new Map(row && this.projection.witnessesOf(row).map((witness) => [witness.place, witness]));
    for (const { path, timestamp: stamp } of stored.elements(WITNESSES)) {
      const { place, timestamp, expiresAt } = decodeWitness(path);
      const winner = current.get(place);
      if (winner?.timestamp === timestamp && winner.expiresAt === expiresAt) continue;
      if (stamp > this.settled && !(winner && winner.timestamp > timestamp)) continue;
      const clustering = valuesOf(stored, table.clustering);
      this.pointers.forget([{ table, partition: partitionOf(stored.key), clustering, path, expiresAt }], stamp);
    }
  }
}

/** A base row under a view's key and columns. */
class ViewRow implements LiveRow {
  readonly staticOnly = false;
  startsPartition = false;

  constructor(
    private readonly base: Table,
    public key: Slice,
    public row: LiveRow,
  ) {}

  write(column: Column, out: Writer): void {
    this.row.write(this.inBase(column), out);
  }

  value(column: Column): Buffer | null {
    return this.row.value(this.inBase(column));
  }

  cell(column: Column): ReturnType<LiveRow['cell']> {
    return this.row.cell(this.inBase(column));
  }

  elements(column: Column): ReturnType<LiveRow['elements']> {
    return this.row.elements(this.inBase(column));
  }

  encode(): never {
    throw new Error('The rows of a view are put together by their coordinator, and do not travel');
  }

  private inBase({ name }: Column): Column {
    return this.base.columnsByName.get(name)!;
  }
}
