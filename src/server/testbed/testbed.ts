/** The nodes of one process, with the controls that tests have over them. Controls run one after another. */
import { ClusterError } from '../../base/errors.ts';
import { Serial } from '../../base/serial.ts';
import { systemClock } from '../../env/clock.ts';
import type { Log } from '../../env/env.ts';
import { FaultyNetwork } from '../../env/faulty-network.ts';
import { MovableClock } from '../../env/movable-clock.ts';
import type { Address } from '../../env/network.ts';
import type { StoreImage } from '../../storage/image/images.ts';
import { networkFor } from '../access.ts';
import { type Group, type GroupOptions, type Launch, startGroup } from '../group.ts';
import { systemEnv } from '../node.ts';
import { checkWhole, refuse } from './checks.ts';
import { Gate } from './gate.ts';
import { Machine } from './machine.ts';
import { Obstacles } from './obstacles.ts';
import { meet, type Nodes, quiesce } from './quiet.ts';
import { rewind } from './rewind.ts';
import { capture, checkSameMembers, empty, type Moment, refill } from './snapshots.ts';

export interface TestbedOptions extends GroupOptions {
  readonly log?: Log;
}

/** Expiry times must stay within 32 bits, even with the longest TTL. */
const MAX_AHEAD_MS = 50 * 365 * 86_400_000;

export class Testbed implements Group {
  readonly clock = new MovableClock(systemClock);
  readonly gate = new Gate(systemClock);
  readonly machines: Machine[] = [];
  /** The snapshots that were taken through the admin port. */
  readonly named = new Map<string, Moment>();
  private stopping: Promise<void> | undefined = undefined;
  private readonly network = new FaultyNetwork(systemClock, (from, to) => this.obstacle(from, to));
  private readonly controls = new Serial();
  private group!: Group;
  private first: Moment | undefined = undefined;
  /** With a data folder, the images that hold files open. */
  private readonly open: StoreImage[] = [];
  private readonly obstacles: Obstacles;
  /** Whether a replica may have missed a write since the last snapshot. */
  private mayDiffer: boolean;

  private constructor(private readonly options: TestbedOptions) {
    this.obstacles = new Obstacles(options.nodes ?? 1);
    this.mayDiffer = !options.memory;
  }

  /** Resolves once every node takes clients. If it fails, it leaves nothing open. */
  static async start(options: TestbedOptions): Promise<Testbed> {
    const testbed = new Testbed(options);
    try {
      await testbed.launch();
      return testbed;
    } catch (error) {
      await testbed.stop();
      throw error;
    }
  }

  get nodes(): Group['nodes'] {
    return this.group.nodes;
  }

  get broken(): Group['broken'] {
    return this.group.broken;
  }

  stop(): Promise<void> {
    return (this.stopping ??= this.controls.run(async () => {
      await this.gate.relent();
      if (this.options.memory) for (const { store } of this.group ? this.running() : []) store.flushesAtClose = false;
      await this.group?.stop();
      for (const image of this.open.splice(0)) image.close();
    }));
  }

  checkRunning(): void {
    if (this.stopping) throw new ClusterError('The database has been stopped');
  }

  machine(index: number): Machine {
    checkWhole("A node's number", index, 0, this.machines.length - 1);
    return this.machines[index];
  }

  snapshot(): Promise<Moment> {
    return this.control(() => this.gate.alone(() => this.capture()));
  }

  restore(moment: Moment): Promise<void> {
    return this.control(() => this.goBackTo(moment, true));
  }

  /** Keeps the schema, and gives each table the rows that it had at the start. */
  reset(): Promise<void> {
    return this.control(() => this.goBackTo(this.first ?? withEtcd(), false));
  }

  advance(ms: number): Promise<void> {
    return this.control(() => {
      checkWhole('The milliseconds to advance', ms, 0, MAX_AHEAD_MS - this.clock.aheadMs);
      if (this.options.etcd) withEtcd();
      return this.gate.alone(async () => {
        const nodes = this.running();
        this.clock.aheadMs += ms;
        for (const { local } of nodes) local.marks.stepAhead(ms);
        // Time that really passed would have seen repairs and compactions.
        if (this.areAllUp && this.obstacles.isEmpty) await nodes[0].settlement.settleNow();
        await Promise.all(nodes.map(({ store }) => store.settle()));
      });
    });
  }

  stopNode(index: number): Promise<void> {
    return this.disturb(() => this.machine(index).node.stop());
  }

