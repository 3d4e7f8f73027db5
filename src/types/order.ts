/** The order of values. It has one definition, each type's ordered form, built from the pieces here. */
import { Writer } from '../base/writer.ts';
import type { DataType } from './data-type.ts';

/** The whole form of an empty value, and the first byte of any other. */
const EMPTY_TAG = 1;
const VALUE_TAG = 2;
/** Spares most sorts the growing of their writer. */
const TYPICAL_FORM_BYTES = 16;

/** Writes the first byte, and says whether more must follow. */
export function writeTag(value: Buffer, out: Writer): boolean {
  out.u8(value.length === 0 ? EMPTY_TAG : VALUE_TAG);
  return value.length > 0;
}

/** For two's complement numbers of one size. */
export function writeSigned(value: Buffer, out: Writer): void {
  const { length } = value;
  if (!writeTag(value, out)) return;
  const at = out.reserve(length);
  const { bytes } = out;
  bytes[at] = value[0] ^ 0x80;
  for (let i = 1; i < length; i++) bytes[at + i] = value[i];
}

/** For unsigned numbers of one size. */
export function writeUnsigned(value: Buffer, out: Writer): void {
  if (writeTag(value, out)) out.raw(value);
}

/** For bytes of any length: a zero becomes 00 ff, and 00 00 ends the form. */
export function writeEscaped(value: Buffer, out: Writer): void {
  const { length } = value;
  let at = out.reserve(2 * length + 3);
  const { bytes } = out;
  bytes[at++] = VALUE_TAG;
  for (let i = 0; i < length; i++) {
    const byte = value[i];
    bytes[at++] = byte;
    if (byte === 0) bytes[at++] = 0xff;
  }
  bytes[at++] = 0;
  bytes[at++] = 0;
  out.truncate(at - out.placeOf(0));
}

/** Gives strings that compare, with `<` and `===`, as the values do. Keep one for many values. */
export function sortKeyOf(type: DataType): (value: Buffer) => string {
  const out = new Writer();
  return (value) => {
    out.truncate();
    type.writeOrdered(value, out);
    return out.bytes.toString('latin1', out.placeOf(0), out.placeOf(out.length));
  };
}

/** Keep one for many comparisons. */
export function comparatorOf(type: DataType): (a: Buffer, b: Buffer) => number {
  const out = new Writer();
  return (a, b) => {
    out.truncate();
    type.writeOrdered(a, out);
    const size = out.length;
    type.writeOrdered(b, out);
    return compareForms(out.bytes, out.placeOf(0), out.placeOf(size), out.placeOf(size));
  };
}

/** Sorts entries of `width` items each by their first, which is of `type`. Of those that are equal, the last stays. */
export function sortDistinct(type: DataType, items: readonly Buffer[], width: number): readonly Buffer[] {
  if (items.length <= width) return items;
  const out = new Writer();
  const count = items.length / width;
  out.reserve(count * TYPICAL_FORM_BYTES);
  out.truncate();
  const starts = [0];
  for (let i = 0; i < items.length; i += width) {
    type.writeOrdered(items[i], out);
    starts.push(out.length);
  }
  const { bytes } = out;
  let ascending = 1;
  while (ascending < count && compareNumbered(bytes, starts, ascending - 1, ascending) < 0) ascending++;
  if (ascending === count) return items;

  const order = orderOfForms(bytes, starts);
  const sorted: Buffer[] = [];
  for (let place = 0; place < count; place++) {
    if (place + 1 < count && compareNumbered(bytes, starts, order[place], order[place + 1]) === 0) continue;
    for (let i = 0; i < width; i++) sorted.push(items[width * order[place] + i]);
  }
  return sorted;
}

/** A stable merge sort of the forms' numbers. `Array.sort` cannot inline a comparison, and takes twice as long. */
function orderOfForms(bytes: Buffer, starts: readonly number[]): number[] {
  const count = starts.length - 1;
  let from: number[] = [];
  for (let i = 0; i < count; i++) from.push(i);
  let to = from.slice();
  for (let run = 1; run < count; run *= 2) {
    for (let at = 0; at < count;) {
      const middle = Math.min(at + run, count);
      const end = Math.min(middle + run, count);
      for (let left = at, right = middle; at < end; at++) {
        const takesLeft =
          right === end || (left < middle && compareNumbered(bytes, starts, from[left], from[right]) <= 0);
        to[at] = from[takesLeft ? left++ : right++];
      }
    }
    [from, to] = [to, from];
  }
  return from;
}

function compareNumbered(bytes: Buffer, starts: readonly number[], a: number, b: number): number {
  return compareForms(bytes, starts[a], starts[a + 1], starts[b]);
}

/** Neither form is a prefix of the other, so they differ within the shorter one or are equal. */
function compareForms(bytes: Buffer, start: number, end: number, otherStart: number): number {
  for (let at = start, other = otherStart; at < end; at++, other++) {
    if (bytes[at] !== bytes[other]) return bytes[at] - bytes[other];
  }
  return 0;
}
