/** Goes past each limit on a request. The node names the limit, and stays within its memory. */
import { expect, test } from 'vitest';
import { ErrorCode, type ServerError } from '../../src/client/errors.ts';
import { fill, MIB, ONE, startCapped } from './capped.ts';

const many = (count: number, item: (i: number) => unknown, between = ',') =>
  Array.from({ length: count }, (_, i) => item(i)).join(between);
const quoted = (count: number, width = 0) => many(count, (i) => `'${`${i}`.padStart(width)}'`);
const insert = (column: string, value: string) => `INSERT INTO ks.t (k, c, ${column}) VALUES ('k', '', ${value})`;
const nested = (open: string, middle: string, close: string) => open.repeat(100_000) + middle + close.repeat(100_000);

const STATEMENTS: Record<string, [make: () => string, refusal: RegExp]> = {
  'a request': [() => insert('v', `0x${'0'.repeat(16 * MIB)}`), /Request is too big/],
  'nested terms': [() => insert('m', nested('{', '1', '}')), /200/],
  'nested types': [() => `ALTER TABLE ks.t ADD x ${nested('frozen<', 'int', '>')}`, /200/],
  'chained operators': [
    () =>
      insert(
        'n',
        many(100_000, () => 1, '+'),
      ),
    /200/,
  ],
  tokens: [() => insert('m', `{${'1,'.repeat(1_000_000)}1}`), /2,?000,?000/],
  markers: [() => `SELECT * FROM ks.t WHERE k IN (${many(70_000, () => '?')})`, /65,?535/],
  relations: [() => `SELECT * FROM ks.t WHERE ${many(10_001, () => 'm CONTAINS 1', ' AND ')}`, /10,?000/],
  'IN product': [() => `SELECT * FROM ks.t WHERE k IN (${quoted(9000)}) AND c IN (${quoted(9000)})`, /100,?000/],
  'IN keys': [() => `SELECT * FROM ks.t WHERE k IN (${quoted(100, 9000)}) AND c IN (${quoted(900)})`, /32 MiB/],
  changes: [
    () => `UPDATE ks.t SET v = 0x${'00'.repeat(MIB)} WHERE k IN (${quoted(90_000)}) AND c = ''`,
    /at most 64 MiB/,
  ],
  'partition key': [() => `SELECT * FROM ks.t WHERE k = '${'k'.repeat(65_536)}'`, /65,?535/],
  'clustering key': [() => `INSERT INTO ks.t (k, c) VALUES ('k', '${'c'.repeat(65_536)}')`, /65,?535/],
  varint: [() => insert('n', '9'.repeat(5_000_000)), /65,?535/],
  'nested JSON': [() => `INSERT INTO ks.t JSON '${nested('[', '1', ']')}'`, /256/],
  TTL: [() => `${insert('n', '1')} USING TTL 700000000`, /630720000/],
  'keyspace name': [() => `CREATE KEYSPACE ${'k'.repeat(49)} WITH replication = {'class': 'SimpleStrategy'}`, /48/],
  columns: [() => `CREATE TABLE ks.u (k int PRIMARY KEY, ${many(33_000, (i) => `c${i} int`)})`, /32,?768/],
  'an unpaged result': [() => `SELECT ${many(70, () => 'v')} FROM ks.t WHERE k = 'big'`, /larger than 64 MiB/],
};

test('each limit on a statement is named when it is passed', async () => {
  const { client, expectUnharmed } = await startCapped(256, '--memory');
  await fill(client, 'big', 1, MIB);
  for (const [name, [make, refusal]] of Object.entries(STATEMENTS)) {
    const error = (await client.query(make()).catch((thrown: unknown) => thrown)) as ServerError;
    expect.soft([ErrorCode.INVALID, ErrorCode.SYNTAX, ErrorCode.CONFIGURATION], name).toContain(error.code);
    expect.soft(error.message?.slice(0, 300), name).toMatch(refusal);
  }
  await expectUnharmed(800);
}, 120_000);

test('prepared statements beyond their room push out the oldest, which is prepared again', async () => {
  const { client, expectUnharmed } = await startCapped(128, '--memory');
  const text = (i: number, items: number) => `SELECT * FROM ks.t WHERE k = '${i}' AND c IN (${quoted(items)})`;
  const prepared = await client.prepare(text(0, 1));
  for (let i = 1; i <= 120; i++) await client.prepare(text(i, 2000));
  const stale = { ...prepared, text: 'SELECT key FROM system.local' };
  await expect(client.execute({ prepared: stale, values: [] }, ONE)).rejects.toThrow(/prepare it again/);
  await client.execute({ prepared, values: [] }, ONE);
  await expect(client.prepare(`SELECT * FROM ks.t WHERE k = '' /* ${' '.repeat(3 * MIB)} */`)).rejects.toThrow(/64 MB/);
  await expectUnharmed(350);
}, 120_000);
