import { Client } from 'cassandra-driver';
import { start } from 'cenotaph';
import { afterAll, beforeEach, expect, test } from 'vitest';

const db = await start({ schemaFiles: new URL('schema.cql', import.meta.url) });
const client = new Client(db.clientOptions);
beforeEach(() => db.reset());
afterAll(() => client.shutdown().then(db.stop));

test('a cart lasts an hour', async () => {
  await client.execute("INSERT INTO shop.carts (owner, item) VALUES ('ada', 'tea')");
  expect((await client.execute('SELECT * FROM shop.carts')).rows).toHaveLength(1);
  await db.clock.advance(3_600_000);
  expect((await client.execute('SELECT * FROM shop.carts')).rows).toHaveLength(0);
});
