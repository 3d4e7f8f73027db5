/** Random writes, deletes and reads of one small table, each checked against the ledger. */
import { deepStrictEqual } from 'node:assert';
import type { Consistency } from '../../src/base/consistency.ts';
import { attempt, type SimCluster } from './cluster.ts';
import { type Effects, Ledger, raise, type Sighting } from './ledger.ts';
import type { Machine, Row } from './machine.ts';

const PARTITIONS = [0, 1, 2, 3, 4];
const ROWS = [0, 1, 2, 3];
const PATHS = [0, 1];
const COLUMNS = ['marker', 'v', ...PATHS.map((path) => `m${path}`)];
const WRITE_LEVELS = [
  [12, 'QUORUM'],
  [1, 'ALL'],
  [2, 'ONE'],
  [1, 'LOCAL_QUORUM'],
  [2, 'ANY'],
] as const;

interface Change {
  readonly cql: string;
  readonly effects: Effects;
}

export class RowsWorkload {
  readonly ledger = new Ledger();
  /** How many cells with a value were read and checked. */
  checked = 0;
  /** A disk is being lost, and with it perhaps the only copy of a write. */
  losing = false;
  private timestamp = 0;
  /** In some seeds all requests meet in one or two. */
  private readonly partitions: readonly number[];

  constructor(
    private readonly cluster: SimCluster,
    private readonly trace: (event: string) => void,
  ) {
    this.partitions = PARTITIONS.slice(0, cluster.time.pick([1, 2, PARTITIONS.length]));
  }

  static readonly TABLE = 't (k int, c int, v int, s int STATIC, m map<int, int>, PRIMARY KEY (k, c))';

  async write(machine: Machine): Promise<void> {
    const { ledger } = this;
    const { time } = this.cluster;
    const changes = Array.from({ length: time.pick([1, 1, 1, 1, 2, 4]) }, () => this.change());
    const statements = changes.map(({ cql }) => cql).join('; ');
    const cql =
      changes.length > 1 ? `BEGIN ${time.pick(['', 'UNLOGGED'])} BATCH ${statements} APPLY BATCH` : statements;
    const consistency = time.weighted<Consistency>(WRITE_LEVELS);
    const isStrong = consistency === 'QUORUM' || consistency === 'ALL';
    const floors = isStrong ? ledger.quorum : this.losing ? new Map() : ledger.weak;
    for (const { effects } of changes) ledger.issue(effects);
    this.trace(`${machine.host} ${consistency} ${cql}`);
    const name = this.timestamp;
    if (!(await attempt(machine.execute(cql, { consistency })))) return this.trace(`write ${name} failed`);
    this.trace(`write ${name} acknowledged`);
    for (const { effects } of changes) ledger.acknowledge(effects, floors);
  }

  /** Reads a slice of a partition, forward or reversed, or the whole table. */
  async read(machine: Machine): Promise<void> {
    const { time } = this.cluster;
    const consistency = time.pick(['QUORUM', 'QUORUM', 'QUORUM', 'QUORUM', 'ONE', 'ALL'] as const);
    if (time.choose(6) === 0) return attempt(this.readAll(machine, consistency));
    const k = time.pick(this.partitions);
    const from = time.pick([undefined, undefined, 1, 2]);
    const limit = time.pick([1, 2, 100]);
    const reversed = time.choose(2) === 0;
    const where = `k = ${k}${from === undefined ? '' : ` AND c >= ${from}`}`;
    const cql = `WHERE ${where} ORDER BY c ${reversed ? 'DESC' : 'ASC'} LIMIT ${limit}`;
    const asked = (reversed ? ROWS.toReversed() : ROWS).filter((c) => c >= (from ?? 0));
    await attempt(
      this.check(machine, consistency, cql, (rows) => {
        const last = rows.length === limit ? asked.indexOf(int(rows[limit - 1][1])!) : -1;
        return sightings(k, last < 0 ? asked : asked.slice(0, last + 1), rows, from === undefined);
      }),
    );
  }

  readAll(machine: Machine, consistency: Consistency): Promise<void> {
    return this.check(machine, consistency, '', (rows) =>
      this.partitions.flatMap((k) =>
        sightings(
          k,
          ROWS,
          rows.filter((row) => int(row[0]) === k),
          true,
        ),
      ),
    );
  }

