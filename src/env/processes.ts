/** Other processes of this same program, and the messages between them. */
import { type ChildProcess, fork, type Serializable } from 'node:child_process';
import { hostname } from 'node:os';

export interface Channel<Sent, Received> {
  /** A message to a process that has gone is lost. */
  send(message: Sent): void;
  onMessage(listener: (message: Received) => void): void;
  close(): void;
  /** Resolves once the other process has gone or let go. For a child that did not end well, it says how. */
  readonly closed: Promise<string | undefined>;
}

export function machineName(): string {
  return hostname();
}

/** Runs this program again, with other arguments and the same output. */
export function startChild<Sent extends Serializable, Received>(args: readonly string[]): Channel<Sent, Received> {
  const child = fork(process.argv[1], args, { serialization: 'advanced' });
  const closed = new Promise<string | undefined>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('exit', (code, signal) => resolve(code === 0 ? undefined : (signal ?? `exit code ${code}`)));
  });
  return channelTo(child, closed);
}

/** Nothing unless `startChild` started this process. */
export function parentChannel<Sent extends Serializable, Received>(): Channel<Sent, Received> | undefined {
  if (!process.connected) return undefined;
  const closed = new Promise<undefined>((resolve) => process.once('disconnect', () => resolve(undefined)));
  return channelTo(process as unknown as ChildProcess, closed);
}

function channelTo<Sent extends Serializable, Received>(
  other: ChildProcess,
  closed: Promise<string | undefined>,
): Channel<Sent, Received> {
  return {
    send: (message) => void other.send(message, () => {}),
    onMessage: (listener) => void other.on('message', (message) => listener(message as Received)),
    close() {
      if (other.connected) other.disconnect();
    },
    closed,
  };
}
