/** Builds a native type from what sets it apart. */
import { InvalidRequestError } from '../base/errors.ts';
import { Writer } from '../base/writer.ts';
import type { DataType, NativeType } from './data-type.ts';
import { quoteString } from './identifier.ts';
import { writeAscii } from './json-writer.ts';

export const EMPTY_VALUE: Buffer = Buffer.alloc(0);

type Derived = 'multiCell' | 'fixedBytes' | 'toLiteral' | 'writeJson';

export interface NativeDefinition<T>
  extends Omit<NativeType<T>, 'kind' | Derived>, Partial<Pick<NativeType<T>, Derived>> {
  /** In place of `writeJson`, where the JSON is ASCII. */
  readonly toJson?: (value: Buffer) => string;
}

/** Unless the definition says otherwise, the literal and JSON forms are the formatted value, bare. */
export function nativeType<T>(definition: NativeDefinition<T>): NativeType<T> {
  const { cql, protocolId, javaClass, multiCell, fixedBytes, validate, writeOrdered } = definition;
  const { encode, decode, parse, format, fromJson, toLiteral = format, toJson = format } = definition;
  const { writeJson = (bytes, start, end, out) => writeAscii(toJson(bytes.subarray(start, end)), out) } = definition;
  // Spelled out, so that all have one shape, which makes their properties quick to read.
  return {
    kind: 'native',
    cql,
    protocolId,
    javaClass,
    multiCell,
    fixedBytes,
    validate,
    writeOrdered,
    encode,
    decode,
    parse,
    format,
    toLiteral,
    writeJson,
    fromJson,
  };
}

/** For a type that is a string in both CQL and JSON, with nothing to escape. */
export function quotedForms(format: (value: Buffer) => string) {
  return {
    format,
    toLiteral: (value: Buffer) => quoteString(format(value)),
    toJson: (value: Buffer) => `"${format(value)}"`,
  };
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

export function writeJsonOf(type: DataType, value: Buffer | null, out: Writer): void {
  if (value === null) writeAscii('null', out);
  else if (isBlank(type, value)) writeAscii('""', out);
  else type.writeJson(value, 0, value.length, out);
}

export function jsonOf(type: DataType, value: Buffer | null): string {
  const out = new Writer();
  writeJsonOf(type, value, out);
  return out.cutBuffer().toString();
}

/** Appends values as a JSON array. */
export function writeJsonArray(
  values: readonly (Buffer | null)[],
  typeAt: (position: number) => DataType,
  out: Writer,
): void {
  writeAscii('[', out);
  values.forEach((value, i) => {
    if (i > 0) writeAscii(', ', out);
    writeJsonOf(typeAt(i), value, out);
  });
  writeAscii(']', out);
}

/** `encode` for a type that is known only when the program runs. The caller answers for the value's shape. */
export function encodeValue(type: { encode(value: unknown): Buffer }, value: unknown): Buffer {
  return type.encode(value);
}

export function decodeValue(type: DataType, value: Buffer | null): unknown {
  return value === null || isBlank(type, value) ? null : type.decode(value);
}
