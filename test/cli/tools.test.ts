/** What nodetool, the offline tools, the metrics and the log say of a known history. */
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CENOTAPH, nodetool, report, run, serve, type Served, temporaryFolder } from './processes.ts';
import { CREATE_TABLE, execute } from './statements.ts';

const insert = (k: number) => `INSERT INTO ks.t (k) VALUES (${k})`;
const json = async (node: Served, ...args: string[]) => JSON.parse(await report(node, ...args, '-F', 'json'));
const get = (node: Served, path: string) => fetch(`http://127.0.0.1:${node.adminPort}${path}`);

function dataFiles(data: string): string[] {
  return readdirSync(data, { recursive: true, encoding: 'utf8' })
    .filter((path) => /^data\/ks\/.*-Data\.db$/.test(path))
    .map((path) => join(data, path));
}

test('the counts are those of the requests made, as text, as JSON and as metrics', async () => {
  const node = await serve(['--memory']);
  await execute(node, [...CREATE_TABLE, insert(1), insert(2), insert(3), 'DELETE FROM ks.t WHERE k = 3']);
  await execute(node, ['SELECT * FROM ks.t WHERE k = 1', 'SELECT * FROM ks.t']);
  await report(node, 'flush');
  const text = await report(node, 'tablestats', 'ks.t');
  expect(text).toContain('\tRead Count: 2\n');
  expect(text).toContain('\t\tTable: t\n\t\tSSTable count: 1\n');
  expect(text).toContain('\t\tAverage live cells per slice (last five minutes): 1.5\n');
  expect(text).toMatch(/\t\tAverage tombstones per slice \(last five minutes\): \d/);
  expect((await json(node, 'tablestats', '-i', 'system')).ks.tables.t).toMatchObject({
    local_write_count: 4,
    memtable_switch_count: 1,
    maximum_live_cells_per_slice_last_five_minutes: 2,
  });
  expect(await report(node, 'tpstats')).toMatch(/^MutationStage +0 +0 +4 /m);
  expect(await report(node, 'tablehistograms', 'ks.t')).toMatch(/^ks\/t histograms\n.*\n.*\n50%( +[\d.]+){5}\n/);

  const metrics = await (await get(node, '/metrics')).text();
  expect(metrics).toContain('cenotaph_request_duration_seconds_bucket{kind="plain",le="+Inf"} 4\n');
  expect(metrics).toContain('cenotaph_request_duration_seconds_count{kind="range"} 1\n');
  expect(metrics).toMatch(/^cenotaph_purge_blocked_bytes\{keyspace="ks",table="t",by="grace"\} [1-9]/m);
  expect(metrics).toMatch(/^cenotaph_settlement_age_seconds \d/m);

  expect((await get(node, '/readyz')).status).toBe(200);
  await report(node, 'drain');
  expect([(await get(node, '/readyz')).status, (await get(node, '/healthz')).status]).toEqual([503, 200]);
  expect(await report(node, 'info')).toContain('Native Transport active: false');
});

test('toppartitions names the partition that is written most', async () => {
  const node = await serve(['--memory']);
  await execute(node, CREATE_TABLE);
  const state = { sampling: true };
  const top = report(node, 'toppartitions', '-a', 'writes', '-k', '1', 'ks', 't', '300');
  void top.finally(() => (state.sampling = false));
  for (let k = 100; state.sampling; k++) await execute(node, [insert(7), insert(7), insert(k)]);
  expect(await top).toMatch(
    /^Frequency of writes by partition:\nTable +Partition +Count +\+\/-\nks\.t +7 +\d+ +0 *\n$/,
  );
});

test('compaction can be paused, resumed and asked to collect garbage, and leaves a history', async () => {
  const node = await serve(['--memory', '--min-grace', '0']);
  await execute(node, [...CREATE_TABLE, 'ALTER TABLE ks.t WITH gc_grace_seconds = 0']);
  await report(node, 'disableautocompaction', 'ks');
  for (const statement of [insert(1), insert(2), insert(3), insert(4)]) {
    await execute(node, [statement]);
    await report(node, 'flush');
  }
  await report(node, 'setcompactionthroughput', '16');
  expect(await json(node, 'compactionstats')).toMatchObject({ completed: 0, mibPerSecond: 16 });
  await report(node, 'enableautocompaction');
  await expect.poll(() => report(node, 'compactionhistory')).toMatch(/^1 +ks +t +\S+ +\d+ +\d+/m);

  await report(node, 'disableautocompaction');
  await execute(node, ['DELETE FROM ks.t WHERE k IN (1, 2, 3)']);
  await report(node, 'garbagecollect', 'ks', 't');
  expect((await json(node, 'tablestats', 'ks')).ks.tables.t.number_of_partitions_estimate).toBe(1);
  expect(await execute(node, ['SELECT * FROM ks.t'])).toHaveLength(1);
});

