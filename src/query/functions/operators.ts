/** The arithmetic operators, which are overloaded functions under names that start with an underscore. */
import { ClientError, FunctionFailureError, messageOf } from '../../base/errors.ts';
import type { ArithmeticOperator } from '../../cql/ast.ts';
import type { Decimal } from '../../types/big-numbers.ts';
import type { DataType, NativeType } from '../../types/data-type.ts';
import {
  ASCII,
  BIGINT,
  DATE,
  DECIMAL,
  DOUBLE,
  DURATION,
  FLOAT,
  INT,
  NUMBER_TYPES,
  SMALLINT,
  TEXT,
  TIMESTAMP,
  TINYINT,
  VARINT,
} from '../../types/types.ts';
import * as decimals from './decimal-math.ts';
import { type Definitions, type ScalarFunction, strict } from './function.ts';
import {
  decimalOf,
  isFloat,
  readDecimal,
  readDouble,
  readInteger,
  sizeOf,
  writeFloat,
  writeInteger,
} from './numbers.ts';
import { shiftTime } from './time.ts';

export const OPERATOR_NAMES: Readonly<Record<ArithmeticOperator, string>> = {
  '+': '_add',
  '-': '_substract',
  '*': '_multiply',
  '/': '_divide',
  '%': '_modulo',
};

export const NEGATION = '_negate';

interface Arithmetic {
  integer(a: bigint, b: bigint): bigint;
  float(a: number, b: number): number;
  decimal(a: Decimal, b: Decimal): Decimal;
}

const ARITHMETIC: Readonly<Record<ArithmeticOperator, Arithmetic>> = {
  '+': { integer: (a, b) => a + b, float: (a, b) => a + b, decimal: decimals.add },
  '-': { integer: (a, b) => a - b, float: (a, b) => a - b, decimal: decimals.subtract },
  '*': { integer: (a, b) => a * b, float: (a, b) => a * b, decimal: decimals.multiply },
  '/': { integer: (a, b) => a / b, float: (a, b) => a / b, decimal: decimals.divide },
  '%': { integer: (a, b) => a % b, float: (a, b) => a % b, decimal: decimals.remainder },
};

/** The narrowest type as wide as both, with a fraction if either has one. */
function resultType(left: NativeType, right: NativeType): NativeType {
  const fractional = [left, right].some((type) => isFloat(type) || type === DECIMAL);
  const ladder: NativeType[] = fractional ? [FLOAT, DOUBLE, DECIMAL] : [TINYINT, SMALLINT, INT, BIGINT, VARINT];
  return ladder.find((type) => sizeOf(type) >= Math.max(sizeOf(left), sizeOf(right)))!;
}

/** An operand of fixed size passes through a double, as in Cassandra, which shows in the result's scale. */
function decimalOperand(type: NativeType, value: Buffer): Decimal {
  return sizeOf(type) === Infinity ? readDecimal(type, value) : decimalOf(readDouble(type, value));
}

function operation(
  operator: ArithmeticOperator,
  left: NativeType,
  right: NativeType,
  returns: NativeType,
  compute: (a: Buffer, b: Buffer) => Buffer,
): ScalarFunction {
  return strict([left, right], returns, (a, b) => {
    try {
      return compute(a, b);
    } catch (error) {
      if (!(error instanceof RangeError || error instanceof ClientError)) throw error;
      const message = `the operation '${left.cql} ${operator} ${right.cql}' failed: ${messageOf(error)}`;
      throw new FunctionFailureError(message, OPERATOR_NAMES[operator], [left.cql, right.cql]);
    }
  });
}

function numeric(operator: ArithmeticOperator, left: NativeType, right: NativeType): ScalarFunction {
  const returns = resultType(left, right);
  const arithmetic = ARITHMETIC[operator];
  const round = returns === FLOAT ? Math.fround : Number;
  return operation(operator, left, right, returns, (a, b) => {
    if (isFloat(returns))
      return writeFloat(returns, arithmetic.float(round(readDouble(left, a)), round(readDouble(right, b))));
    if (returns === DECIMAL)
      return DECIMAL.encode(arithmetic.decimal(decimalOperand(left, a), decimalOperand(right, b)));
    const second = readInteger(right, b);
    if (second === 0n && (operator === '/' || operator === '%')) {
      throw new RangeError(returns === VARINT ? 'BigInteger divide by zero' : '/ by zero');
    }
    return writeInteger(returns, arithmetic.integer(readInteger(left, a), second));
  });
}

function overloads(operator: ArithmeticOperator): ScalarFunction[] {
  const all = NUMBER_TYPES.flatMap((left) => NUMBER_TYPES.map((right) => numeric(operator, left, right)));
  if (operator !== '+' && operator !== '-') return all;
  for (const type of [TIMESTAMP, DATE]) {
    all.push(
      operation(operator, type, DURATION, type, (time, by) => shiftTime(type, time, by, operator === '+' ? 1n : -1n)),
    );
  }
  for (const left of operator === '+' ? [TEXT, ASCII] : []) {
    for (const right of [TEXT, ASCII]) {
      all.push(operation(operator, left, right, left === right ? left : TEXT, (a, b) => Buffer.concat([a, b])));
    }
  }
  return all;
}

const ADDITIONS = overloads('+');

/** The `+` of two numbers or two strings of this type, if it is either. */
export function additionOf(type: DataType): ScalarFunction | undefined {
  return ADDITIONS.find(({ parameters }) => parameters.every((parameter) => parameter === type));
}

function negation(type: NativeType): ScalarFunction {
  return strict([type], type, (value) => {
    if (isFloat(type)) return writeFloat(type, -readDouble(type, value));
    if (type === DECIMAL) return DECIMAL.encode(decimals.negate(DECIMAL.decode(value)));
    return writeInteger(type, -readInteger(type, value));
  });
}

export const OPERATORS: Definitions = {
  [OPERATOR_NAMES['+']]: ADDITIONS,
  ...Object.fromEntries(
    (['-', '*', '/', '%'] as const).map((operator) => [OPERATOR_NAMES[operator], overloads(operator)]),
  ),
  [NEGATION]: NUMBER_TYPES.map(negation),
};
