/**
 * A connection between two nodes. It carries frames, and writes once per turn of the event loop.
 *
 *     frame  length (4), CRC-32 of the rest (4), kind (1), request id (4), the sender's epoch (4) and settled mark (8),
 *            JSON length (4), JSON, bytes
 *
 * The dialling node sends `PEER_MAGIC` first, by which the port that it shares with drivers knows it. No frame
 * but the handshake's is sent or taken until the other end has proved that it belongs.
 */
import { crc32 } from 'node:zlib';
import { bufferOn } from '../../base/buffers.ts';
import { InputBuffer } from '../../base/input-buffer.ts';
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import type { Clock } from '../../env/clock.ts';
import type { Receiver, Socket } from '../../env/network.ts';
import type { Handshake } from './handshake.ts';
import { NOTHING } from './verb.ts';

/** No version of the native protocol starts with it. */
export const PEER_MAGIC = 0xce;

export const Kind = { HANDSHAKE: 0, STATE: 1, REQUEST: 2, NOTICE: 3, REPLY: 4, ERROR: 5 } as const;

export interface Frame {
  readonly kind: number;
  readonly id: number;
  readonly epoch: number;
  readonly settled: number;
  readonly json: unknown;
  readonly bytes: Slice;
}

const CHECKED_FROM = 8;
const HEADER_BYTES = 29;
const MAX_FRAME_BYTES = 256 * 2 ** 20;
/** Until a stranger has shown that it belongs. */
const MAX_HANDSHAKE_BYTES = 1024;

export interface LinkOwner {
  /** Later frames wait for a promise that it returns. To throw or reject is to close the link. */
  receive(frame: Frame, link: Link): Promise<void> | void;
  /** The other end has proved that it belongs. */
  opened(link: Link): void;
  /** Its backlog of unsent bytes has gone. */
  drained(): void;
  closed(link: Link): void;
}

export class Link implements Receiver {
  /** The latest state that the other end is known to have, or to have been sent. */
  epoch = 0;
  /** The size of its requests that are not yet answered. */
  runningBytes = 0;
  /** How many answers it has brought. */
  answers = 0;
  isClosed = false;
  isOpen = false;
  private socket: Socket | undefined = undefined;
  private readonly input = new InputBuffer();
  private readonly out = new Writer();
  private flushScheduled = false;
  private waiting = false;

  constructor(
    private readonly clock: Clock,
    private readonly owner: LinkOwner,
    private readonly handshake: Handshake,
  ) {}

  /** The member at the other end. A link that was accepted knows it once it is open. */
  get peer(): string {
    return this.handshake.peer!;
  }

  dialled(socket: Socket): void {
    this.socket = socket;
    this.greet(this.handshake.hello(), Buffer.of(PEER_MAGIC));
  }

  accepted(socket: Socket): void {
    this.socket = socket;
    this.input.skip(1);
  }

  get unsentBytes(): number {
    return this.out.length + this.socket!.unsentBytes;
  }

  send(frame: Frame): void {
    if (this.isClosed) return;
    writeFrame(frame, this.out);
    if (this.flushScheduled || !this.isOpen) return;
    this.flushScheduled = true;
    this.clock.defer(this.flush);
  }

  receive(chunk: Buffer): void {
    this.input.push(chunk);
    this.deliver();
  }

  drained(): void {
    this.owner.drained();
  }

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
    if (this.isClosed) return;
    this.socket!.write([this.out.cutBuffer()]);
    // A socket that takes it all at once may not say so.
    if (this.socket!.unsentBytes === 0) this.drained();
  };

  private greet(json: unknown, prefix = Buffer.alloc(0)): void {
    const out = new Writer();
    out.raw(prefix);
    writeFrame({ kind: Kind.HANDSHAKE, id: 0, epoch: 0, settled: 0, json, bytes: NOTHING }, out);
    this.socket!.write([out.cutBuffer()]);
  }

  private shake({ kind, json }: Frame): void {
    if (kind !== Kind.HANDSHAKE) throw new RangeError('Not a handshake');
    const reply = this.handshake.hear(json, this.socket!.binding?.());
    if (reply) this.greet(reply);
    this.isOpen = this.handshake.isDone;
    if (!this.isOpen) return;
    if (this.out.length > 0) this.flush();
    this.owner.opened(this);
  }

  private deliver(): void {
    try {
      while (!this.waiting && !this.isClosed) {
        const frame = this.nextFrame();
        if (frame === undefined) return;
        if (this.isOpen && frame.kind === Kind.HANDSHAKE) continue;
        const pause = this.isOpen ? this.owner.receive(frame, this) : this.shake(frame);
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
    const textEnd = HEADER_BYTES + view.getUint32(start + 25);
    if (textEnd > size || size > (this.isOpen ? MAX_FRAME_BYTES : MAX_HANDSHAKE_BYTES)) {
      throw new RangeError('Not a frame');
    }
    if (length < size) return undefined;
    if (view.getUint32(start + 4) !== checksumOf(view, start, size)) throw new RangeError('A damaged frame');
    this.input.skip(size);
    return {
      kind: view.getUint8(start + 8),
      id: view.getInt32(start + 9),
      epoch: view.getInt32(start + 13),
      settled: view.getFloat64(start + 17),
      json: JSON.parse(bytes.toString('utf8', start + HEADER_BYTES, start + textEnd)),
      bytes: new Slice(view, start + textEnd, start + size),
    };
  }
}

function writeFrame({ kind, id, epoch, settled, json, bytes }: Frame, out: Writer): void {
  const text = JSON.stringify(json ?? null);
  const textBytes = Buffer.byteLength(text);
  const offset = out.length;
  const size = HEADER_BYTES + textBytes + bytes.length;
  out.i32(size);
  out.i32(0);
  out.u8(kind);
  out.i32(id);
  out.i32(epoch);
  out.f64(settled);
  out.i32(textBytes);
  const at = out.reserve(textBytes);
  out.bytes.write(text, at);
  out.slice(bytes);
  out.patchI32(offset + 4, checksumOf(out.view, out.placeOf(offset), size));
}

/** TCP's own is weak, and a wrong bit could become a replica's data or its settled mark. */
function checksumOf(view: DataView, start: number, size: number): number {
  return crc32(bufferOn(view.buffer, view.byteOffset + start + CHECKED_FROM, size - CHECKED_FROM));
}
