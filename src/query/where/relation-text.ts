/** Writes a relation as error messages quote it. */
import type { InValues, Relation, Term } from '../../cql/ast.ts';
import type { Table } from '../../schema/table.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { BLOB } from '../../types/types.ts';
import { type PlanContext, specOf } from '../context.ts';
import { termText } from '../terms/term.ts';

export function relationText(
  relation: Exclude<Relation, { kind: 'index-expression' }>,
  table: Table,
  context: PlanContext,
): string {
  const show = (values: Term | InValues): string => valuesText(values, table, context);
  const names =
    'column' in relation ? quoteIdentifier(relation.column) : `(${relation.columns.map(quoteIdentifier).join(', ')})`;
  if (relation.kind === 'not-null') return `${names} IS NOT NULL`;
  if ('values' in relation) return `${names} IN ${show(relation.values)}`;
  const subject =
    relation.kind === 'token'
      ? `token${names}`
      : relation.kind === 'element'
        ? `${names}[${show(relation.key)}]`
        : names;
  return `${subject} ${relation.operator} ${show(relation.value)}`;
}

export function valuesText(values: Term | InValues, table: Table, context: PlanContext): string {
  const term: Term = values.kind === 'values' ? { kind: 'tuple', elements: values.terms } : values;
  return termText(term, specOf(table, { name: 'value', type: BLOB }), context);
}
