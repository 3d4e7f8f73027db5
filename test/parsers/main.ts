/** `npm run fuzz:parsers -- [--seconds N] [--seed N] [NAME…]`: gives each fuzzer so long, and prints what it tried. */
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { Dice } from '../fuzz/dice.ts';
import { TARGETS } from './targets.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seconds: { type: 'string', default: '3600' }, seed: { type: 'string', default: '1' } },
});
const unknown = positionals.find((name) => !Object.hasOwn(TARGETS, name));
if (unknown) throw new Error(`There is no fuzzer ${unknown}, only ${Object.keys(TARGETS).join(', ')}`);
const watchdog = new Worker(new URL('watchdog.js', import.meta.url));

let findings = 0;
for (const name of positionals.length > 0 ? positionals : Object.keys(TARGETS)) {
  const outcomes = new Map<string, number>();
  const startMs = performance.now();
  const elapsedSeconds = () => (performance.now() - startMs) / 1000;
  let seed = Number(values.seed);
  do {
    const place = `${name} --seed ${seed}`;
    watchdog.postMessage(place);
    try {
      for await (const outcome of TARGETS[name](new Dice(`${name}/${seed}`))) {
        outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
        watchdog.postMessage(place);
      }
    } catch (error) {
      findings++;
      console.log(`${place} fails:`, error);
    }
    seed++;
  } while (elapsedSeconds() < Number(values.seconds));
  const inputs = [...outcomes.values()].reduce((sum, count) => sum + count, 0);
  const details = [...outcomes].map(([outcome, count]) => `${count} ${outcome}`).join(', ');
  console.log(
    `${name}: ${inputs} inputs in ${Math.round(elapsedSeconds())} s, seeds ${values.seed} to ${seed - 1}: ${details}`,
  );
}
console.log(`${findings} findings`);
process.exit(findings > 0 ? 1 : 0);
