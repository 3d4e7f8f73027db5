// Imported into a node. From the first SIGUSR2 on it watches the event loop, and at each it prints the longest delay
// since the last.
import { monitorEventLoopDelay } from 'node:perf_hooks';

const delays = monitorEventLoopDelay({ resolution: 1 });
let reports = 0;
process.on('SIGUSR2', () => {
  console.error(`stall ${++reports}: ${delays.max / 1e6} ms`);
  delays.reset();
  delays.enable();
});
