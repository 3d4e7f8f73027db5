/** Finds the hottest partitions and slowest reads of a period, in bounded memory. */
import { Slice } from '../../base/slice.ts';
import type { Observer, Origin, WriteKind, Written } from '../../query/observer.ts';
import { isWithinPartition, partitionOf } from '../../rows/keys.ts';
import type { ReadCommand, ReadStats } from '../../rows/read.ts';
import type { Table } from '../../schema/table.ts';
import { maskLiterals } from '../masking.ts';
import { keyString } from '../sstables/key-text.ts';

export const SAMPLERS = [
  'READS',
  'WRITES',
  'LOCAL_READ_TIME',
  'READ_ROW_COUNT',
  'READ_TOMBSTONE_COUNT',
  'READ_SSTABLE_COUNT',
  'WRITE_SIZE',
] as const;

export type SamplerName = (typeof SAMPLERS)[number];

export interface Sample {
  readonly table: string;
  /** A partition key, or a statement. */
  readonly value: string;
  readonly count: number;
  /** By how much `count` may be too high. */
  readonly error: number;
}

interface Tally {
  readonly table: Table;
  readonly subject: string;
  readonly error: number;
  count: number;
}

/** The Space-Saving sketch, evicting half at a time. */
class Leaders {
  private tallies = new Map<string, Tally>();
  private evicted = 0;

  constructor(private readonly capacity: number) {}

  count(table: Table, subject: string): void {
    this.tallyOf(table, subject, this.evicted).count++;
  }

  raise(table: Table, subject: string, value: number): void {
    if (value <= this.evicted) return;
    const tally = this.tallyOf(table, subject, 0);
    tally.count = Math.max(tally.count, value);
  }

  ranked(): Tally[] {
    return [...this.tallies.values()].toSorted((a, b) => b.count - a.count);
  }

  private tallyOf(table: Table, subject: string, error: number): Tally {
    const known = this.tallies.get(table.id + subject);
    if (known) return known;
    if (this.tallies.size >= 2 * this.capacity) {
      const ranked = this.ranked();
      this.evicted = Math.max(this.evicted, ranked[this.capacity].count);
      this.tallies = new Map(ranked.slice(0, this.capacity).map((kept) => [kept.table.id + kept.subject, kept]));
    }
    const tally = { table, subject, error, count: error };
    this.tallies.set(table.id + subject, tally);
    return tally;
  }
}

export class Sampler implements Observer {
  private readonly leaders: Record<SamplerName, Leaders>;

  constructor(
    private readonly tableIds: ReadonlySet<string>,
    capacity: number,
  ) {
    this.leaders = Object.fromEntries(SAMPLERS.map((name) => [name, new Leaders(capacity)])) as typeof this.leaders;
  }

  read({ table, text }: Origin, { spans }: ReadCommand, stats: ReadStats, tookMs: number): void {
    const { leaders } = this;
    if (!this.tableIds.has(table.id)) return;
    leaders.LOCAL_READ_TIME.raise(table, text, Math.round(tookMs * 1000));
    for (const key of new Set(spans.filter(isWithinPartition).map(({ from }) => textOf(partitionOf(from))))) {
      leaders.READS.count(table, key);
      leaders.READ_ROW_COUNT.raise(table, key, stats.liveRows);
      leaders.READ_TOMBSTONE_COUNT.raise(table, key, stats.deadEntries);
      leaders.READ_SSTABLE_COUNT.raise(table, key, stats.sstables);
    }
  }

  wrote(_kind: WriteKind, statements: readonly Written[], sizeBytes: number): void {
    for (const { origin, partitions } of statements) {
      if (!this.tableIds.has(origin.table.id)) continue;
      for (const key of partitions.map(textOf)) {
        this.leaders.WRITES.count(origin.table, key);
        this.leaders.WRITE_SIZE.raise(origin.table, key, sizeBytes);
      }
    }
  }

  top(name: SamplerName, most: number): Sample[] {
    return this.leaders[name]
      .ranked()
      .slice(0, most)
      .map(({ table, subject, count, error }) => ({
        table: `${table.keyspace}.${table.name}`,
        value:
          name === 'LOCAL_READ_TIME'
            ? maskLiterals(subject)
            : keyString(table, Slice.of(Buffer.from(subject, 'latin1'))),
        count,
        error,
      }));
  }
}

function textOf(key: Slice): string {
  return key.toBuffer().toString('latin1');
}
