/** The shell's output, its reading of scripts, and its prompt. */
import { readFileSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { describe, expect, test, vi } from 'vitest';
import { Client } from '../../src/client/client.ts';
import { complete } from '../../src/shell/completion.ts';
import { runShell } from '../../src/shell/shell.ts';
import { fixture, newFolder, newKeyspace, newNode, rows, Screen, shell } from './harness.ts';

const endpoint = await newNode();
const file = newFolder();
const guarded = await newNode({ passwordFile: file('password', 'correct horse battery') });
const TABLE = 'CREATE TABLE t (k int PRIMARY KEY, v text, l list<int>)';

test('prints every type, page and setting as cqlsh does', async () => {
  const where = await newKeyspace(endpoint, `SOURCE '${fixture('types.cql')}'`);
  const outcome = await shell({ ...where, file: fixture('layout.cql') });
  expect(outcome).toEqual({ code: 0, stdout: readFileSync(fixture('layout.out'), 'utf8'), stderr: '' });
});

test('traces, describes and captures', async () => {
  const where = await newKeyspace(endpoint, TABLE);
  const execute = `TRACING ON; SELECT * FROM t; TRACING OFF; CAPTURE '${file('captured')}'; DESC t; CAPTURE OFF`;
  const { stdout } = await shell({ ...where, execute });
  expect(stdout).toMatch(/Tracing session: [\da-f-]{36}\n\n activity +\| timestamp.*Request complete/s);
  expect(stdout).not.toContain('CREATE TABLE');
  expect(readFileSync(file('captured'), 'utf8')).toContain(`CREATE TABLE ${where.keyspace}.t (`);
});

test('shows stored control characters instead of sending them to the terminal', async () => {
  const where = await newKeyspace(endpoint, `${TABLE}; INSERT INTO t (k, v) VALUES (1, '\x1b[2J')`);
  expect((await shell({ ...where, execute: 'SELECT v FROM t' })).stdout).toContain(' \\x1b[2J\n');
});

test('logs in, and says why it cannot', async () => {
  const login = { username: 'cassandra', password: 'correct horse battery' };
  const execute =
    "CREATE ROLE r WITH PASSWORD = 'it''s secret' AND LOGIN = true; LOGIN r 'it''s secret'; CREATE ROLE s";
  const { stderr } = await shell({ endpoint: { ...guarded, login }, execute });
  expect(stderr).toMatch(/^<stdin>:1:Unauthorized: .*User r /);
  expect(await shell({ endpoint: guarded, execute })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('requires a username') as string,
  });
  const wrong = await shell({ endpoint: { ...guarded, login: { ...login, password: 'no' } }, execute });
  expect(wrong.stderr).toContain('code=0100 [Bad credentials]');
});

