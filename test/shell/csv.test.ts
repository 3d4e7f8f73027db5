/** `COPY TO` and `COPY FROM`. */
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { EVERY_CELL, newFolder, newKeyspace, newNode, rows, shell } from './harness.ts';

const endpoint = await newNode();
const file = newFolder();
const TABLE = 'CREATE TABLE t (k int PRIMARY KEY, at timestamp, n double, name text)';
const ERRORS = `ERRFILE = '${file('errors')}'`;

async function load(content: string | Buffer, options = 'HEADER = false', table = TABLE) {
  const where = await newKeyspace(endpoint, table);
  const outcome = await shell({
    ...where,
    execute: `COPY t FROM '${file('in.csv', content)}' WITH ${ERRORS} AND ${options}`,
  });
  return { ...outcome, rows: await rows(where, 'SELECT * FROM t') };
}

test.each(['', "AND ESCAPE = '\\' AND DELIMITER = '\\t' AND DECIMALSEP = ',' AND THOUSANDSSEP = '.'"])(
  'every type reads back as it was written %s',
  async (options) => {
    const where = await newKeyspace(
      endpoint,
      `${EVERY_CELL}; INSERT INTO every (k, c, t, l) VALUES (2, 1, 'a\\b', ['\\'])`,
    );
    for (const table of ['every', 'counts', 'only_keys']) {
      const select = () => shell({ ...where, json: true, execute: `SELECT * FROM ${table}` });
      const before = await select();
      const csv = `'${file('all.csv')}' WITH HEADER = true AND NULL = '<null>' ${options}`;
      await rows(
        where,
        `COPY ${table} TO ${csv} AND PAGESIZE = 2; TRUNCATE ${table}; COPY ${table} FROM ${csv} AND ${ERRORS}`,
      );
      expect(await select()).toEqual(before);
    }
  },
);

test.each([
  ['Excel', '\ufeffName,K,N,At\r\n"é, ""b""",1,1.5,2011-02-03 04:05\r\n,,,\r\n', 'HEADER = true'],
  ['a title', 'Our data,,,\n\nk,at,n,name,\n 1 ,2011/2/3 04:05:00,1.5,"é, ""b""",', 'HEADER = true'],
  ['a typist', 'k, at, n, name\n1, 2011-02-03T04:05Z, 1.5, "é, ""b"""', 'HEADER = true AND TRIM = true'],
  ['cqlsh', '1,2011-02-03 04:05:00.000+0000,1.5,"é, \\"b\\""\r\n', "ESCAPE = '\\'"],
  ['a skipped column', 'k,x,at,n,name\n1,?,1296705900000,15e-1,"é, ""b"""', "HEADER = true AND SKIPCOLS = 'x'"],
  [
    'a European spreadsheet',
    Buffer.from('1;03.02.2011 04:05;1,5;"é, ""b"""\r', 'latin1'),
    "DELIMITER = ';' AND DECIMALSEP = ',' AND DATETIMEFORMAT = '%d.%m.%Y %H:%M' AND ENCODING = 'windows-1252'",
  ],
])('reads a file with the habits of %s', async (_, content, options) => {
  const row = { k: 1, at: '2011-02-03 04:05:00.000Z', n: 1.5, name: 'é, "b"' };
  expect(await load(content, options)).toMatchObject({ code: 0, rows: [row] });
});

test.each([
  ['1;;;a', "DELIMITER = ';'"],
  ['1,01/02/2024,,a', 'DATETIMEFORMAT'],
  ['1,2024-04-31,,a', '2024-04-31'],
  ['1,,"1,234",a', 'THOUSANDSSEP'],
  ['k,at,n,name', 'HEADER = true'],
  ['1,,,a\\"b', "ESCAPE = '\\'"],
  ['1,,,"open\n2,,,b', 'in.csv:1: A quote is never closed'],
  [Buffer.from('1,,,é', 'latin1'), 'ENCODING'],
])('does not guess at %j', async (content, advice) => {
  const outcome = await load(content);
  expect(outcome).toMatchObject({ code: 2, rows: [] });
  expect(outcome.stderr).toContain(advice);
});

test('reports rejected rows by line, keeps them, and imports the rest', async () => {
  const tooLong = `${'x'.repeat(70_000)},5`;
  const lines = ['"a\r\nb",1', 'c,two', '', 'd"e"f,3', ',4', tooLong, 'g,6,7', 'h,8', 'h,0'];
  const outcome = await load(lines.join('\r\n'), undefined, 'CREATE TABLE t (k text PRIMARY KEY, v int)');
  expect([...outcome.stderr.matchAll(/in\.csv:(\d+):/g)].map(([, line]) => line).sort()).toEqual([
    '3',
    '5',
    '6',
    '7',
    '8',
  ]);
  expect(outcome.stdout).toContain('3 rows imported from 1 files');
  expect(outcome.rows).toHaveLength(2);
  expect(outcome.rows).toContainEqual({ k: 'h', v: 0 });
  expect(readFileSync(file('errors'), 'utf8')).toBe(`c,two\r\n,4\r\ng,6,7\r\n${tooLong}\r\n`);
});

test('takes rows from the script itself, from standard input and from several files', async () => {
  const where = await newKeyspace(endpoint, TABLE);
  const script = 'COPY t (k) FROM STDIN WITH MAXROWS = 1;\n1\n9\n\\.\nINSERT INTO t (k) VALUES (2);';
  expect((await shell({ ...where, file: file('inline.cql', script) })).code).toBe(0);
  await shell({ ...where, execute: 'COPY t (k) FROM STDIN WITH SKIPROWS = 1' }, Readable.from([Buffer.from('8\n3\n')]));
  file('part-1.csv', '4');
  file('part-2.csv', '5');
  await rows(where, `COPY t (k) FROM '${file('part-*.csv')}'`);
  const { stdout } = await shell({ ...where, execute: 'COPY t (k) TO STDOUT' });
  expect(stdout.trim().split('\r\n').sort()).toEqual(['1', '2', '3', '4', '5']);
});

test('writes nulls unless told to skip them, and sets a TTL', async () => {
  const where = await newKeyspace(endpoint, `${TABLE}; INSERT INTO t (k, name) VALUES (1, 'old')`);
  const command = `COPY t FROM '${file('null.csv', '1,,2,')}'`;
  const select = 'SELECT name, ttl(n) AS left FROM t';
  expect(
    await rows(where, `${command} WITH SKIPNULLS = true AND TTL = 9000; ${select}; ${command}; ${select}`),
  ).toEqual([
    { name: 'old', left: expect.closeTo(9000, -3) as number },
    { name: null, left: null },
  ]);
});

test('warns of formulas, escapes them on request, and refuses an unknown option', async () => {
  const where = await newKeyspace(endpoint, `${TABLE}; INSERT INTO t (k, n, name) VALUES (1, -1, '=1+1')`);
  const run = (options: string) => shell({ ...where, execute: `COPY t (n, name) TO STDOUT ${options}` });
  expect((await run('')).stderr).toContain('ESCAPEFORMULAS');
  expect((await run('WITH ESCAPEFORMULAS = true')).stdout).toBe("-1,'=1+1\r\n");
  expect(await run('WITH HEADR = true')).toMatchObject({ code: 2, stdout: '' });
});

test('keeps rejected rows under their header, so that the same command imports them once they are mended', async () => {
  await load('name,k\na,one\nb,2\nc,three\n', 'HEADER = true', 'CREATE TABLE t (k int PRIMARY KEY, name text)');
  expect(readFileSync(file('errors'), 'utf8')).toBe('name,k\r\na,one\r\nc,three\r\n');
});
