/** Counts the reads and writes that this node coordinates. A table that has had none costs nothing. */
import type { Clock } from '../../env/clock.ts';
import type { Observer, Origin, WriteKind, Written } from '../../query/observer.ts';
import { isWithinPartition } from '../../rows/keys.ts';
import type { ReadCommand, ReadStats } from '../../rows/read.ts';
import type { Table } from '../../schema/table.ts';
import { Histogram } from './histogram.ts';

/** So a histogram's recent part reaches back between half of five minutes and all of them. */
const AGE_EVERY_MS = 150_000;

function histograms<Name extends string>(...names: Name[]): Readonly<Record<Name, Histogram>> {
  return Object.fromEntries(names.map((name) => [name, new Histogram()])) as Record<Name, Histogram>;
}

const newTableCounts = () => histograms('readMicros', 'writeMicros', 'liveRows', 'tombstones', 'sstables');

export type TableCounts = ReturnType<typeof newTableCounts>;

export class Requests implements Observer {
  /** Latencies in microseconds, by kind of request. */
  readonly micros = histograms('read', 'range', 'plain', 'conditional', 'counter');
  readonly startedAtMs: number;
  /** Observers that come and go. */
  readonly guests: Observer[] = [];
  private readonly tables = new Map<string, TableCounts>();
  private readonly idle = newTableCounts();
  private cancelTimer: () => void;

  constructor(
    private readonly clock: Clock,
    private readonly exists: (tableId: string) => boolean,
  ) {
    this.startedAtMs = clock.elapsedMs();
    this.cancelTimer = clock.after(AGE_EVERY_MS, () => this.age());
  }

  of(table: Table): TableCounts {
    return this.tables.get(table.id) ?? this.idle;
  }

  read(origin: Origin, command: ReadCommand, stats: ReadStats, tookMs: number): void {
    const { spans } = command;
    const { micros, guests } = this;
    const counts = this.countsOf(origin.table);
    (spans.length === 0 || isWithinPartition(spans[0]) ? micros.read : micros.range).record(tookMs * 1000);
    counts.readMicros.record(tookMs * 1000);
    counts.liveRows.record(stats.liveRows);
    if (!stats.fromReplicas) {
      counts.tombstones.record(stats.deadEntries);
      counts.sstables.record(stats.sstables);
    }
    for (let i = 0; i < guests.length; i++) guests[i].read(origin, command, stats, tookMs);
  }

  wrote(kind: WriteKind, statements: readonly Written[], sizeBytes: number, tookMs: number): void {
    const { guests } = this;
    this.micros[kind].record(tookMs * 1000);
    for (let i = 0; i < statements.length; i++) {
      this.countsOf(statements[i].origin.table).writeMicros.record(tookMs * 1000);
    }
    for (let i = 0; i < guests.length; i++) guests[i].wrote(kind, statements, sizeBytes, tookMs);
  }

  close(): void {
    this.cancelTimer();
  }

  private countsOf({ id }: Table): TableCounts {
    let counts = this.tables.get(id);
    if (counts === undefined) this.tables.set(id, (counts = newTableCounts()));
    return counts;
  }

  private age(): void {
    for (const id of this.tables.keys()) if (!this.exists(id)) this.tables.delete(id);
    for (const each of [this.micros, ...this.tables.values()]) {
      for (const histogram of Object.values<Histogram>(each)) histogram.age();
    }
    this.cancelTimer = this.clock.after(AGE_EVERY_MS, () => this.age());
  }
}