  startNode(index: number): Promise<void> {
    return this.disturb(() => this.machine(index).revive());
  }

  partition(groups: readonly (readonly number[])[]): Promise<void> {
    return this.disturb(() => this.obstacles.partition(groups));
  }

  /** The nodes do not meet afterwards, since a long delay would then look like a cut. */
  delay(ms: number, index?: number): Promise<void> {
    return this.control(async () => {
      this.obstacles.delay(ms, index);
      this.mayDiffer = true;
      this.network.review();
    });
  }

  heal(): Promise<void> {
    return this.disturb(() => this.obstacles.clear());
  }

  private async launch(): Promise<void> {
    const { options, machines, clock } = this;
    const adminModules = async () => [(await import('./commands.ts')).testCommands(this)];
    const launch: Launch = (own, store) => {
      const index = machines.length;
      const env = { ...systemEnv(own), clock, ...(options.log && { log: options.log }) };
      const network = networkFor(own, env.log);
      const machine = new Machine(
        {
          ...own,
          intercept: (engine, node) => this.gate.guard(engine, node),
          adminModules: options.testControls ? adminModules : undefined,
        },
        env,
        { ...network, connect: (to, receiver) => this.network.connect(network, index, to, receiver) },
        store,
      );
      machines.push(machine);
      return machine.launch();
    };
    // Controls and clients that come early wait, so that the first moment has only what the scripts wrote.
    await this.control(() =>
      this.gate.alone(async () => {
        this.group = await startGroup(options, launch);
        await Promise.all(this.nodes.map(({ ready }) => ready));
        if (options.init || options.scripts?.length) this.gate.order.noteOthers();
        if (!options.etcd) this.first = await this.capture();
      }),
    );
  }

  private async capture(): Promise<Moment> {
    if (this.options.etcd) withEtcd();
    if (!this.areAllUp || this.obstacles.divides)
      throw new ClusterError('A snapshot needs every node: start those that are down, and heal the network');
    const moment = await capture(this.running(), this.clock.aheadMs, this.mayDiffer);
    this.mayDiffer = !this.obstacles.isEmpty;
    if (!this.options.memory) this.open.push(...moment.images);
    return moment;
  }

  private async goBackTo(moment: Moment, withSchema: boolean): Promise<void> {
    checkSameMembers(moment, [(this.machines.find(({ isUp }) => isUp) ?? this.machines[0]).node.coordinator]);
    this.obstacles.clear();
    this.network.review();
    await this.gate.relent();
    await this.gate.alone(async () => {
      for (const machine of this.machines) await machine.revive();
      const nodes = this.running();
      const empties = () => empty(nodes, withSchema ? moment.state : undefined);
      await nodes.reduce(
        (next, { snapshots }) =>
          () =>
            snapshots.suspended(next),
        empties,
      )();
      const byMs = moment.aheadMs - this.clock.aheadMs;
      if (byMs < 0) await rewind(nodes, this.clock, moment.aheadMs);
      else for (const { local } of nodes) local.marks.stepAhead(byMs);
      this.clock.aheadMs = moment.aheadMs;
      await refill(nodes, moment);
      this.mayDiffer = false;
      if (this.options.memory) return;
      await Promise.all(nodes.map(({ store, local }) => store.flush([...local.topology.tables.values()])));
    });
  }

  /** Resolves once every node knows who is up, and has handed over its hints. */
  private disturb(change: () => void | Promise<void>): Promise<void> {
    return this.control(async () => {
      await change();
      this.mayDiffer = true;
      this.network.review();
      const nodes = this.running();
      await meet(nodes);
      await Promise.all(nodes.map(({ hints }) => hints.deliver()));
      if (this.areAllUp && this.obstacles.isEmpty) await quiesce(nodes);
    });
  }

  private async control<T>(task: () => Promise<T>): Promise<T> {
    this.checkRunning();
    return this.controls.run(task);
  }

  private get areAllUp(): boolean {
    return this.machines.every(({ isUp }) => isUp);
  }

  private running(): Nodes {
    return this.machines.flatMap(({ isUp, node }) => (isUp ? node.coordinator : []));
  }

  private obstacle(from: number, { host, port }: Address): number | 'cut' {
    if (this.obstacles.isEmpty) return 0;
    const members = this.machines.map(({ node }) => node.coordinator.self);
    return this.obstacles.between(
      from,
      members.findIndex((member) => member.host === host && member.port === port),
    );
  }
}

function withEtcd(): never {
  refuse('This control needs every node in this process, and with etcd there may be others');
}
