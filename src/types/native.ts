/** Builds a native type from what sets it apart. */
import { InvalidRequestError } from '../base/errors.ts';
import type { DataType, NativeType } from './data-type.ts';
import { quoteString } from './identifier.ts';
import { quoteJson } from './json.ts';

export const EMPTY_VALUE: Buffer = Buffer.alloc(0);

type Derived = 'kind' | 'multiCell' | 'fixedBytes' | 'toLiteral' | 'toJson';

export type NativeDefinition<T> = Omit<NativeType<T>, Derived> & Partial<Pick<NativeType<T>, Derived>>;

/** Unless the definition says otherwise, the literal and JSON forms are the formatted value, bare. */
export function nativeType<T>(definition: NativeDefinition<T>): NativeType<T> {
  const format = (value: Buffer) => definition.format(value);
  return {
    kind: 'native',
    multiCell: undefined,
    fixedBytes: undefined,
    toLiteral: format,
    toJson: format,
    ...definition,
  };
}

/** For a type that is a string in both CQL and JSON. */
export function quotedForms(format: (value: Buffer) => string): Pick<NativeType, 'format' | 'toLiteral' | 'toJson'> {
  return { format, toLiteral: (value) => quoteString(format(value)), toJson: (value) => quoteJson(format(value)) };
}

/** `complaint` is followed by the wrong length. */
export function sizeCheck(size: number, emptyAllowed: boolean, complaint: string): (value: Buffer) => void {
  const otherSize = emptyAllowed ? 0 : size;
  return ({ length }) => {
    if (length !== size && length !== otherSize) throw new InvalidRequestError(`${complaint} (${length})`);
  };
}

export function unableToMake(what: string, text: string): InvalidRequestError {
  return new InvalidRequestError(`Unable to make ${what} from '${text}'`);
}

/** Whether this is the empty value of a type in which it stands for nothing: any but a string or blob. */
export function isBlank(type: DataType, value: Buffer): boolean {
  return value.length === 0 && type.cql !== 'text' && type.cql !== 'ascii' && type.cql !== 'blob';
}

export function literalOf(type: DataType, value: Buffer | null): string {
  return value === null || isBlank(type, value) ? 'null' : type.toLiteral(value);
}

export function jsonOf(type: DataType, value: Buffer | null): string {
  return value === null ? 'null' : isBlank(type, value) ? '""' : type.toJson(value);
}

/** `encode` for a type that is known only when the program runs. The caller answers for the value's shape. */
export function encodeValue(type: { encode(value: unknown): Buffer }, value: unknown): Buffer {
  return type.encode(value);
}

export function decodeValue(type: DataType, value: Buffer | null): unknown {
  return value === null || isBlank(type, value) ? null : type.decode(value);
}
