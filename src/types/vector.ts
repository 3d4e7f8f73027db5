/** `vector`: a fixed number of elements, each with a length before it unless its type has a fixed size. */
import { InvalidRequestError } from '../base/errors.ts';
import { itemFromJson } from './collections.ts';
import type { DataType, VectorType } from './data-type.ts';
import { expectArray, showJson } from './json.ts';
import { decodeValue, encodeValue, isBlank, literalOf, writeJsonArray } from './native.ts';
import { writeTag } from './order.ts';
import { decodeVint, encodeVint } from './vint.ts';

export function packVector({ element }: VectorType, items: readonly Buffer[]): Buffer {
  if (items.some((item) => isBlank(element, item)))
    throw new InvalidRequestError('null is not supported inside vectors');
  if (element.fixedBytes !== undefined) return Buffer.concat(items);
  return Buffer.concat(items.flatMap((item) => [encodeVint(BigInt(item.length)), item]));
}

function checkSize(type: VectorType, needed: number, { length }: Buffer): void {
  if (length === 0) throw new InvalidRequestError('Invalid empty vector value');
  if (length < needed) throw new InvalidRequestError(`Not enough bytes to read a ${type.cql}`);
  if (length > needed)
    throw new InvalidRequestError(`Unexpected ${length - needed} extraneous bytes after ${type.cql} value`);
}

/** Throws unless the framing is right. */
export function splitVector(type: VectorType, value: Buffer): Buffer[] {
  const items: Buffer[] = [];
  let at = 0;
  while (items.length < type.dimension && at <= value.length) {
    let size = type.element.fixedBytes;
    if (size === undefined) {
      const prefix = decodeVint(value, at);
      size = prefix ? Number(prefix.value) : Infinity;
      at = prefix?.end ?? at;
    }
    items.push(value.subarray(at, (at += size)));
  }
  checkSize(type, at, value);
  return items;
}

/** The element keeps the spelling it was given, frozen or not, as Cassandra shows it. */
export function vectorOf(element: DataType, dimension: number): VectorType {
  const type: VectorType = {
    kind: 'vector',
    cql: `vector<${element.cql}, ${dimension}>`,
    protocolId: 0,
    multiCell: undefined,
    fixedBytes: element.fixedBytes && element.fixedBytes * dimension,
    element,
    dimension,
    validate(value) {
      // Any four bytes are a float, so an embedding needs no look at its elements.
      if (element.cql === 'float') checkSize(type, 4 * dimension, value);
      else for (const item of splitVector(type, value)) element.validate(item);
    },
    writeOrdered(value, out) {
      if (writeTag(value, out)) for (const item of splitVector(type, value)) element.writeOrdered(item, out);
    },
    encode: (items) =>
      packVector(
        type,
        items.map((item) => encodeValue(element, item)),
      ),
    decode: (value) => splitVector(type, value).map((item) => decodeValue(element, item)),
    toLiteral: (value) =>
      `[${splitVector(type, value)
        .map((item) => literalOf(element, item))
        .join(', ')}]`,
    writeJson: (bytes, start, end, out) =>
      writeJsonArray(splitVector(type, bytes.subarray(start, end)), () => element, out),
    fromJson(json) {
      const items = expectArray('a list', json);
      if (items.length !== dimension) {
        throw new InvalidRequestError(
          `List had incorrect size: expected ${dimension} but given ${items.length}; ${showJson(items)}`,
        );
      }
      return packVector(
        type,
        items.map((item) => itemFromJson(element, item, 'element in list')),
      );
    },
  };
  return type;
}
