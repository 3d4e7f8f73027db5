/** When the values of one type may stand where another is expected. */
import type { DataType, NativeName } from './data-type.ts';
import { isCollection, subtypesOf } from './types.ts';

/** For a native type, the others whose every value is also one of its own. */
const READS: Partial<Record<NativeName, readonly NativeName[]>> = {
  text: ['ascii'],
  bigint: ['timestamp'],
  timestamp: ['bigint'],
  varint: ['int', 'bigint', 'timestamp'],
  date: ['int'],
  time: ['bigint'],
  uuid: ['timeuuid'],
};

export function sameType(a: DataType, b: DataType): boolean {
  return a.cql === b.cql;
}

/** Whether every value of `given` is a value of `receiver`. Freezing makes no difference to a value. */
export function acceptsValuesOf(receiver: DataType, given: DataType): boolean {
  if (receiver.cql === 'blob' || sameType(receiver, given)) return true;
  if (receiver.kind === 'native') return given.kind === 'native' && (READS[receiver.cql]?.includes(given.cql) ?? false);
  if (receiver.kind !== given.kind || receiver.kind === 'vector') return false;
  const [ours, theirs] = [subtypesOf(receiver), subtypesOf(given)];
  const sorted = isCollection(receiver) && receiver.kind !== 'list';
  return (
    theirs.length <= ours.length &&
    theirs.every((inner, i) => (sorted && i === 0 ? keepsOrderOf : acceptsValuesOf)(ours[i], inner))
  );
}

/** Whether `receiver` also sorts the values of `given` as `given` does. */
function keepsOrderOf(receiver: DataType, given: DataType): boolean {
  if (sameType(receiver, given)) return true;
  if (given.cql === 'ascii' || given.cql === 'text') return acceptsValuesOf(receiver, given);
  if (receiver.kind === 'native' || !acceptsValuesOf(receiver, given)) return false;
  const ours = subtypesOf(receiver);
  return subtypesOf(given).every((inner, i) => keepsOrderOf(ours[i], inner));
}
