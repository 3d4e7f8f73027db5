/** Envelopes, segments and compression: whole, split, oversized and damaged. */
import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Lz4 } from '../../src/protocol/compression.ts';
import { Segments } from '../../src/protocol/segments.ts';
import { CODECS, type Peer, startTestNode } from './peer.ts';
import { byte, bytes, Code, envelope, errorOf, int, join, list, longString, Op, parameters } from './wire.ts';
import { rowsOf, short, startup, string } from './wire.ts';

const MIB = 2 ** 20;
const LOCAL = 'SELECT key FROM system.local';
const INSERT = 'INSERT INTO ks.t (k, v) VALUES (1, ?)';

const MODES: [version: number, compression?: string][] = [[3], [4], [4, 'lz4'], [4, 'snappy'], [5], [5, 'lz4']];
const FRAMINGS = MODES.map(([version, compression]) => ({ version, compression }));

async function expectUsable(peer: Peer): Promise<void> {
  expect(rowsOf(await peer.query(LOCAL)).rows).toEqual([[Buffer.from('local')]]);
}

describe.each(FRAMINGS)('version $version, compression $compression', ({ version, compression }) => {
  test('requests split at any byte get the same answers', async () => {
    const peer = await (await startTestNode()).connect(version, compression);
    const requests = join(peer.queryRequest(1, LOCAL), peer.queryRequest(2, 'bad'), peer.queryRequest(3, LOCAL));
    const answers = await peer.send(requests).take(3);
    expect(answers.map(({ opcode }) => opcode)).toEqual([Op.RESULT, Op.ERROR, Op.RESULT]);
    for (let at = 1; at < requests.length; at++) {
      expect(await peer.send(requests.subarray(0, at)).send(requests.subarray(at)).take(3)).toEqual(answers);
      expect(await peer.send(requests, at).take(3)).toEqual(answers);
    }
  });

  test('a large value comes back whole, between small answers', async () => {
    const peer = await (await startTestNode()).connect(version, compression);
    for (const size of [40_000, 131_000, 131_071, 3 * MIB]) {
      const value = join(randomBytes(size >> 1), Buffer.alloc(size - (size >> 1)));
      expect(
        errorOf(await peer.send(peer.queryRequest(1, INSERT, 1, list(bytes(value))), 1400).next()),
      ).toBeUndefined();
      const reads = [LOCAL, 'SELECT v FROM ks.t WHERE k = 1', LOCAL].map((text, i) => peer.queryRequest(i, text));
      const answers = (await peer.send(join(...reads)).take(3)).toSorted((a, b) => a.stream - b.stream);
      expect(answers.map((answer) => rowsOf(answer).rows[0][0]?.equals(value))).toEqual([false, true, false]);
    }
  });

  test('a request over 16 MiB is refused, and the next is served', async () => {
    const peer = await (await startTestNode()).connect(version, compression);
    const answer = await peer.query(INSERT, 1, list(bytes(Buffer.alloc(16 * MIB))));
    expect(errorOf(answer)?.code).toBe(Code.INVALID);
    expect(errorOf(answer)?.message).toMatch(/^Request is too big: .* exceeds maximum allowed length 16777216/);
    await expectUsable(peer);
  });

  test('each damaged body gets one answer, and none is a server error', async () => {
    const peer = await (await startTestNode()).connect(version, compression);
    const options = parameters(version, 0x35, list(bytes(int(7))), int(10), short(8), int(0), int(5));
    const bodies = [
      join(longString(INSERT), options),
      join(longString('SELECT * FROM ks.t WHERE k = ?'), options),
      join(byte(0), list(join(byte(0), longString(INSERT), list(bytes(int(7))))), parameters(version)),
      join(string('an unknown id'), string('metadata'), options),
      list(string('STATUS_CHANGE')),
    ];
    const damage = fc.record({
      body: fc.constantFrom(...bodies),
      opcode: fc.oneof(fc.constantFrom(Op.QUERY, Op.BATCH, Op.EXECUTE, Op.PREPARE, Op.REGISTER), fc.nat(255)),
      flags: fc.oneof(fc.constant(0), fc.nat(255)),
      edits: fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }),
      length: fc.option(fc.nat(80), { freq: 2, nil: undefined }),
    });
    const property = fc.asyncProperty(damage, async ({ body, opcode, flags, edits, length }) => {
      const damaged = Buffer.from(body);
      for (const [at, value] of edits) damaged[at % damaged.length] = value;
      const answer = await peer.send(peer.request(9, opcode, damaged.subarray(0, length), flags)).next();
      expect(answer.stream).toBe(9);
    });
    await fc.assert(property, { seed: version, numRuns: 1500 });
    expect(peer.responses).toEqual([]);
    await expectUsable(peer);
  });

  test('noise harms no other connection', async () => {
    const { connect, open } = await startTestNode();
    const bystander = await connect(version, compression);
    const property = fc.asyncProperty(fc.uint8Array({ maxLength: 60, size: 'max' }), async (noise) => {
      const peer = await connect(version, compression);
      peer.send(peer.wrap(join(byte(version), Buffer.from(noise))));
      open(version).send(Buffer.from(noise));
    });
    await fc.assert(property, { seed: version, numRuns: 200 });
    await expectUsable(bystander);
  });
});

