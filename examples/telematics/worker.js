/** One step of the pipeline. It takes a message from the step before, and returns one for the step after. */
import { on } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { Client } from 'cassandra-driver';
import { driveTrip, MAX_SPEED } from './tracker.js';

const INSERT = `INSERT INTO fleet.readings (trip, at, latitude, longitude, speed, fuel, rpm)
  VALUES (:trip, :at, :latitude, :longitude, :speed, :fuel, :rpm)`;
const SELECT = 'SELECT at, speed, writetime(speed) AS written FROM fleet.readings WHERE trip = ?';
const UPDATE = 'UPDATE fleet.readings USING TIMESTAMP :writtenAt SET speed = :speed WHERE trip = :trip AND at = :at';
const SUMMARY = 'SELECT count(*) AS readings, max(speed) AS top FROM fleet.readings WHERE trip = ?';

const client = new Client({ ...workerData.clientOptions, queryOptions: { prepare: true } });

function writeAll(query, rows) {
  return client.batch(
    rows.map((params) => ({ query, params })),
    { logged: false },
  );
}

const steps = {
  async record({ trip }) {
    await writeAll(
      INSERT,
      driveTrip().map((reading) => ({ trip, ...reading })),
    );
    return { trip };
  },

  async inspect({ trip }) {
    const { rows } = await client.execute(SELECT, [trip]);
    return { trip, readings: rows.map(({ at, speed, written }) => ({ at, speed, writtenAt: written.toNumber() })) };
  },

  async correct({ trip, readings }) {
    // The newest write time wins, and workers' clocks may differ, so a correction is dated just after what it replaces.
    const corrections = readings.flatMap(({ at, speed, writtenAt }, i) =>
      speed > MAX_SPEED ? { trip, at, speed: readings[i - 1]?.speed ?? 0, writtenAt: writtenAt + 1 } : [],
    );
    if (corrections.length > 0) await writeAll(UPDATE, corrections);
    return { trip, corrected: corrections.length };
  },

  async report({ trip, corrected }) {
    const { readings, top } = (await client.execute(SUMMARY, [trip])).first();
    return { trip, corrected, readings: readings.toNumber(), topSpeed: top };
  },
};

for await (const [message] of on(parentPort, 'message')) {
  if (message === null) break;
  parentPort.postMessage(await steps[workerData.step](message));
}
parentPort.postMessage(null);
await client.shutdown();
