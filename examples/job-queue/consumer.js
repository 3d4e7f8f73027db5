/** Takes jobs until none is free, and reports the payloads of those that it finished. */
import { parentPort, workerData } from 'node:worker_threads';
import { Client } from 'cassandra-driver';
import { Queue } from './queue.js';

const { clientOptions, name } = workerData;
const client = new Client(clientOptions);
const queue = new Queue(client, 'mail');

const finished = [];
for (let job; (job = await queue.claim(name));) {
  if (await queue.finish(job, name)) finished.push(job.payload);
}
await client.shutdown();
parentPort.postMessage(finished);
