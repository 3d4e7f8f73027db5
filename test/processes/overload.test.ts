/** Asks a real node for far more than it can serve. It holds clients back or says so, and then serves as before. */
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import type { Client } from '../../src/client/client.ts';
import { ErrorCode, hasCode } from '../../src/client/errors.ts';
import type { Address } from '../../src/env/network.ts';
import { temporaryFolder } from '../cli/processes.ts';
import {
  byte,
  bytes,
  envelope,
  join,
  list,
  longString,
  Op,
  parameters,
  short,
  shortBytes,
  startup,
} from '../protocol/wire.ts';
import { fill, MIB, ONE, startCapped } from '../limits/capped.ts';

const times = <T>(count: number, make: (i: number) => T) => Array.from({ length: count }, (_, i) => make(i));
const READ = "SELECT * FROM ks.t WHERE k = 'big'";
const FLOOD = 10_000;
const REFUSALS = [ErrorCode.OVERLOADED, ErrorCode.WRITE_TIMEOUT, ErrorCode.READ_TIMEOUT];

/** It is paused, and has had its READY. */
async function started(address: Address): Promise<Socket> {
  const socket = connect(address).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(envelope(4, 0, Op.STARTUP, startup({ CQL_VERSION: '3.0.0' })));
  await once(socket, 'data');
  return socket.pause();
}

/** Gives `hear` the error code of each answer. A success has none. */
function listen(socket: Socket, hear: (code: number | undefined) => void): void {
  let rest: Buffer = join();
  socket.resume().on('data', (chunk: Buffer) => {
    for (rest = join(rest, chunk); rest.length >= 9 && rest.length >= 9 + rest.readInt32BE(5);) {
      hear(rest[4] === Op.ERROR ? rest.readInt32BE(9) : undefined);
      rest = rest.subarray(9 + rest.readInt32BE(5));
    }
  });
}

/** The different error codes of so many answers. */
function codesOf(socket: Socket, count: number): Promise<(number | undefined)[]> {
  const codes = new Set<number | undefined>();
  return new Promise((resolve, reject) => {
    listen(socket, (code) => {
      codes.add(code);
      if (--count === 0) resolve([...codes]);
    });
    socket.on('close', () => reject(new Error(`The node hung up with ${count} requests unanswered`)));
  });
}

/** Each takes one text. */
const STATEMENTS = {
  reads: 'SELECT * FROM ks.t WHERE k = ?',
  'counts of a large partition': "SELECT count(*) FROM ks.t WHERE k = 'big' AND c > ?",
  writes: "INSERT INTO ks.t (k, c) VALUES (?, '')",
  deletes: 'DELETE FROM ks.t WHERE k = ?',
  'conditional writes': "INSERT INTO ks.t (k, c) VALUES (?, '') IF NOT EXISTS",
  'conditional writes to one partition': "INSERT INTO ks.t (k, c) VALUES ('hot', ?) IF NOT EXISTS",
  batches: `BEGIN BATCH DELETE FROM ks.t WHERE k = ?; ${times(20, (i) => `INSERT INTO ks.t (k, c) VALUES ('${i}', '');`).join(' ')} APPLY BATCH`,
  increments: 'UPDATE ks.counts SET n = n + 1 WHERE k = ?',
  'writes under a view': "UPDATE ks.base SET v = 'v' WHERE k = ?",
};

async function createAll(client: Client): Promise<void> {
  await client.query('CREATE TABLE ks.counts (k text PRIMARY KEY, n counter)');
  await client.query('CREATE TABLE ks.base (k text PRIMARY KEY, v text)');
  await client.query(
    'CREATE MATERIALIZED VIEW ks.v AS SELECT * FROM ks.base WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)',
  );
  await fill(client, 'big', 20, 4096);
}

const SUSTAINED = { ticks: 40, tickMs: 100, connections: 8, factor: 10, least: 50_000, requests: 1000 };
const QUORUM = 4;

test('writes that come all at once, many times what may run, wait their turn and all succeed', async () => {
  const { client, connect: open, expectUnharmed } = await startCapped(128, '--data', temporaryFolder());
  const clients = await Promise.all(times(20, open));
  // Ten times the 32 MiB that a node runs at once.
  await Promise.all(clients.map((each, i) => fill(each, `${i}`, 256, 64 * 1024)));
  expect(await client.records("SELECT cast(count(*) AS int) AS n FROM ks.t WHERE k = '19'")).toEqual([{ n: 256 }]);
  await expectUnharmed(500);
}, 120_000);

