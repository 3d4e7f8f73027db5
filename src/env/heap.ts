/** Tunes the garbage collector of a process that is ours alone. A database inside a test leaves it as it is. */
import { setFlagsFromString } from 'node:v8';

/**
 * Our data lies in buffers, so the heap is small, and V8 would mark all of it after every few megabytes of buffers:
 * several times a second, and a tenth of a busy node's time. This is the growth that V8 allows a heap at most.
 */
export function collectLessOften(): void {
  setFlagsFromString('--heap-growing-percent=300');
}
