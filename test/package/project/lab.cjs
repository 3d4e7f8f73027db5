/** The tombstone lab through the API, on disk, with a call into each dependency that is loaded late. */
const { mkdtempSync } = require('node:fs');
const path = require('node:path');

const schema = `
  CREATE KEYSPACE lab WITH replication = {'class':'SimpleStrategy','replication_factor':1};
  CREATE TABLE lab.queue (pk int, ck int, PRIMARY KEY (pk, ck));`;

const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);

module.exports = async function lab({ start, InvalidRequestError }) {
  const dir = mkdtempSync(path.join(__dirname, 'data-'));
  const first = await start({ schema, dir });
  await Promise.all(upTo(10_000).map((ck) => first.execute('INSERT INTO lab.queue (pk, ck) VALUES (1, ?)', [ck])));
  await Promise.all(upTo(9990).map((ck) => first.execute('DELETE FROM lab.queue WHERE pk = 1 AND ck = ?', [ck])));
  await first.stop();

  const db = await start({ dir });
  try {
    const cql = 'SELECT * FROM lab.queue WHERE pk = 1';
    const admin = `http://${db.host}:${db.adminPort}`;
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ cql }) };
    const { result } = await (await fetch(`${admin}/query`, request)).json();
    return {
      keys: (await db.execute(cql)).rows.map(({ ck }) => ck),
      trace: result.events.map(({ activity }) => activity).join('\n'),
      refusesByClass:
        (await db.execute('SELECT * FROM lab.none').catch((error) => error)) instanceof InvalidRequestError,
      statuses: await Promise.all(
        ['/', '/console.js', '/metrics'].map(async (page) => (await fetch(admin + page)).status),
      ),
    };
  } finally {
    await db.stop();
  }
};
