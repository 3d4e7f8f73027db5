/** Takes, lists and clears a node's snapshots: those that are asked for, and those that `DROP` and `TRUNCATE` leave. */
import { ClusterError, InvalidRequestError, messageOf } from '../../base/errors.ts';
import { Serial } from '../../base/serial.ts';
import { formatAddress } from '../../env/network.ts';
import { byName } from '../../schema/schema.ts';
import type { Table } from '../../schema/table.ts';
import { filesOf, Shelf } from '../../storage/snapshots/shelf.ts';
import { storedTables } from '../local-table.ts';
import type { Local } from '../local.ts';
import { NO_MARKS, type StoredMarks } from '../marks.ts';
import { type ClusterState, type StateJson, stateToJson } from '../metadata/state.ts';
import { answer, type Verb } from '../net/verb.ts';
import { LONG_TIMEOUT_MS } from '../timing.ts';

export interface SnapshotSettings {
  readonly directory: string;
  /** Whether `DROP` and `TRUNCATE` keep a snapshot. */
  readonly autoSnapshot?: boolean;
  /** For how long. Zero is for ever. */
  readonly autoSnapshotTtlSeconds?: number;
  readonly metadataStore?: unknown;
}

export interface Facts {
  readonly takenAtMs: number;
  readonly expiresAtMs?: number;
  readonly hostId: string;
  readonly clustered: boolean;
  /** Without the secret and the roles, unless the snapshot is of the whole node. */
  readonly state: StateJson;
  /** Only in a snapshot of the whole node. */
  readonly marks?: StoredMarks;
}

export interface Order {
  readonly name: string;
  /** Table numbers. Left out for the whole node. */
  readonly tables?: readonly number[];
  readonly ttlSeconds?: number;
}

export interface Listed extends Pick<Facts, 'takenAtMs' | 'expiresAtMs'> {
  readonly node: string;
  readonly name: string;
  readonly keyspace: string;
  readonly table: string;
  readonly sizeBytes: number;
  /** Of the files that the table itself no longer has. */
  readonly ownBytes: number;
}

const TAKE: Verb<Order, null> = { name: 'take-snapshot', timeoutMs: LONG_TIMEOUT_MS, fenced: false };
const LIST: Verb<null, Listed[]> = { name: 'list-snapshots', timeoutMs: LONG_TIMEOUT_MS, fenced: false };
/** With null, all. It answers with their names. */
const CLEAR: Verb<string | null, string[]> = { name: 'clear-snapshots', timeoutMs: LONG_TIMEOUT_MS, fenced: false };
const EXPIRY_CHECK_MS = 60_000;

export class Snapshots {
  readonly shelf: Shelf<Facts>;
  private automatic: boolean;
  private readonly changes = new Serial();

  constructor(
    private readonly local: Local,
    private readonly settings: SnapshotSettings,
  ) {
    const { peers, env } = local;
    this.shelf = new Shelf(env.files, settings.directory);
    this.automatic = settings.autoSnapshot ?? false;
    peers.handle(TAKE, (order) => this.takeHere(order).then(() => answer(null)));
    peers.handle(LIST, async () => answer(this.listHere()));
    peers.handle(CLEAR, (name) => this.clearHere((each) => name === null || each === name).then(answer));
  }

  start(): void {
    const { background, env } = this.local;
    const isExpired = (name: string) => (this.shelf.read(name).facts.expiresAtMs ?? Infinity) <= env.clock.nowMs();
    background.every(EXPIRY_CHECK_MS, () => this.clearHere(isExpired));
  }

  async take(order: Order, everywhere: boolean): Promise<void> {
    this.shelf.pathOf(order.name);
    await this.ask(TAKE, order, everywhere);
  }

  async list(everywhere: boolean): Promise<Listed[]> {
    return (await this.ask(LIST, null, everywhere)).flat();
  }

  /** With no name, all. Returns the names of those that were there. */
  async clear(name: string | undefined, everywhere: boolean): Promise<string[]> {
    return [...new Set((await this.ask(CLEAR, name ?? null, everywhere)).flat())];
  }

  /** Runs an action whose drops and truncations keep no snapshot. */
  async suspended(action: () => Promise<void>): Promise<void> {
    const { automatic } = this;
    this.automatic = false;
    await action().finally(() => (this.automatic = automatic));
  }

  /** Keeps the tables that `next` drops or truncates. It must end before that state is stored. */
  async keepBefore(next: ClusterState): Promise<void> {
    if (!this.automatic) return;
    const { topology, store, env } = this.local;
    for (const [number, table] of topology.tables) {
      if (next.numbers[table.id] === number || table.view || store.storeOf(table).sources.length === 0) continue;
      // The number is the same on every node, so one name finds the table on all.
      const name = `${table.id in next.numbers ? 'truncated' : 'dropped'}-${number}-${table.name}`;
      try {
        await this.changes.run(async () => {
          // From before a crash, or from a history that a restore has undone.
          if (this.shelf.has(name)) await this.shelf.rename(name, `${name}-${Math.floor(env.clock.nowMs())}`);
          await this.link({ name, tables: [number], ttlSeconds: this.settings.autoSnapshotTtlSeconds }, [table]);
        });
      } catch (error) {
        // A node by itself can still refuse the statement. In a cluster it has already taken effect.
        if (this.settings.metadataStore === undefined || this.local.background.stopped) throw error;
        env.log.error(`${table.keyspace}.${table.name} goes without a snapshot on this node: ${messageOf(error)}`);
      }
    }
  }

