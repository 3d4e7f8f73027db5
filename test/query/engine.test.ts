import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { UnpreparedError } from '../../src/base/errors.ts';
import { systemClock } from '../../src/env/clock.ts';
import type { Env } from '../../src/env/env.ts';
import { type BoundValue, type QueryOptions, UNSET } from '../../src/query/api.ts';
import { type RunningNode, startNode, systemEnv } from '../../src/server/node.ts';
import { splitFields } from '../../src/types/packing.ts';
import { BIGINT, INT, listOf, setOf, TEXT } from '../../src/types/types.ts';
import { OPTIONS } from './options.ts';

const SETTINGS = { memory: true, port: 0, adminPort: 0 };

let nowMs: number;
let env: Env;
let node: RunningNode;

const int = (value: number) => INT.encode(value);

async function run(text: string, values: BoundValue[] = [], options: Partial<QueryOptions> = {}) {
  return node.engine.plan(text, 'ks').execute({ ...OPTIONS, values, ...options });
}

async function select(rest: string, options: Partial<QueryOptions> = {}): Promise<unknown[]> {
  const result = await run(`SELECT JSON ${rest}`, [], options);
  if (result.kind !== 'rows') throw new Error('no rows');
  return splitFields(result.rows.toBuffer()).map((row) => JSON.parse(String(row)));
}

beforeEach(async () => {
  nowMs = Date.UTC(2030, 0);
  env = { ...systemEnv(SETTINGS), clock: { ...systemClock, nowMs: () => nowMs } };
  node = await startNode(SETTINGS, env);
  await run(`CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`);
  await run('CREATE TYPE pair (a int, b int)');
  await run('CREATE TABLE t (k int PRIMARY KEY, v int, l list<int>, s set<int>, p pair)');
});

afterEach(() => node.stop());

describe('prepared statements', () => {
  it('describe their variables, and which are the partition key', async () => {
    await run('CREATE TABLE wide (a int, b int, c int, m map<int, text>, PRIMARY KEY ((a, b), c))');
    const update = node.engine.plan('UPDATE wide USING TTL ? SET m[?] = ? WHERE b = :x AND c IN ? AND a = ?', 'ks');
    expect(update.variables.map(({ name }) => name)).toEqual(['[ttl]', 'key(m)', 'value(m)', 'x', 'in(c)', 'a']);
    expect(update.partitionKeyIndexes).toEqual([5, 3]);
    expect(node.engine.plan('DELETE FROM wide WHERE a = 1 AND b = ?', 'ks').partitionKeyIndexes).toEqual([]);
  });

  it('have an id that depends on the keyspace only where a name does', () => {
    const id = (text: string, keyspace?: string) => node.engine.prepare(text, keyspace).id;
    expect(id('SELECT * FROM ks.t', 'system')).toEqual(id('SELECT * FROM ks.t'));
    expect(id('TRUNCATE t', 'system')).not.toEqual(id('TRUNCATE t', 'ks'));
  });

  it.each(['ALTER TABLE t ADD w int', 'ALTER TYPE pair ADD c int', 'DROP TABLE t', 'DROP KEYSPACE ks'])(
    'must be prepared again after %s',
    async (change) => {
      const { id, statement } = node.engine.prepare('INSERT INTO t (k, p) VALUES (?, ?)', 'ks');
      await run('CREATE TABLE other (k int PRIMARY KEY)');
      expect(node.engine.prepared(id)).toBe(statement);
      await run(change);
      expect(() => node.engine.prepared(id)).toThrow(UnpreparedError);
    },
  );

  it('are evicted least recently used first, and refused when outsize', () => {
    const prepare = (n: number, size = 100_000) => node.engine.prepare(`USE k${n} /*${' '.repeat(size)}*/`, 'ks').id;
    const [used, idle] = [prepare(0), prepare(1)];
    for (let n = 2; n < 50; n++) {
      prepare(n);
      node.engine.prepared(used);
    }
    expect(() => node.engine.prepared(idle)).toThrow(UnpreparedError);
    expect(() => prepare(0, 3_000_000)).toThrow('larger than allowed maximum');
  });

  it('are not the only ones that follow the schema and the keyspace', async () => {
    const insert = 'INSERT INTO t (k) VALUES (?)';
    await run(insert, [int(1)]);
    expect(() => node.engine.plan(insert, 'system')).toThrow('table t does not exist');
    await run('DROP TABLE t');
    await expect(run(insert, [int(1)])).rejects.toThrow('table t does not exist');
  });
});

