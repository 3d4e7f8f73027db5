// Inserts, point reads and slices through the Node driver, as driver-process.ts describes.
import { randomInt } from 'node:crypto';
import { createInterface } from 'node:readline';
import cassandra from 'cassandra-driver';

const { Long } = cassandra.types;
const READINGS_PER_SENSOR = 1000;
const SLICE = 30;

const lines = createInterface(process.stdin)[Symbol.asyncIterator]();
const noise = Buffer.from((await lines.next()).value, 'base64');
for await (const line of lines) await perform(JSON.parse(line));

async function perform(job) {
  const client = new cassandra.Client({
    contactPoints: [job.host],
    protocolOptions: { port: job.port, maxVersion: job.protocol },
    localDataCenter: 'datacenter1',
    isMetadataSyncEnabled: false,
    queryOptions: { prepare: true, consistency: cassandra.types.consistencies.quorum },
  });
  const valueOf = (id) => {
    const offset =
      Number(BigInt.asUintN(64, (BigInt(id) ^ 1n) * 0x9e3779b97f4a7c15n) >> 32n) % (noise.length - job.valueBytes);
    return Buffer.concat([Buffer.of(0, 0, 0, 0, 0, 0, 0, 1), noise.subarray(offset, offset + job.valueBytes - 8)]);
  };
  const timeOf = (index) => 1_700_000_000_000 + index * 1000;
  let inserted;

  async function insert() {
    const id = randomInt(2 ** 48 - 1);
    await client.execute(job.write, [Long.fromNumber(id), valueOf(id)]);
    inserted = id;
  }

  async function read(id = randomInt(job.rows)) {
    const row = (await client.execute(job.read, [Long.fromNumber(id)])).first();
    check(row?.value.equals(valueOf(id)));
  }

  async function slice() {
    const [sensor, first] = [randomInt(job.rows / READINGS_PER_SENSOR), randomInt(READINGS_PER_SENSOR - SLICE + 1)];
    const bounds = [first, first + SLICE].map((index) => Long.fromNumber(timeOf(index)));
    const { rows } = await client.execute(job.read, [sensor, ...bounds]);
    const isRight = ({ at, reading }, i) =>
      at.toNumber() === timeOf(first + i) && reading === ((sensor * 7919 + (first + i) * 104_729) % 10_000) / 100;
    check(rows.length === SLICE && rows.every(isRight));
  }

  const operate = { insert, read, 'slice-30': slice }[job.name];
  await operate();
  console.log();
  await lines.next();
  const counts = await drive(job, operate);
  if (inserted !== undefined) await read(inserted);
  console.log(JSON.stringify(counts));
  await client.shutdown();
}

async function drive({ workers, seconds }, operate) {
  const counts = { operations: 0, errors: 0, firstError: '' };
  const startMs = performance.now();
  const work = async () => {
    while (performance.now() - startMs < seconds * 1000) {
      try {
        await operate();
        counts.operations++;
      } catch (error) {
        counts.errors++;
        counts.firstError ||= String(error);
      }
    }
  };
  await Promise.all(Array.from({ length: workers }, work));
  return { ...counts, seconds: (performance.now() - startMs) / 1000 };
}

function check(isRight) {
  if (isRight) return;
  console.error('A wrong answer');
  process.exit(1);
}
