/** Plans GROUP BY. A group is always a run of consecutive rows, so it takes only a prefix of the primary key. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Selector } from '../../cql/ast.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { columnOf, type PlanContext } from '../context.ts';
import { planSelector } from '../terms/term.ts';
import type { Where } from '../where/where.ts';
import { type Reading, valueReader } from './reading.ts';
import { Selection } from './selection.ts';

/** The rows of a group share their partition, and these. */
export interface Grouping {
  readonly clustering: readonly Column[];
  /** A function of the next clustering column, such as `floor(time, 1h)`. */
  readonly bucket: ((reading: Reading) => Buffer | null) | undefined;
}

export function planGrouping(selectors: readonly Selector[], where: Where, context: PlanContext): Grouping {
  const { table } = where;
  const key = [...table.partitionKey, ...table.clustering];
  let length = 0;
  let bucket: Grouping['bucket'];
  for (const selector of selectors) {
    const item = selector.kind === 'column' ? keyItem(table, selector.name) : functionItem(table, selector, context);
    if (bucket)
      throw new InvalidRequestError('Functions are only supported on the last element of the GROUP BY clause');
    const position = key.indexOf(item.column);
    if (position < length || !key.slice(length, position).every((skipped) => where.fixes(skipped))) {
      throw new InvalidRequestError(
        'Group by currently only support groups of columns following their declared order in the PRIMARY KEY',
      );
    }
    length = position + 1;
    bucket = item.bucket;
  }
  if (length < table.partitionKey.length) {
    throw new InvalidRequestError('Group by is not supported on only a part of the partition key');
  }
  return { clustering: key.slice(table.partitionKey.length, bucket ? length - 1 : length), bucket };
}

interface Item {
  readonly column: Column;
  readonly bucket: Grouping['bucket'];
}

function keyItem(table: Table, name: string): Item {
  const column = columnOf(table, name);
  if (isKeyColumn(column)) return { column, bucket: undefined };
  throw new InvalidRequestError(`Group by is currently only supported on the columns of the PRIMARY KEY, got ${name}`);
}

function functionItem(table: Table, selector: Selector, context: PlanContext): Item {
  const selection = new Selection(table, context);
  const expression = selection.analyze(selector);
  const { term } = planSelector(expression, selection.terms);
  if (selection.aggregates.length > 0) {
    const name = selector.kind === 'call' ? `system.${selector.function.name}` : expression.text;
    throw new InvalidRequestError(`Aggregate functions are not supported within the GROUP BY clause, got: ${name}`);
  }
  const columns = [...selection.columns];
  if (columns.length === 0) {
    throw new InvalidRequestError('GROUP BY functions must have one clustering column name as parameter');
  }
  if (columns.length > 1) {
    const names = columns.map(({ name }) => quoteIdentifier(name)).join(',');
    throw new InvalidRequestError(`GROUP BY functions accept only one clustering column as parameter, got: ${names}`);
  }
  const [column] = columns;
  if (column.kind !== 'clustering') {
    throw new InvalidRequestError(`Group by functions are only supported on clustering columns, got ${column.name}`);
  }
  if (term.notMonotonic) {
    throw new InvalidRequestError(
      `Only monotonic functions are supported in the GROUP BY clause. Got: ${term.notMonotonic} `,
    );
  }
  if (!isCallOnColumn(selector)) {
    throw new InvalidRequestError(
      'Only column names and monotonic scalar functions are supported in the GROUP BY clause.',
    );
  }
  return { column, bucket: valueReader(term) };
}

function isCallOnColumn(selector: Selector): boolean {
  if (selector.kind === 'hint') return isCallOnColumn(selector.operand);
  return selector.kind === 'call' && selector.args.some((arg) => arg.kind === 'column' || isCallOnColumn(arg));
}