describe('literals', () => {
  it(`take 'now' for the time of each execution`, async () => {
    await run('CREATE TABLE times (k int PRIMARY KEY, at timestamp)');
    const insert = `INSERT INTO times (k, at) VALUES (?, 'now')`;
    await run(insert, [int(1)]);
    nowMs += 1000;
    await run(insert, [int(1)]);
    expect(await select('at FROM times')).toEqual([{ at: '2030-01-01 00:00:01.000Z' }]);
  });

  it.each(['(1, %)', '{a: 1, b: %}', 'f(1, %)'])('are not copied at each level of %s', (level) => {
    let term = `'${'x'.repeat(2 ** 21)}'`;
    for (let depth = 0; depth < 150; depth++) term = level.split('%')[0] + term + level.split('%')[1];
    const before = process.memoryUsage().heapUsed;
    expect(() => node.engine.plan(`UPDATE t SET v = ${term} WHERE k = 1`, 'ks')).toThrow(/Invalid|Unknown/);
    expect(process.memoryUsage().heapUsed - before).toBeLessThan(50 * 2 ** 20);
  });
});

describe('bound values', () => {
  it('may come by name, and serve several markers', async () => {
    const insert = 'INSERT INTO t (k, v, p) VALUES (?, :n, {b: :n})';
    await run(insert, [int(7), int(1)], { names: ['n', 'k'] });
    expect(await select('k, v, p.b AS b FROM t')).toEqual([{ k: 1, v: 7, b: 7 }]);
    await expect(run(insert, [int(7)], { names: ['n'] })).rejects.toThrow('no value for k');
  });

  it('are counted and validated', async () => {
    await expect(run('DELETE FROM t WHERE k = ?')).rejects.toThrow('1 markers(?) in CQL but 0 bound variables');
    await expect(run('DELETE FROM t WHERE k = ?', [Buffer.alloc(3)])).rejects.toThrow('Expected 4 or 0 byte int');
    await expect(run('DELETE FROM t WHERE k = ?', [UNSET])).rejects.toThrow('Invalid unset value for column k');
  });

  it('leave a column alone when unset, and delete it when null', async () => {
    const insert = 'INSERT INTO t (k, v, l, s, p) VALUES (1, ?, ?, ?, ?) USING TIMESTAMP ? AND TTL ?';
    await run('INSERT INTO t (k, v, l, s, p) VALUES (1, 1, [1], {1}, {a: 1})');
    await run(insert, Array(6).fill(UNSET));
    await run('UPDATE t SET l = l + ?, l = l - ?, l[0] = ?, s = s + ?, p.a = ? WHERE k = 1', Array(5).fill(UNSET));
    expect(await select('v, l, s, p FROM t')).toEqual([{ v: 1, l: [1], s: [1], p: { a: 1, b: null } }]);
    await run(insert, [null, null, null, null, UNSET, null]);
    expect(await select('v, l, s, p FROM t')).toEqual([{ v: null, l: null, s: null, p: null }]);
    await expect(run(insert, Array(6).fill(null))).rejects.toThrow('Invalid null value of timestamp');
  });

  it('may be the JSON of a row', async () => {
    await run('INSERT INTO t JSON ? USING TIMESTAMP ?', [TEXT.encode('{"k": 1, "v": 2}'), BIGINT.parse('5')]);
    expect(await select('v, writetime(v) AS at FROM t')).toEqual([{ v: 2, at: 5 }]);
  });
});

describe('writes', () => {
  it(`take the client's timestamp unless they have their own`, async () => {
    const own = node.engine.plan('UPDATE t USING TIMESTAMP 7 SET v = 1 WHERE k = ?', 'ks');
    const plain = node.engine.plan('UPDATE t SET v = 1 WHERE k = ?', 'ks');
    const items = [own, plain].map((statement, i) => ({ statement, values: [int(i)] }));
    await node.engine.batch('logged', items, { ...OPTIONS, timestamp: 3 });
    expect(await select('writetime(v) AS at FROM t WHERE k IN (0, 1)')).toEqual([{ at: 7 }, { at: 3 }]);
  });

  it('alone may be in a batch', () => {
    const items = [{ statement: node.engine.plan('SELECT * FROM t', 'ks'), values: [] }];
    expect(() => node.engine.batch('logged', items, OPTIONS)).toThrow('Invalid statement in batch');
  });

  it('warn of a large batch across partitions, and apply it', async () => {
    const big = [setOf(INT).encode(Array.from({ length: 3000 }, (_, i) => i))];
    const batch = (keys: string) => run(`BEGIN BATCH UPDATE t SET s = ? WHERE k IN (${keys}) APPLY BATCH`, big);
    expect((await batch('1')).warnings).toBeUndefined();
    expect((await batch('1, 2')).warnings).toEqual([expect.stringContaining('Batch for [ks.t] is of size')]);
    expect(await select('k FROM t')).toHaveLength(2);
  });

  it('are limited in how far their IN lists multiply, alone or in a batch', async () => {
    await run('CREATE TABLE grid (k int, c int, v int, PRIMARY KEY (k, c))');
    const update = (size: number) => {
      const keys = Array.from({ length: size }, (_, i) => i).join();
      return `UPDATE grid SET v = 1 WHERE k IN (${keys}) AND c IN (${keys});`;
    };
    await expect(run(update(1000))).rejects.toThrow('at most 1000000 rows and columns');
    await expect(run(`BEGIN BATCH ${update(100).repeat(60)} APPLY BATCH`)).rejects.toThrow('at most 1000000 rows');
  });

  it('refuse a consistency that they cannot have', async () => {
    await expect(run('DELETE FROM t WHERE k = 1', [], { consistency: 'SERIAL' })).rejects.toThrow('conditional');
    await expect(run('DELETE l[0] FROM t WHERE k = 1', [], { consistency: 'ANY' })).rejects.toThrow('require a read');
  });

  it('may expire after 2038', async () => {
    await run('INSERT INTO t (k) VALUES (1) USING TTL 630720000');
    const end = nowMs / 1000 + 630_720_000;
    expect(await select('k FROM t', { nowSeconds: end - 1 })).toHaveLength(1);
    expect(await select('k FROM t', { nowSeconds: end })).toHaveLength(0);
  });

  it('keep a list in order across a restart with the clock set back', async () => {
    const range = (from: number) => Array.from({ length: 300 }, (_, i) => from + i);
    const extend = (front: number, back: number) =>
      run(
        'UPDATE t SET l = ? + l, l = l + ? WHERE k = 1',
        [front, back].map((from) => listOf(INT).encode(range(from))),
      );
    await extend(300, 600);
    await node.stop();
    nowMs -= 3_600_000;
    node = await startNode(SETTINGS, env);
    await extend(0, 900);
    expect(await select('l FROM t')).toEqual([{ l: [0, 300, 600, 900].flatMap(range) }]);
  });
});