describe('a script', () => {
  test.each(['\n', '\r\n', '\r'])('may have a byte order mark, comments and %j line ends', async (end) => {
    const where = await newKeyspace(endpoint, TABLE);
    const lines = [
      "\ufeff/* it's; a",
      "comment */ INSERT INTO t (k, v) -- it's; here too",
      "VALUES (1, 'a;",
      "-- b'); INSERT INTO t (k, v) VALUES (2, $$it's; /* c$$);; // last",
    ];
    expect((await shell({ ...where, file: file('a.cql', lines.join(end)) })).code).toBe(0);
    expect(await rows(where, 'SELECT v FROM t')).toEqual([{ v: 'a;\n-- b' }, { v: "it's; /* c" }]);
  });

  test('goes on after a failure, names its line, and exits with 2', async () => {
    const where = await newKeyspace(endpoint, TABLE);
    const script =
      "\nINSERT INTO t (k)\nVALUES ('x');\nSELEC 1;\nEXPAND maybe\nINSERT INTO t (k) VALUES (1);\nDELETE FROM t WHERE k = 1";
    const { code, stderr } = await shell(where, Readable.from([Buffer.from(script)]));
    expect(code).toBe(2);
    expect(stderr.split('\n').map((line) => line.split(' ')[0])).toEqual([
      '<stdin>:2:InvalidRequest:',
      '<stdin>:4:SyntaxException:',
      '<stdin>:5:Improper',
      '<stdin>:7:Incomplete',
      '',
    ]);
    expect(await rows(where, 'SELECT k FROM t')).toEqual([{ k: 1 }]);
  });

  test('takes effect in order, though its writes overlap', async () => {
    const where = await newKeyspace(endpoint, TABLE);
    const round = (i: number) => `INSERT INTO t (k, v, l) VALUES (1, 'z', [0]); DELETE FROM t WHERE k = 1;
      UPDATE t SET v = '${i}' WHERE k = 1; UPDATE t SET l = l + [${i}] WHERE k = 1; UPDATE t SET l[0] = -1 WHERE k = 1;`;
    const script = Array.from({ length: 101 }, (_, i) => round(i)).join('\n');
    expect(await rows(where, `${script} SELECT v, l FROM t`)).toEqual([{ v: '100', l: [-1] }]);
  });

  test('in another encoding is refused until that is named', async () => {
    const where = await newKeyspace(endpoint, TABLE);
    const path = file('b.cql', Buffer.from("\ufeffINSERT INTO t (k, v) VALUES (1, 'é');", 'utf16le'));
    expect((await shell({ ...where, file: path })).stderr).toContain('--encoding');
    await shell({ ...where, file: path, encoding: 'utf-16le' });
    expect(await rows(where, 'SELECT v FROM t')).toEqual([{ v: 'é' }]);
  });

  test('cannot run itself for ever', async () => {
    const path = file('loop.cql', `SOURCE '${file('loop.cql')}'`);
    expect((await shell({ endpoint, file: path })).stderr).toContain('SOURCE may nest at most 32');
  });
});

describe('the prompt', () => {
  test('joins lines, pauses between pages, and keeps a history without passwords', async () => {
    const where = await newKeyspace(endpoint, `${TABLE}; INSERT INTO t (k) VALUES (1); INSERT INTO t (k) VALUES (2)`);
    const [stdin, stdout, historyFile] = [
      Object.assign(new PassThrough(), { isTTY: true }),
      new Screen(),
      file('history'),
    ];
    const options = { ...where, color: false, json: false, encoding: 'utf-8', interactive: true, historyFile };
    const ended = runShell(options, { stdin, stdout, stderr: stdout });
    const type = async (keys: string, awaited: string) => {
      stdout.text = '';
      for (const key of keys) stdin.write(key);
      await vi.waitFor(() => expect(stdout.text).toContain(awaited), { timeout: 20_000, interval: 5 });
    };
    const prompt = `cqlsh:${where.keyspace}> `;
    await type('', prompt);
    await type('PAGING 1\r', 'Page size: 1');
    await type("DROP 'open\r", '... ');
    await type('TABLE\x03', prompt);
    await type('SELECT k\r', '... ');
    await type('FROM t;\r', '---MORE---');
    await type('q\r', '(1 rows)');
    await type("CREATE ROLE r WITH PASSWORD = 'secret';\r", 'Error from server');
    await type('\x1b[A', 'SELECT k FROM t;');
    stdin.write('\x15\x04');
    expect(await ended).toBe(0);
    expect(readFileSync(historyFile, 'utf8')).toBe('PAGING 1;\nSELECT k FROM t;\n');
  });

  test('completes commands, keywords, keyspaces, tables and columns', async () => {
    const { keyspace } = await newKeyspace(
      endpoint,
      'CREATE TABLE people (id int PRIMARY KEY, "Name" text, idea text)',
    );
    const client = await Client.connect(endpoint);
    const offered = async (line: string, before = '') => (await complete(client, before, line))[0];
    expect(await offered('sel')).toEqual(['select ']);
    expect(await offered('SELECT * FR')).toEqual(['FROM ']);
    expect(await offered('CONSISTENCY LOCAL_Q')).toEqual(['LOCAL_QUORUM ']);
    expect(await offered(`USE ${keyspace.slice(0, -1)}`)).toEqual([`${keyspace} `]);
    expect(await offered(`SELECT * FROM ${keyspace}.p`)).toEqual([`${keyspace}.people `]);
    expect(await offered('WHERE id', `SELECT * FROM ${keyspace}.people\n`)).toEqual(['id', 'idea']);
    expect(await offered(`UPDATE ${keyspace}.people SET "`)).toEqual(['"Name" ']);
    client.close();
  });
});
