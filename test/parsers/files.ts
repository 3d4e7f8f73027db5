/**
 * Fuzzes the commit log, SSTables and masks. With a checksum wrong, a node gives the right rows or names the file.
 * With the checksums made right again the file may simply hold other data, so all that can be asked is that each read
 * ends, in rows or an error, and that other tables are unharmed.
 */
import { deepStrictEqual, ok } from 'node:assert';
import { crc32 } from 'node:zlib';
import { StorageError } from '../../src/base/errors.ts';
import { Writer } from '../../src/base/writer.ts';
import type { MemoryFiles } from '../../src/env/memory-files.ts';
import { GROUP_HEADER_BYTES, SALT_BYTES, sealGroup, SEGMENT_HEADER_BYTES } from '../../src/storage/log/segment.ts';
import { FOOTER_BYTES } from '../../src/storage/sstable/format.ts';
import { SectionCodec } from '../../src/storage/sstable/section.ts';
import { DEFAULT_TUNING } from '../../src/storage/tuning.ts';
import type { Dice } from '../fuzz/dice.ts';
import { Database, KEYSPACE } from '../storage/database.ts';
import { mutate, overwrite } from './mutate.ts';

const INPUTS = 60;
const SCHEMA = [
  KEYSPACE,
  `CREATE TABLE t (k int, c bigint, s text STATIC, n int, x double, w text, m map<int, text>, PRIMARY KEY (k, c))
    WITH compression = {'enabled': false}`,
  'CREATE TABLE other (k int PRIMARY KEY)',
];
const READS = [
  'SELECT * FROM t',
  'SELECT c, n, x FROM t WHERE k = 1 ORDER BY c DESC',
  'SELECT writetime(n), ttl(w) FROM t WHERE k = 0 AND c > 5000',
];
const SECTION_HEADER_BYTES = 5;

/** Rows that bring out every encoding of a block. */
function change(dice: Dice, step: number): string {
  const k = dice.below(3);
  const c = () => 1000 * step + dice.below(1000);
  const row = () =>
    `${k}, ${c()}, ${dice.below(50)}, ${dice.chance(3) ? 'NaN' : dice.below(900) / 10}, '${dice.word('up down unknown')}'`;
  const insert = () => `INSERT INTO t (k, c, n, x, w) VALUES (${row()})${dice.maybe(k * 10, ' USING TTL 900')};`;
  return dice.weighted([
    [12, () => `BEGIN BATCH ${dice.times(1, 25, insert).join(' ')} APPLY BATCH`],
    [
      2,
      () => `UPDATE t SET s = 's${step}', m = {${step}: 'a', -1: '${'b'.repeat(step)}'} WHERE k = ${k} AND c = ${c()}`,
    ],
    [1, () => `DELETE FROM t WHERE k = ${k} AND c = ${c()}`],
    [2, () => `DELETE FROM t WHERE k = ${k} AND c > ${500 * step} AND c < ${500 * step + 800}`],
  ]);
}

/** A folder after some changes, and what `READS` gave after each. */
async function populate(dice: Dice, flushes: boolean) {
  const tuning = { ...DEFAULT_TUNING, fanOut: dice.pick([4, 64]), blockBytes: dice.pick([200, 8192]) };
  const database = await new Database({ tuning }).open(...SCHEMA, 'INSERT INTO other (k) VALUES (7)');
  const history = [await readAll(database)];
  for (let step = 1; step <= 20; step++) {
    await database.execute(change(dice, step));
    history.push(await readAll(database));
    if (flushes && step === 14) await database.flush();
  }
  // A clean stop flushes, and stores the masks.
  const unflushed = copyOf(database.files);
  await database.close();
  return { folder: new Database({ tuning }, flushes ? database.files : unflushed), history };
}

export async function* fuzzLog(dice: Dice): AsyncGenerator<string> {
  const { folder, history } = await populate(dice, false);
  const [path] = folder.paths('.log');
  const log = contentsOf(folder.files, path);
  const groups = groupsOf(log);
  for (let i = 0; i < INPUTS; i++) {
    const spoiled = mutate(log, dice);
    const outcome = await reopen(folder, path, spoiled, readAll);
    if (outcome instanceof Error) {
      expectNamed(outcome, path);
      yield 'refused';
      continue;
    }
    // Only groups after the last intact one may go, since a power cut can tear them just so.
    const intact = groups.findLastIndex((group) => spoiled.includes(group)) + 1;
    const kept = history.length - groups.length + intact - 1;
    if (kept >= 0) deepStrictEqual(outcome, history[kept]);
    yield intact === groups.length ? 'harmless' : 'taken for a torn tail';
  }
}