describe('conditional writes', () => {
  const verdict = async (text: string, values: BoundValue[] = [], options: Partial<QueryOptions> = {}) => {
    const result = await run(text, values, options);
    return result.kind === 'rows' && splitFields(result.rows.toBuffer())[0]?.[0] === 1;
  };

  it('let exactly one of many claim a row', async () => {
    const claims = Array.from({ length: 20 }, (_, i) =>
      verdict('INSERT INTO t (k, v) VALUES (1, ?) IF NOT EXISTS', [int(i)]),
    );
    const verdicts = await Promise.all(claims);
    expect(verdicts.filter(Boolean)).toHaveLength(1);
    expect(await select('v FROM t WHERE k = 1', { consistency: 'SERIAL' })).toEqual([{ v: verdicts.indexOf(true) }]);
  });

  it("outrank their client's earlier write of the same millisecond", async () => {
    nowMs += 1000;
    await run('INSERT INTO t (k, v) VALUES (1, 1)', [], { timestamp: nowMs * 1000 + 700 });
    await run('UPDATE t SET v = 2 WHERE k = 1 IF v = 1', [], { timestamp: nowMs * 1000 + 900 });
    expect(await select('v FROM t')).toEqual([{ v: 2 }]);
  });

  it('bind values in their conditions', async () => {
    const text = 'UPDATE t SET v = 1 WHERE k = 1 IF l[?] = ? AND p.a IN ?';
    expect(node.engine.plan(text, 'ks').variables.map(({ name }) => name)).toEqual(['idx(l)', 'value(l)', 'in(p.a)']);
    await run('INSERT INTO t (k, l, p) VALUES (1, [5], {a: 2})');
    expect(await verdict(text, [int(0), int(5), listOf(INT).encode([1])])).toBe(false);
    expect(await verdict(text, [int(0), int(5), listOf(INT).encode([1, 2])])).toBe(true);
    await expect(run(text, [int(0), UNSET, null])).rejects.toThrow("Invalid 'unset' value in condition");
  });

  it('take a serial consistency for the decision, and another for the write', async () => {
    const text = 'DELETE FROM t WHERE k = 1 IF v = null';
    expect(await verdict(text, [], { consistency: 'ANY', serialConsistency: 'LOCAL_SERIAL' })).toBe(true);
    await expect(run(text, [], { serialConsistency: 'QUORUM' })).rejects.toThrow('Must be one of SERIAL');
    await expect(run(text, [], { consistency: 'SERIAL' })).rejects.toThrow('commit consistency');
  });
});

describe('counters', () => {
  beforeEach(() => run('CREATE TABLE counts (k int PRIMARY KEY, n counter)'));

  it('count every one of many increments at once, and skip an unset one', async () => {
    const amounts = [UNSET, ...Array.from({ length: 100 }, () => BIGINT.encode(2))] as const;
    await Promise.all(amounts.map((amount) => run('UPDATE counts SET n = n + ? WHERE k = 1', [amount])));
    expect(await select('n FROM counts')).toEqual([{ n: 200 }]);
  });

  it.for(['ANY', 'SERIAL'] as const)('refuse consistency %s', async (consistency) => {
    await expect(run('UPDATE counts SET n += 1 WHERE k = 1', [], { consistency })).rejects.toThrow(/counter/i);
  });
});