  private async ask<A, R>(verb: Verb<A, R>, args: A, everywhere: boolean): Promise<R[]> {
    const { topology, self, liveness, peers } = this.local;
    const members = everywhere ? topology.members.filter(({ status }) => status !== 'removing') : [self];
    const down = members.find((member) => !liveness.isUp(member));
    if (down) throw new ClusterError(`${formatAddress(down)} is down: start it, or leave out --cluster`);
    const asked = members.map((member) => peers.ask(member, verb, args));
    return (await Promise.allSettled(asked)).map((outcome, i) => {
      if (outcome.status === 'fulfilled') return outcome.value.value;
      throw new ClusterError(`${everywhere ? `On ${formatAddress(members[i])}: ` : ''}${messageOf(outcome.reason)}`);
    });
  }

  private async takeHere(order: Order): Promise<void> {
    const { marks, store } = this.local;
    const chosen = (): Table[] =>
      [...storedTables(this.local.topology)].flatMap(([n, table]) =>
        (order.tables?.includes(n) ?? true) ? table : [],
      );
    const checkWhole = (): void => {
      if (marks.at.rebuilding.length > 0) throw new ClusterError('The node is copying tables from other replicas');
      for (const table of chosen()) for (const error of store.storeOf(table).damage.values()) throw error;
    };
    await this.changes.run(async () => {
      if (this.shelf.has(order.name)) throw new InvalidRequestError(`Snapshot ${order.name} already exists.`);
      checkWhole();
      // Taken before the flush, so that they claim no more than the files hold.
      const before = order.tables ? undefined : { ...marks.at, cleared: NO_MARKS.cleared };
      await this.link(order, chosen(), before, checkWhole);
    });
  }

  private async link({ name, ttlSeconds }: Order, tables: Table[], marks?: StoredMarks, check?: () => void) {
    const { store, env, background, id, metadata } = this.local;
    const stores = tables.map((table) => store.storeOf(table));
    await store.barrier();
    background.checkRunning();
    await Promise.all(stores.map((each) => store.flusher.flush(each)));
    const capture = () => {
      background.checkRunning();
      check?.();
      const takenAtMs = env.clock.nowMs();
      const state = stateToJson(marks ? metadata.state : narrowed(metadata.state, tables));
      const expiresAtMs = ttlSeconds ? takenAtMs + 1000 * ttlSeconds : undefined;
      const clustered = this.settings.metadataStore !== undefined;
      const facts = { takenAtMs, expiresAtMs, hostId: id, clustered, state, marks };
      return { stores: stores.filter(({ closed }) => !closed), facts };
    };
    await store.health.guard(() => this.shelf.add(name, capture));
  }

  private listHere(): Listed[] {
    const { env, self } = this.local;
    const total = (files: readonly { sizeBytes: number }[]) => files.reduce((sum, file) => sum + file.sizeBytes, 0);
    return this.shelf.names().flatMap((name) => {
      const { tables, facts } = this.shelf.read(name);
      return tables
        .filter(({ number }) => number > 0)
        .map((table) => ({
          node: formatAddress(self),
          name,
          keyspace: table.keyspace,
          table: table.name,
          sizeBytes: total(table.files),
          ownBytes: total(filesOf(this.settings.directory, table).filter(({ path }) => !env.files.exists(path))),
          takenAtMs: facts.takenAtMs,
          expiresAtMs: facts.expiresAtMs,
        }));
    });
  }

  private clearHere(goes: (name: string) => boolean): Promise<string[]> {
    return this.changes.run(async () => {
      const names = this.shelf.names().filter(goes);
      for (const name of names) await this.local.store.health.guard(() => this.shelf.remove(name));
      return names;
    });
  }
}

/** What it takes to read some tables, and to know whose ranges were whose. */
function narrowed(state: ClusterState, tables: readonly Table[]): ClusterState {
  const ids = new Set(tables.map(({ id }) => id));
  const keyspaces = [...state.schema.keyspaces.values()]
    .map((keyspace) => ({ ...keyspace, tables: byName([...keyspace.tables.values()].filter(({ id }) => ids.has(id))) }))
    .filter((keyspace) => keyspace.tables.size > 0);
  const numbers = Object.fromEntries(tables.map(({ id }) => [id, state.numbers[id]]));
  return { ...state, secret: '', roles: [], numbers, schema: { ...state.schema, keyspaces: byName(keyspaces) } };
}
