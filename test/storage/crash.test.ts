import { describe, expect, test } from 'vitest';
import type { MemoryFiles } from '../../src/env/memory-files.ts';
import { chooser, Generator } from '../model/generator.ts';
import { answerTo } from '../model/history.ts';
import { Model } from '../model/model.ts';
import { Database, KEYSPACE, TINY } from './database.ts';

const TABLE = 'CREATE TABLE t (k int PRIMARY KEY, v blob)';
const insert = (k: number, bytes = 10) => `INSERT INTO t (k, v) VALUES (${k}, 0x${'ab'.repeat(bytes)})`;
const keysIn = async (database: Database) => (await database.ints('SELECT k FROM t')).toSorted((a, b) => a! - b!);

function failing(code: string, ...steps: string[]) {
  return (step: string) => {
    if (steps.includes(step)) throw Object.assign(new Error(`${code}: injected`), { code });
  };
}

function overwrite(database: Database, path: string, position: number, bytes: Buffer) {
  database.files.open(path).write(position, bytes);
}

function flipByte(database: Database, path: string, position: number) {
  overwrite(database, path, position, Buffer.of(~database.files.open(path).read(position, 1)[0]));
}

/** A copy of the folder as a killed process would leave it, not yet opened. */
function killed(database: Database) {
  return new Database(
    database.settings,
    database.files.afterPowerCut(() => 1),
  );
}

describe('a power cut at every step', () => {
  test.each([1, 2, 3, 4, 5, 6])('of seed %i loses nothing acknowledged, and half of nothing', async (seed) => {
    const generator = new Generator(seed);
    const choose = chooser(seed);
    const settings = { ...TINY, minGraceSeconds: 0 };
    const database = await new Database(settings).open(KEYSPACE, generator.createTable('gc_grace_seconds = 100'));
    const now = () => database.nowMs / 1000;
    let before = new Model(generator.shape);
    let after = before;
    const cuts: { files: MemoryFiles; nowMs: number; models: Model[] }[] = [];
    const cut = () =>
      cuts.push({ files: database.files.afterPowerCut(choose), nowMs: database.nowMs, models: [before, after] });
    const change = async (cql: string, apply: (model: Model, now: number) => void) => {
      apply((after = before.copy()), now());
      await database.execute(cql);
      before = after;
      cut();
    };
    database.files.beforeStep = cut;

    for (let step = 1; step <= 120; step++) {
      const write = generator.write();
      await change(write.cql, (model) => write.apply(model, now()));
      if (step % 11 === 0) await database.flush();
      if (step % 37 === 0) await database.restart();
      if (step === 30) await database.execute('CREATE TABLE other (k int PRIMARY KEY)');
      if (step === 45) await change('TRUNCATE t', (model) => model.truncate());
      if (step === 60) await database.execute('DROP TABLE other');
      if (step % 50 === 0) {
        database.nowMs += 200_000;
        generator.leaveTimestampsBehind();
        await database.compact();
      }
    }
    await database.close();

    expect(cuts.length).toBeGreaterThan(500);
    for (const { files, nowMs, models } of cuts) {
      const survivor = await Object.assign(new Database(settings, files), { nowMs }).open();
      const query = { ...generator.everything(), pageSize: 1000 };
      const answer = await answerTo(survivor, query);
      expect(models.map((model) => query.expected(model, nowMs / 1000))).toContainEqual(answer);
      // What recovery showed must stay, whatever comes next.
      await survivor.crash(choose);
      expect(await answerTo(survivor, query)).toEqual(answer);
      await survivor.close();
      expect(survivor.logged).toEqual([]);
    }
  });

  test('of the first start leaves a folder that opens', async () => {
    const database = new Database();
    const cuts: MemoryFiles[] = [];
    const choose = chooser(1);
    database.files.beforeStep = () => cuts.push(...[1, 2, 3].map(() => database.files.afterPowerCut(choose)));
    await database.open(KEYSPACE, TABLE, insert(1));
    for (const files of cuts) {
      const again = [KEYSPACE, TABLE].map((create) => create.replace(/KEYSPACE|TABLE/, '$& IF NOT EXISTS'));
      const survivor = await new Database({}, files).open(...again, insert(1));
      expect(await keysIn(survivor)).toEqual([1]);
    }
  });
});

test('a write is invisible until it is synced', async () => {
  const database = await new Database().open(KEYSPACE, TABLE, insert(1));
  const seen: Promise<unknown>[] = [];
  database.files.beforeStep = (step) => step === 'sync' && seen.push(keysIn(database));
  await database.execute(insert(2));
  expect(await Promise.all(seen)).toEqual([[1]]);
  expect(await keysIn(database)).toEqual([1, 2]);
});

test('concurrent writes share a sync', async () => {
  const database = await new Database().open(KEYSPACE, TABLE, insert(0));
  let syncs = 0;
  database.files.beforeStep = (step) => step === 'sync' && syncs++;
  await Promise.all(Array.from({ length: 100 }, (_, k) => database.execute(insert(k))));
  expect(syncs).toBe(1);
});

test('a table made again under its old id starts empty, also after a crash', async () => {
  const database = await new Database().open(KEYSPACE, TABLE, insert(1));
  const { id } = database.tables[0];
  for (const statement of ['DROP TABLE t', `${TABLE} WITH ID = ${id}`, insert(2)]) await database.execute(statement);
  await database.crash();
  expect(await keysIn(database)).toEqual([2]);
});

