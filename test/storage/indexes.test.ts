/** What index reads cost behind deletes, and how indexes come through restarts, damage and growth. */
import { describe, expect, test } from 'vitest';
import { Database, KEYSPACE, TINY } from './database.ts';

const ROWS = 3000;
const QUEUE = 'CREATE TABLE t (k int, c int, v int, PRIMARY KEY (k, c))';

/** Runs a statement for each number below `count`. */
async function each(db: Database, count: number, statement: (i: number) => string) {
  for (let from = 0; from < count; from += 250) {
    const statements = Array.from({ length: Math.min(250, count - from) }, (_, i) => statement(from + i));
    await db.execute(`BEGIN UNLOGGED BATCH ${statements.join('; ')} APPLY BATCH`);
  }
}

async function traced(db: Database, statement: string) {
  const events: string[] = [];
  const { rows } = await db.execute(statement, 5000, { event: (activity) => void events.push(activity) });
  const count = (pattern: RegExp) => Number(pattern.exec(events.join('\n'))?.[1]);
  return {
    rows: rows.map(([value]) => value!.readInt32BE()),
    candidates: count(/index named (\d+)/),
    live: count(/(\d+) live rows/),
    dead: count(/(\d+) tombstone/),
  };
}

describe('an index read passes over nothing dead', () => {
  const KEPT = 5;
  const dead = ROWS - KEPT;
  const histories: Record<string, (db: Database) => Promise<unknown>> = {
    'row deletions': (db) => each(db, dead, (c) => `DELETE FROM t WHERE k = 0 AND c = ${c}`),
    overwrites: (db) => each(db, dead, (c) => `UPDATE t SET v = 0 WHERE k = 0 AND c = ${c}`),
    'a range deletion': (db) => db.execute(`DELETE FROM t WHERE k = 0 AND c < ${dead}`),
    expiry: async (db) => {
      await each(db, dead, (c) => `UPDATE t USING TTL 1 SET v = 1 WHERE k = 0 AND c = ${c}`);
      db.nowMs += 2000;
    },
  };

  test.each(Object.keys(histories))('behind %s', async (history) => {
    const db = await new Database().open(KEYSPACE, QUEUE, "CREATE INDEX ON t (v) USING 'sai'");
    await each(db, ROWS, (c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, 1)`);
    await db.flush();
    await histories[history](db);
    // Only part of so large a range is followed at once.
    if (history === 'a range deletion') await db.store.settle();
    const expected = { rows: [dead, dead + 1, dead + 2], candidates: 3, dead: 0 };
    expect(await traced(db, 'SELECT c FROM t WHERE v = 1 LIMIT 3')).toMatchObject(expected);
    await db.restart();
    expect(await traced(db, 'SELECT c FROM t WHERE v > 0 LIMIT 3')).toMatchObject(expected);
    await db.close();
  });

  const FEW = 200;

  test('behind deletions that come while it is flushed', async () => {
    const db = await new Database({ tuning: TINY.tuning }).open(KEYSPACE, QUEUE, 'CREATE INDEX ON t (v)');
    await db.store.settle();
    await each(db, FEW, (c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, 1)`);
    const flushing = db.flush();
    for (let c = 0; c < FEW - 1; c++) await db.execute(`DELETE FROM t WHERE k = 0 AND c = ${c}`);
    await flushing;
    expect(await traced(db, 'SELECT c FROM t WHERE v = 1')).toMatchObject({ rows: [FEW - 1], candidates: 1, dead: 0 });
    await db.close();
  });

  const upsets: Record<string, (db: Database) => Promise<unknown>> = {
    'a power cut': (db) => db.crash(),
    'a flush and a power cut': (db) => db.flush().then(() => db.crash()),
    'the loss of its masks': async (db) => {
      await db.close();
      for (const path of db.paths('Mask.db')) await db.files.remove(path);
      await db.open();
    },
  };

  test.each(Object.keys(upsets))('after %s', async (upset) => {
    const db = await new Database().open(KEYSPACE, QUEUE, 'CREATE INDEX ON t (v)');
    await each(db, FEW, (c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, 1)`);
    await db.store.settle();
    await db.flush();
    await each(db, FEW / 4, (c) => `DELETE FROM t WHERE k = 0 AND c = ${c}`);
    await upsets[upset](db);
    await db.store.settle();
    const expected = { rows: [FEW / 4], candidates: 1, dead: 0 };
    expect(await traced(db, 'SELECT c FROM t WHERE v = 1 LIMIT 1')).toMatchObject(expected);
    await db.close();
  });
});

test('an index follows the cell that wins, which need not be the last one written', async () => {
  const db = await new Database().open(KEYSPACE, QUEUE, 'CREATE INDEX ON t (v)');
  const set = (c: number, v: number, at: number) =>
    db.execute(`UPDATE t USING TIMESTAMP ${at} SET v = ${v} WHERE k = 0 AND c = ${c}`);
  await set(0, 5, 10);
  await db.store.settle();
  await db.flush();
  await set(0, 4, 10);
  expect(await traced(db, 'SELECT c FROM t WHERE v = 5')).toMatchObject({ rows: [0], candidates: 1 });
  await db.execute('DELETE FROM t USING TIMESTAMP 20 WHERE k = 0 AND c > 0');
  await db.flush();
  await set(1, 4, 15);
  expect(await traced(db, 'SELECT c FROM t WHERE v = 4')).toMatchObject({ rows: [], candidates: 0, dead: 0 });
  await db.close();
});

test('an index is built over existing rows, and answers in full meanwhile', async () => {
  const db = await new Database().open(KEYSPACE, QUEUE);
  await each(db, ROWS, (k) => `INSERT INTO t (k, c, v) VALUES (${k}, 0, ${k % 1000})`);
  const rows = await db.ints('SELECT k FROM t WHERE v = 7 ALLOW FILTERING');
  await db.execute('CREATE INDEX i ON t (v)');
  expect(await db.ints('SELECT k FROM t WHERE v = 7')).toEqual(rows);
  await db.crash();
  await db.store.settle();
  expect(await traced(db, 'SELECT k FROM t WHERE v = 7')).toMatchObject({ rows, candidates: 3, dead: 0 });
  await db.execute('DROP INDEX i');
  expect(db.paths('').join()).not.toContain('i_index');
  await db.close();
});

test('a range that most rows meet is left to a scan', async () => {
  const db = await new Database().open(KEYSPACE, QUEUE, "CREATE INDEX ON t (v) USING 'sai'");
  await each(db, ROWS, (c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, ${c})`);
  expect(await traced(db, 'SELECT c FROM t WHERE v > 5 LIMIT 2')).toMatchObject({ rows: [6, 7], candidates: NaN });
  expect(await traced(db, 'SELECT c FROM t WHERE v > 5 AND v < 8')).toMatchObject({ rows: [6, 7], candidates: 2 });
  await db.close();
});

test('a scan leaps to the clustering that it wants', async () => {
  const db = await new Database().open(KEYSPACE, QUEUE);
  await each(db, ROWS, (i) => `INSERT INTO t (k, c) VALUES (${i % 3}, ${Math.floor(i / 3)})`);
  const { rows, live } = await traced(db, 'SELECT c FROM t WHERE c IN (500, 900) ALLOW FILTERING');
  expect(rows).toEqual([500, 900, 500, 900, 500, 900]);
  expect(live).toBeLessThan(50);
  await db.close();
});

test('an index whose file is lost is built again', async () => {
  const db = await new Database().open(KEYSPACE, QUEUE, 'CREATE INDEX i ON t (v)');
  await each(db, 100, (c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, ${c})`);
  await db.store.settle();
  await db.close();
  const folder = db.files.list('/db/data/ks').find((name) => name.startsWith('i_index'));
  await db.files.remove(`/db/data/ks/${folder}`);
  await db.open();
  expect(await db.ints('SELECT c FROM t WHERE v = 7')).toEqual([7]);
  await db.store.settle();
  expect(await traced(db, 'SELECT c FROM t WHERE v = 7')).toMatchObject({ rows: [7], candidates: 1, dead: 0 });
  await db.close();
});

describe('vector search', () => {
  const POINTS = 1500;
  /** On a spiral, so the nearest to each are those before and after it. */
  const point = (i: number) => `[${Math.cos(i / 10) * 40}, ${Math.sin(i / 10) * 40}, ${i / 8}]`;
  const nearest = (i: number, limit: number, where = '') =>
    `SELECT k FROM t ${where} ORDER BY v ANN OF ${point(i)} LIMIT ${limit}`;

  async function spiral(db: Database) {
    await db.open(
      KEYSPACE,
      'CREATE TABLE t (k int PRIMARY KEY, tag int, v vector<float, 3>)',
      "CREATE INDEX ON t (v) USING 'sai' WITH OPTIONS = {'similarity_function': 'euclidean'}",
      "CREATE INDEX ON t (tag) USING 'sai'",
    );
    await each(db, POINTS, (k) => `INSERT INTO t (k, tag, v) VALUES (${k}, ${k % 750}, ${point(k)})`);
    return db;
  }

  test('reads few rows, follows changes and survives a power cut', async () => {
    const db = await spiral(new Database());
    const found = await traced(db, nearest(700.2, 3));
    expect(found.rows).toEqual([700, 701, 699]);
    expect(found.candidates).toBeLessThan(20);
    await db.execute('DELETE FROM t WHERE k = 700');
    await db.execute(`UPDATE t USING TTL 1 SET v = ${point(700.2)} WHERE k = 5`);
    await db.crash();
    await db.store.settle();
    expect(await db.ints(nearest(700.2, 2))).toEqual([5, 701]);
    db.nowMs += 2000;
    expect(await db.ints(nearest(700.2, 2))).toEqual([701, 699]);
    expect(await db.ints(nearest(700.2, 2, 'WHERE tag = 3'))).toEqual([753, 3]);
    await each(db, POINTS - 2, (k) => `DELETE FROM t WHERE k = ${k}`);
    await db.store.settle();
    expect(await traced(db, nearest(1499, 5))).toMatchObject({ rows: [1499, 1498], candidates: 2 });
    expect(db.logged).toEqual([]);
    await db.close();
  });

  test('scans the table when the graph would outgrow the memory budget', async () => {
    const db = await spiral(new Database({ memoryBudgetBytes: 400_000 }));
    expect(await db.ints(nearest(700.2, 3))).toEqual([700, 701, 699]);
    await expect.poll(() => db.logged.join(), { timeout: 20_000 }).toContain('do not fit in --memory-budget');
    expect(await traced(db, nearest(700.2, 3))).toMatchObject({ rows: [700, 701, 699], candidates: NaN });
    await db.close();
  });

  test('refuses a vector that has no direction', async () => {
    const table = 'CREATE TABLE t (k int PRIMARY KEY, v vector<float, 2>)';
    const db = await new Database().open(KEYSPACE, table, "CREATE INDEX ON t (v) USING 'sai'");
    await expect(db.execute('INSERT INTO t (k, v) VALUES (1, [0, 0])')).rejects.toThrow('Zero vectors');
    await expect(db.execute('INSERT INTO t (k, v) VALUES (1, [NaN, 1])')).rejects.toThrow('non-finite');
    await expect(db.execute('SELECT k FROM t ORDER BY v ANN OF [0, 0] LIMIT 1')).rejects.toThrow('Zero vectors');
    await db.close();
  });
});

test('an index of a damaged table lets writes through, and hides neither the damage nor a row', async () => {
  const db = await new Database().open(KEYSPACE, QUEUE, 'CREATE INDEX i ON t (v)');
  await each(db, 100, (c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, ${c})`);
  await db.flush();
  await db.store.settle();
  await db.close();
  const path = db.paths('Data.db').find((name) => name.includes('/t-'))!;
  const flip = () => db.files.flipBit(path, () => 100);

  flip();
  await db.open('UPDATE t SET v = 7 WHERE k = 0 AND c = 50');
  await expect(db.execute('SELECT c FROM t WHERE v = 7')).rejects.toThrow('is damaged');
  await db.close();

  // As if the file were put back from a backup. The index missed the write, so it must not be trusted.
  flip();
  await db.open();
  expect(await db.ints('SELECT c FROM t WHERE v = 7')).toEqual([7, 50]);
  await db.store.settle();
  expect(await traced(db, 'SELECT c FROM t WHERE v = 7')).toMatchObject({ rows: [7, 50], candidates: 2 });
  expect(await traced(db, 'SELECT c FROM t WHERE v = 50')).toMatchObject({ rows: [], candidates: 0 });
  await db.close();
});

test('an index read of flushed rows leaves a partition at its limit', async () => {
  const db = await new Database().open(KEYSPACE, QUEUE, 'CREATE INDEX ON t (v)');
  await each(db, 60, (i) => `INSERT INTO t (k, c, v) VALUES (${i % 3}, ${Math.floor(i / 3)}, 1)`);
  await db.flush();
  await db.store.settle();
  for (const pageSize of [2, 5000]) {
    const { rows } = await db.execute('SELECT c FROM t WHERE v = 1 PER PARTITION LIMIT 2', pageSize);
    expect(rows.map(([c]) => c!.readInt32BE())).toEqual([0, 1, 0, 1, 0, 1]);
  }
  await db.close();
});

test.for(['memtable', 'file'])('postings killed in the fork of a %s stay dead when it is flushed', async (source) => {
  const db = await new Database().open(KEYSPACE, QUEUE, 'CREATE INDEX ON t (v)');
  await each(db, 200, (c) => `INSERT INTO t (k, c, v) VALUES (0, ${c}, 1)`);
  await db.store.settle();
  if (source === 'file') await db.flush();
  const image = await db.store.takeImage(db.tables);
  await db.execute('TRUNCATE t');
  await db.store.settle();
  await db.store.inherit(image, [db.tables[0].id]);
  await each(db, 199, (c) => `DELETE FROM t WHERE k = 0 AND c = ${c}`);
  await db.flush();
  expect(await traced(db, 'SELECT c FROM t WHERE v = 1')).toMatchObject({ rows: [199], candidates: 1 });
  image.close();
});
