/** Uses `shop.jobs` as a queue, for the doctor to find. */
import { Client, concurrent } from 'cassandra-driver';

const client = new Client({ contactPoints: ['127.0.0.1'], localDataCenter: 'datacenter1', keyspace: 'shop' });
const repeat = (count, statement, valuesOf) =>
  concurrent.executeConcurrent(
    client,
    statement,
    Array.from({ length: count }, (_, id) => valuesOf(id)),
  );

await repeat(2500, 'INSERT INTO jobs (queue, id) VALUES (?, ?)', (id) => ['mail', id]);
await repeat(2400, 'DELETE FROM jobs WHERE queue = ? AND id = ?', (id) => ['mail', id]);
await repeat(2400, 'SELECT * FROM jobs WHERE queue = ? LIMIT ?', () => ['mail', 1]);
await client.shutdown();
