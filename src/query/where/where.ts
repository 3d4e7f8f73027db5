/** A planned WHERE clause. For each execution it gives partitions, spans within them, and filters for the rest. */
import { appended } from '../../base/lists.ts';
import { Slice } from '../../base/slice.ts';
import type { Relation } from '../../cql/ast.ts';
import type { Filter } from '../../rows/filter.ts';
import { contains, Keys, type Span } from '../../rows/keys.ts';
import type { Lookup } from '../../rows/lookup.ts';
import type { Column, Table } from '../../schema/table.ts';
import type { Execution, PlanContext } from '../context.ts';
import { addRangeSpans, bindRange } from './clustering-spans.ts';
import { bindFilters } from './filters.ts';
import { IndexUse } from './index-use.ts';
import { checkCombinations, checkKeyBytes, combinations, type Key } from './key-values.ts';
import { type Equal, type In, positionOf, type Range, type Restriction, unrestricted } from './restriction.ts';
import { checkRestrictions, gatherRestrictions, type Restrictions, type Usage } from './rules.ts';
import { tokenSpan } from './token-span.ts';

const NO_FILTERS: readonly Filter[] = [];

export function planWhere(relations: readonly Relation[], table: Table, context: PlanContext, usage: Usage): Where {
  const indexes = new IndexUse(table, usage.statement === 'SELECT');
  const restrictions = gatherRestrictions(relations, table, context, usage, indexes);
  const where = new Where(table, restrictions, indexes, usage.planNearest?.());
  checkRestrictions(where, usage);
  return where;
}

export class Where {
  readonly keys: Keys;
  /** Whether it takes a range of tokens, for want of whole partition keys. */
  readonly scans: boolean;
  readonly restrictsClustering: boolean;
  /** Whether every clustering column has `=` or `IN`. */
  readonly namesRows: boolean;
  /** The restrictions that only a look at each row can check. */
  readonly filtered: readonly Restriction[];
  /** Whether an index can meet any restriction, or gives the order. */
  readonly hasIndex: boolean;
  /** Whether it does, for want of a key that serves as well. */
  readonly usesIndex: boolean;
  private readonly partitionKey: readonly (Equal | In)[];
  private readonly prefix: readonly (Equal | In)[];
  /** On the columns just after the prefix. */
  private readonly range: Range | undefined;

  constructor(
    readonly table: Table,
    readonly restrictions: Restrictions,
    readonly indexes: IndexUse,
    /** The column of `ORDER BY … ANN OF`. */
    readonly nearest: Column | undefined,
  ) {
    const { partition, clustering, others } = restrictions;
    this.keys = new Keys(table);
    this.partitionKey = leadingEqualities(partition);
    this.scans = this.partitionKey.length < table.partitionKey.length;
    this.prefix = leadingEqualities(clustering);
    const [next] = unrestricted(table.clustering, this.prefix);
    const following = clustering.at(this.prefix.length);
    this.range = following?.kind === 'range' && following.columns[0] === next ? following : undefined;
    this.restrictsClustering = clustering.length > 0;
    this.namesRows = next === undefined;
    const unsliced = clustering.slice(this.prefix.length + (this.range ? 1 : 0));
    const isOrdered = nearest !== undefined && indexes.on(nearest).length > 0;
    this.hasIndex = isOrdered || [...partition, ...clustering, ...others].some((each) => indexes.supports(each));
    this.usesIndex = this.hasIndex && (isOrdered || this.scans || unsliced.length + others.length > 0);
    const indexed = clustering.filter((each) => this.scans && !unsliced.includes(each) && indexes.supports(each));
    this.filtered = [...(this.scans ? partition : []), ...indexed, ...unsliced, ...others];
  }

  /** Whether a SELECT must say ALLOW FILTERING, though each of its restrictions alone is acceptable. */
  get needsFiltering(): boolean {
    if (!this.usesIndex) return this.scans && this.restrictsClustering;
    const { partition, clustering, others } = this.restrictions;
    const isFiltered = clustering.some((each) => this.filtered.includes(each));
    const keys = [...(this.scans ? partition : []), ...(this.scans || isFiltered ? clustering : [])];
    return !this.indexes.covers([...keys, ...others]);
  }

  /** Whether a key column is held to one value. */
  fixes(column: Column): boolean {
    const { partition, clustering } = this.restrictions;
    return [...partition, ...clustering].some(({ kind, columns }) => kind === 'equal' && columns.includes(column));
  }

  /** The partitions named, each once, in the order of their values. Not for a scan. */
  partitions(execution: Execution): Slice[] {
    let partitions: Slice[] = [];
    let bytes = 0;
    for (const values of combinations(this.partitionKey, execution)) {
      const partition = this.keys.partition(values);
      checkKeyBytes((bytes += partition.length));
      partitions = appended(partitions, partition);
    }
    return this.restrictions.token.length === 0 ? partitions : within(this.tokens(execution), partitions);
  }

  tokens(execution: Execution): Span {
    return tokenSpan(this.keys, this.restrictions.token[0], execution);
  }

  /** The clustering prefixes named by `=` and `IN`, each once, in key order. */
  prefixes(execution: Execution): readonly Key[] {
    return combinations(this.prefix, execution);
  }

  /** What is selected of each partition in turn. A static row is inside only when no clustering is restricted. */
  spans(partitions: readonly Slice[], execution: Execution): Span[] {
    const { keys } = this;
    let spans: Span[] = [];
    if (!this.restrictsClustering || partitions.length === 0) {
      for (const partition of partitions) spans = appended(spans, keys.under(partition));
      return spans;
    }
    const prefixes = this.prefixes(execution);
    const range = this.range && bindRange(this.range, execution);
    if (this.range && !range) return spans;
    checkCombinations(partitions.length * prefixes.length);
    let bytes = 0;
    for (const partition of partitions) {
      for (const prefix of prefixes) {
        const first = spans.length;
        if (range) addRangeSpans(keys, partition, prefix, range, spans);
        else spans = appended(spans, keys.rows(partition, prefix));
        for (let i = first; i < spans.length; i++) bytes += Math.max(spans[i].from.length, spans[i].to.length);
        checkKeyBytes(bytes);
      }
    }
    return spans;
  }

  filters(execution: Execution): readonly Filter[] {
    const scansClustering = this.scans && this.restrictsClustering;
    if (this.filtered.length === 0 && !scansClustering) return NO_FILTERS;
    const filters = this.filtered.flatMap((restriction) => bindFilters(restriction, execution));
    if (scansClustering) filters.push({ kind: 'clustering', spans: this.spans([new Slice()], execution) });
    return this.usesIndex ? filters.map((filter) => this.indexes.analysed(filter)) : filters;
  }

  /** What the indexes can tell of the rows that meet the filters. Rows that are named by key are simply read. */
  lookup(filters: readonly Filter[]): Lookup | undefined {
    if (!this.usesIndex) return undefined;
    const probes = this.indexes.probes(filters);
    return probes.length > 0 && (this.scans || !this.namesRows) ? { kind: 'match', probes } : undefined;
  }
}

function within(span: Span, keys: readonly Slice[]): Slice[] {
  return keys.filter((key) => contains(span, key));
}

/** The `=` and `IN` restrictions that cover a key from its first column without a gap. */
function leadingEqualities(restrictions: readonly Restriction[]): (Equal | In)[] {
  const leading = [];
  let position = 0;
  for (const restriction of restrictions) {
    if (restriction.kind === 'range' || restriction.kind === 'contains' || positionOf(restriction) !== position) break;
    leading.push(restriction);
    position += restriction.columns.length;
  }
  return leading;
}
