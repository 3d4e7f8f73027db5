/**
 * Fuzzes what nodes send each other, handshakes included, in a simulated cluster that is at work. No answer to a client
 * is wrong meanwhile, and afterwards every replica holds all that was acknowledged.
 */
import { deepStrictEqual, ok } from 'node:assert';
import { crc32 } from 'node:zlib';
import type { Dice } from '../fuzz/dice.ts';
import { attempt, type SimCluster, simulate } from '../sim/cluster.ts';
import { overwrite } from './mutate.ts';

const REQUESTS = 150;
const SPOILED_PERCENT = 12;
const HEADER_BYTES = 29;

export async function* fuzzMessages(dice: Dice): AsyncGenerator<string> {
  let inputs = 0;
  await simulate({ seed: dice.below(2 ** 31), ready: true, mayLog: /./ }, async (cluster) => {
    const spoil = (chunk: Buffer) => (inputs++, chunk.set(overwrite(chunk, dice)));
    const { acknowledged, reads } = await work(cluster, dice, spoil);
    await cluster.settle();
    for (const machine of cluster.machines)
      reads.push(await machine.execute('SELECT k, v FROM t', { consistency: 'ONE' }));
    for (const [k, v] of reads.flat()) deepStrictEqual(v?.toString(), `value ${k?.readInt32BE()}`);
    for (const rows of reads.slice(-cluster.machines.length)) {
      const held = new Set(rows.map(([k]) => k?.readInt32BE()));
      for (const k of acknowledged) ok(held.has(k), `The row ${k} is lost`);
    }
    deepStrictEqual(cluster.logged, []);
  });
  for (; inputs > 0; inputs--) yield 'dropped';
}

/** A member is believed, so it can make others hold anything. It must not crash or hang them. */
export async function* fuzzResealedMessages(dice: Dice): AsyncGenerator<string> {
  let inputs = 0;
  const spoil = (chunk: Buffer): void => {
    if (chunk.length < HEADER_BYTES || chunk.readUInt32BE() > chunk.length) return;
    const frame = chunk.subarray(0, chunk.readUInt32BE());
    frame.set(overwrite(frame.subarray(HEADER_BYTES), dice), HEADER_BYTES);
    frame.writeUInt32BE(crc32(frame.subarray(8)), 4);
    inputs++;
  };
  await simulate({ seed: dice.below(2 ** 31), ready: true, mayLog: /^(?!Unhandled)/ }, async (cluster) => {
    await work(cluster, dice, spoil, (request) => request.catch(() => undefined));
  });
  for (; inputs > 0; inputs--) yield 'survived';
}

async function work(cluster: SimCluster, dice: Dice, spoil: (chunk: Buffer) => void, tolerate = attempt) {
  const [first] = cluster.machines;
  await first.execute('CREATE TABLE t (k int PRIMARY KEY, v text)');
  await first.execute('CREATE TABLE n (k int PRIMARY KEY, n counter)');
  cluster.network.onWrite = (_from, _to, chunk) => dice.chance(SPOILED_PERCENT) && spoil(chunk);
  const acknowledged: number[] = [];
  const reads = [];
  for (let k = 0; k < REQUESTS; k++) {
    const machine = dice.pick(cluster.machines);
    const insert = (key: number) => `INSERT INTO t (k, v) VALUES (${key}, 'value ${key}')`;
    const write = dice.pick([
      insert(k),
      `${insert(k)} IF NOT EXISTS`,
      `BEGIN BATCH ${insert(k)}; ${insert(-k)} APPLY BATCH`,
    ]);
    if (await tolerate(machine.execute(write))) acknowledged.push(k);
    if (dice.chance(20)) reads.push((await tolerate(machine.execute('SELECT k, v FROM t', { pageSize: 50 }))) ?? []);
    if (dice.chance(20)) await tolerate(machine.execute('UPDATE n SET n = n + 1 WHERE k = 1'));
    if (dice.chance(3)) await tolerate(machine.call((node) => node.settlement.settleNow()));
    await cluster.time.sleep(dice.below(600));
  }
  cluster.network.onWrite = () => {};
  return { acknowledged, reads };
}
