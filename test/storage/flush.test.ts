/** A flush holds up writes only briefly. */
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { DEFAULT_TUNING } from '../../src/storage/tuning.ts';
import { Database, KEYSPACE } from './database.ts';

const MIB = 2 ** 20;
const TABLE = 'CREATE TABLE t (k int PRIMARY KEY, v blob)';
const insert = (k: number, bytes: number) =>
  `INSERT INTO t (k, v) VALUES (${k}, 0x${randomBytes(bytes).toString('hex')})`;
const inShortSlices = (memoryBudgetBytes: number) =>
  new Database({ memoryBudgetBytes, tuning: { ...DEFAULT_TUNING, sliceWork: 4 } }).open(KEYSPACE, TABLE);

test('writes that outrun a flush go on in step with it', async () => {
  const database = await inShortSlices(MIB);
  const { flusher } = database.store;
  let resumedMidway = 0;
  for (let k = 0; flusher.completed < 2; k += 10) {
    const { stalls, completed } = flusher;
    await Promise.all(Array.from({ length: 10 }, (_, i) => database.execute(insert(k + i, 500))));
    if (flusher.stalls > stalls && flusher.completed === completed) resumedMidway++;
  }
  expect(resumedMidway).toBeGreaterThan(5);
  await database.close();
});

test('a large file is synced as it is written', async () => {
  const database = await inShortSlices(256 * MIB);
  for (let k = 0; k < 40; k++) await database.execute(insert(k, MIB / 4));
  const syncedMiB: number[] = [];
  const create = database.files.create.bind(database.files);
  database.files.create = (path) => {
    const file = create(path);
    const sync = file.sync.bind(file);
    if (path.endsWith('Data.db')) file.sync = () => (syncedMiB.push(Math.floor(file.size() / MIB)), sync());
    return file;
  };
  await database.flush();
  expect(syncedMiB).toEqual([4, 8, 10]);
  await database.close();
});
