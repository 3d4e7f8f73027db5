/** One seed's story: clients, faults and changes of the ring all at once, then calm, and the checks of the end. */
import { deepStrictEqual, equal } from 'node:assert';
import { DEFAULT_TUNING } from '../../src/storage/tuning.ts';
import { AtomicWorkload } from './atomic-workload.ts';
import { type SimCluster, type SimOptions, simulate } from './cluster.ts';
import { liveRows, tableOf, tombstones } from './inspect.ts';
import type { Machine } from './machine.ts';
import { Nemesis } from './nemesis.ts';
import { type Clients, Operator } from './operator.ts';
import { RowsWorkload } from './rows-workload.ts';
import { WEEK_MS } from './scheduler.ts';

const STEPS = 220;
const TINY = { ...DEFAULT_TUNING, fanOut: 4, blockBytes: 256, sliceWork: 16 };

/** Returns how many values were read and checked. `events` gets all that happened. */
export function playSeed(seed: number, events: string[] = [], onOpen?: SimOptions['onOpen']): Promise<number> {
  const settings = { repairIntervalMs: seed % 3 === 0 ? 600_000 : 1000, tuning: seed % 2 === 0 ? TINY : undefined };
  const options = { seed, nodes: [3, 3, 4, 4, 5][seed % 5], settings, onOpen, mayLog: /is damaged/ };
  return simulate(options, (cluster) => new Story(cluster, events).play());
}

class Story implements Clients {
  private readonly rows: RowsWorkload;
  private readonly atomic: AtomicWorkload;
  private readonly nemesis: Nemesis;
  private readonly requests: Promise<void>[] = [];
  private truncating = false;
  private over = false;

  constructor(
    private readonly cluster: SimCluster,
    private readonly events: string[],
  ) {
    this.rows = new RowsWorkload(cluster, this.trace);
    this.atomic = new AtomicWorkload(cluster, this.trace);
    this.nemesis = new Nemesis(cluster, this.rows.ledger, this.trace);
  }

  async play(): Promise<number> {
    const { cluster, nemesis } = this;
    const { time } = cluster;
    for (const table of [RowsWorkload.TABLE, ...AtomicWorkload.TABLES])
      await cluster.machines[0].execute(`CREATE TABLE ${table} WITH gc_grace_seconds = 0`);
    const operating = this.operate();
    operating.catch(() => {});
    for (let step = 0; step < STEPS; step++) {
      if (time.choose(4) === 0) nemesis.strike();
      else if (!this.truncating && cluster.up.length > 0) this.request(time.pick(cluster.up));
      await time.sleep(time.pick([0, 0, 1, 2, 5, 20, 100, 700]));
    }
    this.over = true;
    await nemesis.relent();
    await Promise.all([operating, ...this.requests]);
    await nemesis.relent();
    await Promise.all(nemesis.tasks);
    await nemesis.relent();
    await this.checkEnd();
    return this.rows.checked;
  }

  async whileLosing(loss: () => Promise<void>): Promise<void> {
    this.rows.losing = true;
    this.rows.ledger.weak = new Map();
    await loss();
    this.atomic.excuse();
    this.rows.losing = false;
  }

  async whileTruncating(truncation: () => Promise<void>): Promise<void> {
    this.truncating = true;
    await Promise.all(this.requests);
    await truncation();
    this.rows.ledger.truncate();
    this.truncating = false;
  }

  private readonly trace = (event: string): void => {
    this.events.push(`${this.cluster.time.elapsedMs.toFixed(2)} ${event}`);
  };

  private async operate(): Promise<void> {
    const { time } = this.cluster;
    const operator = new Operator(this.cluster, this.nemesis, this, this.trace);
    for (let actions = time.choose(7); actions > 0; actions--) {
      await time.sleep(time.choose(time.pick([50, 5000])));
      if (!this.over) await operator.act();
    }
  }

  private request(machine: Machine): void {
    const { rows, atomic } = this;
    const request = this.cluster.time.weighted<() => Promise<void>>([
      [9, () => rows.write(machine)],
      [9, () => rows.read(machine)],
      [1, () => atomic.batch(machine)],
      [2, () => atomic.compareAndSet(machine)],
      [1, () => atomic.increment(machine)],
    ])();
    request.catch(() => {});
    this.requests.push(request);
  }

  /** The replicas converge, and purge every deletion once its grace is over, which changes no answer. */
  private async checkEnd(): Promise<void> {
    const { cluster, rows } = this;
    cluster.network.duplicatesPerMille = 0;
    for (const machine of cluster.machines) machine.skewMs = 0;
    await cluster.time.sleep(3000);
    const settled = rows.ledger.beginSettlement();
    await cluster.settle();
    settled();
    cluster.time.jump(WEEK_MS);
    this.checkReplicasAgree();
    await this.atomic.check(cluster.machines[0]);
    await cluster.settle();
    await cluster.compact();
    for (const { node, host } of cluster.machines) equal(tombstones(node, 't'), 0, `${host} has not purged`);
    this.checkReplicasAgree();
    await rows.readAll(cluster.machines[0], 'ALL');
  }

  private checkReplicasAgree(): void {
    const nodes = this.cluster.machines.map(({ node }) => node);
    for (const range of nodes[0].local.placementOf(tableOf(nodes[0], 't')).ranges) {
      const replicas = nodes.filter(({ local }) => range.owners.all.some(({ id }) => id === local.id));
      for (const name of ['t', 'batches', 'register', 'total']) {
        const [first, ...others] = replicas.map((node) => liveRows(node, name, range));
        for (const other of others) deepStrictEqual(other, first, `The replicas of ${name} differ after settling`);
      }
    }
  }
}
