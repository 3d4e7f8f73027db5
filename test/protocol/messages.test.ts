/** What each message means, in each version. */
import { describe, expect, test, vi } from 'vitest';
import { StorageError } from '../../src/base/errors.ts';
import { type Peer, startTestNode } from './peer.ts';
import { byte, bytes, Code, Cursor, envelope, errorOf, int, join, list, long, longString, Op } from './wire.ts';
import { parameters, rowsOf, short, shortBytes, startup, string } from './wire.ts';

const READ = 'SELECT v FROM ks.t WHERE k = 1';
const WRITE = 'INSERT INTO ks.t (k, v) VALUES (1, ?)';
const MARSHAL = 'org.apache.cassandra.db.marshal.';

async function prepare(peer: Peer, text: string) {
  const cursor = new Cursor((await peer.ask(Op.PREPARE, join(longString(text), int(0)))).body.subarray(4));
  const id = cursor.shortBytes();
  const firstMetadataId = peer.version >= 5 ? cursor.shortBytes() : undefined;
  const execute = (flags: number, metadataId = firstMetadataId) => {
    const ids = [id, metadataId].filter((given) => given !== undefined).map(shortBytes);
    return peer.ask(Op.EXECUTE, join(...ids, parameters(peer.version, flags)));
  };
  return { id, metadata: cursor.rest, execute };
}

describe('starting a connection', () => {
  test.each([6, 65, 66])('in version %i is refused in the words that make drivers step down', async (version) => {
    const peer = (await startTestNode()).open(version);
    const answer = await peer.ask(Op.OPTIONS, join());
    expect(answer).toMatchObject({ version: 0x85, stream: 1 });
    expect(errorOf(answer)).toEqual({
      code: Code.PROTOCOL,
      message: `Invalid or unsupported protocol version (${version}); supported versions are (3/v3, 4/v4, 5/v5)`,
    });
    expect(peer.ended).toBe(true);
  });

  test('in version 2 is refused with the short header of that version', async () => {
    const peer = (await startTestNode()).open(2);
    await peer.send(join(Buffer.of(2, 0, 9, Op.OPTIONS), int(0))).next();
    const rest = peer.unparsed;
    expect(rest.subarray(0, 12)).toEqual(
      join(Buffer.of(0x82, 0, 9, Op.ERROR), int(rest.length - 8), int(Code.PROTOCOL)),
    );
  });

  test.each([
    [4, {}, 'Missing value CQL_VERSION'],
    [4, { CQL_VERSION: '2.0.0' }, 'CQL version 2.0.0 is not supported'],
    [4, { CQL_VERSION: '3.0.0', COMPRESSION: 'zip' }, 'Unknown compression algorithm: zip'],
    [5, { CQL_VERSION: '3.0.0', COMPRESSION: 'snappy' }, 'not supported in protocol V5'],
  ])('in version %i with %j fails, and may be tried again', async (version, options, message) => {
    const peer = (await startTestNode()).open(version);
    expect(errorOf(await peer.ask(Op.STARTUP, startup(options)))?.message).toContain(message);
    expect(errorOf(await peer.query(READ))?.message).toBe('Unexpected message QUERY, expecting STARTUP or OPTIONS');
    expect(rowsOf(await (await peer.start()).query(READ)).rows).toEqual([]);
  });

  test('need not wait for READY', async () => {
    const peer = (await startTestNode()).open(3);
    const start = envelope(3, 2, Op.STARTUP, startup({ cql_version: '3.4.7' }));
    const answers = await peer.send(join(envelope(3, 1, Op.OPTIONS), start, peer.queryRequest(3, READ))).take(3);
    expect(answers).toMatchObject([Op.SUPPORTED, Op.READY, Op.RESULT].map((opcode) => ({ version: 0x83, opcode })));
    expect(answers[0].body.includes(join(string('COMPRESSION'), list(string('snappy'), string('lz4'))))).toBe(true);
  });
});

