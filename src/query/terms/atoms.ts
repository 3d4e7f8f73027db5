/** The terms without parts: constants, null and markers. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Constant, ConstantType, Marker } from '../../cql/ast.ts';
import type { CollectionType, DataType, NativeType } from '../../types/data-type.ts';
import { parseInteger } from '../../types/integers.ts';
import { comparatorOf } from '../../types/order.ts';
import { needsNormalizing, normalItems, normalize } from '../../types/packing.ts';
import { parseTuple } from '../../types/tuples.ts';
import {
  ASCII,
  BIGINT,
  BOOLEAN,
  COUNTER,
  DECIMAL,
  DOUBLE,
  DURATION,
  INT,
  TEXT,
  TIMESTAMP,
  TIMEUUID,
  UUID,
  VARINT,
  BLOB,
} from '../../types/types.ts';
import { type ColumnSpec, UNSET } from '../api.ts';
import type { PlanContext } from '../context.ts';
import type { Fit } from '../functions/function.ts';
import { constantTerm, type Expression, type PlannedTerm, type Scope } from './expression.ts';
import { partSpec } from './receivers.ts';

/** Whether a constant of some kind may stand for a value of `type`. */
function receives({ cql }: NativeType, kind: ConstantType): boolean {
  switch (cql) {
    case 'text':
    case 'ascii':
    case 'inet':
      return kind === 'string';
    case 'int':
    case 'bigint':
    case 'counter':
    case 'smallint':
    case 'tinyint':
    case 'varint':
      return kind === 'integer';
    case 'double':
    case 'float':
    case 'decimal':
      return kind === 'float' || kind === 'integer';
    case 'timestamp':
    case 'date':
    case 'time':
      return kind === 'string' || kind === 'integer';
    case 'uuid':
    case 'timeuuid':
      return kind === 'uuid';
    case 'blob':
      return kind === 'hex';
    case 'boolean':
      return kind === 'boolean';
    case 'duration':
      return kind === 'duration' || kind === 'integer';
  }
}

/** The type that holds the constant exactly and is preferred among overloads. */
function naturalType({ type, text }: Constant): NativeType {
  switch (type) {
    case 'string':
      return Buffer.byteLength(text) === text.length ? ASCII : TEXT;
    case 'integer':
      return parseInteger(text, 32) !== undefined ? INT : parseInteger(text, 64) !== undefined ? BIGINT : VARINT;
    case 'float':
      return /[NI]/.test(text) || survivesAsDouble(text) ? DOUBLE : DECIMAL;
    case 'uuid':
      return text[14] === '1' ? TIMEUUID : UUID;
    default:
      return { boolean: BOOLEAN, duration: DURATION, hex: BLOB }[type];
  }
}

function survivesAsDouble(text: string): boolean {
  const double = Number(text);
  return Number.isFinite(double) && comparatorOf(DECIMAL)(DECIMAL.parse(text), DECIMAL.parse(String(double))) === 0;
}

export function planConstant({ type, text }: Constant, receiver: ColumnSpec, context: PlanContext): PlannedTerm {
  const target = receiver.type;
  if (target.kind === 'tuple' && type !== 'hex') return constantTerm(parseTuple(target, text));
  if (target.kind !== 'native' || !receives(target, type)) {
    throw new InvalidRequestError(
      `Invalid ${type.toUpperCase()} constant (${text}) for "${receiver.name}" of type ${target.cql}`,
    );
  }
  if (target === TIMESTAMP && text.toLowerCase() === 'now') return presentTime(context);
  return constantTerm(target.parse(type === 'hex' ? text.slice(2) : text));
}

/** No constant, since a plan may be kept and run again. */
function presentTime({ env }: PlanContext): PlannedTerm {
  return { evaluate: () => TIMESTAMP.encode(env.clock.nowMs()) };
}

/** A class, since a literal may hold many thousands. */
export class ConstantExpression implements Expression {
  readonly type = undefined;
  private natural: DataType | undefined = undefined;

  constructor(
    private readonly constant: Constant,
    private readonly context: PlanContext,
  ) {}

  get text(): string {
    const { type, text } = this.constant;
    return type === 'string' ? `'${text}'` : text;
  }

  get preferredType(): DataType {
    return (this.natural ??= naturalType(this.constant));
  }

  /** Whether it fits at all, which is cheaper to tell than how well. */
  suits(type: DataType): boolean {
    return type.kind === 'tuple' || (type.kind === 'native' && receives(type, this.constant.type));
  }

  fit(type: DataType): Fit {
    return !this.suits(type) ? 'none' : type === this.preferredType ? 'exact' : 'weak';
  }

  plan(receiver: ColumnSpec): PlannedTerm {
    return planConstant(this.constant, receiver, this.context);
  }
}

export const NULL_EXPRESSION: Expression = {
  text: 'NULL',
  type: undefined,
  preferredType: undefined,
  fit: () => 'weak',
  plan({ type }) {
    if (type === COUNTER) throw new InvalidRequestError('Invalid null value for counter increment/decrement');
    return constantTerm(null);
  },
};

function boundCollection(type: CollectionType, index: number): PlannedTerm {
  return {
    items({ values }) {
      const value = values[index];
      return value === null || value === UNSET ? value : normalItems(type, value);
    },
    evaluate({ values }) {
      const value = values[index];
      return value === null || value === UNSET ? value : normalize(type, value);
    },
  };
}

export function markerExpression(marker: Marker, { context, selection }: Scope): Expression {
  const plan = (receiver: ColumnSpec): PlannedTerm => {
    const { type } = receiver;
    const index = context.variable(marker, selection ? partSpec(receiver, '[selection]', type) : receiver);
    if (needsNormalizing(type)) return boundCollection(type, index);
    if (type.kind !== 'tuple') return { evaluate: (execution) => execution.values[index] };
    return {
      evaluate({ values }) {
        if (values[index] === UNSET) throw new InvalidRequestError(`Invalid unset value for tuple ${receiver.name}`);
        return values[index];
      },
    };
  };
  return {
    text: '?',
    type: undefined,
    preferredType: undefined,
    isMarker: true,
    hasMarker: true,
    fit: () => 'weak',
    plan,
  };
}
