/**
 * Writes a snapshot's rows into a live table, with their own timestamps and expiries but under fresh stamps, so that
 * the cluster takes them for new writes. Every node that has the snapshot sends the ranges that it owned then,
 * deletions included, since another node's snapshot may hold what they deleted.
 */
import { InvalidRequestError } from '../../base/errors.ts';
import { formatAddress } from '../../env/network.ts';
import { randomUuid } from '../../env/random.ts';
import { ChangeWriter } from '../../rows/changes.ts';
import { Layout } from '../../rows/layout.ts';
import { withKeyspace } from '../../schema/schema.ts';
import type { Table } from '../../schema/table.ts';
import { MergedScan } from '../../storage/read/merged-scan.ts';
import { withKeptFiles } from '../../storage/snapshots/kept-files.ts';
import type { KeptTable, Snapshot } from '../../storage/snapshots/shelf.ts';
import { UUID } from '../../types/uuids.ts';
import type { Coordinator } from '../coordinator.ts';
import type { Local } from '../local.ts';
import { stateFromJson } from '../metadata/state.ts';
import { answer, type Verb } from '../net/verb.ts';
import { Topology } from '../ring/topology.ts';
import { LONG_TIMEOUT_MS, READ_TIMEOUT_MS } from '../timing.ts';
import type { Facts, Snapshots } from './snapshots.ts';
import { type TableName, withTarget } from './target.ts';

interface Errand {
  readonly snapshot: string;
  /** The ids of two tables. */
  readonly source: string;
  readonly target: string;
}

const DESCRIBE: Verb<string, Snapshot<Facts> | null> = {
  name: 'show-snapshot',
  timeoutMs: READ_TIMEOUT_MS,
  fenced: false,
};
const SEND: Verb<Errand, null> = { name: 'send-snapshot', timeoutMs: LONG_TIMEOUT_MS, fenced: false };
const BATCH_BYTES = 128 * 1024;
const BATCH_WORK = 1024;

export class Recovery {
  constructor(
    private readonly node: Coordinator & { readonly local: Local },
    private readonly snapshots: Snapshots,
  ) {
    const { peers } = node.local;
    const { shelf } = snapshots;
    peers.handle(DESCRIBE, (name) => answer(shelf.has(name) ? withoutSecrets(shelf.read(name)) : null));
    peers.handle(SEND, (errand) => this.send(errand).then(() => answer(null)));
  }

  /** It can be repeated. `wanted` may be left out if the snapshot has one table, or one with the target's name. */
  async recover(snapshot: string, wanted: TableName | undefined, target: TableName, say: (text: string) => void) {
    const { node } = this;
    const { peers, liveness, env } = node.local;
    const asked = node.members
      .filter(liveness.isUp)
      .map(async (member) => ({ member, held: (await peers.ask(member, DESCRIBE, snapshot)).value }));
    const holders = (await Promise.all(asked)).flatMap(({ member, held }) => (held ? { member, ...held } : []));
    if (holders.length === 0) {
      throw new InvalidRequestError(`No node that is up has the snapshot ${snapshot}: see nodetool listsnapshots`);
    }
    const kept = choose(holders[0].tables, wanted, target);
    const topology = new Topology(stateFromJson(holders[0].facts.state));
    const sourceIn = ({ facts }: Snapshot<Facts>) => stateFromJson(facts.state).schema.keyspaces.get(kept.keyspace);
    const home = sourceIn(holders[0])!;
    const source = home.tables.get(kept.name)!;
    if (source.view) throw new InvalidRequestError(`${kept.name} is a view: restore ${source.view.base} instead`);
    const senders = holders.filter((held) => held.tables.some(({ folder }) => folder === kept.folder));

    const existed = node.schema.keyspaces.get(target.keyspace)?.tables.has(target.name);
    await node.changeSchema((schema) => {
      const before = schema.keyspaces.get(target.keyspace);
      const after = withTarget(before, home, source, target, () => UUID.decode(randomUuid(env.random)));
      return after === before ? schema : withKeyspace(schema, after);
    });
    const table = node.schema.keyspaces.get(target.keyspace)!.tables.get(target.name)!;
    const name = `${target.keyspace}.${target.name}`;
    say(existed ? `${name} exists, so its later writes and deletions win over the snapshot's` : `Created ${name}`);
    const left = source.indexes.filter((index) => !table.indexes.some(({ name }) => name === index.name));
    if (left.length > 0 && !existed)
      say(`Left out indexes whose names are taken: ${left.map((each) => each.name).join(', ')}`);

    const errand = { snapshot, source: source.id, target: table.id };
    await Promise.all(
      senders.map(async ({ member }) => {
        await peers.ask(member, SEND, errand);
        say(`Restored the rows in the snapshot on ${formatAddress(member)}`);
      }),
    );
    const absent = topology.members.filter(({ id }) => !senders.some(({ facts }) => facts.hostId === id));
    if (absent.length > 0) {
      const nodes = absent.map(formatAddress).join(', ');
      say(`No snapshot from ${nodes} was read (down, none taken, or no rows): what only they held is not restored`);
    }
  }

