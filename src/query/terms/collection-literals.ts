/** `[…]`, `{…}` and `{…: …}` as lists, vectors, sets and maps. */
import { InvalidRequestError } from '../../base/errors.ts';
import { acceptsValuesOf } from '../../types/compatibility.ts';
import type { CollectionType, DataType, VectorType } from '../../types/data-type.ts';
import { itemType, packCollection, packFields } from '../../types/packing.ts';
import { DURATION, INT, listOf, mapOf, setOf } from '../../types/types.ts';
import { packVector } from '../../types/vector.ts';
import { type BoundValue, type ColumnSpec, UNSET } from '../api.ts';
import { type Fit, worstFit } from '../functions/function.ts';
import { computedTerm, type Expression, type PlannedTerm, type Scope } from './expression.ts';
import { keySpec, valueSpec } from './receivers.ts';

/** Of the items' preferred types, the first that can hold them all. */
function commonType(items: readonly Expression[]): DataType | undefined {
  const types = [...new Map(items.map(({ preferredType }) => [preferredType?.cql, preferredType])).values()].filter(
    (type) => type !== undefined,
  );
  return types.find((wide) => types.every((type) => acceptsValuesOf(wide, type)));
}

function itemsFit(type: CollectionType | VectorType, items: readonly Expression[]): Fit {
  if (items.length === 0) return 'weak';
  return worstFit(items.map((item, i) => item.fit(type.kind === 'vector' ? type.element : itemType(type, i))));
}

function invalidLiteral(kind: string, receiver: ColumnSpec, detail = ''): InvalidRequestError {
  return new InvalidRequestError(`Invalid ${kind} literal for ${receiver.name} of type ${receiver.type.cql}${detail}`);
}

function isBytes(value: BoundValue): value is Buffer {
  return value !== null && value !== UNSET;
}

function pack(type: CollectionType | VectorType, values: readonly BoundValue[], { selection }: Scope): Buffer {
  if (values.every(isBytes)) return type.kind === 'vector' ? packVector(type, values) : packCollection(type, values);
  // A list of columns shows those that are null.
  if (selection && type.kind === 'list') {
    return Buffer.concat([
      INT.encode(values.length),
      packFields(values.map((value) => (isBytes(value) ? value : null))),
    ]);
  }
  throw new InvalidRequestError(`null is not supported inside ${type.kind === 'vector' ? 'vectors' : 'collections'}`);
}

/** A map's items are its keys and values in turn. */
function planItems(
  type: CollectionType | VectorType,
  items: readonly Expression[],
  receiver: ColumnSpec,
  scope: Scope,
): PlannedTerm {
  const invalid = (why: string) => new InvalidRequestError(`Invalid ${type.kind} literal for ${receiver.name}: ${why}`);
  const value = valueSpec(receiver, type);
  const key = type.kind === 'map' ? keySpec(receiver, type) : value;
  if (key.type === DURATION && (type.kind === 'set' || type.kind === 'map')) {
    throw new InvalidRequestError(
      `Durations are not allowed ${type.kind === 'set' ? 'inside sets' : 'as map keys'}: ${type.cql}`,
    );
  }
  const parts = items.map((item, i) => {
    const spec = i % 2 === 0 ? key : value;
    if (item.fit(spec.type) === 'none')
      throw invalid(`${spec === value ? 'value' : 'key'} ${item.text} is not of type ${spec.type.cql}`);
    if (item.hasMarker && !scope.selection && type.kind !== 'vector') {
      throw invalid('bind variables are not supported inside collection literals');
    }
    return item.plan(spec);
  });
  return computedTerm(parts, (values) => pack(type, values, scope));
}

export function textsOf(items: readonly Expression[]): string {
  return items.map((item) => item.text).join(', ');
}

export function listExpression(items: readonly Expression[], scope: Scope): Expression {
  const element = items.find((item) => item.type)?.type;
  return {
    text: `[${textsOf(items)}]`,
    type: element && listOf(element),
    get preferredType() {
      const common = commonType(items);
      return common && listOf(common);
    },
    arrayLength: items.length,
    fit: (type) =>
      type.kind === 'list' || (type.kind === 'vector' && type.dimension === items.length)
        ? itemsFit(type, items)
        : 'none',
    plan(receiver) {
      const { type } = receiver;
      if (type.kind !== 'list' && type.kind !== 'vector') {
        throw new InvalidRequestError(`Unexpected receiver type '${type.cql}'; only list and vector are expected`);
      }
      if (type.kind === 'vector' && type.dimension !== items.length) {
        throw invalidLiteral('vector', receiver, `; expected ${type.dimension} elements, but given ${items.length}`);
      }
      return planItems(type, items, receiver, scope);
    },
  };
}

export function setExpression(items: readonly Expression[], scope: Scope): Expression {
  const element = items.find((item) => item.type)?.type;
  const suits = (type: DataType): type is CollectionType =>
    type.kind === 'set' || (type.kind === 'map' && items.length === 0);
  return {
    text: `{${textsOf(items)}}`,
    type: element && setOf(element),
    get preferredType() {
      const common = commonType(items);
      return common && setOf(common);
    },
    fit: (type) => (suits(type) ? itemsFit(type, items) : 'none'),
    plan(receiver) {
      if (!suits(receiver.type)) throw invalidLiteral('set', receiver);
      return planItems(receiver.type, items, receiver, scope);
    },
  };
}

export function mapExpression(entries: readonly (readonly [Expression, Expression])[], scope: Scope): Expression {
  const items = entries.flat();
  return {
    text: `{${entries.map(([key, value]) => `${key.text}: ${value.text}`).join(', ')}}`,
    type: undefined,
    get preferredType() {
      const [key, value] = [0, 1].map((side) => commonType(entries.map((entry) => entry[side])));
      return key && value && mapOf(key, value);
    },
    fit: (type) => (type.kind === 'map' ? itemsFit(type, items) : 'none'),
    plan(receiver) {
      if (receiver.type.kind !== 'map') throw invalidLiteral('map', receiver);
      return planItems(receiver.type, items, receiver, scope);
    },
  };
}
