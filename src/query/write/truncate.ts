/** Plans a TRUNCATE. */
import type { Truncate } from '../../cql/ast.ts';
import { type Plan, PlanContext } from '../context.ts';
import { VOID } from './commit.ts';
import { writableTable } from './modification.ts';

export function planTruncate(ast: Truncate, context: PlanContext): Plan {
  return {
    // As in Cassandra, the table need not exist until the statement runs.
    execute() {
      const table = writableTable(ast.table, new PlanContext(context, context.keyspace), 'Truncation');
      return context.coordinator.truncate(table).then(() => VOID);
    },
  };
}
