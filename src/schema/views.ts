/** The definition of a materialized view, beyond what it shares with a table. */
import { quoteIdentifier } from '../types/identifier.ts';
import { BLOB, setOf } from '../types/types.ts';
import type { Column } from './table.ts';

export interface View {
  /** Names its build. Unlike the table's id, it cannot be chosen, so a view that is created again has another. */
  readonly incarnation: string;
  /** The name of the base table, in the same keyspace. */
  readonly base: string;
  /** Whether it selects `*`, and so gains the columns that are added to the base. */
  readonly allColumns: boolean;
  readonly where: readonly ViewRelation[];
}

export interface ViewRelation {
  /** Apart from the text, since they can be renamed. */
  readonly columns: readonly string[];
  /** Whether they are written in parentheses. */
  readonly tuple: boolean;
  /** The CQL that follows the columns. */
  readonly text: string;
  /** Left out for `IS NOT NULL`. Only the base table's key columns are tested. */
  readonly test?: {
    readonly operator: '=' | '<' | '<=' | '>' | '>=' | 'CONTAINS' | 'CONTAINS KEY';
    /** One must pass. Each has a value for every column, in hexadecimal. */
    readonly choices: readonly (readonly string[])[];
  };
}

/** All that a view stores beside its key: which cells of the base row put the row there. */
export const WITNESSES: Column = {
  name: '',
  type: setOf(BLOB),
  kind: 'regular',
  id: 0,
  descending: false,
  droppedAt: -Infinity,
};

export function whereText({ where }: View): string {
  const relations = where.map(({ columns, tuple, text }) => {
    const names = columns.map(quoteIdentifier).join(', ');
    return `${tuple ? `(${names})` : names} ${text}`;
  });
  return relations.join(' AND ');
}
