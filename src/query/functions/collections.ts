/** Functions of one collection: its size, its keys or values, and the aggregates of its elements. */
import type { DataType } from '../../types/data-type.ts';
import { packItems, splitItems } from '../../types/packing.ts';
import { INT, isCollection, listOf, NUMBER_TYPES, setOf } from '../../types/types.ts';
import { extreme, totalOf } from './aggregates.ts';
import { type AggregateFunction, type Call, type Definitions, type ScalarFunction, strict } from './function.ts';
import { GenericCall } from './generic.ts';

function mapPart(call: Call, kind: 'set' | 'list'): ScalarFunction {
  const generic = new GenericCall(call, ['map']);
  const type = generic.typeOf(0);
  if (type.kind !== 'map') throw generic.mismatch(0, 'a map argument', type);
  const [returns, place] = kind === 'set' ? [setOf(type.key, true), 0] : [listOf(type.value, true), 1];
  return strict([type], returns, (map) =>
    packItems(
      kind,
      splitItems('map', map).filter((_, i) => i % 2 === place),
    ),
  );
}

function count(call: Call): ScalarFunction {
  const generic = new GenericCall(call, ['collection']);
  const type = generic.typeOf(0);
  if (!isCollection(type)) throw generic.mismatch(0, 'a collection argument', type);
  return strict([type], INT, (collection) => collection.subarray(0, 4));
}

function overElements(
  call: Call,
  required: string,
  aggregateOf: (element: DataType) => AggregateFunction | undefined,
): ScalarFunction {
  const generic = new GenericCall(call, ['numeric_set_or_list']);
  const type = generic.typeOf(0);
  const aggregate = type.kind === 'list' || type.kind === 'set' ? aggregateOf(type.element) : undefined;
  if (!aggregate) throw generic.mismatch(0, `a ${required} argument`, type);
  return strict([type], aggregate.returns, (collection) => {
    const accumulator = aggregate.start();
    for (const element of splitItems('list', collection)) accumulator.add(element);
    return accumulator.result();
  });
}

function total(call: Call, average: boolean): ScalarFunction {
  return overElements(call, 'numeric set/list', (element) =>
    element.kind === 'native' && NUMBER_TYPES.includes(element) ? totalOf(element, average) : undefined,
  );
}

export const COLLECTION_FUNCTIONS: Definitions = {
  map_keys: (call) => mapPart(call, 'set'),
  map_values: (call) => mapPart(call, 'list'),
  collection_count: count,
  collection_min: (call) => overElements(call, 'set or list', (element) => extreme(element, -1)),
  collection_max: (call) => overElements(call, 'set or list', (element) => extreme(element, 1)),
  collection_sum: (call) => total(call, false),
  collection_avg: (call) => total(call, true),
};
