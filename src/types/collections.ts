/** Lists, sets and maps. The element types given here must be frozen already; `types.ts` sees to that. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import type { CollectionType, DataType, ListType, MapType, SetType, StoredElement } from './data-type.ts';
import { expectArray, expectObject, type Json, quoteJson } from './json.ts';
import { decodeValue, encodeValue, jsonOf, literalOf } from './native.ts';
import { writeTag } from './order.ts';
import { entriesOf, itemType, packCollection, splitItems } from './packing.ts';
import { TIMEUUID } from './uuids.ts';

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
  return {
    cql: frozen ? `frozen<${cql}>` : cql,
    frozen,
    fixedBytes: undefined,
    multiCell: frozen ? undefined : { pathType: kind === 'list' ? TIMEUUID : parameters[0], assemble },
    validate(value: Buffer) {
      const items = splitItems(kind, value);
      for (let i = 0; i < items.length; i++) parameters[i % parameters.length].validate(items[i]);
    },
    writeOrdered(value: Buffer, out: Writer) {
      if (!writeTag(value, out)) return;
      splitItems(kind, value).forEach((item, i) => itemType(self(), i).writeOrdered(item, out));
      out.u8(0);
    },
  };
}

export function itemFromJson(type: DataType, json: Json, place: string): Buffer {
  if (json === null) throw new InvalidRequestError(`Invalid null ${place}`);
  return type.fromJson(json);
}

function sequenceBehaviour(kind: 'list' | 'set', element: DataType, frozen: boolean, self: () => CollectionType) {
  const show = (value: Buffer, form: typeof jsonOf) =>
    splitItems(kind, value)
      .map((item) => form(element, item))
      .join(', ');
  const expected = kind === 'list' ? 'a list' : 'a list (representing a set)';
  return {
    ...itemBehaviour(kind, [element], frozen, self),
    element,
    encode: (items: Iterable<unknown>) =>
      packCollection(
        self(),
        Array.from(items, (item) => encodeValue(element, item)),
      ),
    decode: (value: Buffer) => splitItems(kind, value).map((item) => decodeValue(element, item)),
    toLiteral: (value: Buffer) => (kind === 'list' ? `[${show(value, literalOf)}]` : `{${show(value, literalOf)}}`),
    toJson: (value: Buffer) => `[${show(value, jsonOf)}]`,
    fromJson: (json: Json) =>
      packCollection(
        self(),
        expectArray(expected, json).map((item) => itemFromJson(element, item, `element in ${kind}`)),
      ),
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
  const jsonKey = (_: DataType, path: Buffer) => {
    const json = jsonOf(key, path);
    return json[0] === '"' ? json : quoteJson(json);
  };
  const show = (map: Buffer, keyForm: typeof jsonKey, form: typeof jsonOf) => {
    const items = splitItems('map', map);
    let text = '';
    for (let i = 0; i < items.length; i += 2) {
      text += `${i === 0 ? '' : ', '}${keyForm(key, items[i])}: ${form(value, items[i + 1])}`;
    }
    return `{${text}}`;
  };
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
    toLiteral: (map) => show(map, literalOf, literalOf),
    toJson: (map) => show(map, jsonKey, jsonOf),
    fromJson(json) {
      const items: Buffer[] = [];
      expectObject(json).forEach((v, k) => items.push(key.fromJson(k), itemFromJson(value, v, 'value in map')));
      return packCollection(type, items);
    },
  };
  return type;
}