describe.each([3, 4, 5])('in version %i', (version) => {
  test('an unset value is null before version 4, and leaves the cell alone from then on', async () => {
    const peer = await (await startTestNode()).connect(version);
    await peer.query(WRITE, 1, list(bytes(int(7))));
    await peer.query(WRITE, 1, list(int(-2)));
    expect(rowsOf(await peer.query(READ)).rows).toEqual([[version < 4 ? null : int(7)]]);
    await peer.query(WRITE, 1, list(int(-1)));
    expect(rowsOf(await peer.query(READ)).rows).toEqual([[null]]);
  });

  test('values bind by name, and the timestamp is exact', async () => {
    const peer = await (await startTestNode()).connect(version);
    const values = list(join(string('value'), bytes(int(7))), join(string('key'), bytes(int(1))));
    await peer.query('INSERT INTO ks.t (k, v) VALUES (:key, :value)', 0x61, values, long(2n ** 63n - 1n));
    expect(rowsOf(await peer.query('SELECT v, writetime(v) FROM ks.t')).rows).toEqual([[int(7), long(2n ** 63n - 1n)]]);
  });

  test('types that the version lacks go by their Java class', async () => {
    const { connect, run } = await startTestNode();
    await run('CREATE TABLE ks.late (k smallint PRIMARY KEY, day date, span duration, v vector<float, 2>)');
    expect(rowsOf(await (await connect(version)).query('SELECT * FROM ks.late')).types).toEqual({
      k: version < 4 ? `${MARSHAL}ShortType` : 19,
      day: version < 4 ? `${MARSHAL}SimpleDateType` : 17,
      span: version < 5 ? `${MARSHAL}DurationType` : 21,
      v: `${MARSHAL}VectorType(${MARSHAL}FloatType , 2)`,
    });
  });

  test('PREPARE describes the variables, the partition key and the columns', async () => {
    const peer = await (await startTestNode()).connect(version);
    const table = join(string('ks'), string('t'));
    const partitionKey = version >= 4 ? join(int(1), short(0)) : join();
    expect((await prepare(peer, 'SELECT v FROM ks.t WHERE k = ?')).metadata).toEqual(
      join(int(1), int(1), partitionKey, table, string('k'), short(9), int(1), int(1), table, string('v'), short(3)),
    );
  });

  test('EXECUTE skips the metadata if asked, and names an id that a schema change has ended', async () => {
    const { connect, run } = await startTestNode();
    const { id, execute } = await prepare(await connect(version), READ);
    expect(rowsOf(await execute(0)).types).toEqual({ v: 3 });
    expect(rowsOf(await execute(2)).types).toBeUndefined();
    await run('ALTER TABLE ks.t ADD w int');
    const answer = await execute(2);
    expect(errorOf(answer)?.code).toBe(Code.UNPREPARED);
    expect(answer.body.subarray(-id.length - 2)).toEqual(shortBytes(id));
  });

  test('a BATCH mixes text and prepared statements', async () => {
    const peer = await (await startTestNode()).connect(version);
    const prepared = join(byte(1), shortBytes((await prepare(peer, WRITE)).id), list(bytes(int(7))));
    const plain = join(byte(0), longString('INSERT INTO ks.t (k, v) VALUES (2, 0x08)'), list());
    await peer.ask(Op.BATCH, join(byte(0), list(prepared, plain), parameters(version, 0x20, long(5n))));
    expect(rowsOf(await peer.query('SELECT v, writetime(v) FROM ks.t WHERE k IN (1, 2)')).rows).toEqual([
      [int(7), long(5n)],
      [byte(8), long(5n)],
    ]);
  });

  test('the trace id and warnings precede the body, and a custom payload is passed over', async () => {
    const peer = await (await startTestNode()).connect(version);
    const count = join(longString('SELECT count(*) FROM ks.t'), parameters(version));
    const answer = await peer.ask(Op.QUERY, count, 2);
    expect(answer.flags).toBe(version < 4 ? 2 : 10);
    const cursor = new Cursor(answer.body);
    const traceId = cursor.take(16);
    const warnings = Array.from({ length: version < 4 ? 0 : cursor.short() }, cursor.string);
    expect(warnings).toEqual(version < 4 ? [] : ['Aggregation query used without partition key']);
    expect(rowsOf({ ...answer, body: cursor.rest }).rows).toEqual([[long(0n)]]);
    const session = 'SELECT request FROM system_traces.sessions WHERE session_id = ?';
    expect(rowsOf(await peer.query(session, 1, list(bytes(traceId)))).rows.join()).toBe('Execute CQL3 query');

    const withPayload = await peer.ask(Op.QUERY, join(list(join(string('key'), bytes(int(1)))), count), 4);
    expect(withPayload.opcode).toBe(version < 4 ? Op.ERROR : Op.RESULT);
  });

  test('schema events reach only those who registered', async () => {
    const { connect, run } = await startTestNode();
    const [listener, other] = [await connect(version), await connect(version)];
    await listener.ask(Op.REGISTER, list(string('SCHEMA_CHANGE')));
    await other.ask(Op.REGISTER, list(string('STATUS_CHANGE'), string('TOPOLOGY_CHANGE')));
    await run('DROP KEYSPACE ks');
    expect(await listener.take(2)).toMatchObject(
      ['SCHEMA_CHANGE DROPPED TABLE ks t', 'SCHEMA_CHANGE DROPPED KEYSPACE ks'].map((words) => ({
        stream: -1,
        opcode: Op.EVENT,
        body: join(...words.split(' ').map(string)),
      })),
    );
    expect(other.responses).toEqual([]);
  });
});

