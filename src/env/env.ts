/** Everything that a node takes from outside. No other folder touches time, randomness, files or sockets. */
import type { Clock } from './clock.ts';
import type { FileSystem } from './file-system.ts';
import type { Random } from './random.ts';

export interface Log {
  /** A structured log keeps the `facts` as fields. The message must do without them. */
  warn(message: string, facts?: Readonly<Record<string, string | number>>): void;
  error(message: string): void;
}

export interface Env {
  readonly clock: Clock;
  readonly random: Random;
  readonly files: FileSystem;
  readonly log: Log;
}
