import assert from 'node:assert/strict';
import { after, beforeEach, test } from 'node:test';
import { start, UnavailableError } from 'cenotaph';

const db = await start({ nodes: 3, schemaFiles: new URL('schema.cql', import.meta.url) });
beforeEach(() => db.reset());
after(() => db.stop());

await test('a quorum survives one node, but not two', async () => {
  const add = async () => db.execute('INSERT INTO shop.carts (owner, item) VALUES (?, ?)', ['ada', 'tea']);
  await db.nodes[2].stop();
  await add();
  await db.nodes[1].stop();
  await assert.rejects(add, UnavailableError);
});
