/** `count`, `min`, `max`, `sum` and `avg`. Sums and averages keep their input's type, and start from zero. */
import type { DataType, NativeType } from '../../types/data-type.ts';
import { decodeInt64 } from '../../types/integers.ts';
import { comparatorOf } from '../../types/order.ts';
import { BIGINT, BLOB, DECIMAL, NUMBER_TYPES, VARINT } from '../../types/types.ts';
import { add, divideToScale, subtract, whole, ZERO } from './decimal-math.ts';
import type { Accumulator, AggregateFunction, Call, Definitions } from './function.ts';
import { GenericCall } from './generic.ts';
import { isFloat, readDouble, readInteger, writeFloat, writeInteger } from './numbers.ts';

function counter(parameters: readonly DataType[]): AggregateFunction {
  const start = (): Accumulator => {
    let count = 0;
    return {
      add(value) {
        if (value !== null || parameters.length === 0) count++;
      },
      result: () => BIGINT.encode(count),
    };
  };
  return { kind: 'aggregate', parameters, returns: BIGINT, start };
}

export const COUNT_ROWS = counter([]);

/** The greatest value when `sign` is 1, the least when it is -1. */
export function extreme(type: DataType, sign: number): AggregateFunction {
  const compare = comparatorOf(type);
  const start = (): Accumulator => {
    let best: Buffer | null = null;
    return {
      add(value) {
        if (value !== null && (best === null || sign * compare(value, best) > 0)) best = Buffer.from(value);
      },
      result: () => best,
    };
  };
  return { kind: 'aggregate', parameters: [type], returns: type, start };
}

/** Adds in a double while that is exact, and moves what is not to a `bigint`. */
function integerTotal(type: NativeType, average: boolean): Accumulator {
  let small = 0;
  let large = 0n;
  let count = 0;
  return {
    add(value) {
      if (!value?.length) return;
      count++;
      const term =
        type === VARINT
          ? readInteger(type, value)
          : value.length === 8
            ? decodeInt64(value)
            : value.readIntBE(0, value.length);
      if (typeof term === 'number' && Number.isSafeInteger(small + term)) small += term;
      else large += BigInt(term);
    },
    result: () => writeInteger(type, (large + BigInt(small)) / BigInt(average ? count || 1 : 1)),
  };
}

/** Kahan's summation. An average also keeps a sum scaled down, in case the true one overflows. */
function floatTotal(type: NativeType, average: boolean): Accumulator {
  const SHRINK = 2 ** -64;
  let sum = 0;
  let lost = 0;
  let shrunk = 0;
  let count = 0;
  return {
    add(value) {
      if (!value?.length) return;
      const term = readDouble(type, value);
      const next = sum + (term - lost);
      lost = next - sum - (term - lost);
      sum = next;
      shrunk += term * SHRINK;
      count++;
    },
    result() {
      const divisor = average ? count || 1 : 1;
      return writeFloat(type, Number.isFinite(sum + lost) ? (sum + lost) / divisor : shrunk / divisor / SHRINK);
    },
  };
}

/** An average moves by a rounded step at each value, as Cassandra's does. */
function decimalTotal(_: NativeType, average: boolean): Accumulator {
  let total = ZERO;
  let count = 0n;
  return {
    add(value) {
      if (!value?.length) return;
      const term = average ? subtract(DECIMAL.decode(value), total) : DECIMAL.decode(value);
      total = add(total, average ? divideToScale(term, whole(++count), term.scale, 'half-even') : term);
    },
    result: () => DECIMAL.encode(total),
  };
}

export function totalOf(type: NativeType, average: boolean): AggregateFunction {
  const start = type === DECIMAL ? decimalTotal : isFloat(type) ? floatTotal : integerTotal;
  return { kind: 'aggregate', parameters: [type], returns: type, start: () => start(type, average) };
}

function extremeFor(call: Call, sign: number): AggregateFunction {
  return extreme(new GenericCall(call, ['any']).typeOf(0, call.receiver), sign);
}

export const AGGREGATES: Definitions = {
  count: [counter([BLOB])],
  count_rows: [COUNT_ROWS],
  countRows: [COUNT_ROWS],
  min: (call) => extremeFor(call, -1),
  max: (call) => extremeFor(call, 1),
  sum: NUMBER_TYPES.map((type) => totalOf(type, false)),
  avg: NUMBER_TYPES.map((type) => totalOf(type, true)),
};
