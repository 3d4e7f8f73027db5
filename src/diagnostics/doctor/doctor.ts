/** Watches a node's statements, and on request gathers a report from every node. What examines is loaded only then. */
import { ClientError, InvalidRequestError, OverloadedError } from '../../base/errors.ts';
import { Serial } from '../../base/serial.ts';
import type { ClusterNode } from '../../cluster/cluster-node.ts';
import type { Member } from '../../cluster/metadata/state.ts';
import { answer, SilenceError, type Verb } from '../../cluster/net/verb.ts';
import { obstaclesOf } from '../../cluster/repair/obstacles.ts';
import { formatAddress } from '../../env/network.ts';
import type { Table } from '../../schema/table.ts';
import { groupBy } from '../group-by.ts';
import { mapInTurns } from '../turns.ts';
import type { TableReader, TableShare } from './examination.ts';
import { Ledger } from './ledger.ts';
import type { DoctorReport, DoctorScope } from './report.ts';

const TIMEOUT_MS = 10 * 60_000;
const MAX_WAITING = 32;

const SHARE: Verb<[tables: number[], examiners: string[]], TableShare[]> = {
  name: 'doctor-share',
  timeoutMs: TIMEOUT_MS,
  fenced: false,
};
const READERS: Verb<number[], TableReader[]> = { name: 'doctor-readers', timeoutMs: TIMEOUT_MS, fenced: false };

export class Doctor {
  readonly ledger: Ledger;
  private readonly turns = new Serial();
  private waiting = 0;

  constructor(private readonly node: ClusterNode) {
    const { peers } = node.local;
    this.ledger = new Ledger(node.local);
    peers.handle(SHARE, async ([tables, examiners]) => {
      const { examineShare } = await import('./examination.ts');
      return answer(await examineShare(node, this.ledger, tables, examiners));
    });
    peers.handle(READERS, async (tables) => {
      const { examineReaders } = await import('./examination.ts');
      return answer(await examineReaders(node, this.ledger, tables));
    });
  }

  /** One report is made at a time. */
  async examine(scope: DoctorScope = {}): Promise<DoctorReport> {
    if (this.waiting >= MAX_WAITING) throw new OverloadedError(`${MAX_WAITING} reports are waiting already`);
    this.waiting++;
    return this.turns.run(() => this.gather(scope)).finally(() => this.waiting--);
  }

  private async gather(scope: DoctorScope): Promise<DoctorReport> {
    const { node } = this;
    const { env, liveness, peers } = node.local;
    const { tableReport, worstFirst } = await import('./table-report.ts');
    const tables = this.select(scope);
    await liveness.pingAll(true);
    const shares = await this.sharesOf([...tables.keys()], node.members.filter(liveness.isUp));
    const examiners = [...shares.keys()];
    const byTable = groupBy(
      [...shares].flatMap(([member, own]) => own.map((share) => ({ member, share }))),
      ({ share }) => share.table,
    );

    const hasDead = ({ share }: { share: TableShare }): boolean =>
      Object.values(share.counts?.dead ?? {}).some(Boolean);
    const withDead = [...byTable].flatMap(([number, parts]) => (parts.some(hasDead) ? number : []));
    // A read cannot be gone through again while all the replicas of its rows are down.
    const replies = await Promise.all(examiners.map((member) => unlessRefused(peers.ask(member, READERS, withDead))));
    const readers = groupBy(
      replies.flatMap((reply) => reply?.value ?? []),
      ({ table }) => table,
    );
    const obstacles = obstaclesOf(node);
    const reports = await mapInTurns(env.clock, byTable, ([number, parts]) =>
      tableReport(node, obstacles, tables.get(number)!, parts, readers.get(number) ?? []),
    );
    return {
      ...worstFirst(reports),
      tablesExamined: tables.size,
      nodesExamined: examiners.length,
      unreachable: node.members.filter(({ id }) => !examiners.some((each) => each.id === id)).map(formatAddress),
    };
  }

  /** If a node falls silent, the others take over its ranges. */
  private async sharesOf(tables: number[], examiners: readonly Member[]): Promise<Map<Member, TableShare[]>> {
    const { peers, id: self } = this.node.local;
    const ids = examiners.map(({ id }) => id);
    const shares = new Map<Member, TableShare[]>();
    await Promise.all(
      examiners.map(async (member) => {
        try {
          shares.set(member, (await peers.ask(member, SHARE, [tables, ids])).value);
        } catch (error) {
          if (!(error instanceof SilenceError) || member.id === self) throw error;
        }
      }),
    );
    return shares.size === examiners.length ? shares : this.sharesOf(tables, [...shares.keys()]);
  }

  private select({ keyspace, table }: DoctorScope): Map<number, Table> {
    const found = keyspace === undefined ? undefined : this.node.schema.keyspaces.get(keyspace);
    if (keyspace === undefined && table !== undefined) throw new InvalidRequestError('A table needs its keyspace');
    if (keyspace !== undefined && !found) throw new InvalidRequestError(`There is no user keyspace ${keyspace}`);
    if (table !== undefined && !found?.tables.has(table)) {
      throw new InvalidRequestError(`There is no table ${keyspace}.${table}`);
    }
    const isWanted = ([, each]: [number, Table]): boolean =>
      each.keyspace === (keyspace ?? each.keyspace) && each.name === (table ?? each.name);
    return new Map([...this.node.local.topology.tables].filter(isWanted));
  }
}

function unlessRefused<T>(asked: Promise<T>): Promise<T | undefined> {
  return asked.catch((error: unknown) => (error instanceof ClientError ? undefined : Promise.reject(error)));
}
