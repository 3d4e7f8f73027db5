/** Consumers in several threads empty a queue. Every job is finished once, even one whose consumer died. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { Client } from 'cassandra-driver';
import { start } from 'cenotaph';
import { Queue } from './queue.js';

const JOBS = 300;
const CONSUMERS = ['a', 'b', 'c', 'd'];

const db = await start({ schemaFiles: [fileURLToPath(new URL('schema.cql', import.meta.url))] });
const client = new Client(db.clientOptions);
const queue = new Queue(client, 'mail');

async function consume(name) {
  const workerData = { name, clientOptions: db.clientOptions };
  const [finished] = await once(new Worker(new URL('consumer.js', import.meta.url), { workerData }), 'message');
  console.log(`Consumer ${name} finished ${finished.length}.`);
  return finished;
}

const payloads = Array.from({ length: JOBS }, (_, i) => `message ${i}`);
for (const payload of payloads) await queue.push(payload);

const abandoned = await queue.claim('doomed');
const finished = (await Promise.all(CONSUMERS.map(consume))).flat();
assert.ok(!finished.includes(abandoned.payload), 'A job was taken while another consumer held it');

console.log(`Two minutes later, the lease on "${abandoned.payload}" has run out.`);
await db.clock.advance(120_000);
finished.push(...(await consume('e')));

assert.equal(finished.length, payloads.length);
assert.deepEqual(new Set(finished), new Set(payloads));
assert.equal(await queue.claim('late'), undefined);
await client.shutdown();
await db.stop();
console.log(`${JOBS} jobs were each finished once.`);
