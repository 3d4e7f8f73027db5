/** Logged batches, conditional writes and counters, each in a table of its own. */
import { ok } from 'node:assert';
import { attempt, type SimCluster } from './cluster.ts';
import type { Machine } from './machine.ts';
import { int } from './rows-workload.ts';

const BATCH_ROWS = [0, 1, 2];

export class AtomicWorkload {
  /** How many rows each batch may have in the end. One that a lost disk may have torn has no entry. */
  private readonly batches = new Map<number, readonly number[]>();
  private lastBatch = 0;
  private lastValue = 0;
  private lastSeen: number | undefined = undefined;
  /** The values that a conditional write is known to have replaced. */
  private readonly replaced = new Set<number | undefined>();
  private readonly increments = { tried: 0n, acknowledged: 0n };

  constructor(
    private readonly cluster: SimCluster,
    private readonly trace: (event: string) => void,
  ) {}

  static readonly TABLES = [
    'batches (k int PRIMARY KEY, v int)',
    'register (k int PRIMARY KEY, v int)',
    'total (k int PRIMARY KEY, n counter)',
  ];

  /** Forgets the batches whose fate is open, when a disk that may hold them is lost. */
  excuse(): void {
    for (const [batch, sizes] of this.batches) if (sizes.length > 1) this.batches.delete(batch);
  }

  async batch(machine: Machine): Promise<void> {
    const batch = ++this.lastBatch;
    const inserts = BATCH_ROWS.map((i) => `INSERT INTO batches (k, v) VALUES (${10 * batch + i}, ${batch})`);
    this.batches.set(batch, [0, BATCH_ROWS.length]);
    this.trace(`${machine.host} batch ${batch}`);
    if (await attempt(machine.execute(`BEGIN BATCH ${inserts.join('; ')} APPLY BATCH`)))
      this.batches.set(batch, [BATCH_ROWS.length]);
  }

  async compareAndSet(machine: Machine): Promise<void> {
    const [expected, value, gone] = [this.lastSeen, ++this.lastValue, new Set(this.replaced)];
    this.trace(`${machine.host} sets ${value} if ${expected}`);
    const rows = await attempt(
      machine.execute(`UPDATE register SET v = ${value} WHERE k = 0 IF v = ${expected ?? null}`),
    );
    if (!rows) return;
    const [applied, current] = rows[0];
    this.lastSeen = applied![0] ? value : int(current);
    this.trace(`setting ${value} left ${this.lastSeen}`);
    ok(!gone.has(this.lastSeen), `The register went back to ${this.lastSeen}`);
    if (!applied![0]) return;
    ok(!this.replaced.has(expected), `Two conditional writes replaced ${expected}`);
    this.replaced.add(expected);
  }

  async increment(machine: Machine): Promise<void> {
    this.increments.tried++;
    const k = this.cluster.time.choose(2);
    if (await attempt(machine.execute(`UPDATE total SET n = n + 1 WHERE k = ${k}`))) this.increments.acknowledged++;
  }

  /** For a cluster that has settled. */
  async check(machine: Machine): Promise<void> {
    const rows = await machine.execute('SELECT v FROM batches');
    for (const [batch, sizes] of this.batches) {
      const size = rows.filter(([value]) => int(value) === batch).length;
      ok(sizes.includes(size), `The batch ${batch} has ${size} of its rows`);
    }
    const value = int((await machine.execute('SELECT v FROM register WHERE k = 0', { consistency: 'SERIAL' }))[0]?.[0]);
    ok(!this.replaced.has(value), `The register went back to ${value}`);
    const { tried, acknowledged } = this.increments;
    const total = (await machine.execute('SELECT n FROM total')).reduce((sum, [n]) => sum + n!.readBigInt64BE(), 0n);
    ok(total >= acknowledged && total <= tried, `${acknowledged} to ${tried} increments add up to ${total}`);
  }
}
