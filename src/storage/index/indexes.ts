/** A node's indexes: keeps them in step with the schema, and answers lookups from those that are ready. */
import type { Eventually } from '../../base/eventually.ts';
import { type Clock, nextTurn } from '../../env/clock.ts';
import type { Candidates, Lookup, Probe } from '../../rows/lookup.ts';
import { isVectorIndex } from '../../rows/terms.ts';
import type { Index } from '../../schema/indexes.ts';
import type { Table } from '../../schema/table.ts';
import type { Catalog, Gone } from '../catalog.ts';
import type { TableStore } from '../table-store.ts';
import type { IndexParts, LocalIndex } from './local-index.ts';
import { findMatches, type Search } from './search.ts';
import { hiddenTableOf, signatureOf, TermIndex } from './term-index.ts';
import { VectorIndex } from './vector-index.ts';

/** Hidden tables are numbered downwards from here, clear of the cluster's tables and the node's own. */
const FIRST_NUMBER = -1000;

export function isHidden({ number }: TableStore): boolean {
  return number <= FIRST_NUMBER;
}

export class Indexes {
  /** By signature. */
  private all = new Map<string, LocalIndex>();
  private started = false;

  constructor(
    private readonly parts: IndexParts,
    private readonly catalog: Catalog,
  ) {}

  /** Gives the catalog these tables and those of their indexes. An index that is spoiled starts afresh. */
  setTables(tables: ReadonlyMap<number, Table>): Gone[] {
    const wanted = [...tables].flatMap(([number, table]) =>
      table.indexes.map((index) => {
        const signature = signatureOf(number, index);
        const old = this.all.get(signature);
        const kept = old?.spoiled ? undefined : old;
        return { number, table, index, signature, kept, hidden: this.hiddenNumber(table, index, signature, kept) };
      }),
    );
    const stored = new Map(tables);
    for (const { table, index, hidden, kept } of wanted) {
      if (hidden) stored.set(hidden, kept instanceof TermIndex ? kept.store.table : hiddenTableOf(table, index));
    }
    const gone = this.catalog.setTables(stored);

    const { byNumber } = this.catalog;
    const before = this.all;
    this.all = new Map();
    for (const store of byNumber.values()) store.indexes = [];
    for (const { number, index, signature, kept, hidden } of wanted) {
      const store = byNumber.get(number)!;
      const local =
        kept ??
        (hidden
          ? new TermIndex(this.parts, store, index, byNumber.get(hidden)!)
          : new VectorIndex(this.parts, store, index));
      kept?.postings.refresh();
      store.indexes = [...store.indexes, local];
      this.all.set(signature, local);
    }
    for (const [signature, local] of before) if (this.all.get(signature) !== local) local.close();
    if (this.started) this.start();
    return gone;
  }

  /** Call it once the commit log has been replayed. */
  start(): void {
    this.started = true;
    for (const local of this.all.values()) {
      if (local instanceof TermIndex && local.store.damage.size > 0) local.spoil();
      else local.start();
    }
  }

  close(): void {
    for (const local of this.all.values()) local.close();
  }

  get isBehind(): boolean {
    for (const local of this.all.values()) if (local.isBehind) return true;
    return false;
  }

  async catchUp(): Promise<void> {
    for (const local of this.all.values()) if (local.isBehind) await local.catchUp();
  }

  /** Resolves once the builds and audits that are due have run. */
  async idle(): Promise<void> {
    if (this.all.size > 0) await nextTurn(this.parts.env.clock);
    for (const local of this.all.values()) await local.work;
  }

  /** Gives up the index that a damaged hidden table holds. */
  spoil(hidden: TableStore): void {
    this.heldBy(hidden)?.spoil();
  }

  /** Postings are killed by masks alone, so a hidden table that has lost one holds stale postings. */
  doubt(unmasked: readonly TableStore[]): void {
    for (const store of unmasked) this.heldBy(store)?.doubt();
  }

  find(table: TableStore, lookup: Lookup, search: Search): Eventually<Candidates> {
    const ready = (id: string): LocalIndex | undefined =>
      table.indexes.find((local) => local.index.id === id && local.ready);
    const through = search.span[1];
    const unaided = { spans: [search.span], through, unaided: 'it is not ready' };
    if (lookup.kind === 'nearest') {
      const local = ready(lookup.index);
      const spans = local instanceof VectorIndex && local.nearest(lookup, search.nowSeconds);
      return spans ? { spans, through } : unaided;
    }
    const probes = lookup.probes.flatMap((probe): [TermIndex, Probe][] => {
      const local = ready(probe.index);
      return local instanceof TermIndex ? [[local, probe]] : [];
    });
    if (probes.length === 0) return unaided;
    const steps = findMatches(probes, search, this.parts.tuning.sliceWork);
    const first = steps.next();
    return first.done ? first.value : finish(steps, this.parts.env.clock);
  }

  private heldBy(hidden: TableStore): LocalIndex | undefined {
    return [...this.all.values()].find((local) => local instanceof TermIndex && local.store === hidden);
  }

  /** A vector index has no hidden table. Only at start-up does another take over files, and only whole ones. */
  private hiddenNumber(table: Table, index: Index, signature: string, kept?: LocalIndex): number | undefined {
    if (kept instanceof TermIndex) return kept.store.number;
    if (isVectorIndex(index, table.columnsByName.get(index.column)!.type)) return undefined;
    const { manifest } = this.parts;
    const built = Object.entries(manifest.state.tables).find(([, record]) => record?.builtFor === signature);
    return built && !this.started ? Number(built[0]) : FIRST_NUMBER - manifest.takeGeneration();
  }
}

async function finish(steps: Generator<void, Candidates>, clock: Clock): Promise<Candidates> {
  for (;;) {
    await nextTurn(clock);
    const step = steps.next();
    if (step.done) return step.value;
  }
}
