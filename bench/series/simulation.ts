/** Runs days of vehicle readings through a node whose clock it moves. It reads a `Plan`, and prints an `Outcome`. */
import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { Database, KEYSPACE } from '../../test/storage/database.ts';
import { median } from '../timing.ts';
import { CountedFiles } from './counted-files.ts';

export interface Sample {
  readonly atMs: number;
  readonly values: readonly number[];
}

export interface Plan {
  readonly days: number;
  readonly ttlDays: number;
  readonly graceSeconds: number;
  /** One for each vehicle, which drives it over and over. */
  readonly trips: readonly (readonly Sample[])[];
}

interface Day {
  readonly liveRows: number;
  readonly files: number;
  readonly mostBytesPerLiveRow: number;
  readonly newestMicros: number;
  readonly sliceMicros: number;
}

export interface Outcome {
  readonly days: readonly Day[];
  readonly flushedBytes: number;
  readonly compactedBytes: number;
  /** After a last compaction of everything, which the counts above leave out. */
  readonly compactedBytesPerRow: number;
}

const STEP_MS = 120_000;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const READS = 200;
const COLUMNS = 'at, latitude, longitude, speed, fuel, rpm';

const { days: dayCount, ttlDays, graceSeconds, trips } = (await json(process.stdin)) as Plan;
const files = new CountedFiles();
const db = await new Database({}, files).open(
  KEYSPACE,
  `CREATE TABLE readings (vehicle int, at timestamp, latitude double, longitude double, speed double, fuel double,
     rpm int, PRIMARY KEY (vehicle, at))
   WITH CLUSTERING ORDER BY (at DESC) AND default_time_to_live = ${(ttlDays * DAY_MS) / 1000}
     AND gc_grace_seconds = ${graceSeconds} AND compaction = {'class': 'TimeWindowCompactionStrategy',
       'compaction_window_unit': 'DAYS', 'compaction_window_size': 1}`,
);
const startMs = db.nowMs;
/** When each row expires, in milliseconds. */
const expiries: number[] = [];

function insert(vehicle: number, dueMs: number, { using = '', lifeMs = ttlDays * DAY_MS } = {}): string {
  const trip = trips[vehicle];
  const { atMs, values } = trip[Math.floor(dueMs / STEP_MS) % trip.length];
  expiries.push(db.nowMs + lifeMs);
  return `INSERT INTO readings (vehicle, ${COLUMNS}) VALUES (${vehicle}, ${dueMs + (atMs % 1000)}, ${values.join()}) ${using}`;
}

/** Every six hours a reading arrives two days late with the write time that it had, and once a day one is kept for good. */
async function runHour(hour: number): Promise<void> {
  for (const endMs = db.nowMs + HOUR_MS; db.nowMs < endMs; db.nowMs += STEP_MS) {
    await db.execute(
      `BEGIN UNLOGGED BATCH ${trips.map((_, vehicle) => insert(vehicle, db.nowMs)).join(';')} APPLY BATCH`,
    );
  }
  const vehicle = hour % trips.length;
  const lateMs = db.nowMs - 2 * DAY_MS + STEP_MS / 2;
  if (hour % 6 === 3 && lateMs > startMs)
    await db.execute(insert(vehicle, lateMs, { using: `USING TIMESTAMP ${lateMs * 1000}` }));
  if (hour === 10)
    await db.execute(insert(vehicle, db.nowMs - STEP_MS / 4, { using: 'USING TTL 0', lifeMs: Infinity }));
  await db.store.settle();
  files.expectFlush();
  await db.flush();
  await db.store.settle();
}

function liveRows(): number {
  return expiries.reduce((count, expiresMs) => count + Number(expiresMs > db.nowMs), 0);
}

async function medianMicros(limit: number, latestMs: () => number): Promise<number> {
  const times = [];
  for (let i = 0; i < READS; i++) {
    const query = `SELECT ${COLUMNS} FROM readings WHERE vehicle = ${i % trips.length} AND at < ${latestMs()} LIMIT ${limit}`;
    const beganMs = performance.now();
    const { rows } = await db.execute(query);
    times.push((performance.now() - beganMs) * 1000);
    assert.equal(rows.length, limit, query);
  }
  return median(times);
}

async function runDay(): Promise<Day> {
  let mostBytesPerLiveRow = 0;
  for (let hour = 0; hour < 24; hour++) {
    await runHour(hour);
    mostBytesPerLiveRow = Math.max(mostBytesPerLiveRow, db.store.diskBytes / liveRows());
  }
  const reachMs = Math.min(db.nowMs - startMs, ttlDays * DAY_MS) - DAY_MS / 2;
  return {
    liveRows: liveRows(),
    files: db.paths('-Data.db').length,
    mostBytesPerLiveRow,
    newestMicros: await medianMicros(30, () => db.nowMs),
    sliceMicros: await medianMicros(300, () => db.nowMs - Math.floor(Math.random() * reachMs)),
  };
}

const days: Day[] = [];
while (days.length < dayCount) days.push(await runDay());
const [[count]] = (await db.execute('SELECT count(*) FROM readings')).rows;
assert.equal(Number(count?.readBigInt64BE()), liveRows(), 'The live rows');
const written = { ...files.written };
await db.compact();
const outcome: Outcome = { days, ...written, compactedBytesPerRow: db.store.diskBytes / liveRows() };
await db.close();
console.log(JSON.stringify(outcome));
