/** Keys and values as Cassandra's tools write them. */
import type { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { PAST, partitionLength } from '../../rows/keys.ts';
import { partitionLiterals } from '../../rows/partition-text.ts';
import type { Table } from '../../schema/table.ts';
import type { DataType } from '../../types/data-type.ts';

/** A literal without its quotes or `0x`. */
export function bare(literal: string): string {
  return literal.startsWith("'") ? literal.slice(1, -1).replaceAll("''", "'") : literal.replace(/^0x/, '');
}

export function keyParts(table: Table, key: Slice): string[] {
  return partitionLiterals(table, key).map(bare);
}

/** With colons between its parts, as `getendpoints` takes it. */
export function keyString(table: Table, key: Slice): string {
  const parts = keyParts(table, key);
  return parts.length === 1 ? parts[0] : parts.map((part) => part.replaceAll(':', '\\:')).join(':');
}

export interface Bound {
  readonly values: readonly Buffer[];
  /** Whether it lies after the rows that start with the values, and not before them. */
  readonly after: boolean;
  /** The ordered form of the values that could not be read back. */
  readonly unread?: Buffer;
}

/** A range deletion keeps its bounds only in the ordered form. A guess at a value counts if it gives that form. */
export function readBound(table: Table, bound: Slice): Bound {
  let rest = bound.toBuffer().subarray(partitionLength(bound));
  const values = [];
  for (const { type, descending } of table.clustering) {
    if (rest.length < 2) break;
    const form = descending ? Buffer.from(rest.map((byte) => byte ^ 0xff)) : rest;
    const found = guesses(type, form.subarray(1))
      .map((value) => ({ value, ordered: orderedForm(type, value) }))
      .find(({ ordered }) => ordered?.equals(form.subarray(0, ordered.length)));
    if (!found?.ordered) return { values, after: false, unread: rest };
    values.push(found.value);
    rest = rest.subarray(found.ordered.length);
  }
  return { values, after: rest[0] === PAST };
}

function guesses(type: DataType, form: Buffer): Buffer[] {
  if (type.kind !== 'native') return [];
  const flipped = (bytes: Buffer, mask: (place: number) => number) =>
    Buffer.from(bytes.map((byte, i) => byte ^ mask(i)));
  const numbers = [1, 2, 4, 8].flatMap((size) => {
    const bytes = form.subarray(0, size);
    return [bytes, flipped(bytes, (i) => (i === 0 ? 0x80 : 0)), flipped(bytes, () => 0xff)];
  });
  const text = form.toString('latin1', 0, form.indexOf('\0\0')).replaceAll('\0\xff', '\0');
  const timed = Buffer.concat([form.subarray(5, 9), form.subarray(3, 5), form.subarray(1, 3), form.subarray(9, 17)]);
  const uuids = [form.subarray(1, 17), timed, flipped(timed, (i) => (i < 8 ? 0 : 0x80))];
  return [Buffer.from(text, 'latin1'), ...numbers, ...uuids];
}

function orderedForm(type: DataType, value: Buffer): Buffer | undefined {
  try {
    type.validate(value);
  } catch {
    return undefined;
  }
  const out = new Writer(64);
  type.writeOrdered(value, out);
  return out.cutBuffer();
}
