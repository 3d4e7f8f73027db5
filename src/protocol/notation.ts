/** Writes the protocol's length-prefixed notations. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import { INET } from '../types/types.ts';

const MAX_SHORT = 0xffff;

/** No UTF-16 unit takes over three bytes, so this many always fit in a `[string]`. */
const MAX_MESSAGE_LENGTH = 20_000;

export function writeShortBytes(bytes: Uint8Array, out: Writer): void {
  if (bytes.length > MAX_SHORT) {
    throw new InvalidRequestError(`A name of ${bytes.length} bytes exceeds the protocol's maximum of ${MAX_SHORT}`);
  }
  out.u16(bytes.length);
  out.raw(bytes);
}

export function writeString(text: string, out: Writer): void {
  writeShortBytes(Buffer.from(text), out);
}

/** A `[string]` for people to read, which is cut short where it quotes too much. */
export function writeMessage(text: string, out: Writer): void {
  writeString(text.length > MAX_MESSAGE_LENGTH ? `${text.slice(0, MAX_MESSAGE_LENGTH)}...` : text, out);
}

export function writeStringList(texts: readonly string[], out: Writer): void {
  out.u16(texts.length);
  for (const text of texts) writeMessage(text, out);
}

export function writeInetAddress(host: string, out: Writer): void {
  const address = INET.encode(host);
  out.u8(address.length);
  out.raw(address);
}
