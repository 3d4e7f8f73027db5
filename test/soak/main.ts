/**
 * `npm run soak:processes`: three nodes and etcd serve many clients through one fault after another. It runs in a mount
 * namespace of its own, where any Linux user may make small file systems.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { etcdLauncher } from '../../reference/etcd.ts';
import { ServerProcess } from '../../reference/server-process.ts';
import { messageOf } from '../../src/base/errors.ts';
import { ConnectionError, ErrorCode, ServerError } from '../../src/client/errors.ts';
import { Dice } from '../fuzz/dice.ts';
import { FAULTS } from './faults.ts';
import { Member } from './member.ts';
import { watchMemory } from './memory.ts';
import { prepareAll, SCHEMA, Violation, Witness } from './witness.ts';

/** A client's mean pause between requests. */
const THINK_MS = 1500;
/** Between faults, so that the cluster settles and purges. */
const CALM_MS = 10_000;
const RECOVERY_MS = 600_000;

const { values } = parseArgs({
  options: {
    minutes: { type: 'string', default: '30' },
    clients: { type: 'string', default: '500' },
    seed: { type: 'string', default: '1' },
    port: { type: 'string', default: '20042' },
  },
});
const [minutes, clients, seed, port] = [values.minutes, values.clients, values.seed, values.port].map(Number);

const folder = mkdtempSync(join(tmpdir(), 'cenotaph-soak-'));
const etcdAddress = { host: '127.0.8.100', port };
const etcd = new ServerProcess(etcdLauncher(join(folder, 'etcd'), port, etcdAddress.host));
const members = [1, 2, 3].map((n) => new Member(n, folder, port, etcdAddress));
const counts = new Map<string, number>();
const problems: string[] = [];
let startMs = performance.now();
let isOver = false;

const count = (what: string) => counts.set(what, (counts.get(what) ?? 0) + 1);
const elapsedSeconds = () => Math.round((performance.now() - startMs) / 1000);
const say = (line: string) => console.log(`${String(elapsedSeconds()).padStart(5)} s  ${line}`);

function complain(problem: string): void {
  problems.push(problem);
  say(`PROBLEM: ${problem}`);
}

async function patiently<T>(work: () => Promise<T>): Promise<T> {
  for (const deadlineMs = performance.now() + RECOVERY_MS; ; await setTimeout(500)) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Violation || performance.now() > deadlineMs) throw error;
    }
  }
}

/** Every node can read from every replica. One that is healing a table does not answer for it. */
async function recovered(): Promise<void> {
  for (const member of members) {
    if (!member.process.running) throw new Violation(`${member.name} has died`);
    await patiently(() =>
      member.ask((client) => client.query('SELECT c FROM soak.rows WHERE k = 0', { consistency: 'ALL' })),
    );
  }
}

async function keepBusy(witness: Witness, dice: Dice): Promise<void> {
  for (await setTimeout(dice.below(THINK_MS)); !isOver; await setTimeout(dice.below(2 * THINK_MS))) {
    try {
      count(`acknowledged ${await witness.step()}`);
    } catch (error) {
      if (error instanceof ConnectionError) count('failed: no connection or no answer');
      else if (error instanceof ServerError) count(`failed: ${nameOf(error)}`);
      else return complain(messageOf(error));
    }
  }
}

function nameOf({ code }: ServerError): string {
  return Object.entries(ErrorCode).find(([, known]) => known === code)?.[0] ?? `code ${code}`;
}

async function strike(dice: Dice): Promise<void> {
  const faults = Object.entries(FAULTS);
  for (let turn = 0; elapsedSeconds() < minutes * 60 && problems.length === 0; turn++) {
    await setTimeout(CALM_MS);
    const [name, fault] = faults[turn % faults.length];
    const story = await fault(members, dice);
    const undoneSeconds = elapsedSeconds();
    await recovered();
    count(`fault: ${name}`);
    say(
      `${name}: ${story}; whole again after ${elapsedSeconds() - undoneSeconds} s; ${counts.get('acknowledged writes')} writes so far`,
    );
  }
}

/** Each replica by itself must hold the truth, once repaired. */
async function verifyReplicas(witnesses: readonly Witness[]): Promise<void> {
  await patiently(() => members[0].process.nodetool('repair', '--full', 'soak'));
  for (const member of members) {
    const rows = await member.ask((client) =>
      patiently(() => Promise.all(witnesses.map((witness) => witness.verify(client, 'ONE')))),
    );
    say(`${member.name} holds the right ${rows.reduce((sum, each) => sum + each)} rows`);
  }
}

async function soak(): Promise<void> {
  await etcd.start();
  for (const member of members) await member.join();
  for (const text of SCHEMA) await members[0].ask((client) => client.query(text));
  await recovered();
  const statements = await members[0].ask(prepareAll);
  const witnesses: Witness[] = [];
  for (let key = 0; key < clients; key++) {
    const client = await members[key % members.length].connect();
    witnesses.push(new Witness(key, client, statements, new Dice(`${seed}/requests/${key}`)));
  }

  startMs = performance.now();
  say(`${clients} clients begin; the nodes' logs are in ${folder}`);
  const judgeMemory = watchMemory(members);
  const working = witnesses.map((witness, key) => keepBusy(witness, new Dice(`${seed}/pauses/${key}`)));
  await strike(new Dice(`${seed}/faults`)).catch((error: unknown) => complain(messageOf(error)));
  isOver = true;
  await Promise.all(working);
  say('The clients have stopped');
  for (const witness of witnesses) witness.close();
  for (const [what, times] of [...counts].toSorted(([a], [b]) => a.localeCompare(b))) say(`${what}: ${times}`);
  for (const { line, isFlat } of judgeMemory()) (isFlat ? say : complain)(line);
  for (const { name, log } of members) if (/^\s+at /m.test(log)) complain(`${name} logged a stack trace`);
  await verifyReplicas(witnesses);
}

await soak().catch((error: unknown) => complain(messageOf(error)));
await Promise.all([etcd, ...members.map((member) => member.process)].map((server) => server.stop('SIGKILL')));
for (const { disk } of members) {
  if (problems.length > 0) disk.keep();
  disk.unmount();
}
if (problems.length === 0) rmSync(folder, { recursive: true });
say(
  problems.length > 0
    ? `FAILED: see ${folder}`
    : 'Nothing acknowledged was lost, nothing deleted returned, and memory was flat',
);
process.exit(problems.length > 0 ? 1 : 0);
