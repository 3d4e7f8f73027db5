/** The bytes that nodes send each other to mend a few rows that one replica missed. */
import { setTimeout } from 'node:timers/promises';
import { chosen } from '../options.ts';
import { format, printTable, progress, ratio } from '../report.ts';
import type { Rig } from '../rig.ts';
import { KEYSPACE, type Job, type Target } from '../target.ts';
import { elapsedMs } from '../timing.ts';
import { loopbackBytes } from '../usage.ts';
import { idleBytesPerSecond } from './idle.ts';

const KINDS: Record<string, readonly string[]> = { incremental: [], full: ['--full'] };
const TABLE = [KEYSPACE, 'ledger'];
const DIFFERING_ROWS = 100;
const VALUE_BYTES = 32;
const IDLE_SECONDS = 5;
/** The nodes get this long to see each other again. Asking them would add a client's bytes to the count. */
const REUNION_MS = 6000;

interface Cost {
  readonly bytes: number;
  readonly subtractedBytes: number;
  readonly seconds: number;
}

export async function repair({ clusters, options }: Rig): Promise<void> {
  const kinds = chosen(Object.keys(KINDS), options);
  const job = { name: 'ledger', rows: options.repairRows, valueBytes: VALUE_BYTES, limit: DIFFERING_ROWS };
  const measure = (target: Target) => repairEachWay(target, job, kinds);
  const ours = await clusters.withCenotaph(measure);
  const theirs = await clusters.withWarmCassandra(measure);
  const rows = ours.map((cost, i) => ({
    Repair: kinds[i],
    Bytes: cost.bytes,
    Cassandra: theirs?.[i].bytes,
    'Cassandra over ours': ratio(theirs?.[i].bytes, cost.bytes),
    Subtracted: cost.subtractedBytes,
    'Cassandra subtracted': theirs?.[i].subtractedBytes,
    Seconds: cost.seconds,
    'Cassandra seconds': theirs?.[i].seconds,
  }));
  printTable(`Repair: ${DIFFERING_ROWS} differing rows among ${format(job.rows)}`, rows);
}

async function repairEachWay(target: Target, job: Job, kinds: readonly string[]): Promise<Cost[]> {
  progress(`${target.name}, loading ${format(job.rows)} rows`);
  await target.load('fill-ledger', job);
  await target.settle();
  progress(`${target.name}, first repair`);
  await target.nodes[0].nodetool('repair', ...TABLE);
  await target.nodetool('disablehandoff');
  await target.settle();

  const idleRate = await idleBytesPerSecond(IDLE_SECONDS);
  const toolBytes = (await traffic(() => target.nodes[0].nodetool('flush', ...TABLE), idleRate)).bytes;
  const costs = [];
  for (const [i, kind] of kinds.entries()) {
    const amendment = { ...job, first: i };
    await missWrites(target, amendment);
    // The count starts as the nodes meet, since one that catches up unasked spends bytes too.
    const { bytes, subtractedBytes, seconds } = await traffic(async () => {
      target.signal('SIGCONT');
      await setTimeout(REUNION_MS);
      await target.nodes[0].nodetool('repair', ...KINDS[kind], ...TABLE);
    }, idleRate);
    if (bytes <= toolBytes) throw new Error('Other programs use the loopback interface, so its bytes say nothing');
    costs.push({
      bytes: bytes - toolBytes,
      subtractedBytes: subtractedBytes + toolBytes,
      seconds: seconds - REUNION_MS / 1000,
    });
    progress(`${target.name}, ${kind} repair: ${format(costs[i].bytes)} bytes`);
    await expectOnLastNode(target, amendment, DIFFERING_ROWS);
    target.signal('SIGCONT');
    await target.load('await-up', job);
  }
  await target.nodetool('enablehandoff');
  return costs;
}

/** Leaves the last node without the writes, and the others frozen. */
async function missWrites(target: Target, job: Job): Promise<void> {
  const [others, last] = [target.only(0, 1), target.only(2)];
  last.signal('SIGSTOP');
  await others.load('await-down', job);
  await others.load('amend-ledger', job);
  await expectOnLastNode(target, job, 0);
}

/** Freezes the other nodes, so that the answer can only be the last one's own. */
async function expectOnLastNode(target: Target, job: Job, expected: number): Promise<void> {
  target.only(0, 1).signal('SIGSTOP');
  target.only(2).signal('SIGCONT');
  const found = await target.only(2).load<number>('count-amended', job);
  if (found !== expected) throw new Error(`${target.name}: a replica has ${found} of the new rows, not ${expected}`);
}

async function traffic(during: () => Promise<void>, idleRate: number): Promise<Cost> {
  const before = loopbackBytes();
  const seconds = (await elapsedMs(during)) / 1000;
  return { bytes: loopbackBytes() - before - idleRate * seconds, subtractedBytes: idleRate * seconds, seconds };
}
