/** A column's mask: the call that stands for its value, to a role that may not see it. */
import type { DataType } from '../types/data-type.ts';
import { literalOf } from '../types/native.ts';
import { INT, TEXT } from '../types/types.ts';

export interface Mask {
  readonly function: string;
  /** Those after the column itself, in hexadecimal. */
  readonly args: readonly (string | null)[];
}

export interface MaskArgument {
  readonly type: DataType;
  readonly value: Buffer | null;
}

/** Their types are not stored, since a column's user type can change. */
export function argumentsOf(mask: Mask, columnType: DataType): MaskArgument[] {
  const types = { mask_replace: [columnType], mask_hash: [TEXT] }[mask.function] ?? [INT, INT, TEXT];
  return mask.args.map((hex, i) => ({ type: types[i], value: hex === null ? null : Buffer.from(hex, 'hex') }));
}

export function maskText(mask: Mask, columnType: DataType): string {
  const literals = argumentsOf(mask, columnType).map(({ type, value }) => literalOf(type, value));
  return `system.${mask.function}(${literals.join(', ')})`;
}