test('version 5 sends new metadata, with its id, to a client that holds the old', async () => {
  const { connect, run } = await startTestNode();
  const peer = await connect(5);
  const { execute } = await prepare(peer, 'SELECT * FROM ks.t');
  await run('ALTER TABLE ks.t ADD w int');
  await prepare(await connect(5), 'SELECT * FROM ks.t');
  const { types, metadataId } = rowsOf(await execute(2));
  expect(types).toEqual({ k: 9, v: 3, w: 9 });
  expect(rowsOf(await execute(2, metadataId))).toMatchObject({ types: undefined, metadataId: undefined });
});

test('version 5 takes a keyspace and a time for one request, where USE holds for the connection', async () => {
  const peer = await (await startTestNode()).connect(5);
  const readAt = async (seconds: number) =>
    rowsOf(await peer.query('SELECT ttl(v) FROM t', 0x180, string('ks'), int(seconds))).rows;
  await peer.query('INSERT INTO t (k, v) VALUES (1, 0x01) USING TTL 100', 0x180, string('ks'), int(3e9));
  expect(await readAt(3e9 + 40)).toEqual([[int(60)]]);
  expect(await readAt(3e9 + 100)).toEqual([]);
  expect(errorOf(await peer.query('SELECT * FROM t'))?.code).toBe(Code.INVALID);
  expect((await peer.query('USE ks')).body).toEqual(join(int(3), string('ks')));
  expect(errorOf(await peer.query('SELECT * FROM t'))).toBeUndefined();
});

test('a failure inside the node is a server error, which is logged only if nobody expected it', async () => {
  const { node, connect, logged } = await startTestNode();
  const peer = await connect();
  vi.spyOn(node.coordinator, 'write')
    .mockRejectedValueOnce(new StorageError('The disk is full'))
    .mockRejectedValueOnce(new TypeError('x'.repeat(100_000)));
  expect(errorOf(await peer.query(WRITE, 1, list(int(0))))).toEqual({ code: Code.SERVER, message: 'The disk is full' });
  expect(logged).toEqual([]);
  expect(errorOf(await peer.query(WRITE, 1, list(int(0))))?.message).toMatch(/^x{20000}\.\.\.$/);
  expect(logged.splice(0)).toEqual([expect.stringContaining('TypeError')]);
});
