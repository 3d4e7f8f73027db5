/** bcrypt, on a thread of its own: the event loop serves clients, and libuv's pool syncs the log. */
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { OverloadedError } from '../base/errors.ts';
import { Serial } from '../base/serial.ts';
import { systemClock } from './clock.ts';

export interface Hasher {
  /** `salt` is the start of a hash: the version, the cost and 22 characters. */
  hash(password: string, salt: string): Promise<string>;
}

const IDLE_MS = 10_000;

/** As text, so that it needs no file of its own in a bundle. */
const THREAD = `
  const { parentPort, workerData } = process.getBuiltinModule('node:worker_threads');
  const { hashSync } = process.getBuiltinModule('node:module').createRequire(workerData)(workerData);
  parentPort.on('message', ([password, salt]) => parentPort.postMessage(hashSync(password, salt)));
`;

/** The thread starts when it is needed, and ends when it has been idle for a while. */
export class BcryptThread implements Hasher {
  private readonly turns = new Serial();
  private worker: Worker | undefined = undefined;
  private cancelDismissal: (() => void) | undefined = undefined;
  private isClosed = false;

  hash(password: string, salt: string): Promise<string> {
    return this.turns.run(async () => {
      if (this.isClosed) throw new OverloadedError('The node is shutting down');
      this.cancelDismissal?.();
      const library = createRequire(import.meta.url).resolve('bcryptjs');
      const worker = (this.worker ??= new Worker(THREAD, { eval: true, workerData: library, execArgv: [] }));
      worker.ref();
      worker.postMessage([password, salt]);
      try {
        const [hash] = (await once(worker, 'message')) as string[];
        worker.unref();
        this.cancelDismissal = systemClock.after(IDLE_MS, () => void this.dismiss());
        return hash;
      } catch (error) {
        void this.dismiss();
        throw error;
      }
    });
  }

  /** Resolves once the thread has ended. The hashes that wait are refused. */
  close(): Promise<void> {
    this.isClosed = true;
    return this.turns.run(() => this.dismiss());
  }

  private async dismiss(): Promise<void> {
    const { worker } = this;
    this.cancelDismissal?.();
    this.worker = undefined;
    await worker?.terminate();
  }
}
