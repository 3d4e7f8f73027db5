/**
 * An index of vectors: an HNSW graph in memory, which is built again at each start. A new vector waits in a list, which
 * searches go through exactly, until the graph takes it in the background. A small index never leaves that list.
 */
import { createRequire } from 'node:module';
import type * as USearch from 'usearch';
import { messageOf } from '../../base/errors.ts';
import { Signal } from '../../base/signal.ts';
import { nextTurn, nowSeconds } from '../../env/clock.ts';
import { FOREVER } from '../../rows/cell.ts';
import type { Nearest, TextSpan } from '../../rows/lookup.ts';
import { distanceOf, flawOf, floatsOf } from '../../rows/vectors.ts';
import { similarityOf } from '../../schema/indexes.ts';
import { LocalIndex } from './local-index.ts';
import type { Posting } from './postings.ts';
import { rowsOf } from './search.ts';

type Graph = USearch.Index;

/** With more vectors than this there is a graph, and writers wait while so many are due to enter it. */
const MAX_WAITING = 512;
/** The graph takes vectors of this many elements in all between two pauses. */
const ELEMENTS_PER_SLICE = 1024;
/** A vector's links and bookkeeping, beside its elements and key. */
const OVERHEAD_BYTES = 320;
/** Rounding to 16 bits halves the memory. Its errors even out in an embedding, but would blur coordinates. */
const ROUNDED_FROM_DIMENSIONS = 64;
/** The graph may hold rounded elements, so this many more than were asked for go on to the exact ranking. */
const SPARE_RESULTS = 4;
const MAX_ATTEMPTS = 4;
const METRICS = { cosine: 'cos', dot_product: 'ip', euclidean: 'l2sq' };

export class VectorIndex extends LocalIndex {
  private readonly similarity = similarityOf(this.index);
  private readonly waiting = new Map<string, Float32Array>();
  private readonly ids = new Map<string, number>();
  /** By id. Those of removed vectors are used again. */
  private readonly entries: string[] = [];
  private readonly freeIds: number[] = [];
  private graph: Graph | undefined = undefined;
  private linking = false;
  private sizeBytes = 0;
  private expiringSinceAudit = 0;
  private readonly progress = new Signal();

  get isBehind(): boolean {
    return this.linking && this.waiting.size > MAX_WAITING;
  }

  async catchUp(): Promise<void> {
    while (this.isBehind) await this.progress.wait();
  }

  disown(): Promise<void> {
    return Promise.resolve();
  }

  override close(): void {
    super.close();
    this.charge(-this.sizeBytes);
    this.graph = undefined;
    this.waiting.clear();
    this.ids.clear();
    this.entries.length = this.freeIds.length = 0;
  }

