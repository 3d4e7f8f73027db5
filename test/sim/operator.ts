/**
 * Changes of the ring and losses of a disk, one after another, each seen through while the nemesis strikes. No second
 * disk is lost until the first is made good, since two could hold the only copies of a write.
 */
import { type ClusterState, decodeState } from '../../src/cluster/metadata/state.ts';
import { attempt, compactAll, type SimCluster } from './cluster.ts';
import { sstablesIn } from './damage.ts';
import type { Machine } from './machine.ts';
import type { Nemesis } from './nemesis.ts';

export interface Clients {
  /** Runs `loss`, during which nothing is promised about writes that have a single copy. */
  whileLosing(loss: () => Promise<void>): Promise<void>;
  /** Runs `truncation` with no request under way. */
  whileTruncating(truncation: () => Promise<void>): Promise<void>;
}

const PATIENCE_MS = 600_000;

export class Operator {
  constructor(
    private readonly cluster: SimCluster,
    private readonly nemesis: Nemesis,
    private readonly clients: Clients,
    private readonly trace: (event: string) => void,
  ) {}

  /** Does one thing. The next may find the ring still moving. */
  async act(): Promise<void> {
    const { cluster, clients } = this;
    const { time } = cluster;
    const machine = time.pick(cluster.machines);
    const { datacenter } = machine.settings;
    const canShrink = this.countIn(datacenter) > (datacenter === 'dc1' ? 3 : 2);
    const canGrow = cluster.machines.length < 6;
    const [name, action] = time.weighted<[string, () => Promise<void>]>([
      [canGrow ? 3 : 0, ['join', () => this.join('dc1')]],
      [canGrow && this.countIn('dc2') === 0 ? 1 : 0, ['second data centre', () => this.addDatacenter()]],
      [canShrink ? 4 : 0, ['decommission', () => this.decommission(machine)]],
      [canShrink ? 3 : 0, ['remove', () => clients.whileLosing(() => this.remove(machine))]],
      [2, ['replace', () => clients.whileLosing(() => this.replace(machine))]],
      [3, ['change replication', () => this.replicate()]],
      [2, ['restore', () => this.restore(machine)]],
      [2, ['flip a bit', () => clients.whileLosing(() => this.damage(machine))]],
      [1, ['truncate', () => clients.whileTruncating(() => this.insist('TRUNCATE t'))]],
    ]);
    this.trace(`!! ${name} (${machine.host})`);
    await action();
    if (time.choose(3) === 0) await this.rest();
  }

  private async join(datacenter: string): Promise<void> {
    const machine = this.cluster.add({ datacenter, rack: this.cluster.time.pick(['rack1', 'rack2']) });
    await this.admit(machine);
  }

  private async addDatacenter(): Promise<void> {
    await Promise.all([this.join('dc2'), this.join('dc2')]);
    await this.insist("ALTER KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 3, 'dc2': 2}");
  }

  /** Chooses a replication that there are nodes for. */
  private replicate(): Promise<void> {
    const { time } = this.cluster;
    const factor = (datacenter: string): number => 2 + time.choose(Math.min(this.countIn(datacenter), 5) - 1);
    const second = this.countIn('dc2') > 0 && time.choose(2) === 0 ? `, 'dc2': ${factor('dc2')}` : '';
    const replication = time.pick([
      `'class': 'SimpleStrategy', 'replication_factor': ${factor('dc1')}`,
      `'class': 'NetworkTopologyStrategy', 'dc1': ${factor('dc1')}${second}`,
    ]);
    this.trace(replication);
    return this.insist(`ALTER KEYSPACE ks WITH replication = {${replication}}`);
  }

  private async decommission(machine: Machine): Promise<void> {
    const id = await this.idOf(machine);
    await this.until('the node has left', async () => {
      await attempt(machine.call((node) => node.membership.decommission(true)));
      return !(await this.state()).members.some((member) => member.id === id);
    });
    this.cluster.retire(machine);
    await this.replicate();
  }

  private async remove(machine: Machine): Promise<void> {
    const id = await this.idOf(machine);
    this.cluster.retire(machine);
    await this.until('the node is removed', async () => {
      await attempt(this.any().call((node) => node.membership.remove(id)));
      return !(await this.state()).members.some((member) => member.id === id);
    });
    await this.rest();
    await this.replicate();
  }

  private async replace(machine: Machine): Promise<void> {
    const { cluster } = this;
    const replaces = await this.idOf(machine);
    const { host, datacenter, rack } = machine.settings;
    cluster.retire(machine);
    await this.admit(cluster.add({ datacenter, rack, replaces, ...(cluster.time.choose(2) === 0 && { host }) }));
    await this.rest();
  }

  /** A node finds that it was restored by a mark that was settled since its backup. */
  private async restore(machine: Machine): Promise<void> {
    const { cluster, nemesis } = this;
    const backup = machine.backup();
    await cluster.time.sleep(cluster.time.choose(5000));
    await nemesis.relent();
    await cluster.settle();
    await this.clients.whileLosing(async () => {
      this.trace(`!! restoring ${machine.host}`);
      machine.crash();
      machine.files = backup;
      await machine.start();
      await machine.call((node) => node.local.marks.save());
      nemesis.paused = false;
      await this.rest();
    });
  }

  private async damage(machine: Machine): Promise<void> {
    const { time } = this.cluster;
    await attempt(machine.call(compactAll));
    const path = time.pick(sstablesIn(machine.files));
    if (path === undefined) return;
    machine.files.flipBit(path, time.choose);
    if (time.choose(2) === 0) machine.crash();
    await this.until('the damage is gone', () => attempt(machine.call(compactAll).then(() => true)));
    await this.rest();
  }

  private async admit(machine: Machine): Promise<void> {
    await this.until('the new node is up', async () => {
      if (!machine.hasPower) await attempt(machine.start());
      return machine.isUp;
    });
  }

  private async idOf(machine: Machine): Promise<string> {
    return (await this.state()).members.findLast(({ host }) => host === machine.host)!.id;
  }

  private rest(): Promise<void> {
    const isWhole = (machine: Machine): boolean => machine.isUp && machine.node.local.marks.at.rebuilding.length === 0;
    return this.until('the ring is at rest', async () => {
      if (!this.cluster.machines.every(isWhole)) return false;
      const { members, formerReplication } = await this.state();
      return formerReplication.length === 0 && members.every(({ status }) => status === 'normal');
    });
  }

  private insist(cql: string): Promise<void> {
    return this.until(cql, () => attempt(this.any().execute(cql)));
  }

  private until(what: string, holds: () => unknown): Promise<void> {
    return this.cluster.time.until(what, holds, PATIENCE_MS);
  }

  private any(): Machine {
    return this.cluster.time.pick(this.cluster.machines);
  }

  private countIn(datacenter: string): number {
    return this.cluster.machines.filter(({ settings }) => settings.datacenter === datacenter).length;
  }

  private async state(): Promise<ClusterState> {
    return decodeState((await this.cluster.store.read())!);
  }
}
