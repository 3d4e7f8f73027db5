/** LZ4 and Snappy. Each library is loaded when a client first asks for it, and no stated length is taken on trust. */
import { createRequire } from 'node:module';
import { messageOf, ProtocolError } from '../base/errors.ts';
import { loadLz4 } from '../base/lz4.ts';
import { MAX_REQUEST_BYTES, tooBig } from './envelope.ts';

export const COMPRESSION_NAMES = ['snappy', 'lz4'];

/** Less than this is sent as it is, which every version allows: it would save no packet. */
export const MIN_COMPRESSED_BYTES = 512;

/** Neither format can expand a byte into more than this many. */
const MAX_EXPANSION = 256;

const LENGTH_BYTES = 4;

/** Compresses the body of an envelope, as versions 3 and 4 do. */
export interface BodyCodec {
  compress(body: Buffer): Buffer;
  decompress(body: Buffer): Buffer;
}

/** The library puts a little-endian length before a block; a body has a big-endian one, and a segment none. */
export class Lz4 implements BodyCodec {
  private readonly library = loadLz4();

  compress(body: Buffer): Buffer {
    const compressed = this.library.compressSync(body);
    compressed.writeUInt32BE(body.length);
    return compressed;
  }

  decompress(body: Buffer): Buffer {
    if (body.length < LENGTH_BYTES) throw new ProtocolError('Cannot decompress the request: it states no length');
    return this.decompressBlock(body.subarray(LENGTH_BYTES), body.readUInt32BE());
  }

  compressBlock(bytes: Buffer): Buffer {
    return this.library.compressSync(bytes).subarray(LENGTH_BYTES);
  }

  decompressBlock(block: Buffer, statedBytes: number): Buffer {
    return decodeChecked(block, statedBytes, () => {
      const prefixed = Buffer.allocUnsafe(LENGTH_BYTES + block.length);
      block.copy(prefixed, prefixed.writeUInt32LE(statedBytes));
      return this.library.uncompressSync(prefixed);
    });
  }
}

export class Snappy implements BodyCodec {
  private readonly library = createRequire(import.meta.url)('snappy') as typeof import('snappy');

  compress(body: Buffer): Buffer {
    return this.library.compressSync(body, { copyOutputData: true });
  }

  decompress(body: Buffer): Buffer {
    const decode = () => this.library.uncompressSync(body, { asBuffer: true, copyOutputData: true }) as Buffer;
    return decodeChecked(body, leadingVarint(body), decode);
  }
}

function leadingVarint(bytes: Buffer): number {
  let value = 0;
  for (let i = 0; i < Math.min(bytes.length, 5); i++) {
    value += (bytes[i] & 0x7f) * 2 ** (7 * i);
    if (bytes[i] < 0x80) return value;
  }
  throw new ProtocolError('Cannot decompress the request: it states no length');
}

function decodeChecked(compressed: Buffer, statedBytes: number, decode: () => Buffer): Buffer {
  const damaged = (cause = `it does not hold the ${statedBytes} bytes that it states`) =>
    new ProtocolError(`Cannot decompress the request: ${cause}`);
  if (statedBytes === 0) return Buffer.alloc(0);
  if (statedBytes > compressed.length * MAX_EXPANSION) throw damaged();
  if (statedBytes > MAX_REQUEST_BYTES) throw tooBig(statedBytes);
  let bytes: Buffer;
  try {
    bytes = decode();
  } catch (error) {
    throw damaged(messageOf(error));
  }
  if (bytes.length !== statedBytes) throw damaged();
  return bytes;
}