describe('a malformed request', () => {
  const query = (...options: Buffer[]) => envelope(4, 7, Op.QUERY, join(longString(LOCAL), ...options));
  test.each([
    ['Unknown opcode 99', envelope(4, 7, 99)],
    ['Unexpected message RESULT', envelope(4, 7, Op.RESULT)],
    ['the connection is already initialized', envelope(4, 7, Op.STARTUP, startup({ CQL_VERSION: '3.0.0' }))],
    ['Wrong protocol direction', envelope(0x84, 7, Op.OPTIONS)],
    ['Invalid message version. Got 3/v3', envelope(3, 7, Op.OPTIONS)],
    ['STARTUP chose no COMPRESSION', envelope(4, 7, Op.OPTIONS, int(0), 1)],
    ['Cannot read value of length 1000, only 0 bytes', envelope(4, 7, Op.QUERY, int(1000))],
    ['Cannot read value of length -5', envelope(4, 7, Op.QUERY, int(-5))],
    ['Cannot decode string as UTF8', envelope(4, 7, Op.PREPARE, bytes(byte(0xff)))],
    ['Unknown code 77 for a consistency level', query(short(77), byte(0))],
    ['Invalid value length -3', query(parameters(4, 1, list(int(-3))))],
    ['The page size cannot be 0', query(parameters(4, 4, int(0)))],
    ['Out of bound timestamp', query(parameters(4, 0x20, int(1 << 31), int(0)))],
    ['Invalid BATCH message type 3', envelope(4, 7, Op.BATCH, byte(3))],
    ['Must be 0 or 1 but got 2', envelope(4, 7, Op.BATCH, join(byte(0), list(byte(2))))],
    ["Invalid value 'WEATHER'", envelope(4, 7, Op.REGISTER, list(string('WEATHER')))],
  ])('is told "%s", and its neighbours are served', async (message, request) => {
    const peer = await (await startTestNode()).connect();
    const answers = await peer.send(join(peer.queryRequest(6, LOCAL), request, peer.queryRequest(8, LOCAL))).take(3);
    expect(answers.map((answer) => [answer.stream, errorOf(answer)])).toEqual([
      [6, undefined],
      [7, { code: Code.PROTOCOL, message: expect.stringContaining(message) }],
      [8, undefined],
    ]);
  });

  const lz4Block = CODECS.lz4.compress(Buffer.alloc(100)).subarray(4);
  test.each([
    ['lz4', 'states no length', short(1)],
    ['lz4', 'does not hold the 2147483647 bytes', join(int(2 ** 31 - 1), lz4Block)],
    ['lz4', 'does not hold the 101 bytes', join(int(101), lz4Block)],
    ['lz4', 'Cannot decompress', join(int(99), lz4Block)],
    ['snappy', 'states no length', byte(0x80)],
    ['snappy', 'does not hold the 4294967295 bytes', Buffer.of(0xff, 0xff, 0xff, 0xff, 0x0f, 0)],
    ['snappy', 'Cannot decompress', Buffer.of(9, 0xff, 0xff)],
  ])('in %s is told "%s"', async (compression, message, body) => {
    const peer = await (await startTestNode()).connect(4, compression);
    const answer = await peer.send(envelope(4, 7, Op.QUERY, body, 1)).next();
    expect(errorOf(answer)).toEqual({ code: Code.PROTOCOL, message: expect.stringContaining(message) });
    await expectUsable(peer);
  });
});

describe('segments', () => {
  test('match those of the Python driver', () => {
    const options = envelope(5, 1, Op.OPTIONS);
    expect(new Segments(undefined).wrap(options).toString('hex')).toBe('090002a4c8c1050000010500000000b5557486');
    expect(new Segments(new Lz4()).wrap(options).toString('hex')).toBe('0900000004c2b895050000010500000000b5557486');
  });

  test('may be empty', async () => {
    const peer = await (await startTestNode()).connect(5);
    await expectUsable(peer.send(Buffer.from('0000026a36c4d37e7744', 'hex')));
  });

  test.each([
    ['header', 1],
    ['body', 20],
  ])('with a damaged %s end the connection, once earlier requests are answered', async (part, at) => {
    const peer = await (await startTestNode()).connect(5);
    const damaged = Buffer.from(peer.queryRequest(2, LOCAL));
    damaged[at] ^= 1;
    const answers = await peer.send(join(peer.queryRequest(1, INSERT, 1, list(bytes(int(1)))), damaged)).take(3);
    expect(answers.map((answer) => [answer.stream, errorOf(answer)?.message])).toEqual([
      [-1, expect.stringContaining(`CRC mismatch detected in frame ${part}`)],
      [1, undefined],
    ]);
    expect(peer.ended).toBe(true);
  });

  test('that claim to be self-contained must be', async () => {
    const peer = await (await startTestNode()).connect(5);
    const answer = await peer.send(peer.wrap(envelope(5, 1, Op.QUERY, int(0)).subarray(0, -1))).next();
    expect(errorOf(answer)?.message).toContain('ends in the middle of a message');
    expect(peer.ended).toBe(true);
  });
});
