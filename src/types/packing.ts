/** How collections, tuples and user types hold their parts: each as the protocol's `[bytes]`. */
import { bufferOn } from '../base/buffers.ts';
import { InvalidRequestError } from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import type { CollectionType, DataType, Element } from './data-type.ts';
import { sortDistinct } from './order.ts';

/** Up to this size, a loop costs less than the call into native code. */
const SHORT_BYTES = 16;

export function writePart(part: Buffer | null, out: Writer): void {
  out.i32(part === null ? -1 : part.length);
  if (part !== null) out.raw(part);
}

/** Leaves `headerBytes` at the front for the caller. */
function pack(parts: readonly (Buffer | null)[], headerBytes: number): Buffer {
  let size = headerBytes;
  for (const part of parts) size += 4 + (part?.length ?? 0);
  const value = Buffer.allocUnsafe(size);
  let at = headerBytes;
  for (const part of parts) {
    const length = part === null ? -1 : part.length;
    for (let shift = 24; shift >= 0; shift -= 8) value[at++] = length >> shift;
    if (part === null) continue;
    if (length > SHORT_BYTES) value.set(part, at);
    else for (let i = 0; i < length; i++) value[at + i] = part[i];
    at += length;
  }
  return value;
}

/** A tuple's or user type's value. */
export function packFields(fields: readonly (Buffer | null)[]): Buffer {
  return pack(fields, 0);
}

/** The fields that a tuple's or user type's value has, which may be fewer than its type has. */
export function splitFields(value: Buffer): (Buffer | null)[] {
  const fields: (Buffer | null)[] = [];
  for (let at = 0; at < value.length;) {
    if (at + 4 > value.length)
      throw new InvalidRequestError(`Not enough bytes to read size of ${fields.length}th component`);
    const size = value.readInt32BE(at);
    at += 4;
    if (at + size > value.length)
      throw new InvalidRequestError(`Not enough bytes to read ${fields.length}th component`);
    fields.push(size < 0 ? null : value.subarray(at, (at += size)));
  }
  return fields;
}

/** The elements of a list or set, or a map's keys and values in turn. Throws unless the framing is right. */
export function splitItems(kind: CollectionType['kind'], value: Buffer): Buffer[] {
  const count = value.length < 4 ? Infinity : value.readInt32BE() * (kind === 'map' ? 2 : 1);
  if (count < 0) throw new InvalidRequestError(`The data cannot be deserialized as a ${kind}`);
  const { buffer, byteOffset } = value;
  const items: Buffer[] = [];
  let at = 4;
  while (items.length < count) {
    const size = at + 4 * (count - items.length) > value.length ? Infinity : value.readInt32BE(at);
    at += 4;
    if (at + size > value.length) throw new InvalidRequestError(`Not enough bytes to read a ${kind}`);
    if (size < 0) throw new InvalidRequestError('Null value read when not allowed');
    items.push(bufferOn(buffer, byteOffset + at, size));
    at += size;
  }
  if (at < value.length) throw new InvalidRequestError(`Unexpected extraneous bytes after ${kind} value`);
  return items;
}

/** The inverse of `splitItems`. It keeps the order given. */
export function packItems(kind: CollectionType['kind'], items: readonly Buffer[]): Buffer {
  const value = pack(items, 4);
  value.writeInt32BE(kind === 'map' ? items.length / 2 : items.length);
  return value;
}

/** A map's items as entries, the key being the path. */
export function entriesOf(items: readonly Buffer[]): Element[] {
  const entries: Element[] = [];
  for (let i = 0; i < items.length; i += 2) entries.push({ path: items[i], value: items[i + 1] });
  return entries;
}

export function itemType(type: CollectionType, index: number): DataType {
  return type.kind !== 'map' ? type.element : index % 2 === 0 ? type.key : type.value;
}

/** Takes items in any order: those of a set or map come out sorted and without duplicates. */
export function inOrder(type: CollectionType, items: readonly Buffer[]): readonly Buffer[] {
  return type.kind === 'list' ? items : sortDistinct(itemType(type, 0), items, type.kind === 'map' ? 2 : 1);
}

export function packCollection(type: CollectionType, items: readonly Buffer[]): Buffer {
  return packItems(type.kind, inOrder(type, items));
}

/** Whether clients can send equal values of this type in more than one order. */
export function needsNormalizing(type: DataType): type is CollectionType {
  return type.kind === 'set' || type.kind === 'map' || (type.kind === 'list' && needsNormalizing(type.element));
}

/** Sorts the sets and maps of a valid value. Like Cassandra, it does not look inside tuples and user types. */
export function normalize(type: DataType, value: Buffer): Buffer {
  return needsNormalizing(type) ? packItems(type.kind, normalItems(type, value)) : value;
}

/** The items that `normalize` packs. */
export function normalItems(type: CollectionType, value: Buffer): readonly Buffer[] {
  const items = splitItems(type.kind, value);
  const isFlat = !needsNormalizing(itemType(type, 0)) && !needsNormalizing(itemType(type, 1));
  return inOrder(type, isFlat ? items : items.map((item, i) => normalize(itemType(type, i), item)));
}
