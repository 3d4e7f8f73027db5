/** What the IF clauses of a statement or batch demand of one partition, and what to answer when they fail. */
import type { Consistency } from '../../base/consistency.ts';
import { InvalidRequestError } from '../../base/errors.ts';
import { compareSlices, type Slice } from '../../base/slice.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Span } from '../../rows/keys.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import type { Test } from './conditions.ts';
import type { Step } from './step.ts';

/** A row's values. Only those that are not null are there. */
export type Values = Map<Column, Buffer>;

type Demand = 'exists' | 'not-exists' | { readonly column: Column; readonly test: Test }[];

export class Premises {
  /** What a refusal shows. */
  readonly shown: readonly Column[];
  private readonly table: Table;
  /** As in Cassandra, static or regular columns that the request has nothing to do with show as null. */
  private readonly fetched: readonly Column[];
  private readonly whole: Span;
  /** In key order. */
  private readonly rows: { readonly span: Span; readonly demand: Demand }[];
  private readonly statics: Demand | undefined;

  constructor(steps: readonly Step[], partition: Slice, isBatch: boolean) {
    const { table, keys } = steps[0].effect.where;
    const rows = new Map<string, { span: Span; demand: Demand }>();
    let statics: Demand | undefined;
    const tested = new Set<Column>();
    let asksExistence = false;
    for (const { effect, execution, clusterings } of steps) {
      const { condition, where } = effect;
      const demandOfRow = (demand: Demand): void => {
        const span = keys.rows(partition, clusterings[0]);
        const name = span.from.toBuffer().toString('latin1');
        rows.set(name, { span, demand: combine(rows.get(name)?.demand, demand) });
      };
      if (typeof condition === 'string') {
        asksExistence = true;
        if (where.namesRows) demandOfRow(condition);
        else statics = combine(statics, condition);
        continue;
      }
      for (const planned of condition ?? []) {
        const demand = [{ column: planned.column, test: planned.bind(execution) }];
        tested.add(planned.column);
        if (planned.column.kind === 'static') statics = combine(statics, demand);
        else demandOfRow(demand);
      }
    }
    const writesStatics = steps.some(({ effect }) => effect.condition && effect.statics.length > 0);
    const writesRows = steps.some(({ effect }) => effect.where.namesRows || effect.where.restrictsClustering);
    this.shown = asksExistence ? table.columns : [...(isBatch ? table.columns.filter(isKeyColumn) : []), ...tested];
    this.fetched = table.columns.filter((column) =>
      column.kind === 'static'
        ? writesStatics || tested.has(column)
        : this.shown.includes(column) && (writesRows || column.kind !== 'regular'),
    );
    this.table = table;
    this.whole = keys.under(partition);
    this.rows = [...rows.values()].toSorted((a, b) => compareSlices(a.span.from, b.span.from));
    this.statics = statics;
  }

  /** Nothing if every demand is met. Otherwise the rows that were found. */
  async refute(coordinator: Coordinator, consistency: Consistency, nowSeconds: number): Promise<Values[] | undefined> {
    const { table, fetched, rows, statics } = this;
    const first = async (span: Span): Promise<Values | undefined> => {
      let found: Values | undefined;
      await coordinator.read({ table, spans: [span], reversed: false, nowSeconds, rowsWanted: 1 }, consistency, {
        accept(row) {
          found = new Map();
          for (const column of fetched) {
            const value = row.value(column);
            if (value !== null) found.set(column, value);
          }
          return 'stop';
        },
      });
      return found;
    };

    const named = await Promise.all(rows.map(({ span }) => first(span)));
    const found = named.filter((row) => row !== undefined);
    // Every row comes with the static cells. Without one, the partition's first row has them.
    const head = found.at(0) ?? (fetched.some(isStatic) ? await first(this.whole) : undefined);
    const staticRow = head && [...head.keys()].some(isStatic) ? head : undefined;
    if ((!statics || meets(staticRow, statics)) && rows.every(({ demand }, i) => meets(named[i], demand))) {
      return undefined;
    }
    if (found.length > 0) return found;
    if (rows.length === 0 && head) return [head];
    return staticRow
      ? [new Map([...staticRow].filter(([{ kind }]) => kind === 'static' || kind === 'partition_key'))]
      : [];
  }
}

function isStatic(column: Column): boolean {
  return column.kind === 'static';
}

function meets(row: Values | undefined, demand: Demand): boolean {
  if (typeof demand === 'string') return (row !== undefined) === (demand === 'exists');
  return demand.every(({ column, test }) => test(row?.get(column) ?? null));
}

function combine(earlier: Demand | undefined, added: Demand): Demand {
  if (earlier === undefined || earlier === added) return added;
  if (typeof earlier !== 'string' && typeof added !== 'string') {
    earlier.push(...added);
    return earlier;
  }
  const kinds =
    typeof earlier === typeof added
      ? 'IF EXISTS and IF NOT EXISTS conditions'
      : `IF conditions and IF ${added === 'exists' ? '' : 'NOT '}EXISTS`;
  throw new InvalidRequestError(`Cannot mix ${kinds} for the same row`);
}
