/** What scripts cannot show of SELECT: bound values, the edges of pages, and paging states from outside. */
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { InvalidRequestError, ProtocolError } from '../../src/base/errors.ts';
import { type QueryOptions, type RowsResult, UNSET } from '../../src/query/api.ts';
import { type RunningNode, startNode } from '../../src/server/node.ts';
import { splitFields } from '../../src/types/packing.ts';
import { INT, listOf, tupleOf } from '../../src/types/types.ts';
import { OPTIONS } from './options.ts';

const MIB = 1024 * 1024;

let node: RunningNode;

async function run(text: string, options: Partial<QueryOptions> = {}) {
  return node.engine.plan(text, 'ks').execute({ ...OPTIONS, ...options });
}

async function select(text: string, options: Partial<QueryOptions> = {}): Promise<RowsResult> {
  const result = await run(text, options);
  if (result.kind !== 'rows') throw new Error(`No rows from ${text}`);
  return result;
}

function ints({ rows }: RowsResult): (number | undefined)[] {
  return splitFields(rows.toBuffer()).map((value) => value?.readInt32BE());
}

beforeAll(async () => {
  node = await startNode({ memory: true, port: 0, adminPort: 0 });
  await run("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
  await run('CREATE TABLE t (k int, a int, b int, v int, m map<int, int>, PRIMARY KEY (k, a, b))');
  for (const v of [111, 112, 121, 122, 131, 132, 211, 222, 232]) {
    await run(`INSERT INTO t (k, a, b, v) VALUES (${String(v).split('').join(', ')}, ${v})`);
  }
});

afterAll(() => node.stop());

describe('bound values', () => {
  const pair = tupleOf([INT, INT]);

  test('a marker stands for a list, a tuple or a list of tuples', async () => {
    const text = 'SELECT v FROM t WHERE k IN ? AND (a, b) > ? LIMIT ?';
    expect(node.engine.plan(text, 'ks').variables.map(({ name }) => name)).toEqual(['in(k)', '(a,b)', '[limit]']);
    const values = [listOf(INT).encode([2, 1, 2]), pair.encode([3, 1]), UNSET] as const;
    expect(ints(await select(text, { values }))).toEqual([132, 232]);

    const pairs = listOf(pair).encode([
      [3, 1],
      [1, 2],
    ]);
    expect(ints(await select('SELECT v FROM t WHERE k = 1 AND (a, b) IN ?', { values: [pairs] }))).toEqual([112, 131]);
  });

  test.each([
    ['SELECT v FROM t WHERE k = ?', UNSET, 'Invalid unset value for column k'],
    ['SELECT v FROM t WHERE k IN ?', null, 'Invalid null value for column k'],
    ['SELECT v FROM t WHERE k = 1 AND a > ?', UNSET, 'Invalid unset value for column a'],
    ['SELECT v FROM t WHERE k = 1 AND (a, b) = (1, ?)', UNSET, 'Invalid unset value for tuple field number 1'],
    ['SELECT v FROM t WHERE k = 1 AND (a, b) = ?', pair.encode([1]), 'Invalid null value for column b'],
    ['SELECT v FROM t WHERE v = ? ALLOW FILTERING', UNSET, 'Unsupported unset value for column v'],
    ['SELECT v FROM t WHERE token(k) > ?', Buffer.alloc(0), 'token value'],
    ['SELECT m[?] FROM t WHERE k = 9', UNSET, 'Invalid unset value for element selection on m'],
    ['SELECT v FROM t LIMIT ?', null, 'Invalid null value of limit'],
  ] as const)('%s refuses a value that it cannot use', async (text, value, message) => {
    await expect(select(text, { values: [value] })).rejects.toThrow(message);
  });
});

describe('paging', () => {
  test('a page that says more follows is full, however many rows a filter drops', async () => {
    const pages = [];
    let pagingState: Buffer | undefined;
    do {
      const page = await select('SELECT v FROM t WHERE a = 3 ALLOW FILTERING', { pageSize: 2, pagingState });
      pages.push(ints(page));
      pagingState = page.pagingState;
    } while (pagingState);
    expect(pages).toEqual([[131, 132], [232]]);
  });

  test('no state, however it was altered, reaches rows outside the query', async () => {
    const { pagingState } = await select('SELECT v FROM t', { pageSize: 1 });
    const state = Buffer.from(pagingState!);
    const edits = fc.array(fc.tuple(fc.nat(state.length - 1), fc.nat(255)), { maxLength: 2 });
    const property = fc.asyncProperty(
      edits,
      fc.nat(12),
      fc.constantFrom('ASC', 'DESC'),
      async (changes, cut, order) => {
        const forged = Buffer.from(state);
        for (const [at, byte] of changes) forged[at] = byte;
        const options = { pageSize: 10, pagingState: forged.subarray(0, forged.length - cut) };
        const rows = await select(`SELECT v FROM t WHERE k = 1 AND a = 2 ORDER BY b ${order}`, options).then(
          ints,
          (error: unknown) => (error instanceof ProtocolError ? [] : Promise.reject(error)),
        );
        expect([121, 122]).toEqual(expect.arrayContaining(rows));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("another partition's state is refused", async () => {
    const { pagingState } = await select('SELECT v FROM t WHERE k = 2', { pageSize: 1 });
    await expect(select('SELECT v FROM t WHERE k = 1', { pageSize: 1, pagingState })).rejects.toThrow(ProtocolError);
  });

  test('large rows end a page early, and are refused without paging', async () => {
    await run('CREATE TABLE big (k int, c int, s blob STATIC, PRIMARY KEY (k, c))');
    await run('UPDATE big SET s = ? WHERE k = 1', { values: [Buffer.alloc(MIB)] });
    for (let c = 0; c < 70; c++) await run(`INSERT INTO big (k, c) VALUES (1, ${c})`);

    const { rowCount, pagingState } = await select('SELECT s FROM big', { pageSize: 5000 });
    expect(rowCount).toBe(16);
    expect(ints(await select('SELECT c FROM big', { pageSize: 1, pagingState }))).toEqual([16]);
    await expect(select('SELECT s FROM big')).rejects.toThrow(InvalidRequestError);
    expect(ints(await select('SELECT v FROM t WHERE k = 2'))).toEqual([211, 222, 232]);
  });
});

test('a short statement cannot ask for unbounded memory', async () => {
  await run('CREATE TABLE wide (k blob, c int, v blob, PRIMARY KEY (k, c))');
  await run('INSERT INTO wide (k, c, v) VALUES (0x01, 1, ?)', { values: [Buffer.alloc(MIB)] });
  const repeated = Array<string>(5000).fill('v').join(', ');
  await expect(select(`SELECT ${repeated} FROM wide`, { pageSize: 1 })).rejects.toThrow('larger than 64 MiB');
  await expect(select(`SELECT JSON ${repeated} FROM wide`)).rejects.toThrow('larger than 64 MiB');

  const values = [Buffer.alloc(60_000), listOf(INT).encode(Array(50_000).keys())];
  await expect(select('SELECT v FROM wide WHERE k = ? AND c IN ?', { values })).rejects.toThrow('limit of 32 MiB');
  const relations = Array<string>(10_001).fill('m CONTAINS 1').join(' AND ');
  await expect(select(`SELECT v FROM t WHERE ${relations}`)).rejects.toThrow('10001 relations');
});

test('a trace tells what the read stepped over', async () => {
  const events: string[] = [];
  await select('SELECT v FROM t WHERE k = 2', { trace: { event: (activity) => events.push(activity) } });
  expect(events).toContain('Read 3 live rows and 0 tombstone cells');
});
