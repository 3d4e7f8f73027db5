/** Clients that race on a few registers while the simulator's faults strike and its ring changes, and what they saw. */
import type { Consistency } from '../../src/base/consistency.ts';
import { attempt, type SimCluster, simulate } from '../sim/cluster.ts';
import { Ledger } from '../sim/ledger.ts';
import type { Machine } from '../sim/machine.ts';
import { Nemesis } from '../sim/nemesis.ts';
import { Operator } from '../sim/operator.ts';
import { int } from '../sim/rows-workload.ts';

/** Every value is written once, and 0 stands for no row. Times are places in the order of all calls and returns. */
export interface Operation {
  /** A write that failed is `unknown` and has no return: it may take effect at any later time, or never. */
  readonly kind: 'read' | 'applied' | 'refused' | 'unknown';
  readonly call: number;
  readonly return?: number;
  readonly expected?: number;
  readonly value?: number;
  readonly seen?: number;
}

const REGISTERS = 2;
const CLIENTS = 5;
const STRIKES = 40;
const NO_ROW = 0;

/** Returns the history of each register. */
export function record(seed: number, readLevel: Consistency = 'SERIAL'): Promise<Operation[][]> {
  const options = { seed, nodes: 3 + (seed % 3), settings: { repairIntervalMs: 2000 }, mayLog: /is damaged/ };
  return simulate(options, (cluster) => new Race(cluster, readLevel).play());
}

class Race {
  private readonly histories = Array.from({ length: REGISTERS }, (): Operation[] => []);
  private readonly lastSeen = this.histories.map(() => NO_ROW);
  private ticks = 0;
  private over = false;
  private operating = true;

  constructor(
    private readonly cluster: SimCluster,
    private readonly readLevel: Consistency,
  ) {}

  async play(): Promise<Operation[][]> {
    const { cluster } = this;
    // The operator may truncate `t`.
    for (const table of ['registers', 't']) {
      await cluster.machines[0].execute(`CREATE TABLE ${table} (k int PRIMARY KEY, v int) WITH gc_grace_seconds = 0`);
    }
    const nemesis = new Nemesis(cluster, new Ledger(), () => {});
    const strike = async (): Promise<void> => {
      for (let count = 0; count < STRIKES; count++) {
        await cluster.time.sleep(cluster.time.pick([2, 20, 100, 700]));
        nemesis.strike();
      }
      this.over = true;
      // The last strike lands a moment later, and the operator may yet crash a node.
      do {
        await cluster.time.sleep(1000);
        await nemesis.relent();
      } while (this.operating);
    };
    const operating = this.operate(nemesis).finally(() => (this.operating = false));
    await Promise.all([strike(), operating, ...Array.from({ length: CLIENTS }, () => this.race())]);
    await nemesis.relent();
    await Promise.all(nemesis.tasks);
    await nemesis.relent();
    await cluster.settle();
    for (const key of this.histories.keys()) await this.read(cluster.machines[0], key);
    return this.histories;
  }

  private async operate(nemesis: Nemesis): Promise<void> {
    const unhindered = (action: () => Promise<void>) => action();
    const operator = new Operator(
      this.cluster,
      nemesis,
      { whileLosing: unhindered, whileTruncating: unhindered },
      () => {},
    );
    for (let actions = 0; actions < 3 && !this.over; actions++) {
      await this.cluster.time.sleep(this.cluster.time.choose(2000));
      await operator.act();
    }
  }

  private async race(): Promise<void> {
    const { cluster } = this;
    const { time } = cluster;
    while (!this.over) {
      const [machine, key] = [time.pick(cluster.machines), time.choose(REGISTERS)];
      if (machine.isUp) await (time.choose(3) === 0 ? this.read(machine, key) : this.write(machine, key));
      await time.sleep(time.pick([0, 1, 10, 100, 300]));
    }
  }

  private async read(machine: Machine, key: number): Promise<void> {
    const call = ++this.ticks;
    const cql = `SELECT v FROM registers WHERE k = ${key}`;
    const rows = await attempt(machine.execute(cql, { consistency: this.readLevel }));
    if (!rows) return;
    const seen = (this.lastSeen[key] = int(rows[0]?.[0]) ?? NO_ROW);
    this.histories[key].push({ kind: 'read', call, return: ++this.ticks, seen });
  }

  private async write(machine: Machine, key: number): Promise<void> {
    const call = ++this.ticks;
    const expected = this.lastSeen[key];
    const value = expected !== NO_ROW && this.cluster.time.choose(5) === 0 ? NO_ROW : call;
    const rows = await attempt(machine.execute(swap(key, expected, value)));
    if (!rows) return void this.histories[key].push({ kind: 'unknown', call, expected, value });
    // A refusal ends with `v`, unless there is no row.
    const [applied, ...current] = rows[0];
    const kind = applied![0] ? 'applied' : 'refused';
    const seen = (this.lastSeen[key] = kind === 'applied' ? value : (int(current.at(-1) ?? null) ?? NO_ROW));
    this.histories[key].push({ kind, call, return: ++this.ticks, expected, value, seen });
  }
}

function swap(key: number, expected: number, value: number): string {
  if (expected === NO_ROW) return `INSERT INTO registers (k, v) VALUES (${key}, ${value}) IF NOT EXISTS`;
  const change = value === NO_ROW ? 'DELETE FROM registers' : `UPDATE registers SET v = ${value}`;
  return `${change} WHERE k = ${key} IF v = ${expected}`;
}
