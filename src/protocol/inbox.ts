/** Cuts a connection's bytes into requests, however the network has split or joined them. */
import { ClientError, OverloadedError, ProtocolError } from '../base/errors.ts';
import { viewOf } from '../base/slice.ts';
import { BodyReader } from './body-reader.ts';
import type { BodyCodec } from './compression.ts';
import {
  EVENT_STREAM,
  Flag,
  HEADER_BYTES,
  isSupported,
  MAX_REQUEST_BYTES,
  RESPONSE_BIT,
  tooBig,
  type Version,
  VERSION_NAMES,
} from './envelope.ts';
import { InputBuffer } from '../base/input-buffer.ts';
import { MAX_PAYLOAD_BYTES, type Segments } from './segments.ts';

/** An error after which nobody can tell where the next request starts. */
export class LostStreamError extends ProtocolError {
  /** `version` is set where the client understands no later one. */
  constructor(
    message: string,
    readonly stream = EVENT_STREAM,
    readonly version?: number,
  ) {
    super(message);
  }
}

export interface RequestSink {
  /** Whether a request of several packets may go on arriving. */
  readonly hasRoom: boolean;
  /** Comes before anything else is said of a request. */
  greet(version: Version): void;
  accept(stream: number, flags: number, opcode: number, body: BodyReader): void;
  refuse(stream: number, error: ClientError): void;
}

export class Inbox {
  private readonly input = new InputBuffer();
  /** Set once the connection has started. */
  private version: Version | undefined = undefined;
  private codec: BodyCodec | undefined = undefined;
  private segments: Segments | undefined = undefined;
  private selfContained = false;

  constructor(private readonly sink: RequestSink) {}

  get sizeBytes(): number {
    return this.input.length + (this.segments?.input.length ?? 0);
  }

  push(chunk: Buffer): void {
    (this.segments?.input ?? this.input).push(chunk);
  }

  /** Applies to every later request. */
  reframe(version: Version, codec: BodyCodec | undefined, segments: Segments | undefined): void {
    this.version = version;
    this.codec = codec;
    this.segments = segments;
    segments?.input.push(this.input.takeAll());
  }

  /** Gives the sink one request, or returns false for want of bytes. After an error the stream is lost. */
  deliver(): boolean {
    while (!this.deliverBuffered()) {
      if (this.selfContained && !this.input.isClear) {
        throw new LostStreamError('A self-contained frame ends in the middle of a message');
      }
      const segment = this.segments?.read();
      if (!segment) return false;
      this.selfContained = segment.selfContained;
      this.input.push(segment.payload);
    }
    return true;
  }

  private deliverBuffered(): boolean {
    const { input, sink } = this;
    const { bytes, view, start, length } = input;
    if (length < HEADER_BYTES - 1) return false;
    const version = bytes[start] & ~RESPONSE_BIT;
    if (!isSupported(version)) throw this.unsupported(version);
    if (length < HEADER_BYTES) return false;
    if (this.version === undefined) sink.greet(version);

    const stream = view.getInt16(start + 2);
    const size = HEADER_BYTES + view.getUint32(start + 5);
    const fault = this.faultOf(bytes[start], size);
    if (!fault && length < size) return false;
    input.skip(size);
    if (fault) {
      sink.refuse(stream, fault);
    } else {
      const body = new BodyReader(bytes, view, start + HEADER_BYTES, start + size);
      this.open(stream, bytes[start + 1], bytes[start + 4], body);
    }
    return true;
  }

  private open(stream: number, flags: number, opcode: number, body: BodyReader): void {
    // Version 5 compresses segments instead, and ignores the flag.
    if (flags & Flag.COMPRESSED && !this.segments) {
      try {
        if (!this.codec) throw new ProtocolError('The request is compressed, but STARTUP chose no COMPRESSION');
        const bytes = this.codec.decompress(body.raw(body.remaining));
        body = new BodyReader(bytes, viewOf(bytes), 0, bytes.length);
      } catch (error) {
        if (!(error instanceof ClientError)) throw error;
        return this.sink.refuse(stream, error);
      }
    }
    this.sink.accept(stream, flags, opcode, body);
  }

  /** What the header alone shows to be wrong. The body of such a request is dropped as it arrives. */
  private faultOf(versionByte: number, size: number): ClientError | undefined {
    if (versionByte & RESPONSE_BIT) {
      return new ProtocolError('Wrong protocol direction (expected REQUEST, got RESPONSE)');
    }
    if (this.version !== undefined && versionByte !== this.version) {
      return new ProtocolError(
        `Invalid message version. Got ${versionByte}/v${versionByte} but previous messages on this connection had version ${this.version}/v${this.version}`,
      );
    }
    if (size > MAX_REQUEST_BYTES) return tooBig(size);
    if (size > MAX_PAYLOAD_BYTES && size > this.input.length && !this.sink.hasRoom) {
      return new OverloadedError('Too many large requests are arriving at once: try again later');
    }
    return undefined;
  }

  /** Drivers look for these words, and then try an earlier version. */
  private unsupported(version: number): LostStreamError {
    const { view, start } = this.input;
    const message = `Invalid or unsupported protocol version (${version}); supported versions are (${VERSION_NAMES.join(', ')})`;
    return (version === 1 || version === 2) && this.version === undefined
      ? new LostStreamError(message, view.getInt8(start + 2), version)
      : new LostStreamError(message, view.getInt16(start + 2));
  }
}
