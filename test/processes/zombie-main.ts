/** `npm run zombie`: tells the zombie story on Cenotaph and then, unless given `--alone`, on real Cassandra. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { cassandraLauncher } from '../../reference/launcher.ts';
import { tellZombieStory, tellOnCenotaph } from './zombie.ts';

const CASSANDRA_OCTETS = [41, 42, 43];

const { values } = parseArgs({ options: { alone: { type: 'boolean' } } });
const folder = mkdtempSync(join(tmpdir(), 'cenotaph-zombie-'));
const say = (line: string) => console.log(`  ${line}`);
try {
  console.log('Cenotaph, with --min-grace 0s');
  const { rows } = await tellOnCenotaph(folder, say);
  if (rows > 0) process.exitCode = 1;
  if (!values.alone) {
    console.log('Cassandra 5.0.9');
    const env = { HEAP: '512M', SEED: `127.0.0.${CASSANDRA_OCTETS[0]}` };
    await tellZombieStory(
      CASSANDRA_OCTETS.map((octet) => cassandraLauncher(join(folder, `cassandra${octet}`), octet, env)),
      say,
    );
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
