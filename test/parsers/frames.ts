/**
 * Fuzzes the native protocol, down to the bound values. Each request gets one answer, which is no server error, and the
 * engine is asked exactly what a second reading of the bytes finds, or nothing.
 */
import { deepStrictEqual, notEqual, ok } from 'node:assert';
import { setImmediate } from 'node:timers/promises';
import type { Engine, Statement } from '../../src/query/api.ts';
import type { Dice } from '../fuzz/dice.ts';
import { CODECS, startPortlessNode } from '../protocol/portless.ts';
import * as wire from '../protocol/wire.ts';
import { mutate } from './mutate.ts';
import { type Call, meaning, meaningOf } from './request-model.ts';

const { byte, bytes, Code, envelope, errorOf, int, join, list, long, longString, Op, short, shortBytes } = wire;

const INPUTS = 400;
const HEADER_BYTES = 9;
const collection = (count: number, ...items: Buffer[]) => join(int(count), ...items.map(bytes));
const COLUMNS: Record<string, Buffer> = {
  text: Buffer.from('naïve'),
  decimal: join(int(2), short(12_345)),
  duration: Buffer.of(2, 4, 0xc1, 2, 3),
  timeuuid: Buffer.from('50554d6e29bb11e5b345feff819cdc9f', 'hex'),
  inet: Buffer.of(10, 0, 0, 1),
  'list<int>': collection(2, int(1), int(2)),
  'map<text, frozen<set<varint>>>': collection(1, Buffer.from('a'), collection(2, byte(1), short(300))),
  'tuple<date, time>': join(bytes(int(2 ** 31)), bytes(long(5n))),
  'vector<text, 2>': Buffer.from('\x01a\x02bc'),
};
const NAMES = Object.keys(COLUMNS).map((_, i) => `v${i}`);
const SCHEMA = [
  "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
  `CREATE TABLE ks.t (k int PRIMARY KEY, ${Object.keys(COLUMNS)
    .map((type, i) => `v${i} ${type}`)
    .join()})`,
];
const WRITE = `INSERT INTO ks.t (k, ${NAMES.join()}) VALUES (?${', ?'.repeat(NAMES.length)})`;
const READ = 'SELECT JSON * FROM ks.t WHERE k = ?';
const ROW = list(...[int(1), ...Object.values(COLUMNS)].map(bytes));

export async function* fuzzFrames(dice: Dice): AsyncGenerator<string> {
  const asked: unknown[][] = [];
  const { node, open, logged, stop } = await startPortlessNode({ intercept: (engine) => recording(engine, asked) });
  const version = dice.pick([3, 4, 5]);
  const compression = dice.pick([undefined, 'lz4', version === 5 ? undefined : 'snappy']);
  let peer = await open(version).start(compression);
  for (const text of SCHEMA) await peer.query(text);
  const requests = requestsFor(version, node.engine.prepare(WRITE, undefined).id);

  /** The envelope and any checksums are right. */
  const spoilBody = async (opcode: number, body: Buffer): Promise<string> => {
    const spoiled = mutate(body, dice);
    const answer = await peer.send(peer.request(7, opcode, spoiled), 1 + dice.below(400)).next();
    deepStrictEqual([answer.stream, peer.ended], [7, false]);
    notEqual(errorOf(answer)?.code, Code.SERVER, errorOf(answer)?.message);
    const hasMeaning = [Op.QUERY, Op.EXECUTE, Op.BATCH].includes(opcode);
    if (asked.length > 0 || (hasMeaning && !errorOf(answer)))
      deepStrictEqual(asked, [meaningOf(version, opcode, spoiled)]);
    return errorOf(answer) ? 'refused' : 'taken';
  };

  /** Anything may be wrong, so the connection is spent. */
  const spoilStream = async (opcode: number, body: Buffer): Promise<string> => {
    const spoiled = mutate(join(...[1, 2, 3].map((stream) => peer.request(stream, opcode, body))), dice);
    peer.send(spoiled, 1 + dice.below(400));
    const due = version === 5 ? [] : streamsIn(spoiled);
    const answers = await peer.take(due.length);
    for (let turn = 0; turn < 10; turn++) await setImmediate();
    answers.push(...peer.responses);
    for (const answer of answers) notEqual(errorOf(answer)?.code, Code.SERVER, errorOf(answer)?.message);
    for (const stream of due)
      ok(
        answers.some((answer) => answer.stream === stream),
        `Stream ${stream} has no answer`,
      );
    if (version === 5) for (const each of asked) deepStrictEqual(each, meaningOf(version, opcode, body));
    const outcome = peer.ended ? 'closed the connection' : 'stream spoiled';
    peer.receiver.closed();
    peer = await open(version).start(compression);
    return outcome;
  };

  const spoilStartup = async (): Promise<string> => {
    const stranger = open(version);
    const options = wire.startup({ CQL_VERSION: '3.0.0', COMPRESSION: 'lz4', THROW_ON_OVERLOAD: '1' });
    const answer = await stranger.ask(Op.STARTUP, mutate(options, dice));
    notEqual(errorOf(answer)?.code, Code.SERVER, errorOf(answer)?.message);
    stranger.receiver.closed();
    return errorOf(answer) ? 'refused' : 'taken';
  };

  const spoilCompressed = async (opcode: number, body: Buffer): Promise<string> => {
    const spoiled = mutate(CODECS[compression!].compress(body), dice);
    const answer = await peer.send(envelope(version, 7, opcode, spoiled, 1)).next();
    notEqual(errorOf(answer)?.code, Code.SERVER, errorOf(answer)?.message);
    return errorOf(answer) ? 'refused' : 'taken';
  };

  try {
    for (let i = 0; i < INPUTS; i++) {
      const [opcode, body] = dice.pick(requests);
      asked.length = 0;
      yield await dice.weighted([
        [16, () => spoilBody(opcode, body)],
        [3, () => spoilStream(opcode, body)],
        [1, spoilStartup],
        [compression && version < 5 ? 3 : 0, () => spoilCompressed(opcode, body)],
      ]);
      // Whatever was taken has to come out again.
      deepStrictEqual(errorOf(await peer.query('SELECT JSON * FROM ks.t WHERE k = 1')), undefined);
      deepStrictEqual(logged, []);
    }
  } finally {
    await stop();
  }
}

