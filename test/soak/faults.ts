/** What the soak does to its cluster. Each fault strikes, lasts a while, is undone, and says what happened. */
import { basename } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Dice } from '../fuzz/dice.ts';
import { flipBit, liveLogs } from './disk.ts';
import type { Member } from './member.ts';
import { Violation } from './witness.ts';

type Fault = (members: readonly Member[], dice: Dice) => Promise<string>;

const TABLE_FILES = /^data\/soak\/.*-Data\.db$/;
const MASKS = /-Mask\.db$/;
/** A flip in the log's last group cannot be told from a torn write, so flips keep to the first half of a long log. */
const LONG_LOG_BYTES = 256 * 1024;

const lasting = (dice: Dice) => setTimeout(4000 + dice.below(12_000));
/** The first node is never killed, so that its memory shows the whole run. */
const mortal = (members: readonly Member[]) => members.slice(1);

async function whileKilled(victims: readonly Member[], work: () => Promise<unknown>): Promise<string> {
  await Promise.all(victims.map(({ process }) => process.stop('SIGKILL')));
  await work();
  await Promise.all(victims.map(({ process }) => process.start()));
  return victims.map(({ name }) => name).join(' and ');
}

function spoil({ disk }: Member, pattern: RegExp, dice: Dice): string {
  const files = disk.files(pattern);
  if (files.length === 0) return 'no file';
  const { path, size } = dice.pick(files);
  return flipBit(path, dice.below(size * 8)) ? basename(path) : 'no file';
}

/** Reads every block, so that no damage lies unnoticed until a second replica has some too. */
async function uncoverDamage(member: Member, logBefore: string): Promise<string> {
  await member.process.nodetool('compact', 'soak').catch(() => {});
  return member.log.slice(logBefore.length).includes('is damaged') ? 'reported' : 'never read';
}

export const FAULTS: Record<string, Fault> = {
  'kill -9': (members, dice) => whileKilled([dice.pick(mortal(members))], () => lasting(dice)),

  'kill -9 of two': (members, dice) => whileKilled(mortal(members), () => lasting(dice)),

  async pause(members, dice) {
    const victim = dice.pick(members);
    process.kill(victim.process.pid, 'SIGSTOP');
    await lasting(dice);
    process.kill(victim.process.pid, 'SIGCONT');
    return victim.name;
  },

  async isolation(members, dice) {
    const victim = dice.pick(members);
    for (const member of members) member.fromPeers.cut(member === victim ? undefined : victim.hostId);
    victim.toEtcd.cut();
    await lasting(dice);
    const deliver = dice.below(2) === 0;
    for (const proxy of [victim.toEtcd, ...members.map(({ fromPeers }) => fromPeers)]) proxy.mend(deliver);
    return `${victim.name}, whose held bytes ${deliver ? 'arrived late' : 'were lost'}`;
  },

  async 'cut link'(members, dice) {
    const one = dice.pick(members);
    const other = dice.pick(members.filter((member) => member !== one));
    one.fromPeers.cut(other.hostId);
    other.fromPeers.cut(one.hostId);
    await lasting(dice);
    for (const { fromPeers } of [one, other]) fromPeers.mend(dice.below(2) === 0);
    return `between ${one.name} and ${other.name}`;
  },

  async 'full disk'(members, dice) {
    const victim = dice.pick(members);
    const before = victim.log;
    const filling = setInterval(() => victim.disk.fill(), 100);
    await lasting(dice);
    clearInterval(filling);
    victim.disk.makeRoom();
    return `${victim.name}, ${victim.log.slice(before.length).includes('is full') ? 'reported' : 'not logged'}`;
  },

  async 'flipped bit in a running node'(members, dice) {
    const victim = dice.pick(members);
    const before = victim.log;
    await victim.process.nodetool('flush', 'soak');
    const file = spoil(victim, TABLE_FILES, dice);
    await lasting(dice);
    return `${file} of ${victim.name}, ${await uncoverDamage(victim, before)}`;
  },

  async 'flipped bits in a killed node'(members, dice) {
    const victim = dice.pick(mortal(members));
    const before = victim.log;
    await victim.process.nodetool('flush', 'soak');
    let files: string[] = [];
    await whileKilled([victim], async () => (files = [TABLE_FILES, MASKS].map((kind) => spoil(victim, kind, dice))));
    await lasting(dice);
    return `${files.join(' and ')} of ${victim.name}, ${await uncoverDamage(victim, before)}`;
  },

  /** Peers cannot heal these files. The node must name the file and not start, until the file is put right. */
  async 'flipped bit in a vital file'(members, dice) {
    const victim = dice.pick(mortal(members));
    let name = '';
    await whileKilled([victim], async () => {
      const logs = liveLogs(victim.disk.data).filter(({ size }) => size > LONG_LOG_BYTES);
      const documents = victim.disk.files(/^(manifest|metadata|marks)$/);
      const { path, size } = dice.pick(logs.length > 0 && dice.below(2) === 0 ? logs : documents);
      const [bit, before] = [dice.below(size * 4), victim.log];
      name = basename(path);
      flipBit(path, bit);
      await victim.process.start().catch(() => {});
      if (victim.process.running || !victim.log.slice(before.length).includes(path)) {
        throw new Violation(`${victim.name} did not refuse ${name} with bit ${bit} flipped`);
      }
      flipBit(path, bit);
    });
    return `${name} of ${victim.name}, refused by name`;
  },
};
