/** Plans an INSERT, UPDATE or DELETE. */
import { InvalidRequestError, UnauthorizedError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Modification, QualifiedName } from '../../cql/ast.ts';
import { unsupported } from '../../cql/unsupported.ts';
import type { Table } from '../../schema/table.ts';
import type { Result } from '../api.ts';
import type { Execution, Plan, PlanContext } from '../context.ts';
import { commit, VOID } from './commit.ts';
import { type Effect, planEffect } from './effect.ts';
import { Step } from './step.ts';
import { UsingPlan } from './using.ts';

export class ModificationPlan implements Plan {
  private readonly coordinator: Coordinator;
  private readonly using: UsingPlan;
  private readonly effect: Effect;

  constructor(ast: Modification, context: PlanContext) {
    const table = writableTable(ast.table, context, 'Modification');
    if (ast.condition) throw unsupported('Conditional writes (IF)');
    this.coordinator = context.coordinator;
    this.using = new UsingPlan(ast.using, table.keyspace, table.name, context);
    this.effect = planEffect(ast, table, context);
  }

  execute(execution: Execution): Eventually<Result> {
    return commit(this.coordinator, [this.bind(execution)], execution, undefined, noReport);
  }

  bind(execution: Execution): Step {
    const { effect, using } = this;
    const ttl = using.ttl(execution) ?? effect.where.table.options.default_time_to_live;
    return new Step(effect, effect.rebind?.(execution) ?? execution, using.timestamp(execution), ttl);
  }
}

function noReport(): Result {
  return VOID;
}

export function writableTable(name: QualifiedName, context: PlanContext, action: 'Modification' | 'Truncation'): Table {
  const table = context.table(name);
  const system = context.system.keyspaces.get(table.keyspace);
  if (system?.virtual)
    throw new InvalidRequestError(`${action} is not supported by table ${table.keyspace}.${table.name}`);
  if (system) throw new UnauthorizedError(`${table.keyspace} keyspace is not user-modifiable.`);
  return table;
}
