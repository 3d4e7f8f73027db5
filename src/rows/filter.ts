/** Conditions on live rows. An index may spare a read some rows, but these decide which match. */
import { compareBytes, Slice } from '../base/slice.ts';
import { Writer } from '../base/writer.ts';
import type { Column } from '../schema/table.ts';
import type { CollectionType, DataType } from '../types/data-type.ts';
import { sortKeyOf } from '../types/order.ts';
import { entriesOf, splitItems } from '../types/packing.ts';
import { partitionLength, partitionOf, type Span } from './keys.ts';
import type { LiveRow } from './read.ts';
import type { Fold } from './terms.ts';

export type FilterOperator = '=' | '<' | '<=' | '>' | '>=';

/** `fold` is applied to both sides of a comparison of values, or of a map's keys. */
type ColumnFilter = { readonly column: Column; readonly fold?: Fold } & (
  | { readonly kind: 'compare'; readonly operator: FilterOperator; readonly value: Buffer }
  | { readonly kind: 'in'; readonly values: readonly Buffer[] }
  /** A collection has an element with this value, this key, or both. Only a map has keys. */
  | { readonly kind: 'contains'; readonly type: CollectionType; readonly key?: Buffer; readonly value?: Buffer }
);

export type Filter =
  | ColumnFilter
  /** The row's key, without its partition, is in one of the spans. They are in order. */
  | { readonly kind: 'clustering'; readonly spans: readonly Span[] };

/** Says that a row matches, or else where a read in key order may look for one that does. */
export type Judge = (row: LiveRow) => 'match' | 'continue' | 'skip-partition' | Slice;

/** A seek costs about as much as passing over this many rows. */
const MISSES_BEFORE_SEEK = 4;

const ORDER_TESTS: Record<FilterOperator, (order: number) => boolean> = {
  '=': (order) => order === 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export function judgeOf(filter: Filter): Judge {
  if (filter.kind === 'clustering') return clusteringJudge(filter.spans);
  const { column } = filter;
  const test = valueTest(filter);
  const miss = column.kind === 'partition_key' || column.kind === 'static' ? 'skip-partition' : 'continue';
  return (row) => {
    const value = row.value(column);
    return value !== null && test(value) ? 'match' : miss;
  };
}

function valueTest(filter: ColumnFilter): (value: Buffer) => boolean {
  if (filter.kind === 'compare') return comparesTo(filter.column.type, filter.operator, filter.value, filter.fold);
  if (filter.kind === 'in') {
    const sortKey = sortKeyOf(filter.column.type);
    const wanted = new Set(filter.values.map(sortKey));
    return (value) => wanted.has(sortKey(value));
  }
  const { type } = filter;
  const hasValue = comparesTo(type.kind === 'map' ? type.value : type.element, '=', filter.value, filter.fold);
  if (type.kind !== 'map') return (collection) => splitItems(type.kind, collection).some(hasValue);
  const hasKey = comparesTo(type.key, '=', filter.key, filter.fold);
  return (map) => entriesOf(splitItems('map', map)).some(({ path, value }) => hasKey(path) && hasValue(value));
}

/** Without an operand, every value passes. */
function comparesTo(
  type: DataType,
  operator: FilterOperator,
  operand: Buffer | undefined,
  fold?: Fold,
): (value: Buffer) => boolean {
  if (!operand) return () => true;
  if (fold) {
    const test = comparesTo(type, operator, fold(operand));
    return (value) => test(fold(value));
  }
  const out = new Writer();
  type.writeOrdered(operand, out);
  const bound = out.cut();
  const test = ORDER_TESTS[operator];
  return (value) => {
    out.truncate();
    type.writeOrdered(value, out);
    return test(compareBytes(out.view, out.placeOf(0), out.placeOf(out.length), bound));
  };
}

function clusteringJudge(spans: readonly Span[]): Judge {
  let misses = 0;
  return ({ key, startsPartition }) => {
    if (startsPartition) misses = 0;
    const start = key.start + partitionLength(key);
    let low = 0;
    for (let high = spans.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (compareBytes(key.view, start, key.end, spans[middle].to) < 0) high = middle;
      else low = middle + 1;
    }
    if (low === spans.length) return 'skip-partition';
    const { from } = spans[low];
    if (compareBytes(key.view, start, key.end, from) >= 0) return 'match';
    if (++misses % MISSES_BEFORE_SEEK !== 0) return 'continue';
    return Slice.of(Buffer.concat([partitionOf(key).toBuffer(), from.toBuffer()]));
  };
}
