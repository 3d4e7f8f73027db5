/** `[…]`, `{…}` and `{…: …}` as lists, vectors, sets and maps. */
import { InvalidRequestError } from '../../base/errors.ts';
import { acceptsValuesOf } from '../../types/compatibility.ts';
import type { CollectionType, DataType, VectorType } from '../../types/data-type.ts';
import { inOrder, itemType, packCollection, packFields, packItems } from '../../types/packing.ts';
import { DURATION, INT, listOf, mapOf, setOf } from '../../types/types.ts';
import { packVector } from '../../types/vector.ts';
import type { BoundValue, ColumnSpec } from '../api.ts';
import { type Fit, worstFit } from '../functions/function.ts';
import { ConstantExpression } from './atoms.ts';
import { computedTerm, type Expression, type PlannedTerm, type Scope, textsOf } from './expression.ts';
import { keySpec, valueSpec } from './receivers.ts';

/** Of the items' preferred types, the first that can hold them all. */
function commonType(items: readonly Expression[]): DataType | undefined {
  const types = [...new Map(items.map(({ preferredType }) => [preferredType?.cql, preferredType])).values()].filter(
    (type) => type !== undefined,
  );
  return types.find((wide) => types.every((type) => acceptsValuesOf(wide, type)));
}

function invalidLiteral(kind: string, receiver: ColumnSpec, detail = ''): InvalidRequestError {
  return new InvalidRequestError(`Invalid ${kind} literal for ${receiver.name} of type ${receiver.type.cql}${detail}`);
}

function isBytes(value: BoundValue | undefined): value is Buffer {
  return typeof value === 'object' && value !== null;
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
    if (item instanceof ConstantExpression ? !item.suits(spec.type) : item.fit(spec.type) === 'none')
      throw invalid(`${spec === value ? 'value' : 'key'} ${item.text} is not of type ${spec.type.cql}`);
    if (item.hasMarker && !scope.selection && type.kind !== 'vector') {
      throw invalid('bind variables are not supported inside collection literals');
    }
    return item.plan(spec);
  });
  const constants = parts.map((part) => part.constant);
  if (type.kind !== 'vector' && constants.every(isBytes)) return new ConstantCollection(type, inOrder(type, constants));
  return computedTerm(parts, (values) => pack(type, values, scope));
}

/** It is packed only on demand, since a column that is not frozen takes the items one by one. */
class ConstantCollection implements PlannedTerm {
  private packed: Buffer | undefined = undefined;

  constructor(
    private readonly type: CollectionType,
    private readonly sorted: readonly Buffer[],
  ) {}

  get constant(): Buffer {
    return (this.packed ??= packItems(this.type.kind, this.sorted));
  }

  items(): readonly Buffer[] {
    return this.sorted;
  }

  evaluate(): Buffer {
    return this.constant;
  }
}

/** Its text and types are worked out only on demand, since a write needs none of them. */
abstract class CollectionLiteral implements Expression {
  abstract readonly text: string;
  abstract readonly type: DataType | undefined;
  abstract readonly preferredType: DataType | undefined;

  constructor(
    protected readonly items: readonly Expression[],
    protected readonly scope: Scope,
  ) {}

  abstract plan(receiver: ColumnSpec): PlannedTerm;
  protected abstract suits(type: DataType): type is CollectionType | VectorType;

  fit(type: DataType): Fit {
    if (!this.suits(type)) return 'none';
    if (this.items.length === 0) return 'weak';
    return worstFit(this.items.map((item, i) => item.fit(type.kind === 'vector' ? type.element : itemType(type, i))));
  }

  protected get itemType(): DataType | undefined {
    for (const { type } of this.items) if (type) return type;
    return undefined;
  }
}

export class ListLiteral extends CollectionLiteral {
  readonly arrayLength = this.items.length;

  get text(): string {
    return `[${textsOf(this.items)}]`;
  }

  get type(): DataType | undefined {
    const element = this.itemType;
    return element && listOf(element);
  }

  get preferredType(): DataType | undefined {
    const common = commonType(this.items);
    return common && listOf(common);
  }

  plan(receiver: ColumnSpec): PlannedTerm {
    const { type } = receiver;
    const { items } = this;
    if (type.kind !== 'list' && type.kind !== 'vector') {
      throw new InvalidRequestError(`Unexpected receiver type '${type.cql}'; only list and vector are expected`);
    }
    if (type.kind === 'vector' && type.dimension !== items.length) {
      throw invalidLiteral('vector', receiver, `; expected ${type.dimension} elements, but given ${items.length}`);
    }
    return planItems(type, items, receiver, this.scope);
  }

  protected suits(type: DataType): type is CollectionType | VectorType {
    return type.kind === 'list' || (type.kind === 'vector' && type.dimension === this.items.length);
  }
}

export class SetLiteral extends CollectionLiteral {
  get text(): string {
    return `{${textsOf(this.items)}}`;
  }

  get type(): DataType | undefined {
    const element = this.itemType;
    return element && setOf(element);
  }

  get preferredType(): DataType | undefined {
    const common = commonType(this.items);
    return common && setOf(common);
  }

  plan(receiver: ColumnSpec): PlannedTerm {
    if (!this.suits(receiver.type)) throw invalidLiteral('set', receiver);
    return planItems(receiver.type, this.items, receiver, this.scope);
  }

  protected suits(type: DataType): type is CollectionType {
    return type.kind === 'set' || (type.kind === 'map' && this.items.length === 0);
  }
}

/** Its items are its keys and values in turn. */
export class MapLiteral extends CollectionLiteral {
  readonly type = undefined;

  get text(): string {
    return `{${textsOf(this.items, ': ')}}`;
  }

  get preferredType(): DataType | undefined {
    const [key, value] = [0, 1].map((side) => commonType(this.items.filter((_, i) => i % 2 === side)));
    return key && value && mapOf(key, value);
  }

  plan(receiver: ColumnSpec): PlannedTerm {
    if (!this.suits(receiver.type)) throw invalidLiteral('map', receiver);
    return planItems(receiver.type, this.items, receiver, this.scope);
  }

  protected suits(type: DataType): type is CollectionType {
    return type.kind === 'map';
  }
}
