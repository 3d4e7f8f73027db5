/**
 * What it costs to attribute tombstones, and how long a report takes. Two engines share one node in this process, with
 * and without the doctor's ledger, so the cost is a share of a write that has no protocol or disk to hide behind.
 */
import type { Engine } from '../../src/query/api.ts';
import { createEngine } from '../../src/query/engine.ts';
import { type RunningNode, startNode } from '../../src/server/node.ts';
import { INT } from '../../src/types/types.ts';
import { OPTIONS } from '../../test/query/options.ts';
import { printTable, progress, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import { elapsedMs, median } from '../timing.ts';

const KEYSPACE = "CREATE KEYSPACE doctor WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}";
const COLUMNS = '(k int, c int, a text, b text, PRIMARY KEY (k, c))';
const IN_FLIGHT = 256;
const KEYS = Array.from({ length: IN_FLIGHT }, (_, i) => INT.encode(i));
const TEXT = Buffer.from('x'.repeat(100));
const TABLES = 1000;

type Write = (engine: Engine) => (k: number, c: number) => unknown;

const WRITES: Record<string, Write> = {
  Insert: prepared('INSERT INTO t (k, c, a, b) VALUES (?, ?, ?, ?)', TEXT, TEXT),
  'Insert with a null': prepared('INSERT INTO t (k, c, a, b) VALUES (?, ?, ?, ?)', TEXT, null),
  'Insert with a TTL': prepared('INSERT INTO t (k, c, a) VALUES (?, ?, ?) USING TTL 1000', TEXT),
  Delete: prepared('DELETE FROM t WHERE k = ? AND c = ?'),
  'Delete, not prepared': (engine) => (k, c) => run(engine, `DELETE FROM t WHERE k = ${k} AND c = ${c}`),
};

export async function doctor(rig: Rig): Promise<void> {
  const node = await startNode({ memory: true, port: 0, adminPort: 0 });
  try {
    await run(node.engine, KEYSPACE);
    await run(node.engine, `CREATE TABLE t ${COLUMNS}`);
    progress('Attribution');
    const rows = [];
    for (const [name, write] of Object.entries(WRITES)) {
      rows.push({ Write: name, ...(await compare(node, write, rig.options.quick ? 400 : 4000)) });
    }
    printTable('Doctor: median time of a write in the engine', rows);
    progress('Reports');
    printTable('Doctor: a report', await reports(node, rig.options.quick ? 5 : 50));
  } finally {
    await node.stop();
  }
}

function run(engine: Engine, text: string): unknown {
  return engine.plan(text, 'doctor').execute(OPTIONS);
}

function prepared(text: string, ...rest: (Buffer | null)[]): Write {
  return (engine) => {
    const { statement } = engine.prepare(text, 'doctor');
    return (k, c) => statement.execute({ ...OPTIONS, values: [KEYS[k], KEYS[c], ...rest] });
  };
}

/** The two take turns, a group of writes at a time, so that both meet the same state of the node and of the machine. */
async function compare({ coordinator, doctor: { ledger } }: RunningNode, write: Write, turns: number): Promise<Row> {
  const system = { keyspaces: new Map(), read: () => ({ liveRows: 0, deadEntries: 0, sstables: 0 }) };
  const sides = [[], [ledger]].map((observers) => ({
    send: write(createEngine({ coordinator, system, env: coordinator.local.env, observers })),
    micros: [] as number[],
  }));
  for (let turn = 0; turn < turns; turn++) {
    for (const { send, micros } of turn % 2 === 0 ? sides : sides.toReversed()) {
      const ms = await elapsedMs(() => Promise.all(KEYS.map(async (_, k) => send(k, turn % IN_FLIGHT))));
      micros.push((ms * 1000) / IN_FLIGHT);
    }
  }
  const [plain, attributed] = sides.map(({ micros }) => median(micros));
  return { 'Plain µs': plain, 'Attributed µs': attributed, 'Cost %': 100 * (attributed / plain - 1) };
}

async function reports({ engine, doctor: examiner }: RunningNode, largePartitions: number): Promise<Row[]> {
  const timed = async (Of: string, table?: string): Promise<Row> => {
    const examine = () => examiner.examine({ keyspace: 'doctor', table });
    await examine();
    return { Of, ms: await elapsedMs(examine) };
  };
  const list = (count: number): string => Array.from({ length: count }, (_, i) => i).join();
  await run(engine, 'TRUNCATE t');
  for (let i = 0; i < TABLES; i++) {
    await run(engine, `CREATE TABLE t${i} ${COLUMNS}`);
    await run(engine, `DELETE FROM t${i} WHERE k = 0 AND c IN (${list(10)})`);
  }
  const many = await timed(`${TABLES} tables of 10 tombstones`);
  for (let k = 0; k < largePartitions; k++) await run(engine, `DELETE FROM t WHERE k = ${k} AND c IN (${list(1e5)})`);
  return [many, await timed(`A table of ${largePartitions * 1e5} tombstones`, 't')];
}
