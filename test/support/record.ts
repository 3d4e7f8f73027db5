/** `npm run record -- FILES` rewrites the answers in scripts with those of real Cassandra. */
import { readFile, writeFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { withCassandra } from './cassandra.ts';
import { freshKeyspaceName, play, type Target } from './play.ts';
import { parseScript, printCase, type Case } from './script.ts';
import { WireSession } from './wire-session.ts';

async function recordCase(address: string, script: Case): Promise<Case> {
  if (script.steps.some((step) => step.source === '! ours')) return script;
  const session = await WireSession.open(address);
  const target: Target = {
    explainsSurprises: false,
    execute: (statement, pageSize) => session.execute(statement, pageSize),
    // Neither can change an answer.
    flush: () => Promise.resolve(),
    compact: () => Promise.resolve(),
    sleep: (seconds) => setTimeout(seconds * 1000),
  };
  const keyspace = freshKeyspaceName();
  try {
    return await play(target, keyspace, script);
  } finally {
    const { rows } = await session.execute('SELECT keyspace_name FROM system_schema.keyspaces');
    const created = rows.map(([name]) => String(name)).filter((name) => name.startsWith(keyspace));
    for (const name of created) await session.execute(`DROP KEYSPACE "${name}"`);
    await session.close();
  }
}

async function recordFiles(address: string, files: readonly string[]): Promise<void> {
  for (const file of files) {
    const { preamble, cases } = parseScript(await readFile(file, 'utf8'));
    const recorded: string[] = [];
    for (const script of cases) recorded.push(printCase(await recordCase(address, script)));
    await writeFile(file, preamble + recorded.join(''));
    const changed = recorded.filter((text, i) => text !== printCase(cases[i]));
    console.log(`${file}: ${cases.length} cases, ${changed.length} changed`);
  }
}

const files = process.argv.slice(2);
if (files.length === 0) {
  console.error('Usage: [CASSANDRA=host:port] npm run record -- FILES');
  process.exitCode = 2;
} else {
  await withCassandra((address) => recordFiles(address, files));
}
