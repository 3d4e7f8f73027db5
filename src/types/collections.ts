/** Lists, sets and maps. The element types given here must be frozen already; `types.ts` sees to that. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import type { CollectionType, DataType, ListType, MapType, SetType, StoredElement } from './data-type.ts';
import type { Json } from './json-reader.ts';
import { QUOTE, writeAscii, writeJsonString } from './json-writer.ts';
import { expectArray, expectObject } from './json.ts';
import { decodeValue, EMPTY_VALUE, encodeValue, literalOf, writeJsonOf } from './native.ts';
import { writeTag } from './order.ts';
import { entriesOf, inOrder, itemType, packCollection, packItems, splitItems } from './packing.ts';
import { TIMEUUID } from './uuids.ts';

/** A key's JSON is escaped once more at each level of keys around it, so it can double at each. */
const MAX_JSON_KEY_BYTES = 4 * 2 ** 20;

/** What the three kinds do alike, as sequences of items. `self` is the type being built. */
function itemBehaviour(
  kind: CollectionType['kind'],
  parameters: readonly DataType[],
  frozen: boolean,
  self: () => CollectionType,
) {
  const cql = `${kind}<${parameters.map((parameter) => parameter.cql).join(', ')}>`;
  const assemble = (elements: readonly StoredElement[], out: Writer) => {
    out.i32(elements.length);
    for (const element of elements) {
      if (kind !== 'list') element.writePath(out);
      if (kind !== 'set') element.writeValue(out);
    }
  };
  const isMap = kind === 'map';
  const [even, odd = even] = parameters;
  return {
    cql: frozen ? `frozen<${cql}>` : cql,
    frozen,
    fixedBytes: undefined,
    multiCell: frozen ? undefined : { pathType: kind === 'list' ? TIMEUUID : parameters[0], assemble },
    validate(value: Buffer) {
      const items = splitItems(kind, value);
      for (let i = 0; i < items.length; i++) {
        if (i % 2 === 0) even.validate(items[i]);
        else odd.validate(items[i]);
      }
    },
    writeOrdered(value: Buffer, out: Writer) {
      if (!writeTag(value, out)) return;
      splitItems(kind, value).forEach((item, i) => itemType(self(), i).writeOrdered(item, out));
      out.u8(0);
    },
    fromJson: (json: Json) => packItems(kind, itemsFromJson(self(), json)),
    writeJson(bytes: Buffer, start: number, end: number, out: Writer) {
      writeAscii(isMap ? '{' : '[', out);
      for (let at = start + 4; at < end;) {
        if (at > start + 4) writeAscii(', ', out);
        if (isMap) {
          const keyOffset = out.length;
          at = writeJsonItem(even, bytes, at, out);
          if (out.bytes[out.placeOf(keyOffset)] !== QUOTE) quoteFrom(keyOffset, out);
          writeAscii(': ', out);
        }
        at = writeJsonItem(odd, bytes, at, out);
      }
      writeAscii(isMap ? '}' : ']', out);
    },
  };
}

/** Writes the item whose length is at `at`, and returns where the next begins. Only a selected list holds nulls. */
function writeJsonItem(type: DataType, bytes: Buffer, at: number, out: Writer): number {
  const size = bytes.readInt32BE(at);
  const start = at + 4;
  if (size > 0) type.writeJson(bytes, start, start + size, out);
  else writeJsonOf(type, size === 0 ? EMPTY_VALUE : null, out);
  return size > 0 ? start + size : start;
}

/** Turns the JSON that has been written since `offset` into a string, as an object's key must be. */
function quoteFrom(offset: number, out: Writer): void {
  if (out.length - offset > MAX_JSON_KEY_BYTES) {
    throw new InvalidRequestError(`A map's key may take at most ${MAX_JSON_KEY_BYTES / 2 ** 20} MiB as JSON`);
  }
  const json = Buffer.from(out.bytes.subarray(out.placeOf(offset), out.placeOf(out.length)));
  out.truncate(offset);
  writeJsonString(json, 0, json.length, out);
}

export function itemFromJson(type: DataType, json: Json, place: string): Buffer {
  if (json === null) throw new InvalidRequestError(`Invalid null ${place}`);
  return type.fromJson(json);
}

/** Sorted and without duplicates, unless they are a list's. */
export function itemsFromJson(type: CollectionType, json: Json): readonly Buffer[] {
  const items: Buffer[] = [];
  if (type.kind === 'map') {
    const { keys, values } = expectObject(json);
    for (let i = 0; i < keys.length; i++) {
      items.push(type.key.fromJson(keys[i]), itemFromJson(type.value, values[i], 'value in map'));
    }
  } else {
    const place = `element in ${type.kind}`;
    for (const item of expectArray(type.kind === 'list' ? 'a list' : 'a list (representing a set)', json)) {
      items.push(itemFromJson(type.element, item, place));
    }
  }
  return inOrder(type, items);
}

function sequenceBehaviour(kind: 'list' | 'set', element: DataType, frozen: boolean, self: () => CollectionType) {
  const show = (value: Buffer) =>
    splitItems(kind, value)
      .map((item) => literalOf(element, item))
      .join(', ');
  return {
    ...itemBehaviour(kind, [element], frozen, self),
    element,
    encode: (items: Iterable<unknown>) =>
      packCollection(
        self(),
        Array.from(items, (item) => encodeValue(element, item)),
      ),
    decode: (value: Buffer) => splitItems(kind, value).map((item) => decodeValue(element, item)),
    toLiteral: (value: Buffer) => (kind === 'list' ? `[${show(value)}]` : `{${show(value)}}`),
  };
}

export function listType(element: DataType, frozen: boolean): ListType {
  const type: ListType = { kind: 'list', protocolId: 0x20, ...sequenceBehaviour('list', element, frozen, () => type) };
  return type;
}

export function setType(element: DataType, frozen: boolean): SetType {
  const type: SetType = { kind: 'set', protocolId: 0x22, ...sequenceBehaviour('set', element, frozen, () => type) };
  return type;
}

export function mapType(key: DataType, value: DataType, frozen: boolean): MapType {
  const type: MapType = {
    kind: 'map',
    protocolId: 0x21,
    key,
    value,
    ...itemBehaviour('map', [key, value], frozen, () => type),
    encode: (map) =>
      packCollection(
        type,
        [...map].flatMap(([k, v]) => [encodeValue(key, k), encodeValue(value, v)]),
      ),
    decode: (map) =>
      entriesOf(splitItems('map', map)).map((entry) => [decodeValue(key, entry.path), decodeValue(value, entry.value)]),
    toLiteral(map) {
      const entries = entriesOf(splitItems('map', map));
      return `{${entries.map((entry) => `${literalOf(key, entry.path)}: ${literalOf(value, entry.value)}`).join(', ')}}`;
    },
  };
  return type;
}
