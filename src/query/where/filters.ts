/** Turns the restrictions that no span expresses into filters. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Filter, FilterOperator } from '../../rows/filter.ts';
import type { Column } from '../../schema/table.ts';
import { type BoundValue, UNSET } from '../api.ts';
import type { Execution } from '../context.ts';
import { unsetError } from './key-values.ts';
import type { Restriction } from './restriction.ts';

export function bindFilters(restriction: Restriction, execution: Execution): Filter[] {
  const { columns } = restriction;
  const [column] = columns;
  if (restriction.kind === 'contains') return restriction.filters.map((bind) => bind(execution));
  if (restriction.kind === 'equal') {
    return restriction.operand(execution).map((value, i) => comparison(columns[i], '=', value));
  }
  if (restriction.kind === 'in') {
    if (columns.length > 1) throw new InvalidRequestError('Multicolumn IN filters are not supported');
    const values = restriction.choices(execution).map(([value]) => value);
    if (values.includes(UNSET)) throw unsetError(column);
    return [{ kind: 'in', column, values: values.filter((value) => value !== null && value !== UNSET) }];
  }
  if (restriction.form === 'tuple') {
    throw new InvalidRequestError('Multi-column slice restrictions cannot be used for filtering.');
  }
  const { lower, upper } = restriction;
  const filters = [];
  if (lower) filters.push(comparison(column, lower.inclusive ? '>=' : '>', lower.operand(execution)[0]));
  if (upper) filters.push(comparison(column, upper.inclusive ? '<=' : '<', upper.operand(execution)[0]));
  return filters;
}

export function filterValue(column: Column, value: BoundValue, role = 'value'): Buffer {
  if (value !== null && value !== UNSET) return value;
  throw new InvalidRequestError(`Unsupported ${value === null ? 'null' : 'unset'} ${role} for column ${column.name}`);
}

function comparison(column: Column, operator: FilterOperator, value: BoundValue): Filter {
  return { kind: 'compare', column, operator, value: filterValue(column, value) };
}
