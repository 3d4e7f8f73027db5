/** The protocol's `[unsigned vint]`: the first byte's leading ones count the bytes that follow. */

export function encodeVint(value: bigint): Buffer {
  const extra = Math.min(Math.floor((value.toString(2).length - 1) / 7), 8);
  const bytes = Buffer.alloc(9);
  bytes.writeBigUInt64BE(value, 1);
  bytes[8 - extra] |= 0xff00 >> extra;
  return bytes.subarray(8 - extra);
}

/** Undefined where the bytes end too soon. */
export function decodeVint(bytes: Buffer, at: number): { value: bigint; end: number } | undefined {
  const extra = Math.clz32(~(bytes[at] << 24));
  const end = at + 1 + extra;
  if (end > bytes.length) return undefined;
  let value = BigInt(bytes[at] & (0xff >> extra));
  while (++at < end) value = (value << 8n) | BigInt(bytes[at]);
  return { value, end };
}
