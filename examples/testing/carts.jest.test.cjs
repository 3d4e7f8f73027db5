const { Client } = require('cassandra-driver');
const { start } = require('cenotaph');

let db, client;
beforeAll(async () => {
  db = await start({ schemaFiles: `${__dirname}/schema.cql` });
  client = new Client(db.clientOptions);
});
beforeEach(() => db.reset());
afterAll(() => client.shutdown().then(db.stop));

test('a write that times out may have been applied', async () => {
  db.failNext({ match: 'INSERT INTO shop.carts', error: 'timeout', applied: true });
  const write = client.execute("INSERT INTO shop.carts (owner, item) VALUES ('ada', 'tea')");
  await expect(write).rejects.toMatchObject({ code: 0x1100 });
  expect((await db.execute('SELECT * FROM shop.carts')).rows).toEqual([{ owner: 'ada', item: 'tea' }]);
});
