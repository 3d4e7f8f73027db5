/** A telematics pipeline. Each step has a thread and a connection of its own, and hands on as soon as it is done. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { on, once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { start } from 'cenotaph';
import { GLITCHES, MAX_SPEED, READINGS } from './tracker.js';

const TRIPS = 20;
const STEPS = ['record', 'inspect', 'correct', 'report'];

const db = await start({ schemaFiles: [fileURLToPath(new URL('schema.cql', import.meta.url))] });
const workers = STEPS.map(
  (step) =>
    new Worker(new URL('worker.js', import.meta.url), { workerData: { step, clientOptions: db.clientOptions } }),
);
for (const [i, next] of workers.slice(1).entries()) workers[i].on('message', (message) => next.postMessage(message));

for (let i = 0; i < TRIPS; i++) workers[0].postMessage({ trip: randomUUID() });
// Null follows the last trip down the pipeline, and ends each worker.
workers[0].postMessage(null);
const ended = Promise.all(workers.map((worker) => once(worker, 'exit')));

const reports = [];
for await (const [report] of on(workers.at(-1), 'message')) {
  if (report === null) break;
  reports.push(report);
  console.log(
    `${report.trip}: ${report.readings} readings, ${report.corrected} corrected, up to ${report.topSpeed} km/h`,
  );
}
await ended;
await db.stop();

assert.equal(reports.length, TRIPS);
for (const { readings, corrected, topSpeed } of reports) {
  assert.deepEqual({ readings, corrected }, { readings: READINGS, corrected: GLITCHES });
  assert.ok(topSpeed <= MAX_SPEED, 'The last step saw a reading from before its correction');
}
console.log(`${TRIPS} trips went through ${STEPS.length} steps.`);
