/** `npm run fuzz` sends the same random statements to a node of its own and to real Cassandra, and compares the answers. */
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Command } from 'commander';
import { startNode } from '../../src/server/node.ts';
import { withCassandra } from '../support/cassandra.ts';
import { freshKeyspaceName } from '../support/play.ts';
import { WireSession } from '../support/wire-session.ts';
import { agree, type Answer, ask, linesOf, wrote } from './answer.ts';
import { type Difference, explain } from './explanations.ts';
import { type Request, round, WHOLE_PAGE } from './round.ts';

const SHOWN_LINES = 4;
const SHOWN_A_ROUND = 3;
const STATEMENTS_PER_FLUSH = 300;
const INDEX_BUILD_POLL_MS = 100;
const INDEX_BUILD_POLLS = 10;

const options = new Command('fuzz')
  .option('--statements <n>', 'how many statements to compare', Number, 20_000)
  .option('--seed <n>', 'decides every statement', Number, 1)
  .option('--length <n>', 'statements for each table', Number, 5000)
  .option('--parallel <n>', 'tables in flight', Number, 48)
  .option('--round <n...>', 'plays only these tables')
  .option('--scripts <folder>', 'writes there the statements that lead up to each difference')
  .parse()
  .opts<{ statements: number; seed: number; length: number; parallel: number; round?: string[]; scripts?: string }>();

const tally = { statements: 0, successes: 0, selects: 0, selectsWithRows: 0, unexplained: 0 };
const explained = new Map<string, number>();

/** Plays a table's statements, until the two servers may no longer hold the same data. */
async function playRound(number: number, ours: WireSession, theirs: WireSession): Promise<void> {
  const changes: string[] = [];
  let shown = 0;
  let played = 0;
  for (const request of round(options.seed, number, options.length)) {
    if (tally.statements >= options.statements) return;
    if (++played % STATEMENTS_PER_FLUSH === 0) await flush(request.table.name);
    const { text } = request;
    const answers = await Promise.all([ours, theirs].map((session) => askWhenReady(session, request)));
    const difference = { ...request, ours: answers[0], theirs: answers[1] };
    const isRead = text.startsWith('SELECT');
    count(isRead, difference.theirs);
    if (!agree(difference.ours, difference.theirs)) {
      const isPaged = isRead && request.pageSize < WHOLE_PAGE;
      const unpaged = isPaged ? await ask(theirs, { ...request, pageSize: WHOLE_PAGE }) : undefined;
      const rule = explain({ ...difference, unpaged });
      if (rule) explained.set(rule, (explained.get(rule) ?? 0) + 1);
      else tally.unexplained++;
      if (!rule && shown++ < SHOWN_A_ROUND) await report(`${number}-${shown}`, difference, changes);
      if ((!isRead && answers.filter(wrote).length === 1) || shown >= SHOWN_A_ROUND) return;
    }
    if (!isRead && answers.some(wrote)) changes.push(text);
  }
}

/** Has our node flush a table and its views, so that reads meet SSTables too. */
function flush(name: string): Promise<void> {
  const { store, local } = node.coordinator;
  return store.flush([...local.topology.tables.values()].filter((table) => table.name.split('_')[0] === name));
}

/** Cassandra builds even an empty index in the background. */
async function askWhenReady(session: WireSession, request: Request): Promise<Answer> {
  for (let tries = 1; ; tries++) {
    const answer = await ask(session, request);
    const mayWait = answer.error === 'ReadFailure' && request.table.indexed.length > 0;
    if (!mayWait || tries === INDEX_BUILD_POLLS) return answer;
    await setTimeout(INDEX_BUILD_POLL_MS);
  }
}

function count(isRead: boolean, { error, rows }: Answer): void {
  tally.statements++;
  if (!error) tally.successes++;
  if (isRead) tally.selects++;
  if (isRead && rows.length > 0) tally.selectsWithRows++;
}

async function report(name: string, { text, pageSize, ours, theirs }: Difference, changes: string[]): Promise<void> {
  const lines = [linesOf(ours), linesOf(theirs)];
  const first = Math.max(
    lines[0].findIndex((line, i) => line !== lines[1][i]),
    0,
  );
  console.log(`\nround ${name}, page size ${pageSize}\n> ${text}`);
  for (const [i, side] of ['ours', 'Cassandra'].entries()) {
    console.log(`  ${side}, ${lines[i].length} lines, from line ${first}:`);
    for (const line of lines[i].slice(first, first + SHOWN_LINES)) console.log(`    ${line}`);
  }
  if (!options.scripts) return;
  const script = [`## round ${name}`, ...changes.map((change) => `> ${change}`), `! page ${pageSize}`, `> ${text}`, ''];
  await mkdir(options.scripts, { recursive: true });
  await writeFile(join(options.scripts, `${options.seed}-${name}.txt`), script.join('\n'));
}

async function fuzz(addresses: readonly string[]): Promise<void> {
  const keyspace = freshKeyspaceName();
  const sessions = await Promise.all(addresses.map((address) => WireSession.open(address)));
  const onBoth = (text: string) => Promise.all(sessions.map((session) => session.execute(text)));
  const chosen = options.round?.map(Number);
  let next = 0;
  const hasMore = () => tally.statements < options.statements && next < (chosen?.length ?? Infinity);
  const work = async (): Promise<void> => {
    while (hasMore()) await playRound(chosen ? chosen[next++] : next++, sessions[0], sessions[1]);
  };

  const replication = `{'class': 'SimpleStrategy', 'replication_factor': 1}`;
  await onBoth(`CREATE KEYSPACE ${keyspace} WITH replication = ${replication}`);
  try {
    await onBoth(`USE ${keyspace}`);
    await Promise.all(
      Array.from({ length: Math.min(options.parallel, Math.ceil(options.statements / options.length)) }, work),
    );
  } finally {
    await onBoth(`DROP KEYSPACE ${keyspace}`);
    await Promise.all(sessions.map((session) => session.close()));
  }
}

const node = await startNode({ memory: true, port: 0, adminPort: 0 });
try {
  await withCassandra((address) => fuzz([`${node.host}:${node.port}`, address]));
} finally {
  await node.stop();
}

const percent = (part: number, whole: number): string => `${((100 * part) / whole).toFixed(1)}%`;
console.log(`\n${tally.statements} statements in ${Math.round(performance.now() / 1000)} s, seed ${options.seed}`);
console.log(`${percent(tally.successes, tally.statements)} succeeded`);
console.log(`${percent(tally.selectsWithRows, tally.selects)} of ${tally.selects} SELECTs returned rows`);
for (const [rule, times] of explained) console.log(`${times} explained by ${rule}`);
console.log(`${tally.unexplained} unexplained differences`);
process.exitCode = tally.unexplained > 0 ? 1 : 0;
