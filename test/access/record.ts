/**
 * `npx tsx test/access/record.ts HOST:PORT FILES` rewrites the answers in scripts with those of a real Cassandra that
 * has no role but its default superuser, and these settings:
 *
 *     authenticator: PasswordAuthenticator
 *     authorizer: CassandraAuthorizer
 *     dynamic_data_masking_enabled: true
 *     roles_validity: 0ms
 *     permissions_validity: 0ms
 *     credentials_validity: 0ms
 */
import { readFile, writeFile } from 'node:fs/promises';
import { freshKeyspaceName, play } from '../support/play.ts';
import { type Case, parseScript, printCase } from '../support/script.ts';
import { Logins } from './logins.ts';

async function recordCase(address: string, script: Case): Promise<Case> {
  if (script.steps.some((step) => step.source === '! ours')) return script;
  const keyspace = freshKeyspaceName();
  const logins = await Logins.open(address, keyspace, false);
  const { superuser } = logins;
  const names = async (query: string) => (await superuser.execute(query)).rows.map(([name]) => String(name));
  const before = await names('LIST ROLES');
  try {
    return await play(logins, keyspace, script);
  } finally {
    for (const name of await names('SELECT keyspace_name FROM system_schema.keyspaces')) {
      if (name.startsWith(keyspace)) await superuser.execute(`DROP KEYSPACE ${name}`);
    }
    for (const name of await names('LIST ROLES')) {
      if (!before.includes(name)) await superuser.execute(`DROP ROLE $$${name}$$`);
    }
    await logins.close();
  }
}

const [address, ...files] = process.argv.slice(2);
for (const file of files) {
  const { preamble, cases } = parseScript(await readFile(file, 'utf8'));
  let text = preamble;
  for (const script of cases) text += printCase(await recordCase(address, script));
  await writeFile(file, text);
}
