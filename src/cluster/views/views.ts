/**
 * Materialized views, as their coordinator keeps them. A view stores only pointers to base rows, and a read shows what
 * the base holds. So a stale pointer is harmless, and the one invariant is that no base write goes out before its
 * pointers.
 */
import type { Consistency } from '../../base/consistency.ts';
import { ClientError, type WriteType } from '../../base/errors.ts';
import { andThen, type Eventually } from '../../base/eventually.ts';
import { nowSeconds } from '../../env/clock.ts';
import type { Mutation } from '../../rows/mutation.ts';
import type { LiveRow, ReadCommand, ReadStats, RowSink, Verdict } from '../../rows/read.ts';
import type { Schema } from '../../schema/schema.ts';
import type { Table } from '../../schema/table.ts';
import type { Conditional } from '../coordinator.ts';
import type { Local } from '../local.ts';
import { type Proposer, QUORUM_OF } from '../paxos/proposer.ts';
import type { Reads } from '../read/reads.ts';
import type { Writes } from '../write/writes.ts';
import { Builder } from './builder.ts';
import { Base, effectsOf, type Overwrite, supersedes } from './effects.ts';
import { MAX_STALE_BYTES, Pointers } from './pointers.ts';
import { type Pointer, Projection } from './projection.ts';
import { ViewReads } from './view-reads.ts';

interface Catalogue {
  readonly schema: Schema;
  /** By table id. */
  readonly bases: ReadonlyMap<string, Base>;
  /** By incarnation. */
  readonly projections: ReadonlyMap<string, Projection>;
}

export class Views {
  readonly builder: Builder;
  private readonly pointers: Pointers;
  private readonly viewReads: ViewReads;
  private known: Catalogue | undefined = undefined;

  constructor(
    private readonly local: Local,
    private readonly reads: Reads,
    private readonly writes: Writes,
  ) {
    this.pointers = new Pointers(local, writes);
    this.viewReads = new ViewReads(local, reads, this.pointers);
    this.builder = new Builder(local, reads, writes, this.pointers, () => this.catalogue.projections);
  }

  /** Whether any of the tables has a view. */
  follow(tables: readonly Table[]): boolean {
    const { bases } = this.catalogue;
    return bases.size > 0 && tables.some(({ id }) => bases.has(id));
  }

  /** The ids of a table and of its views, which are truncated together. */
  family({ id }: Table): string[] {
    return [id, ...(this.catalogue.bases.get(id)?.projections ?? []).map(({ table }) => table.id)];
  }

  read(command: ReadCommand, asked: Consistency, sink: RowSink): Eventually<ReadStats> {
    const { table } = command;
    const consistency = asked === 'SERIAL' || asked === 'LOCAL_SERIAL' ? QUORUM_OF[asked] : asked;
    this.local.numberOf(table);
    if (this.builder.isReadable(table)) {
      return this.viewReads.read(this.catalogue.projections.get(table.view!.incarnation)!, command, consistency, sink);
    }
    return this.builder.untilReadable(table, consistency).then(() => this.read(command, consistency, sink));
  }

  write(mutation: Mutation, consistency: Consistency, type: WriteType): Promise<void> {
    const { writes, local } = this;
    const { pointers, overwrites } = effectsOf(mutation, this.catalogue.bases);
    const reading = this.superseded(overwrites);
    const send = (stale: readonly Pointer[]): Promise<void> => {
      const current = pointers.filter(({ table }) => table.id in local.metadata.state.numbers);
      const writing = local.isAlone
        ? writes.write(this.pointers.joining(mutation, current), consistency, type)
        : this.writeInTurn(current, mutation, consistency, type);
      return writing.then(() => this.pointers.forget(stale, mutation.stamp));
    };
    if (local.isAlone && !(reading instanceof Promise)) return send(reading);
    return writes.holding(mutation.stamp, async () => andThen(reading, send));
  }

  /** Each value that a conditional write may propose gets its pointers first. */
  async writeIf<T>(conditional: Conditional<T>, proposer: Proposer): Promise<T> {
    const decide: Conditional<() => T>['decide'] = async (consistency, timestamp) => {
      const { mutation, result } = await conditional.decide(consistency, timestamp);
      if (!mutation || !this.follow(mutation.tables)) return { mutation, result: () => result };
      const { stamp } = mutation;
      const effects = effectsOf(mutation, this.catalogue.bases);
      const stale = await this.superseded(effects.overwrites);
      if (effects.pointers.length > 0) {
        await this.writes.write(this.pointers.putting(effects.pointers, stamp), consistency, 'UNLOGGED_BATCH');
      }
      const finish = (): T => {
        this.pointers.forget(stale, stamp);
        return result;
      };
      return { mutation, result: finish };
    };
    return (await proposer.run({ ...conditional, decide }))();
  }

  private get catalogue(): Catalogue {
    const { schema } = this.local.metadata.state;
    return this.known?.schema === schema ? this.known : (this.known = catalogueOf(schema));
  }

  /** The pointers, and only then the base. */
  private async writeInTurn(
    pointers: readonly Pointer[],
    mutation: Mutation,
    consistency: Consistency,
    type: WriteType,
  ): Promise<void> {
    const { writes } = this;
    const first = this.pointers.putting(pointers, mutation.stamp);
    // Numbered together, so that a truncation between the two takes both.
    writes.number(first);
    writes.number(mutation);
    if (pointers.length > 0) await writes.coordinate(first, consistency, type === 'BATCH' ? 'UNLOGGED_BATCH' : type);
    await writes.coordinate(mutation, consistency, type);
  }

  /** The pointers that will be stale after a write. Any replica's word will do, since they only have to be mostly all. */
  private superseded(overwrites: readonly Overwrite[]): Eventually<Pointer[]> {
    const stale: Pointer[] = [];
    const reading: Promise<unknown>[] = [];
    const now = nowSeconds(this.local.env.clock);
    let bytes = 0;
    for (const overwrite of overwrites) {
      const { table, projections } = overwrite.base;
      const accept = (row: LiveRow): Verdict => {
        if (row.staticOnly) return 'continue';
        for (const projection of projections) {
          const ended = projection.witnessesOf(row).filter((witness) => supersedes(overwrite, witness));
          bytes += projection.pointExisting(row, ended, stale);
        }
        return bytes < MAX_STALE_BYTES ? 'continue' : 'stop';
      };
      const command = { table, spans: [overwrite.span], reversed: false, nowSeconds: now };
      try {
        const read = this.reads.read(command, 'ONE', { accept });
        if (read instanceof Promise) reading.push(read.catch(tolerate));
      } catch (error) {
        tolerate(error);
      }
    }
    return reading.length === 0 ? stale : Promise.all(reading).then(() => stale);
  }
}

/** A replica that is away or damaged must not fail a write that needs no read. */
function tolerate(error: unknown): void {
  if (!(error instanceof ClientError)) throw error;
}

function catalogueOf(schema: Schema): Catalogue {
  const bases = new Map<string, Base>();
  const projections = new Map<string, Projection>();
  for (const { tables } of schema.keyspaces.values()) {
    for (const table of tables.values()) {
      if (!table.view) continue;
      const baseTable = tables.get(table.view.base)!;
      const base = bases.get(baseTable.id) ?? new Base(baseTable);
      const projection = new Projection(table, baseTable);
      bases.set(baseTable.id, base);
      base.projections.push(projection);
      projections.set(table.view.incarnation, projection);
    }
  }
  return { schema, bases, projections };
}