describe('a full disk', () => {
  test('refuses writes clearly, serves reads, and takes writes again once there is room', async () => {
    const database = await new Database().open(KEYSPACE, TABLE, insert(1));
    database.files.beforeStep = failing('ENOSPC', 'write', 'create');
    for (const statement of [insert(2), 'DELETE FROM t WHERE k = 1', 'TRUNCATE t', 'DROP TABLE t']) {
      await expect(database.execute(statement)).rejects.toThrow('The disk that holds /db is full');
    }
    await expect(database.flush()).rejects.toThrow('is full');
    expect(await keysIn(database)).toEqual([1]);

    database.files.beforeStep = () => {};
    await database.execute(insert(3));
    await database.crash();
    expect(await keysIn(database)).toEqual([1, 3]);
  });

  test.each([1, 2, 3, 4])('that comes and goes (seed %i) loses nothing acknowledged', async (seed) => {
    const database = await new Database(TINY).open(KEYSPACE, TABLE);
    const choose = chooser(seed);
    const full = failing('ENOSPC', 'write', 'create', 'rename');
    database.files.beforeStep = (step) => choose(8) === 0 && full(step);
    const acknowledged: number[] = [];
    for (let k = 0; k < 600; k++) {
      database.nowMs += 500;
      await database.execute(insert(k, 200)).then(
        () => acknowledged.push(k),
        (error) => expect(error.message).toContain('is full'),
      );
    }
    expect(acknowledged.length).toBeGreaterThan(200);
    expect(await keysIn(database)).toEqual(acknowledged);
    await database.crash(choose);
    expect(await keysIn(database)).toEqual(acknowledged);
  });

  test('refuses writes once the memtables are full and cannot be flushed', async () => {
    const database = await new Database(TINY).open(KEYSPACE, TABLE);
    const full = failing('ENOSPC', 'create');
    database.files.beforeStep = (step, path) => path.endsWith('Data.db') && full(step);
    const fill = async () => {
      for (let k = 0; k < 1000; k++) await database.execute(insert(k, 200));
    };
    await expect(fill()).rejects.toThrow('is full');
    database.files.beforeStep = () => {};
    database.nowMs += 2000;
    await fill();
    expect(await keysIn(database)).toHaveLength(1000);
  });
});

test('a failed sync stops writes until a restart, and is not tried again', async () => {
  const database = await new Database().open(KEYSPACE, TABLE, insert(1));
  database.files.beforeStep = failing('EIO', 'sync');
  await expect(database.execute(insert(2))).rejects.toThrow(/Syncing .*CommitLog-1.log failed/);
  database.files.beforeStep = () => {};
  await expect(database.execute(insert(3))).rejects.toThrow('Writes are refused');
  expect(await keysIn(database)).toEqual([1]);
  await database.restart();
  await database.execute(insert(4));
  expect((await keysIn(database)).filter((k) => k !== 2)).toEqual([1, 4]);
});

describe('damage', () => {
  test('to the last group of the log is a torn tail, and to any other is reported', async () => {
    const database = await new Database().open(KEYSPACE, TABLE, insert(1), insert(2));
    const [path] = database.paths('.log');
    const lastGroup = database.files.open(path).size();
    await database.execute(insert(3));
    for (let position = 0; position < database.files.open(path).size(); position++) {
      const copy = killed(database);
      flipByte(copy, path, position);
      if (position < lastGroup) await expect(copy.open()).rejects.toThrow(path);
      else expect(await keysIn(await copy.open())).toEqual([1, 2]);
    }
  });

  test('to the end of a segment that is not the last is reported', async () => {
    const database = await new Database(TINY).open(KEYSPACE, TABLE, insert(1, 8000), insert(2));
    const copy = killed(database);
    const [path, next] = copy.paths('.log');
    expect(next).toBeDefined();
    copy.files.open(path).truncate(100);
    await expect(copy.open()).rejects.toThrow(`${path} is damaged`);
  });

  test.each(['Data.db', 'manifest', 'metadata'])('to any byte of %s is reported by its name', async (suffix) => {
    const database = await new Database().open(KEYSPACE, TABLE, insert(1), insert(2), 'DELETE FROM t WHERE k = 1');
    await database.close();
    const [path] = database.paths(suffix);
    for (let position = 0; position < database.files.open(path).size(); position++) {
      const copy = killed(database);
      flipByte(copy, path, position);
      await expect(copy.open().then(keysIn)).rejects.toThrow(path);
    }
  });

  test.each(['Data.db', '.log', 'manifest', 'metadata'])('by the loss of %s is reported', async (suffix) => {
    const database = await new Database().open(KEYSPACE, TABLE, insert(1));
    await database.flush();
    const copy = killed(database);
    const [path] = copy.paths(suffix);
    await copy.files.remove(path);
    await expect(copy.open()).rejects.toThrow(path);
    expect(copy.paths('Data.db')).toHaveLength(suffix === 'Data.db' ? 0 : 1);
  });
});

test('a folder is locked against a second node until the first stops', async () => {
  const first = await new Database().open();
  await expect(new Database({}, first.files).open()).rejects.toThrow('/db is in use by another node');
  await first.close();
  await new Database({}, first.files).open();
});

test('a log segment that is written over does not bring back what it held', async () => {
  const database = await new Database(TINY).open(KEYSPACE, TABLE);
  const renamed: string[] = [];
  database.files.beforeStep = (step, path) => {
    if (step === 'rename' && path.endsWith('.log')) renamed.push(path);
  };
  for (let k = 0; k < 40; k++) await database.execute(insert(k, 500));
  await database.flush();
  await database.execute('TRUNCATE t');
  for (let k = 100; renamed.length === 0 || k % 4 > 0; k++) await database.execute(insert(k, 500));
  const expected = await keysIn(database);
  await database.crash();
  expect(await keysIn(database)).toEqual(expected);
  await database.close();
  expect(database.paths('.log')).toEqual([]);
});