  private async send({ snapshot, source: id, target }: Errand): Promise<void> {
    const {
      node: { local },
      snapshots,
    } = this;
    const { tables, facts } = snapshots.shelf.read(snapshot);
    const topology = new Topology(stateFromJson(facts.state));
    const number = topology.state.numbers[id];
    const source = topology.tables.get(number)!;
    // What it had left of other ranges may have been deleted long before.
    const spans = topology
      .placementOf(source.keyspace)
      .where(({ current }) => current.replicas.some((member) => member.id === facts.hostId));
    const kept = tables.find((table) => table.number === number)!;
    await withKeptFiles(local.env, snapshots.shelf.pathOf(snapshot), kept, async (sstables) => {
      const scan = new MergedScan(sstables, new Layout(source));
      for (const span of spans) {
        scan.open(span);
        await this.write(target, (out, stamp) => {
          const fragment = scan.nextFragment();
          if (fragment) out.addFragment(0, { ...fragment, stamp });
          return fragment ? 1 : 0;
        });
        scan.open(span);
        await this.write(target, (out, stamp) => {
          const work = scan.nextEntry();
          if (work === 0) return 0;
          for (let place = 0; place < scan.entry.count; place++) scan.entry.cells[place].stamp = stamp;
          out.addEntry(0, scan.entry);
          return work;
        });
      }
    });
  }

  /** Writes batches of what `next` adds, until it returns that it had no work. */
  private async write(target: string, next: (out: ChangeWriter, stamp: number) => number): Promise<void> {
    const { node } = this;
    const { local } = node;
    const out = new ChangeWriter();
    for (let done = 1; done > 0;) {
      const stamp = local.marks.nextStamp();
      for (let work = 0; done > 0 && work < BATCH_WORK && out.length < BATCH_BYTES; work += done)
        done = next(out, stamp);
      if (out.length === 0) continue;
      const table: Table | undefined = local.topology.tables.get(local.metadata.state.numbers[target]);
      if (table === undefined) throw new InvalidRequestError('The table was dropped while it was being restored');
      await node.write(
        { tables: [table], changes: out.cut(), stamp },
        local.isAlone ? 'ONE' : 'QUORUM',
        'UNLOGGED_BATCH',
      );
    }
  }
}

function choose(all: readonly KeptTable[], wanted: TableName | undefined, target: TableName): KeptTable {
  const tables = all.filter(({ number }) => number > 0);
  const { keyspace, name } = wanted ?? (tables.length === 1 ? tables[0] : target);
  const found = tables.find((table) => table.keyspace === keyspace && table.name === name);
  if (found) return found;
  const names = tables.map((table) => `${table.keyspace}.${table.name}`).join(', ');
  throw new InvalidRequestError(`Choose one of the snapshot's tables with --table: ${names || 'it has none'}`);
}

/** Peers may talk in the clear. */
function withoutSecrets({ tables, facts }: Snapshot<Facts>): Snapshot<Facts> {
  return { tables, facts: { ...facts, state: { ...facts.state, secret: '', roles: [] } } };
}
