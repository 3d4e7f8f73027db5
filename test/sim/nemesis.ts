/** Faults that lose no synced data, and the chores that may run at any time, all at random. */
import type { ClusterNode } from '../../src/cluster/cluster-node.ts';
import { attempt, compactAll, type SimCluster } from './cluster.ts';
import { CLOCK_ERROR_MS, type Ledger } from './ledger.ts';
import { type Machine, STORE_HOST } from './machine.ts';
import { HOUR_MS, WEEK_MS } from './scheduler.ts';

type Fault = readonly [weight: number, name: string, strike: (machine: Machine) => unknown];

export class Nemesis {
  /** It does nothing while the operator needs a quiet moment. */
  paused = false;
  /** The chores and restarts that it has set off. */
  readonly tasks: Promise<unknown>[] = [];
  private readonly faults: readonly (readonly [number, Fault])[];

  constructor(
    private readonly cluster: SimCluster,
    private readonly ledger: Ledger,
    private readonly trace: (event: string) => void,
  ) {
    // Each seed leaves some faults out, so that the others run deep.
    this.faults = [...this.harms().filter(() => cluster.time.choose(4) > 0), ...this.remedies()].map(
      (fault) => [fault[0], fault] as const,
    );
  }

  strike(): void {
    if (this.paused) return;
    const { time, machines } = this.cluster;
    const [, name, strike] = time.weighted(this.faults);
    const machine = time.pick(machines);
    this.trace(`! ${name} (${machine.host})`);
    const task = attempt(Promise.resolve().then(() => strike(machine)));
    task.catch(() => {});
    this.tasks.push(task);
  }

  /** Ends every fault. */
  async relent(): Promise<void> {
    const { cluster } = this;
    this.trace('! all faults end');
    this.paused = true;
    cluster.network.delaysPerMille = 0;
    cluster.network.usualMs = 1;
    this.heal();
    await cluster.time.until('every node is up', async () => {
      await this.restartAll();
      return cluster.machines.every(({ isUp }) => isUp);
    });
  }

  private harms(): Fault[] {
    const { cluster } = this;
    const { time, network } = cluster;
    const hosts = (): string[] => [...cluster.machines.map(({ host }) => host), STORE_HOST];
    const split = (): void => {
      const some = hosts().filter(() => time.choose(2) === 0);
      network.partition(
        some,
        hosts().filter((host) => !some.includes(host)),
      );
    };
    const crashAmidWork = (machine: Machine): void => {
      let steps = time.choose(12);
      const { files } = machine;
      files.beforeStep = () => {
        if (steps-- === 0 && !this.paused && machine.files === files) machine.crash();
      };
    };
    return [
      [4, 'crash', (machine) => machine.crash(time.choose(2) === 0)],
      [3, 'crash soon, amid a write to the disk', crashAmidWork],
      [1, 'stop', (machine) => machine.stop()],
      [1, 'power cut everywhere', () => cluster.machines.forEach((machine) => machine.crash())],
      [2, 'isolate', (machine) => cluster.isolate(machine)],
      [2, 'split', split],
      [3, 'cut one way', ({ host }) => network.cut(host, time.pick(hosts()))],
      [2, 'lose what waits behind cuts', () => network.dropHeld()],
      [1, 'store down', () => (cluster.storeIsDown = true)],
      [2, 'delays', () => (network.delaysPerMille = time.pick([0, 5, 40]))],
      [3, 'slow network', () => (network.usualMs = time.pick([1, 10, 60]))],
      [3, 'slow disk', (machine) => (machine.syncMs = time.pick([2, 20, 150]))],
      [2, 'duplicates', () => (network.duplicatesPerMille = time.pick([0, 20, 200]))],
      [3, 'clock step', (machine) => (machine.skewMs = time.choose(CLOCK_ERROR_MS) - CLOCK_ERROR_MS / 2)],
      [5, 'time passes', () => time.jump(time.pick([90_000, 4 * HOUR_MS, 3 * WEEK_MS]))],
      [3, 'hints off', ({ node }) => (node.hints.enabled = false)],
    ];
  }

  private remedies(): Fault[] {
    const { time } = this.cluster;
    const chore = (work: (node: ClusterNode) => Promise<unknown>) => (machine: Machine) => machine.call(work);
    const tablesOf = ({ local }: ClusterNode) => [...local.topology.tables.values()];
    const repair = (node: ClusterNode): Promise<void> => {
      const [full, primaryOnly] = [time.choose(2) === 0, time.choose(3) === 0];
      return node.repairs.repair({ tables: tablesOf(node), full, primaryOnly, onProgress() {} });
    };
    const settle = async (node: ClusterNode): Promise<void> => {
      const settled = this.ledger.beginSettlement();
      if (!(await node.settlement.settleNow())) return;
      this.trace('settled');
      settled();
    };
    return [
      [7, 'heal', () => this.heal()],
      [7, 'restart all', () => this.restartAll()],
      [2, 'flush', chore((node) => node.store.flush(tablesOf(node)))],
      [3, 'compact', chore(compactAll)],
      [3, 'compact everywhere', () => this.cluster.compact()],
      [2, 'repair', chore(repair)],
      [4, 'settle', chore(settle)],
      [2, 'cleanup', chore((node) => node.rebuilder.cleanup(tablesOf(node)[0]))],
    ];
  }

  private heal(): void {
    this.cluster.network.heal();
    this.cluster.storeIsDown = false;
  }

  private async restartAll(): Promise<void> {
    const start = (machine: Machine): Promise<void> =>
      machine.start().catch((error: unknown) => {
        this.trace(`${machine.host} did not start: ${String(error)}`);
        if (!String(error).includes('taken out of its cluster')) throw error;
        this.cluster.retire(machine);
      });
    await Promise.all(this.cluster.machines.flatMap((machine) => (machine.hasPower ? [] : attempt(start(machine)))));
  }
}
