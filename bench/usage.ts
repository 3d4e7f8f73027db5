/** What a process has used, from Linux's /proc. */
import { readdirSync, readFileSync } from 'node:fs';

/** Linux reports times in these units on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;

/** User and system time of all threads, ended ones too, and of ended children. Neither server keeps a child running. */
export function cpuSeconds(pid: number): number {
  return secondsIn(readFileSync(`/proc/${pid}/stat`, 'utf8'), 4);
}

/** The part of that which a JVM's compiler threads took. It dwindles to nothing in a server that runs for long. */
export function compilerSeconds(pid: number): number {
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => {
    try {
      const stat = readFileSync(`/proc/${pid}/task/${thread}/stat`, 'utf8');
      return /\(C[12] Compiler/.test(stat) ? sum + secondsIn(stat, 2) : sum;
    } catch {
      // The thread has just ended, which the compiler's never do.
      return sum;
    }
  }, 0);
}

/** The fields are user time, system time, and the same two of ended children. */
function secondsIn(stat: string, fieldCount: number): number {
  const afterName = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return afterName.slice(11, 11 + fieldCount).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

/** All that the machine's processes have sent each other over TCP/IP, headers included. */
export function loopbackBytes(): number {
  return Number(/\blo:\s*(\d+)/.exec(readFileSync('/proc/net/dev', 'utf8'))?.[1]);
}

/** Resident memory, now and at its highest, in millions of bytes. */
export function residentMegabytes(pid: number): { now: number; peak: number } {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name: string) => (Number(new RegExp(`${name}:\\s*(\\d+) kB`).exec(status)?.[1]) * 1024) / 1e6;
  return { now: field('VmRSS'), peak: field('VmHWM') };
}
