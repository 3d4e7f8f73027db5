/** A statement that runs without a socket. Await it for all its rows, or iterate it for a page at a time. */
import { CONSISTENCY_LEVELS, type Consistency } from '../base/consistency.ts';
import { ClientError, InvalidRequestError } from '../base/errors.ts';
import { type BoundValue, type ColumnSpec, type Result, type RowsResult, UNSET } from '../query/api.ts';
import { PLAIN_OPTIONS } from '../server/init.ts';
import type { RunningNode } from '../server/node.ts';
import { checkOptions, checkWhole, refuse } from '../server/testbed/checks.ts';
import { toBytes, toValue } from './values.ts';

export type Row = Record<string, unknown>;

/** In the order of the markers, or by their names. `undefined` leaves a column alone, and `null` deletes it. */
export type Values = readonly unknown[] | Readonly<Record<string, unknown>>;

export interface ExecuteOptions {
  /** The default is `LOCAL_QUORUM`. */
  readonly consistency?: Consistency;
  /** The coordinator. The default is the first node that is up. */
  readonly node?: number;
  /** How many rows are fetched at a time. The default is 5,000. */
  readonly pageSize?: number;
}

export interface QueryResult<R = Row> {
  readonly rows: R[];
  /** Each type is as CQL writes it. */
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly warnings: readonly string[];
}

export interface Query<R = Row> extends Promise<QueryResult<R>>, AsyncIterable<R> {}

/** What a statement runs in. */
export interface Scope {
  /** Throws if the node is down. */
  nodeOf(index: number | undefined): Pick<RunningNode, 'engine' | 'gate'>;
  /** `USE` changes it. */
  keyspace: string | undefined;
}

const OPTIONS = ['consistency', 'node', 'pageSize'];

export class PagedQuery<R> implements Query<R> {
  readonly [Symbol.toStringTag] = 'Query';
  private readonly keyspace: string | undefined;
  /** It runs at once, whether or not anybody waits for it. */
  private readonly first: Promise<Result>;
  private whole: Promise<QueryResult<R>> | undefined = undefined;
  private bound: BoundValue[] | undefined = undefined;

  constructor(
    private readonly scope: Scope,
    private readonly cql: string,
    private readonly values: Values,
    private readonly options: ExecuteOptions,
  ) {
    this.keyspace = scope.keyspace;
    this.first = this.fetch(undefined);
  }

  // oxlint-disable-next-line no-thenable -- A plain promise would gather the rows even for one who iterates.
  then<A = QueryResult<R>, B = never>(
    onResult?: ((result: QueryResult<R>) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return (this.whole ??= this.gather()).then(onResult, onError);
  }

  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<QueryResult<R> | B> {
    return this.then(undefined, onError);
  }

  finally(onEnd?: (() => void) | null): Promise<QueryResult<R>> {
    return this.then().finally(onEnd);
  }

  async *[Symbol.asyncIterator](): AsyncIterator<R> {
    for (let page = await this.first; page.kind === 'rows'; page = await this.fetch(page.pagingState)) {
      yield* rowsOf(page) as R[];
      if (page.pagingState === undefined) return;
    }
  }

  private async gather(): Promise<QueryResult<R>> {
    let page = await this.first;
    const columns = page.kind === 'rows' ? page.columns.map(({ name, type }) => ({ name, type: type.cql })) : [];
    const warnings = new Set(page.warnings);
    const rows: Row[] = [];
    for (; page.kind === 'rows'; page = await this.fetch(page.pagingState)) {
      rowsOf(page, rows);
      for (const warning of page.warnings ?? []) warnings.add(warning);
      if (page.pagingState === undefined) break;
    }
    return { rows: rows as R[], columns, warnings: [...warnings] };
  }

  private async fetch(pagingState: Buffer | undefined): Promise<Result> {
    checkOptions(this.options, OPTIONS);
    const { consistency = 'LOCAL_QUORUM', node, pageSize = 5000 } = this.options;
    if (!CONSISTENCY_LEVELS.includes(consistency))
      refuse(`consistency must be one of ${CONSISTENCY_LEVELS.join(', ')}`);
    if (typeof this.cql !== 'string') refuse('A statement must be a string');
    checkWhole('pageSize', pageSize, 1, 2 ** 31 - 1);

    const { engine, gate } = this.scope.nodeOf(node);
    const statement = engine.plan(this.cql, this.keyspace);
    const values = (this.bound ??= bind(statement.variables, this.values));
    const result = await statement.execute({
      ...PLAIN_OPTIONS,
      consistency,
      values,
      pageSize,
      pagingState,
      user: gate.operator,
    });
    if (result.kind === 'keyspace') this.scope.keyspace = result.keyspace;
    return result;
  }
}

function bind(variables: readonly ColumnSpec[], given: Values): BoundValue[] {
  const values: readonly unknown[] = Array.isArray(given) ? given : inMarkerOrder(variables, given);
  if (values.length !== variables.length) {
    refuse(`The statement has ${variables.length} markers, and ${values.length} values were given`);
  }
  return variables.map(({ name, type }, i) => {
    const value = values[i];
    try {
      return value === undefined ? UNSET : value === null ? null : toBytes(type, value);
    } catch (error) {
      throw error instanceof ClientError ? new InvalidRequestError(`Bad value for ${name}: ${error.message}`) : error;
    }
  });
}

function inMarkerOrder(variables: readonly ColumnSpec[], given: object): unknown[] {
  if (typeof given !== 'object' || given === null) refuse('The values must be an array, or an object with their names');
  const named = new Map(Object.entries(given));
  return variables.map(({ name }) => {
    // A marker's name is in lower case unless it was quoted.
    const key = named.has(name) ? name : [...named.keys()].find((each) => each.toLowerCase() === name);
    return key === undefined ? refuse(`No value was given for ${name}`) : named.get(key);
  });
}

function rowsOf({ columns, rowCount, rows: slice }: RowsResult, into: Row[] = []): Row[] {
  const bytes = slice.toBuffer();
  // Rows copy its shape, in which even a column named __proto__ is a plain property.
  const blank: Row = Object.fromEntries(columns.map(({ name }) => [name, null]));
  for (let left = rowCount, at = 0; left > 0; left--) {
    const row = { ...blank };
    for (const { name, type } of columns) {
      const size = bytes.readInt32BE(at);
      at += 4;
      if (size >= 0) row[name] = toValue(type, bytes.subarray(at, (at += size)));
    }
    into.push(row);
  }
  return into;
}