  /** The rows of about the `count` nearest vectors, in no order. Nothing if too many of them have expired. */
  nearest({ vector, count }: Nearest, atSeconds: number): TextSpan[] | undefined {
    const query = floatsOf(Buffer.from(vector, 'latin1'));
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const entries = [...this.nearestWaiting(query, count), ...this.nearestLinked(query, count + SPARE_RESULTS)];
      const live = entries.filter((entry) => this.confirm(entry, atSeconds));
      if (live.length === entries.length) return live.map((entry) => rowsOf({ entry, rowKeyLength: entry.length }));
      this.doubt();
    }
    return undefined;
  }

  protected post({ term, entry, liveUntil }: Posting): void {
    const vector = floatsOf(Buffer.from(term, 'latin1'));
    this.remove(entry);
    // A replay is followed by a build. A flawed vector was written before there was an index to refuse it.
    if (!this.started || this.closed || vector.length === 0 || flawOf(vector, this.similarity)) return;
    this.waiting.set(entry, vector);
    if (liveUntil !== FOREVER && ++this.expiringSinceAudit > MAX_WAITING + this.ids.size / 2) this.doubt();
    if (this.linking || (this.graph === undefined && this.waiting.size <= MAX_WAITING)) return;
    this.linking = true;
    void this.link(vector.length);
  }

  protected kill({ entry }: Posting): void {
    this.remove(entry);
  }

  protected complete(): Promise<void> {
    return Promise.resolve();
  }

  protected async audit(): Promise<void> {
    this.expiringSinceAudit = 0;
    let checked = 0;
    for (const entry of [...this.waiting.keys(), ...this.ids.keys()]) {
      this.confirm(entry, nowSeconds(this.clock));
      if (++checked % MAX_WAITING === 0) await this.pause();
    }
  }

  private nearestWaiting(query: Float32Array, count: number): string[] {
    return Array.from(this.waiting, ([entry, vector]) => ({
      entry,
      distance: distanceOf(query, vector, this.similarity),
    }))
      .toSorted((a, b) => a.distance - b.distance)
      .slice(0, count)
      .map(({ entry }) => entry);
  }

  private nearestLinked(query: Float32Array, count: number): string[] {
    if (this.graph === undefined || this.ids.size === 0) return [];
    return Array.from(this.graph.search(query, count, 1).keys, (id) => this.entries[Number(id)]);
  }

  private confirm(entry: string, atSeconds: number): boolean {
    if ((this.postings.of(entry)?.liveUntil ?? 0) > atSeconds) return true;
    this.remove(entry);
    return false;
  }

  private remove(entry: string): void {
    this.waiting.delete(entry);
    const id = this.ids.get(entry);
    if (id === undefined) return;
    this.graph!.remove(BigInt(id));
    this.ids.delete(entry);
    this.entries[id] = '';
    this.freeIds.push(id);
    // Searches still pass through the places of removed vectors until new ones take them.
    if (this.freeIds.length > MAX_WAITING + this.ids.size && this.ready) this.spoil();
  }

  private async link(dimensions: number): Promise<void> {
    try {
      const graph = this.graph ?? this.createGraph(dimensions);
      for (await nextTurn(this.clock); this.waiting.size > 0 && !this.closed; await nextTurn(this.clock)) {
        this.graph = graph;
        let elements = 0;
        for (const [entry, vector] of this.waiting) {
          this.add(graph, entry, vector);
          if ((elements += Math.max(dimensions, ELEMENTS_PER_SLICE / 8)) >= ELEMENTS_PER_SLICE) break;
        }
        this.progress.notify();
      }
    } catch (error) {
      this.warn(`has no graph: ${messageOf(error)}`);
      this.spoiled = true;
      this.close();
    }
    this.linking = false;
    this.progress.notify();
  }

  private add(graph: Graph, entry: string, vector: Float32Array): void {
    const id = this.freeIds.pop() ?? this.entries.length;
    const elementBytes = vector.length < ROUNDED_FROM_DIMENSIONS ? 4 : 2;
    if (id === this.entries.length) this.charge(elementBytes * vector.length + entry.length + OVERHEAD_BYTES);
    if (this.parts.cache.isCrowded) throw new Error('its vectors do not fit in --memory-budget');
    graph.add(BigInt(id), vector, 1);
    this.entries[id] = entry;
    this.ids.set(entry, id);
    this.waiting.delete(entry);
  }

  private charge(bytes: number): void {
    this.sizeBytes += bytes;
    this.parts.cache.pinnedBytes += bytes;
  }

  private createGraph(dimensions: number): Graph {
    const { Index } = createRequire(import.meta.url)('usearch') as typeof USearch;
    const { maximum_node_connections: connections = 16, construction_beam_width: beam = 100 } = this.index.options;
    return new Index({
      dimensions,
      metric: METRICS[this.similarity] as USearch.MetricKind,
      quantization: (dimensions < ROUNDED_FROM_DIMENSIONS ? 'f32' : 'bf16') as USearch.ScalarKind,
      connectivity: Math.max(Number(connections), 2),
      expansion_add: Number(beam),
      expansion_search: 0,
      multi: false,
    });
  }
}
