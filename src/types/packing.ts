/** How collections, tuples and user types hold their parts: each as the protocol's `[bytes]`. */
import { bufferOn } from '../base/buffers.ts';
import { InvalidRequestError } from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import type { CollectionType, DataType, Element } from './data-type.ts';
import { sortDistinct } from './order.ts';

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
    at = value.writeInt32BE(part?.length ?? -1, at);
    if (part === null) continue;
    value.set(part, at);
    at += part.length;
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

/** Packs items in any order: a set or map comes out sorted and without duplicates. */
export function packCollection(type: CollectionType, items: readonly Buffer[]): Buffer {
  if (type.kind === 'list') return packItems('list', items);
  return packItems(type.kind, sortDistinct(itemType(type, 0), items, type.kind === 'map' ? 2 : 1));
}

/** Whether clients can send equal values of this type in more than one order. */
export function needsNormalizing(type: DataType): type is CollectionType {
  return type.kind === 'set' || type.kind === 'map' || (type.kind === 'list' && needsNormalizing(type.element));
}

/** Sorts the sets and maps of a valid value. Like Cassandra, it does not look inside tuples and user types. */
export function normalize(type: DataType, value: Buffer): Buffer {
  if (!needsNormalizing(type)) return value;
  const items = splitItems(type.kind, value);
  for (let i = 0; i < items.length; i++) items[i] = normalize(itemType(type, i), items[i]);
  return packCollection(type, items);
}
