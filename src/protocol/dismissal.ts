/**
 * Ends a client's connection as gently as it can. The protocol cannot ask a driver to stop sending, and a request
 * that crosses the close on the wire is lost. So new requests are held until the client falls silent, and are then
 * refused in the same write that closes. The refusal is Unavailable, on which drivers try another node even with a
 * request that is not idempotent.
 */
import { type ClientError, UnavailableError } from '../base/errors.ts';
import type { Clock } from '../env/clock.ts';

const SILENCE_MS = 50;
/** Well within the 2 s that the least patient driver waits. */
const MAX_HOLD_MS = 500;

interface Dismissed {
  readonly isRunning: () => boolean;
  readonly refuse: (stream: number, error: ClientError) => void;
  readonly close: () => void;
}

export class Dismissal {
  /** The streams of the requests that have come since it began. */
  readonly held = new Set<number>();
  private cancel: () => void = () => {};

  constructor(
    private readonly clock: Clock,
    private readonly connection: Dismissed,
  ) {
    this.listen(0);
  }

  stop(): void {
    this.cancel();
  }

  private listen(heldMs: number): void {
    const { connection, held } = this;
    const [count, wasRunning] = [held.size, connection.isRunning()];
    this.cancel = this.clock.after(SILENCE_MS, () => {
      if ((wasRunning || held.size > count) && heldMs < MAX_HOLD_MS) return this.listen(heldMs + SILENCE_MS);
      const error = new UnavailableError('The node is shutting down, and has not run this request', 'ONE', 1, 0);
      for (const stream of held) connection.refuse(stream, error);
      held.clear();
      if (connection.isRunning()) this.listen(0);
      else connection.close();
    });
  }
}