test.for([[1], [3]])(
  'a flood of small writes to %i node(s) is answered in full',
  { timeout: 240_000 },
  async ([nodes]) => {
    const { address, client, expectUnharmed } = await startCapped(256, '--memory', '--nodes', `${nodes}`);
    const { id } = await client.prepare("INSERT INTO ks.t (k, c) VALUES (?, '')");
    const write = (i: number) => join(shortBytes(id), parameters(4, 1, list(bytes(Buffer.from(`${i}`)))));
    const flood = join(...times(FLOOD, (i) => envelope(4, i, Op.EXECUTE, write(i))));
    const sockets = await Promise.all(times(6, () => started(address)));
    // Sent in one go, which takes far less than a tenth of the time that serving them does.
    const codes = await Promise.all(sockets.map((socket) => (socket.write(flood), codesOf(socket, FLOOD))));
    expect(codes.flat()).toContain(undefined);
    for (const code of codes.flat()) expect([undefined, ErrorCode.OVERLOADED, ErrorCode.WRITE_TIMEOUT]).toContain(code);
    await fill(client, 'after', 100, 10);
    await expectUnharmed(500);
  },
);

test.for([
  ...Object.entries(STATEMENTS).map(([kind, text]) => [kind, 3, text] as const),
  ...(['writes', 'batches'] as const).map((kind) => [kind, 1, STATEMENTS[kind]] as const),
])(
  '%s at ten times what %i node(s) can serve are held back, and service then resumes',
  { timeout: 240_000 },
  async ([, nodes, text]) => {
    const { address, client, expectUnharmed } = await startCapped(192, '--memory', '--nodes', `${nodes}`);
    await createAll(client);
    const { id } = await client.prepare(text);
    const body = (i: number) => join(shortBytes(id), short(QUORUM), byte(1), list(bytes(Buffer.from(`${i}`))));
    const requests = join(...times(SUSTAINED.requests, (i) => envelope(4, i, Op.EXECUTE, body(i))));
    const sockets = await Promise.all(times(SUSTAINED.connections, () => started(address)));
    const codes = new Set<number | undefined>();
    let [sent, answered] = [0, 0];
    for (const socket of sockets) listen(socket, (code) => (codes.add(code), answered++));
    for (let tick = 0; tick < SUSTAINED.ticks || !codes.has(undefined); tick++) {
      for (; sent < SUSTAINED.least + SUSTAINED.factor * answered; sent += SUSTAINED.requests) {
        sockets[(sent / SUSTAINED.requests) % sockets.length].write(requests);
      }
      await sleep(SUSTAINED.tickMs);
    }
    expect(sockets.filter(({ closed }) => closed)).toEqual([]);
    for (const code of codes) expect([undefined, ...REFUSALS]).toContain(code);
    for (const socket of sockets) socket.resetAndDestroy();
    await fill(client, 'after', 100, 10);
    expect((await client.query("SELECT * FROM ks.t WHERE k = 'after'", { consistency: 'ALL' })).rows.count).toBe(100);
    await expectUnharmed(600);
  },
);

test('large reads from many connections are answered or told Overloaded', async () => {
  const { client, connect: open, expectUnharmed } = await startCapped(128, '--memory');
  await fill(client, 'big', 1000, 12 * 1024);
  const clients = await Promise.all(times(100, open));
  const outcomes = await Promise.all(
    clients.map((each) =>
      each.query(READ).then(
        ({ rows }) => rows.count,
        (error: unknown) => (hasCode(error, ErrorCode.OVERLOADED) ? 'Overloaded' : error),
      ),
    ),
  );
  expect(new Set(outcomes)).toEqual(new Set([1000, 'Overloaded']));
  expect((await client.query(READ)).rows.count).toBe(1000);
  await expectUnharmed(800);
}, 120_000);

test('clients that ask for much and never read hold little, and others are served', async () => {
  const { address, client, expectUnharmed } = await startCapped(128, '--memory');
  await fill(client, 'big', 1000, (4 * MIB) / 1024);
  const reads = times(2000, (stream) => envelope(4, stream, Op.QUERY, join(longString(READ), parameters(4))));
  const deaf = await Promise.all(times(5, () => started(address)));
  for (const socket of deaf) socket.write(join(...reads));
  for (let turn = 0; turn < 20; turn++) expect((await client.query(`${READ} LIMIT 1`, ONE)).rows.count).toBe(1);
  for (const socket of deaf) socket.destroy();
  await expect.poll(async () => (await client.query(READ)).rows.count, { timeout: 60_000 }).toBe(1000);
  await expectUnharmed(800);
}, 120_000);
