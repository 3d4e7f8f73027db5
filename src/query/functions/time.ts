/** Conversions between `timeuuid`, `timestamp` and `date`, and their arithmetic with durations. */
import { InvalidRequestError } from '../../base/errors.ts';
import { addMonths, calendarDayOf, MS_PER_DAY, splitMillis } from '../../types/calendar.ts';
import type { NativeType } from '../../types/data-type.ts';
import { NANOS_PER_DAY } from '../../types/date-time.ts';
import { type Duration, isNegative } from '../../types/duration.ts';
import { BIGINT, DATE, DURATION, TIME, TIMESTAMP, TIMEUUID } from '../../types/types.ts';
import { millisOfTimeuuid, TICKS_PER_MS, timeuuidAt } from '../../types/uuids.ts';
import { type Definitions, type ScalarFunction, strict } from './function.ts';

const DAY_MS = BigInt(MS_PER_DAY);
const NANOS_PER_MS = 1_000_000n;

function readMillis(type: NativeType, value: Buffer): bigint {
  if (type === TIMEUUID) return BigInt(millisOfTimeuuid(value));
  return type === DATE ? BigInt(DATE.decode(value)) * DAY_MS : value.readBigInt64BE();
}

/** As in Cassandra, a time before 1970 goes to the date nearer to 1970. */
function writeMillis(type: NativeType, millis: bigint): Buffer {
  return type === DATE ? DATE.encode(Number(millis / DAY_MS)) : TIMESTAMP.encode(BigInt.asIntN(64, millis));
}

/** All of a duration but its months. */
function fixedMillis({ days, nanoseconds }: Duration): bigint {
  return days * DAY_MS + nanoseconds / NANOS_PER_MS;
}

function isFinerThan(type: NativeType, { nanoseconds }: Duration): boolean {
  return (type === DATE ? nanoseconds : nanoseconds % NANOS_PER_MS) !== 0n;
}

export function shiftTime(type: NativeType, time: Buffer, by: Buffer, sign: bigint): Buffer {
  const duration = DURATION.decode(by);
  if (isFinerThan(type, duration)) {
    const unit = type === DATE ? 'day' : 'millisecond';
    throw new InvalidRequestError(`The duration must have a ${unit} precision. Was: ${DURATION.format(by)}`);
  }
  return writeMillis(
    type,
    addMonths(readMillis(type, time), Number(sign * duration.months)) + sign * fixedMillis(duration),
  );
}

function checkForward(step: Duration): void {
  if (isNegative(step)) throw new InvalidRequestError('Negative durations are not supported by the floor function');
}

function monthNumber(millis: bigint): number {
  const { year, month } = calendarDayOf(splitMillis(millis)[0]);
  return 12 * year + month;
}

/** The last of `start`, `start + step`, … that is not after `time`. */
function floorMillis(time: bigint, step: Duration, start: bigint): bigint {
  if (start > time) throw new InvalidRequestError('The floor function starting time is greater than the provided time');
  checkForward(step);
  const [months, fixed] = [Number(step.months), fixedMillis(step)];
  if (months === 0) return fixed === 0n ? time : time - ((time - start) % fixed);
  const after = (steps: number) => addMonths(start, steps * months) + BigInt(steps) * fixed;
  let high = Math.floor((monthNumber(time) - monthNumber(start)) / months);
  // For whole months, Cassandra looks only at the month in which `time` lies.
  let low = fixed === 0n ? high : 0;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (after(middle) > time) high = middle - 1;
    else low = middle;
  }
  return after(low);
}

function floors(type: NativeType, returns: NativeType): ScalarFunction[] {
  const compute = (time: Buffer, by: Buffer, start?: Buffer) => {
    const step = DURATION.decode(by);
    if (isFinerThan(returns, step)) {
      const [floor, unit] = returns === DATE ? ['floor on date values', 'day'] : ['floor', 'millisecond'];
      throw new InvalidRequestError(
        `The ${floor} cannot be computed for the ${DURATION.format(by)} duration as precision is below 1 ${unit}`,
      );
    }
    return writeMillis(returns, floorMillis(readMillis(type, time), step, start ? readMillis(returns, start) : 0n));
  };
  return [strict([type, DURATION], returns, compute), strict([type, DURATION, returns], returns, compute)];
}

const FLOOR_OF_TIME = strict([TIME, DURATION], TIME, (time, by) => {
  const step = DURATION.decode(by);
  checkForward(step);
  if (step.months !== 0n || step.days !== 0n || step.nanoseconds > NANOS_PER_DAY) {
    throw new InvalidRequestError('For time values, the floor can only be computed for durations smaller that a day');
  }
  const nanos = time.readBigInt64BE();
  return step.nanoseconds === 0n ? time : TIME.encode(nanos - (nanos % step.nanoseconds));
});

function monotonic(scalar: ScalarFunction): ScalarFunction {
  return { ...scalar, monotonic: true };
}

export function timeConversions(sources: readonly NativeType[], to: NativeType): ScalarFunction[] {
  return sources.map((from) => monotonic(strict([from], to, (value) => writeMillis(to, readMillis(from, value)))));
}

/** The least and greatest tails in a timeuuid's order, whose bytes are signed. */
const LEAST_TAIL = Buffer.alloc(8, 0x80);
const GREATEST_TAIL = Buffer.alloc(8, 0x7f);

export function leastTimeuuid(millis: bigint): Buffer {
  return timeuuidAt(millis * TICKS_PER_MS, LEAST_TAIL);
}

export const TIME_FUNCTIONS: Definitions = {
  min_timeuuid: [strict([TIMESTAMP], TIMEUUID, (time) => leastTimeuuid(time.readBigInt64BE()))],
  max_timeuuid: [
    strict([TIMESTAMP], TIMEUUID, (time) =>
      timeuuidAt((time.readBigInt64BE() + 1n) * TICKS_PER_MS - 1n, GREATEST_TAIL),
    ),
  ],
  to_date: timeConversions([TIMEUUID, TIMESTAMP], DATE),
  to_timestamp: timeConversions([TIMEUUID, DATE], TIMESTAMP),
  to_unix_timestamp: timeConversions([TIMEUUID, TIMESTAMP, DATE], BIGINT),
  floor: [...floors(TIMESTAMP, TIMESTAMP), ...floors(TIMEUUID, TIMESTAMP), ...floors(DATE, DATE), FLOOR_OF_TIME].map(
    monotonic,
  ),
};
