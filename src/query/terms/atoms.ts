/** The terms without parts: constants, null and markers. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Constant, ConstantType, Marker } from '../../cql/ast.ts';
import type { DataType, NativeType } from '../../types/data-type.ts';
import { parseInteger } from '../../types/integers.ts';
import { comparatorOf } from '../../types/order.ts';
import { needsNormalizing, normalize } from '../../types/packing.ts';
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

const RECEIVERS: Readonly<Record<ConstantType, ReadonlySet<string>>> = {
  string: new Set(['ascii', 'text', 'inet', 'date', 'time', 'timestamp']),
  integer: new Set(
    'tinyint smallint int bigint counter varint decimal float double date time timestamp duration'.split(' '),
  ),
  float: new Set(['decimal', 'double', 'float']),
  boolean: new Set(['boolean']),
  duration: new Set(['duration']),
  uuid: new Set(['uuid', 'timeuuid']),
  hex: new Set(['blob']),
};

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
  if (target.kind !== 'native' || !RECEIVERS[type].has(target.cql)) {
    throw new InvalidRequestError(
      `Invalid ${type.toUpperCase()} constant (${text}) for "${receiver.name}" of type ${target.cql}`,
    );
  }
  if (target === TIMESTAMP && text.toLowerCase() === 'now')
    return constantTerm(TIMESTAMP.encode(context.env.clock.nowMs()));
  return constantTerm(target.parse(type === 'hex' ? text.slice(2) : text));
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
    return type.kind === 'tuple' || RECEIVERS[this.constant.type].has(type.cql);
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

export function markerExpression(marker: Marker, { context, selection }: Scope): Expression {
  const plan = (receiver: ColumnSpec): PlannedTerm => {
    const { type } = receiver;
    const index = context.variable(marker, selection ? partSpec(receiver, '[selection]', type) : receiver);
    if (type.kind !== 'tuple' && !needsNormalizing(type)) return { evaluate: (execution) => execution.values[index] };
    return {
      evaluate(execution) {
        const value = execution.values[index];
        if (value !== UNSET) return value && normalize(type, value);
        if (type.kind === 'tuple') throw new InvalidRequestError(`Invalid unset value for tuple ${receiver.name}`);
        return value;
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