export async function* fuzzResealedLog(dice: Dice): AsyncGenerator<string> {
  const { folder } = await populate(dice, false);
  const [path] = folder.paths('.log');
  for (let i = 0; i < INPUTS; i++) {
    const log = contentsOf(folder.files, path);
    const group = dice.pick(groupsOf(log).slice(1));
    group.set(overwrite(group.subarray(GROUP_HEADER_BYTES), dice), GROUP_HEADER_BYTES);
    sealGroup(group, group.subarray(0, SALT_BYTES), group.readDoubleBE(SALT_BYTES + 4));
    yield await survive(folder, path, log);
  }
}

export async function* fuzzSSTables(dice: Dice): AsyncGenerator<string> {
  const { folder, history } = await populate(dice, true);
  for (let i = 0; i < INPUTS; i++) {
    const path = dice.pick(folder.paths('.db', '/db/data/ks').filter((each) => each.includes('/t-')));
    const outcome = await reopen(folder, path, mutate(contentsOf(folder.files, path), dice), async (database) => {
      deepStrictEqual(await readAll(database), history.at(-1));
      await database.compact();
      deepStrictEqual(await readAll(database), history.at(-1));
    });
    if (outcome instanceof Error) expectNamed(outcome, path);
    yield outcome instanceof Error ? 'refused' : 'harmless';
  }
}

export async function* fuzzResealedSSTables(dice: Dice): AsyncGenerator<string> {
  const { folder } = await populate(dice, true);
  for (let i = 0; i < INPUTS; i++) {
    const path = dice.pick(
      folder.paths(dice.chance(90) ? 'Data.db' : 'Mask.db').filter((each) => each.includes('/t-')),
    );
    let file = contentsOf(folder.files, path);
    if (path.endsWith('Mask.db')) {
      const [codec, out] = [new SectionCodec(), new Writer()];
      codec.write(mutate(codec.read(file, path, 0), dice), false, out);
      file = out.cutBuffer();
    } else {
      const sections = sectionsOf(file.subarray(0, -FOOTER_BYTES));
      const at = dice.below(file.length - FOOTER_BYTES);
      const section = sections.findLast(({ byteOffset }) => byteOffset - file.byteOffset <= at)!;
      section.set(overwrite(section.subarray(SECTION_HEADER_BYTES), dice), SECTION_HEADER_BYTES);
      section.writeUInt32BE(crc32(section.subarray(4)));
    }
    yield await survive(folder, path, file);
  }
}

async function survive(folder: Database, path: string, contents: Buffer): Promise<string> {
  const outcome = await reopen(folder, path, contents, async (database) => {
    // Unpaged, since keys that are out of order can lead a client's pages in a circle.
    const work = readAll(database, 0).then(() => database.compact());
    const failure = await work.catch((error: unknown) => error);
    deepStrictEqual(await database.ints('SELECT k FROM other WHERE k = 7'), [7]);
    if (failure === undefined) return 'read as other data';
    return failure instanceof StorageError ? 'refused' : 'failed the request';
  });
  if (!(outcome instanceof Error)) return outcome;
  // A change may have become one of the node's own tables, which is then what it names.
  expectNamed(outcome, outcome.message.startsWith('system.') ? 'is damaged' : path);
  return 'refused';
}

/** Starts a node on a copy of the folder in which one file has other contents. */
async function reopen<T>(folder: Database, path: string, contents: Buffer, use: (database: Database) => Promise<T>) {
  const database = new Database(folder.settings, copyOf(folder.files));
  database.files.create(path).write(0, contents);
  try {
    await database.open();
    return await use(database).finally(() => database.close().catch(() => {}));
  } catch (error) {
    return error as Error;
  }
}

function expectNamed(error: Error, path: string): void {
  if (!(error instanceof StorageError)) throw error;
  ok(error.message.includes(path), error.message);
}

async function readAll(database: Database, pageSize = 100): Promise<string[]> {
  const results = [];
  for (const text of READS) results.push((await database.execute(text, pageSize)).rows);
  return results.map((rows) => rows.map((row) => row.map((cell) => cell?.toString('hex')).join()).join('\n'));
}

function groupsOf(log: Buffer): Buffer[] {
  const groups = [];
  for (let at = SEGMENT_HEADER_BYTES; at < log.length; at += groups.at(-1)!.length) {
    groups.push(log.subarray(at, at + GROUP_HEADER_BYTES + log.readUInt32BE(at + GROUP_HEADER_BYTES - 4)));
  }
  return groups;
}

/** Each ends where its checksum first holds. */
function sectionsOf(bytes: Buffer): Buffer[] {
  if (bytes.length === 0) return [];
  let end = 4;
  for (let sum = 0; end === 4 || sum !== bytes.readUInt32BE();) sum = crc32(bytes.subarray(end, ++end), sum);
  return [bytes.subarray(0, end), ...sectionsOf(bytes.subarray(end))];
}

function contentsOf(files: MemoryFiles, path: string): Buffer {
  const file = files.open(path);
  return file.read(0, file.size());
}

function copyOf(files: MemoryFiles): MemoryFiles {
  return files.afterPowerCut((count) => (count === 2 ? 0 : 1));
}