function requestsFor(version: number, id: Buffer): [opcode: number, body: Buffer][] {
  const parameters = (flags: number, ...fields: Buffer[]) => wire.parameters(version, flags, ...fields);
  const timestamp = long(1_700_000_000_000_000n);
  const prepared = join(shortBytes(id), ...(version === 5 ? [shortBytes(id)] : []));
  const entries = list(join(byte(1), shortBytes(id), ROW), join(byte(0), longString(WRITE), ROW));
  return [
    [Op.EXECUTE, join(prepared, parameters(0x01, ROW))],
    [Op.EXECUTE, join(prepared, parameters(0x37, ROW, int(100), short(8), timestamp))],
    [Op.QUERY, join(longString(READ), parameters(0x45, list(join(wire.string('k'), bytes(int(1)))), int(10)))],
    [Op.BATCH, join(byte(0), entries, parameters(0x20, timestamp))],
    [Op.PREPARE, join(longString(READ), ...(version === 5 ? [int(1), wire.string('ks')] : []))],
    [Op.REGISTER, list(wire.string('STATUS_CHANGE'))],
  ];
}

/** Those of the whole envelopes, as far as their version is one that the server knows. */
function streamsIn(stream: Buffer): number[] {
  if (stream.length < HEADER_BYTES || ![3, 4, 5].includes(stream[0] & 0x7f)) return [];
  const size = HEADER_BYTES + stream.readUInt32BE(5);
  return size > stream.length ? [] : [stream.readInt16BE(2), ...streamsIn(stream.subarray(size))];
}

/** Notes the meaning of whatever the engine is asked to run. */
function recording(engine: Engine, asked: unknown[][]): Engine {
  const origins = new WeakMap<Statement, [source: string, real: Statement]>();
  const wrap = (source: string, real: Statement): Statement => {
    const { text, variables, partitionKeyIndexes, columns } = real;
    const execute: Statement['execute'] = (options) => {
      asked.push(meaning([[source, options.values]], options));
      return real.execute(options);
    };
    const statement = { text, variables, partitionKeyIndexes, columns, execute };
    origins.set(statement, [source, real]);
    return statement;
  };
  return {
    ...engine,
    plan: (text, keyspace) => wrap(text, engine.plan(text, keyspace)),
    prepared: (id) => wrap(id.toString('hex'), engine.prepared(id)),
    batch(kind, items, options) {
      asked.push(
        meaning(
          items.map(({ statement, values }): Call => [origins.get(statement)![0], values]),
          options,
        ),
      );
      return engine.batch(
        kind,
        items.map(({ statement, values }) => ({ statement: origins.get(statement)![1], values })),
        options,
      );
    },
  };
}