  private async check(machine: Machine, consistency: Consistency, clauses: string, see: (rows: Row[]) => Sighting[]) {
    const { ledger } = this;
    const { time } = this.cluster;
    const { quorum } = ledger;
    const floors = new Map(consistency === 'ONE' ? ledger.settled : quorum);
    const { nowMs, elapsedMs } = time;
    const pageSize = time.pick([1, 3, 100]);
    const rows = await machine.execute(`SELECT k, c, v, s, m FROM t ${clauses}`, { consistency, pageSize });
    const seen = see(rows);
    const shown = seen.filter(([, value]) => value !== undefined);
    this.trace(
      `${machine.host} ${consistency} read since ${elapsedMs.toFixed(2)} by ${pageSize} ${clauses}: ${shown.join('; ')}`,
    );
    this.checked += shown.length;
    for (const sighting of seen) {
      const timestamp = ledger.explain(sighting, floors, nowMs, time.nowMs);
      if (consistency !== 'ONE') raise(quorum, sighting[0], timestamp);
    }
  }

  private change(): Change {
    const { time } = this.cluster;
    const timestamp = (this.timestamp += 2);
    const [k, c, path, ttl] = [
      time.pick(this.partitions),
      time.pick(ROWS),
      time.pick(PATHS),
      time.pick([0, 0, 0, 2, 600]),
    ];
    const value = { timestamp, expiresAtMs: ttl ? time.nowMs + 1000 * ttl : Infinity };
    const deletion = { timestamp, expiresAtMs: -Infinity };
    const using = `USING TIMESTAMP ${timestamp} AND TTL ${ttl}`;
    const where = `k = ${k} AND c = ${c}`;
    const cells = (rows: readonly number[], columns = COLUMNS): string[] =>
      rows.flatMap((row) => columns.map((column) => `${k} ${row} ${column}`));
    const setting = (cql: string, names: string[], version = value): Change => ({
      cql,
      effects: new Map(names.map((name) => [name, version])),
    });
    const update = (set: string, column: string): Change =>
      setting(`UPDATE t ${using} SET ${set} WHERE ${where}`, cells([c], [column]));
    const deleting = (what: string, which: string, names: string[]): Change =>
      setting(`DELETE ${what} FROM t USING TIMESTAMP ${timestamp} WHERE ${which}`, names, deletion);
    const insert = `INSERT INTO t (k, c, v) VALUES (${k}, ${c}, ${timestamp}) ${using}`;
    const overwrite = (): Change => {
      const { cql, effects } = update(`m = {${path}: ${timestamp}}`, `m${path}`);
      return {
        cql,
        effects: new Map(effects).set(`${k} ${c} m${1 - path}`, { ...deletion, timestamp: timestamp - 1 }),
      };
    };
    return time.weighted<() => Change>([
      [8, () => setting(insert, cells([c], ['marker', 'v']))],
      [4, () => update(`v = ${timestamp}`, 'v')],
      [4, () => update(`m[${path}] = ${timestamp}`, `m${path}`)],
      [2, overwrite],
      [2, () => setting(`UPDATE t ${using} SET s = ${timestamp} WHERE k = ${k}`, [`${k} s`])],
      [5, () => deleting('', where, cells([c]))],
      [2, () => deleting('v', where, cells([c], ['v']))],
      [1, () => deleting(`m[${path}]`, where, cells([c], [`m${path}`]))],
      [1, () => deleting('s', `k = ${k}`, [`${k} s`])],
      [2, () => deleting('', `k = ${k} AND c >= ${c} AND c < ${c + 2}`, cells([c, c + 1]))],
      [1, () => deleting('', `k = ${k}`, [...cells(ROWS), `${k} s`])],
    ])();
  }
}

/** What the rows of one partition say about the cells of the rows that were `covered`. */
function sightings(k: number, covered: readonly number[], rows: readonly Row[], fromStart: boolean): Sighting[] {
  const shown = rows.flatMap((row) => int(row[1]) ?? []);
  deepStrictEqual(
    shown,
    covered.filter((c) => shown.includes(c)),
    'Rows came twice, or out of order',
  );
  const seen: Sighting[] = rows.map((row) => [`${k} s`, int(row[3])]);
  if (rows.length === 0 && fromStart) seen.push([`${k} s`, undefined]);
  for (const c of covered) {
    const row = rows.find((each) => int(each[1]) === c);
    const values = [int(row?.[2]), ...PATHS.map((path) => element(row?.[4], path))];
    seen.push(...values.map((value, i): Sighting => [`${k} ${c} ${COLUMNS[i + 1]}`, value]));
    if (values.every((value) => value === undefined)) seen.push([`${k} ${c} marker`, row && true]);
  }
  return seen;
}

export function int(value: Buffer | null | undefined): number | undefined {
  return value?.readInt32BE();
}

function element(map: Buffer | null | undefined, path: number): number | undefined {
  for (let at = 8; map && at < map.length; at += 16) if (map.readInt32BE(at) === path) return map.readInt32BE(at + 8);
  return undefined;
}
