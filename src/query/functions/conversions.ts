/** Casts between native types, and the functions that view a value as a blob or a blob as a value. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { NativeType } from '../../types/data-type.ts';
import {
  ASCII,
  BLOB,
  BOOLEAN,
  COUNTER,
  DATE,
  INET,
  NATIVE_TYPES,
  NUMBER_TYPES,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMEUUID,
  UUID,
} from '../../types/types.ts';
import { type Definitions, type ScalarFunction, strict } from './function.ts';
import { convert } from './numbers.ts';
import { timeConversions } from './time.ts';

const PRINTABLE = [...NUMBER_TYPES, INET, BOOLEAN, TIMEUUID, TIMESTAMP, DATE, TIME, UUID];

function toString(sources: readonly NativeType[], to: NativeType): ScalarFunction[] {
  return sources.map((from) => strict([from], to, (value) => Buffer.from(from.format(value))));
}

function toNumber(to: NativeType): ScalarFunction[] {
  return NUMBER_TYPES.filter((from) => from !== to).map((from) =>
    strict([from], to, (value) => convert(from, to, value)),
  );
}

export const CASTS: Definitions = {
  ...Object.fromEntries(NUMBER_TYPES.filter((to) => to !== COUNTER).map((to) => [`cast_as_${to.cql}`, toNumber(to)])),
  cast_as_ascii: toString(PRINTABLE, ASCII),
  cast_as_text: toString([...PRINTABLE, ASCII], TEXT),
  cast_as_date: timeConversions([TIMEUUID, TIMESTAMP], DATE),
  cast_as_timestamp: timeConversions([TIMEUUID, DATE], TIMESTAMP),
};

function fromBlob(name: string, returns: NativeType): ScalarFunction {
  return strict([BLOB], returns, (value) => {
    try {
      returns.validate(value);
      return value;
    } catch {
      throw new InvalidRequestError(
        `In call to function system.${name}, value ${BLOB.toLiteral(value)} is not a valid binary representation for type ${returns.cql}`,
      );
    }
  });
}

/** Under their new and old names. */
export const BLOB_CONVERSIONS: Definitions = Object.fromEntries(
  [...NATIVE_TYPES]
    .filter(([, type]) => type !== BLOB)
    .flatMap(([name, type]) => {
      const toBlob: ScalarFunction = { kind: 'scalar', parameters: [type], returns: BLOB, run: ([value]) => value };
      return [
        ...[`${name}_as_blob`, `${name}asblob`].map((alias) => [alias, [toBlob]] as const),
        ...[`blob_as_${name}`, `blobas${name}`].map((alias) => [alias, [fromBlob(alias, type)]] as const),
      ];
    }),
);
