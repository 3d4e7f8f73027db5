/** Makes small buffers and strings without Node's checks and native calls, which cost more than the work. */

/** Up to this size, a loop costs less than the call into native code. */
const SHORT = 12;

/** The class behind `Buffer`, which Node exposes as its species. */
const PlainBuffer = Reflect.get(Buffer, Symbol.species) as new (
  memory: ArrayBufferLike,
  offset: number,
  length: number,
) => Buffer;

/** `Buffer.from(memory, offset, length)` at half the cost. */
export function bufferOn(memory: ArrayBufferLike, offset: number, length: number): Buffer {
  return new PlainBuffer(memory, offset, length);
}

export function encodeUtf8(text: string): Buffer {
  if (text.length > SHORT) return Buffer.from(text);
  const bytes = Buffer.allocUnsafe(text.length);
  let bits = 0;
  for (let i = 0; i < text.length; i++) bits |= bytes[i] = text.charCodeAt(i);
  return bits < 0x80 ? bytes : Buffer.from(text);
}

export function decodeUtf8(bytes: Buffer): string {
  if (bytes.length > SHORT) return bytes.toString();
  let text = '';
  for (let i = 0; i < bytes.length; i++) {
    if (bytes[i] > 0x7f) return bytes.toString();
    text += String.fromCharCode(bytes[i]);
  }
  return text;
}
