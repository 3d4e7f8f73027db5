/** A thread that ends the process if one input takes too much time or memory, and says where it was. */
import { writeSync } from 'node:fs';
import { Session } from 'node:inspector';
import { parentPort } from 'node:worker_threads';

const MAX_CPU_MICROS = 10e6;
const MAX_WAIT_MS = 120_000;
const MAX_RESIDENT_BYTES = 1.5 * 2 ** 30;

const now = (place) => ({ place, cpuMicros: process.cpuUsage().user, atMs: performance.now() });
let last = now('');
parentPort.on('message', (place) => (last = now(place)));

const timer = setInterval(() => {
  const { cpuMicros, atMs } = now();
  const hangs = cpuMicros - last.cpuMicros > MAX_CPU_MICROS || atMs - last.atMs > MAX_WAIT_MS;
  if (!hangs && process.memoryUsage.rss() < MAX_RESIDENT_BYTES) return;
  clearInterval(timer);
  writeSync(1, `${last.place} ${hangs ? 'hangs' : 'takes too much memory'}\n`);
  const end = () => process.kill(process.pid, 'SIGKILL');
  const session = new Session();
  session.connectToMainThread();
  session.on('Debugger.paused', ({ params }) => {
    writeSync(1, `  in ${params.callFrames.map(({ functionName }) => functionName).join(' < ')}\n`);
    end();
  });
  session.post('Debugger.enable', () => session.post('Debugger.pause'));
  setTimeout(end, 10_000);
}, 200);
