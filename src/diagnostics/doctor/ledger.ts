/**
 * Remembers which statements wrote tombstones and which read each table, since the node started. A write that deletes
 * nothing costs it three comparisons, and any other prepared statement one look-up.
 */
import type { Local } from '../../cluster/local.ts';
import type { Observer, Origin, WriteKind, Written } from '../../query/observer.ts';
import type { ReadCommand, ReadStats } from '../../rows/read.ts';
import type { Table } from '../../schema/table.ts';
import { groupBy } from '../group-by.ts';
import { maskEach } from '../masking.ts';
import { StatementRecord } from './statement-record.ts';

export const MAX_RECORDS = 2000;
/** To mask a text takes microseconds, so beyond this many for a table, new texts are sampled. */
const EXACT_TEXTS = 2000;
const SAMPLE_EVERY = 32;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export class Ledger implements Observer {
  private readonly records = new Map<string, StatementRecord>();
  private readonly byOrigin = new WeakMap<Origin, StatementRecord>();
  private textsSeen = new WeakMap<Table, Record<'reads' | 'writes' | 'reusable', number>>();
  /** The statements of a batch come one after another, with one text. */
  private lastText = '';
  private lastMasked: readonly string[] = [];

  constructor(private readonly local: Local) {
    local.metadata.watch((before, after) => {
      if (before.nextNumber === after.nextNumber && before.schema === after.schema) return;
      if (this.records.size > 0) this.drop((record) => !local.topology.tables.has(record.table));
      this.textsSeen = new WeakMap();
    });
  }

  /** By table number. */
  byTable(): Map<number, StatementRecord[]> {
    return groupBy(this.records.values(), ({ table }) => table);
  }

  read(origin: Origin, command: ReadCommand, stats: ReadStats): void {
    const known = this.known(origin);
    const weight = known ? 1 : this.sample(origin, 'reads');
    if (weight > 0) (known ?? this.find(origin))?.addRead(command, stats, weight);
  }

  wrote(_kind: WriteKind, statements: readonly Written[]): void {
    let textWeight: number | undefined;
    for (let i = 0; i < statements.length; i++) {
      const written = statements[i];
      if (!leavesTombstones(written)) continue;
      const { origin } = written;
      const known = this.known(origin);
      const weight = known ? 1 : (textWeight ??= this.sample(origin, 'writes'));
      if (weight > 0) (known ?? this.find(origin))?.addWrite(written, weight);
    }
  }

  private known(origin: Origin): StatementRecord | undefined {
    const record = this.byOrigin.get(origin);
    return record?.dropped ? undefined : record;
  }

  /** How many executions a new text stands for, which is mostly none. Those with markers have an allowance of their own. */
  private sample({ table, reusable }: Origin, kind: 'reads' | 'writes'): number {
    let seen = this.textsSeen.get(table);
    if (seen === undefined) this.textsSeen.set(table, (seen = { reads: 0, writes: 0, reusable: 0 }));
    const excess = seen[reusable ? 'reusable' : kind]++ - EXACT_TEXTS;
    if (excess < 0) return 1;
    // One of each run. A fixed place in it would keep meeting the same statement of an application's loop.
    const place = Math.floor(Math.floor(excess / SAMPLE_EVERY) * GOLDEN_RATIO * SAMPLE_EVERY) % SAMPLE_EVERY;
    return excess % SAMPLE_EVERY === place ? SAMPLE_EVERY : 0;
  }

  /** Undefined if the table has gone meanwhile. */
  private find(origin: Origin): StatementRecord | undefined {
    const table: number | undefined = this.local.metadata.state.numbers[origin.table.id];
    if (table === undefined) return undefined;
    if (origin.text !== this.lastText) {
      this.lastMasked = maskEach(origin.text);
      this.lastText = origin.text;
    }
    const text = this.lastMasked[origin.place];
    const name = `${table} ${text}`;
    let record = this.records.get(name);
    if (record === undefined) {
      if (this.records.size >= MAX_RECORDS) this.dropLighterHalf();
      this.records.set(name, (record = new StatementRecord(table, text)));
    }
    this.byOrigin.set(origin, record);
    return record;
  }

  private dropLighterHalf(): void {
    const byWeight = [...this.records.values()].toSorted((a, b) => a.weight - b.weight);
    const lighter = new Set(byWeight.slice(0, MAX_RECORDS / 2));
    this.drop((record) => lighter.has(record));
  }

  private drop(test: (record: StatementRecord) => boolean): void {
    for (const [name, record] of this.records) {
      record.dropped = test(record);
      if (record.dropped) this.records.delete(name);
    }
  }
}

function leavesTombstones({ kind, ttl, deleted, targets }: Written): boolean {
  return (ttl > 0 || deleted !== undefined || (kind !== 'insert' && kind !== 'update')) && targets > 0;
}
