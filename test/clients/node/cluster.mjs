// The tour of ../cluster.test.ts, through the Node driver.
import { once } from 'node:events';
import cassandra from 'cassandra-driver';

const [host, port] = process.argv.slice(2);
const client = new cassandra.Client({
  contactPoints: [host],
  protocolOptions: { port: Number(port) },
  localDataCenter: 'datacenter1',
  queryOptions: { prepare: true, isIdempotent: true, consistency: cassandra.types.consistencies.quorum },
});
await client.connect();

const reached = new Set();
for (let i = 0; i < 40; i++)
  reached.add(String((await client.execute('SELECT host_id FROM system.local')).first().host_id));
console.log(`reached=${[...reached].join(' ')}`);
for (let k = 0; k < 8; k++) {
  const replicas = client.getReplicas('ks', Buffer.of(0, 0, 0, k));
  console.log(`${k}=${replicas.map(({ address }) => address).join(' ')}`);
}

console.log('waiting');
await once(process.stdin.resume(), 'end');
let found = 0;
for (let k = 0; k < 40; k++) {
  await client.execute('INSERT INTO ks.t (k, node) VALUES (?, 1)', [k]);
  found += (await client.execute('SELECT node FROM ks.t WHERE k = ?', [k])).first().node;
}
console.log(`found=${found}`);
await client.shutdown();
