/** `npm run soak:cluster`: plays many seeds of the simulator, and names those that fail. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { playSeed } from './story.ts';

const REPORT_EVERY = 1000;

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '100000' },
    first: { type: 'string', default: '1' },
    processes: { type: 'string', default: '1' },
    /** Prints all that happened in each seed. */
    trace: { type: 'boolean', default: false },
  },
});
const [seeds, first, processes] = [values.seeds, values.first, values.processes].map(Number);
if (![seeds, first, processes].every((value) => Number.isSafeInteger(value) && value > 0)) {
  console.error('--seeds, --first and --processes take whole numbers above zero');
  process.exit(2);
}

async function playHere(): Promise<boolean> {
  let [failed, checked] = [0, 0];
  for (let seed = first; seed < first + seeds; seed++) {
    const events: string[] = [];
    const failure = await playSeed(seed, events).then(
      (count) => void (checked += count),
      (error: unknown) => error,
    );
    if (values.trace) console.log(events.join('\n'), failure ?? '');
    if (failure instanceof Error) {
      failed++;
      console.log(`Seed ${seed} failed: ${failure.message.replaceAll(/\s+/g, ' ').slice(0, 400)}`);
    }
    if ((seed - first + 1) % REPORT_EVERY === 0 || seed === first + seeds - 1)
      console.log(`Seeds ${first} to ${seed}: ${failed} failed, ${checked} values read and checked`);
  }
  if (failed > 0) console.log('To see one: npm run soak:cluster -- --seeds 1 --trace --first SEED');
  return failed === 0;
}

async function playInChildren(): Promise<boolean> {
  const share = Math.ceil(seeds / processes);
  const exits = [];
  for (let done = 0; done < seeds; done += share) {
    const args = ['--first', first + done, '--seeds', Math.min(share, seeds - done)];
    exits.push(once(fork(import.meta.filename, args.map(String)), 'exit'));
  }
  return (await Promise.all(exits)).every(([code]) => code === 0);
}

process.exitCode = (await (processes > 1 ? playInChildren() : playHere())) ? 0 : 1;
