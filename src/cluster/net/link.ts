/**
 * A connection between two nodes. It carries frames, and writes once per turn of the event loop.
 *
 *     frame  length (4), kind (1), request id (4), the sender's epoch (4) and settled mark (8), JSON length (4), JSON, bytes
 *
 * The dialling node sends `PEER_MAGIC` first, by which the port that it shares with drivers knows it.
 */
import { InputBuffer } from '../../base/input-buffer.ts';
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import type { Clock } from '../../env/clock.ts';
import type { Receiver, Socket } from '../../env/network.ts';

/** No version of the native protocol starts with it. */
export const PEER_MAGIC = 0xce;

export const Kind = { HELLO: 0, STATE: 1, REQUEST: 2, NOTICE: 3, REPLY: 4, ERROR: 5 } as const;

export interface Frame {
  readonly kind: number;
  readonly id: number;
  readonly epoch: number;
  readonly settled: number;
  readonly json: unknown;
  readonly bytes: Slice;
}

const HEADER_BYTES = 25;
const MAX_FRAME_BYTES = 256 * 2 ** 20;
/** Until a stranger has shown that it belongs. */
const MAX_HELLO_BYTES = 1024;

export interface LinkOwner {
  /** Later frames wait for a promise that it returns. To throw or reject is to close the link. */
  receive(frame: Frame, link: Link): Promise<void> | void;
  closed(link: Link): void;
}

export class Link implements Receiver {
  /** The member at the other end. A link that was accepted learns it from the first frame. */
  peer: string | undefined = undefined;
  /** The latest state that the other end is known to have, or to have been sent. */
  epoch = 0;
  /** The size of its requests that are not yet answered. */
  runningBytes = 0;
  isClosed = false;
  private socket: Socket | undefined = undefined;
  private readonly input = new InputBuffer();
  private readonly out = new Writer();
  private flushScheduled = false;
  private waiting = false;

  constructor(
    private readonly clock: Clock,
    private readonly owner: LinkOwner,
  ) {}

  dialled(socket: Socket, peer: string): void {
    this.socket = socket;
    this.peer = peer;
    this.out.u8(PEER_MAGIC);
  }

  accepted(socket: Socket): void {
    this.socket = socket;
    this.input.skip(1);
  }

  get unsentBytes(): number {
    return this.out.length + this.socket!.unsentBytes;
  }

  send({ kind, id, epoch, settled, json, bytes }: Frame): void {
    if (this.isClosed) return;
    const { out } = this;
    const text = JSON.stringify(json ?? null);
    const textBytes = Buffer.byteLength(text);
    out.i32(HEADER_BYTES + textBytes + bytes.length);
    out.u8(kind);
    out.i32(id);
    out.i32(epoch);
    out.f64(settled);
    out.i32(textBytes);
    const at = out.reserve(textBytes);
    out.bytes.write(text, at);
    out.slice(bytes);
    if (!this.flushScheduled) this.clock.defer(this.flush);
    this.flushScheduled = true;
  }

  receive(chunk: Buffer): void {
    this.input.push(chunk);
    this.deliver();
  }

  drained(): void {}

  closed(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.owner.closed(this);
  }

  close(): void {
    this.socket!.destroy();
    this.closed();
  }

  private readonly flush = (): void => {
    this.flushScheduled = false;
    if (!this.isClosed) this.socket!.write([this.out.cutBuffer()]);
  };

  private deliver(): void {
    try {
      while (!this.waiting && !this.isClosed) {
        const frame = this.nextFrame();
        if (frame === undefined) return;
        const pause = this.owner.receive(frame, this);
        if (pause) this.waitFor(pause);
      }
    } catch {
      this.close();
    }
  }

  private waitFor(pause: Promise<void>): void {
    this.waiting = true;
    this.socket!.pause();
    pause.then(
      () => {
        this.waiting = false;
        this.socket!.resume();
        this.deliver();
      },
      () => this.close(),
    );
  }

  private nextFrame(): Frame | undefined {
    const { bytes, view, start, length } = this.input;
    if (length < HEADER_BYTES) return undefined;
    const size = view.getUint32(start);
    const textEnd = HEADER_BYTES + view.getUint32(start + 21);
    if (textEnd > size || size > (this.peer === undefined ? MAX_HELLO_BYTES : MAX_FRAME_BYTES)) {
      throw new RangeError('Not a frame');
    }
    if (length < size) return undefined;
    this.input.skip(size);
    return {
      kind: view.getUint8(start + 4),
      id: view.getInt32(start + 5),
      epoch: view.getInt32(start + 9),
      settled: view.getFloat64(start + 13),
      json: JSON.parse(bytes.toString('utf8', start + HEADER_BYTES, start + textEnd)),
      bytes: new Slice(view, start + textEnd, start + size),
    };
  }
}
