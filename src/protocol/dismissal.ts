/**
 * Ends a client's connection as gently as it can. The protocol cannot ask a driver to stop sending, and a request
 * that crosses the close on the wire is lost. So new requests are held until the client falls silent, and are then
 * refused in the same write that closes. The refusal is Unavailable, on which drivers try another node even with a
 * request that is not idempotent.
 *
 * The Node.js driver goes on writing to a socket for a few turns after it has read its end, and by then a refused
 * request may have been answered elsewhere and its caller have sent the next. So it is told that its statements are
 * not prepared, and is left to prepare them: when that fails at the close, it drops the socket and tries another node.
 */
import { type ClientError, UnavailableError, UnpreparedError } from '../base/errors.ts';
import type { Clock } from '../env/clock.ts';
import type { BodyReader } from './body-reader.ts';
import { Flag, Opcode } from './envelope.ts';

const SILENCE_MS = 250;
/** Well within the 2 s that the least patient driver waits. */
const MAX_HOLD_MS = 750;

interface Dismissed {
  readonly driver: () => string | undefined;
  readonly isRunning: () => boolean;
  readonly refuse: (stream: number, error: ClientError) => void;
  readonly close: () => void;
}

export class Dismissal {
  /** The streams of the requests that are to be refused. */
  private readonly held = new Set<number>();
  private hasHeard = false;
  private cancel: () => void = () => {};

  constructor(
    private readonly clock: Clock,
    private readonly connection: Dismissed,
  ) {
    this.listen(0);
  }

  /** Takes a request that has come since it began. Throws if its body is malformed. */
  hold(stream: number, flags: number, opcode: number, body: BodyReader): void {
    this.hasHeard = true;
    const preparesAgain = this.connection.driver()?.includes('Node.js');
    if (preparesAgain && opcode === Opcode.PREPARE) return;
    const id = preparesAgain && !(flags & Flag.CUSTOM_PAYLOAD) ? preparedIdOf(opcode, body) : undefined;
    if (id) this.connection.refuse(stream, new UnpreparedError(id));
    else this.held.add(stream);
  }

  stop(): void {
    this.cancel();
  }

  private listen(heldMs: number): void {
    const { connection, held } = this;
    const wasRunning = connection.isRunning();
    this.hasHeard = false;
    this.cancel = this.clock.after(SILENCE_MS, () => {
      if ((wasRunning || this.hasHeard) && heldMs < MAX_HOLD_MS) return this.listen(heldMs + SILENCE_MS);
      const error = new UnavailableError('The node is shutting down, and has not run this request', 'ONE', 1, 0);
      for (const stream of held) connection.refuse(stream, error);
      held.clear();
      if (connection.isRunning()) this.listen(0);
      else connection.close();
    });
  }
}

/** Of the statement that a request executes, or of the first in its batch. */
function preparedIdOf(opcode: number, body: BodyReader): Buffer | undefined {
  if (opcode === Opcode.EXECUTE) return body.shortBytes();
  if (opcode !== Opcode.BATCH) return undefined;
  body.u8();
  return body.u16() > 0 && body.u8() === 1 ? body.shortBytes() : undefined;
}