test('the offline tools show every kind of tombstone beside a running node, and verify finds damage', async () => {
  const data = temporaryFolder();
  const node = await serve(['--data', data]);
  const row = "WHERE k = 'a' AND c = 1";
  await execute(node, [
    CREATE_TABLE[0],
    'CREATE TABLE ks.t (k text, c bigint, v text, m map<text, int>, PRIMARY KEY (k, c)) WITH CLUSTERING ORDER BY (c DESC)',
    "INSERT INTO ks.t (k, c, v, m) VALUES ('a', 1, null, {'p': 1}) USING TIMESTAMP 10",
    `DELETE m['z'] FROM ks.t USING TIMESTAMP 11 ${row}`,
    "DELETE FROM ks.t USING TIMESTAMP 12 WHERE k = 'a' AND c = 2",
    "DELETE FROM ks.t USING TIMESTAMP 13 WHERE k = 'a' AND c > 5 AND c <= 9",
    "DELETE FROM ks.t USING TIMESTAMP 15 WHERE k = 'a' AND c > 9",
    "DELETE FROM ks.t USING TIMESTAMP 14 WHERE k = 'b'",
    "UPDATE ks.t USING TIMESTAMP 2000000 SET m = m + {'q': 2, 'r': 3} WHERE k = 'a' AND c = 0",
  ]);
  await report(node, 'flush');
  const [file] = dataFiles(data);
  const metadata = async (...flags: string[]) => (await run(CENOTAPH, 'sstablemetadata', ...flags, file)).stdout;
  expect(await metadata()).toContain(`Estimated droppable tombstones: ${7 / 10}\n`);
  expect(JSON.parse(await metadata('-F', 'json'))).toMatchObject([{ Partitions: 2, totalRows: 3, totalColumnsSet: 3 }]);
  expect(await metadata('-g', '3600')).toContain('Estimated droppable tombstones: 0\n');

  const dumped = async (...flags: string[]) => JSON.parse((await run(CENOTAPH, 'sstabledump', file, ...flags)).stdout);
  const deleted = (at: number) => ({ deletion_info: { marked_deleted: String(at) } });
  expect(await dumped('-t', '-x', 'a')).toMatchObject([{ partition: { key: ['b'], ...deleted(14) }, rows: [] }]);
  expect((await dumped('-t', '-l', '-k', 'a')).rows).toMatchObject([
    { type: 'range_tombstone_bound', start: { type: 'inclusive', ...deleted(15) } },
    {
      type: 'range_tombstone_boundary',
      start: { type: 'inclusive', clustering: [9], ...deleted(13) },
      end: { type: 'exclusive', clustering: [9], ...deleted(15) },
    },
    { end: { type: 'exclusive', clustering: [5] } },
    { type: 'row', clustering: [2], ...deleted(12) },
    {
      clustering: [1],
      liveness_info: { tstamp: '10' },
      cells: [
        { name: 'v', deletion_info: {} },
        { name: 'm', ...deleted(9) },
        { name: 'm', path: ['p'], value: 1 },
        { name: 'm', path: ['z'], tstamp: '11', deletion_info: {} },
      ],
    },
    { clustering: [0], cells: [{ path: ['q'] }, { path: ['r'] }] },
  ]);
  expect((await dumped('-l', '-k', 'a')).rows.at(-1).cells[0].tstamp).toBe('1970-01-01T00:00:02Z');

  const stray = join(temporaryFolder(), 'ca-1-Data.db');
  cpSync(file, stray);
  expect(await run(CENOTAPH, 'sstabledump', stray)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('schema'),
  });

  expect(await json(node, 'verify', 'ks')).toEqual({ ok: true, verified: 1 });
  const bytes = readFileSync(file);
  bytes[12] ^= 0xff;
  writeFileSync(file, bytes);
  const failure = { code: 1, stderr: expect.stringContaining(file) };
  expect(await nodetool(node, 'verify')).toMatchObject(failure);
  expect(await run(CENOTAPH, 'sstablemetadata', file)).toMatchObject(failure);
});
