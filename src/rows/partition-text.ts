/** A partition's key, taken apart for people to read. */
import type { Slice } from '../base/slice.ts';
import type { Table } from '../schema/table.ts';
import { literalOf } from '../types/native.ts';
import { PARTITION_HEADER_BYTES, partitionOf } from './keys.ts';

export function tokenOf(key: Slice): bigint {
  return key.view.getBigUint64(key.start) - 2n ** 63n;
}

/** A CQL literal for each column of the partition key. */
export function partitionLiterals({ partitionKey }: Table, key: Slice): string[] {
  const bytes = partitionOf(key).toBuffer().subarray(PARTITION_HEADER_BYTES);
  if (partitionKey.length === 1) return [literalOf(partitionKey[0].type, bytes)];
  let at = 0;
  return partitionKey.map(({ type }) => {
    const value = bytes.subarray(at + 2, at + 2 + bytes.readUInt16BE(at));
    at += value.length + 3;
    return literalOf(type, value);
  });
}
