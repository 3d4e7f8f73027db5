/** Plans an INSERT, UPDATE or DELETE. */
import { InvalidRequestError, UnauthorizedError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Modification, QualifiedName } from '../../cql/ast.ts';
import { isCounterTable, type Table } from '../../schema/table.ts';
import type { Result, RowsResult } from '../api.ts';
import type { Execution, Plan, PlanContext } from '../context.ts';
import { appliedResult, commitIf } from './commit-if.ts';
import { commit, commitCounters, PLAIN } from './commit.ts';
import { type Effect, planEffect } from './effect.ts';
import { Step } from './step.ts';
import { UsingPlan } from './using.ts';

export class ModificationPlan implements Plan {
  readonly table: Table;
  readonly isCounter: boolean;
  /** Set if it is conditional. */
  readonly applied: RowsResult | undefined;
  private readonly coordinator: Coordinator;
  private readonly using: UsingPlan;
  private readonly effect: Effect;

  constructor(ast: Modification, context: PlanContext) {
    const table = writableTable(ast.table, context, 'Modification');
    this.coordinator = context.coordinator;
    this.using = new UsingPlan(ast.using, table.keyspace, table.name, context);
    this.effect = planEffect(ast, table, context);
    this.table = table;
    this.isCounter = isCounterTable(table);
    this.applied = ast.condition && appliedResult(table);
    checkClauses(ast, this.isCounter);
  }

  execute(execution: Execution): Eventually<Result> {
    const { coordinator, applied } = this;
    const steps = [this.bind(execution)];
    if (applied) return commitIf(coordinator, steps, execution, { isBatch: false, applied });
    if (this.isCounter) return commitCounters(coordinator, steps, execution);
    return commit(coordinator, steps, execution, PLAIN);
  }

  bind(execution: Execution): Step {
    const { effect, using } = this;
    const ttl = using.ttl(execution) ?? effect.where.table.options.default_time_to_live;
    return new Step(effect, effect.rebind?.(execution) ?? execution, using.timestamp(execution), ttl);
  }
}

function checkClauses({ condition, using }: Modification, isCounter: boolean): void {
  if (condition && isCounter) throw new InvalidRequestError('Conditional updates are not supported on counter tables');
  if (using.timestamp && (condition || isCounter)) {
    throw new InvalidRequestError(
      `Cannot provide custom timestamp for ${condition ? 'conditional' : 'counter'} updates`,
    );
  }
  if (using.ttl && isCounter) throw new InvalidRequestError('Cannot provide custom TTL for counter updates');
}

export function writableTable(name: QualifiedName, context: PlanContext, action: 'Modification' | 'Truncation'): Table {
  const table = context.table(name);
  const system = context.system.keyspaces.get(table.keyspace);
  if (system?.virtual)
    throw new InvalidRequestError(`${action} is not supported by table ${table.keyspace}.${table.name}`);
  if (system) throw new UnauthorizedError(`${table.keyspace} keyspace is not user-modifiable.`);
  if (table.view) {
    throw new InvalidRequestError(
      action === 'Truncation'
        ? 'Cannot TRUNCATE materialized view directly; must truncate base table instead'
        : 'Cannot directly modify a materialized view',
    );
  }
  return table;
}
