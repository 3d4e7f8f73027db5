/** Batches, from CQL or from the protocol. Each is one mutation, so on any one node it is atomic, logged or not. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { Int64 } from '../../base/int64.ts';
import { compareSlices, type Slice } from '../../base/slice.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Batch } from '../../cql/ast.ts';
import type { Mutation } from '../../rows/mutation.ts';
import type { BatchKind, Result } from '../api.ts';
import type { Plan, PlanContext } from '../context.ts';
import { batchSizeMessage, checkBatchSize, tableNames } from '../strict/sizes.ts';
import { commitIf } from './commit-if.ts';
import { commit, commitCounters, type Request, VOID } from './commit.ts';
import { ModificationPlan } from './modification.ts';
import { bindSteps, type Step } from './step.ts';
import { UsingPlan } from './using.ts';

const WARN_UNLOGGED_PARTITIONS = 10;

export function planBatch(ast: Batch, context: PlanContext): Plan {
  const plans = ast.statements.map((statement) => new ModificationPlan(statement, context));
  const using = new UsingPlan(ast.using, '[batch]', '[batch]', context);
  if (ast.using.ttl) throw new InvalidRequestError('Global TTL on the BATCH statement is not supported.');
  if (ast.using.timestamp && plans.some((plan) => plan.applied)) {
    throw new InvalidRequestError('Cannot provide custom timestamp for conditional BATCH');
  }
  if (ast.using.timestamp && ast.type === 'counter') {
    throw new InvalidRequestError('Cannot provide custom timestamp for counter BATCH');
  }
  if (ast.using.timestamp && ast.statements.some((statement) => statement.using.timestamp)) {
    throw new InvalidRequestError('Timestamp must be set either on BATCH or individual statements');
  }
  if (ast.using.timestamp && plans.some((plan) => plan.isCounter)) {
    throw new InvalidRequestError('Cannot provide custom timestamp for a BATCH containing counters');
  }
  checkBatch(ast.type, plans);
  return {
    execute(execution) {
      const steps = bindSteps(plans, (plan) => plan.bind(execution));
      return runBatch(context.coordinator, ast.type, plans, steps, execution, using.timestamp(execution));
    },
  };
}

export function checkBatch(kind: BatchKind, plans: readonly ModificationPlan[]): void {
  const counters = plans.filter((plan) => plan.isCounter).length;
  if (counters < plans.length) {
    if (kind === 'counter') throw new InvalidRequestError('Cannot include non-counter statement in a counter batch');
    if (counters > 0) throw new InvalidRequestError('Counter and non-counter mutations cannot exist in the same batch');
  }
  if (counters > 0 && kind === 'logged')
    throw new InvalidRequestError('Cannot include a counter statement in a logged batch');
  if (plans.some((plan) => plan.applied) && plans.some((plan) => plan.table !== plans[0].table)) {
    throw new InvalidRequestError('Batch with conditions cannot span multiple tables');
  }
}

/** `steps` are those of `plans`, which have passed `checkBatch`. */
export function runBatch(
  coordinator: Coordinator,
  kind: BatchKind,
  plans: readonly ModificationPlan[],
  steps: readonly Step[],
  request: Request,
  timestamp?: Int64,
): Eventually<Result> {
  const applied = plans.find((plan) => plan.applied)?.applied;
  if (applied) return commitIf(coordinator, steps, request, { isBatch: true, applied });
  if (plans.at(0)?.isCounter) return commitCounters(coordinator, steps, request);
  const isNarrow = sharesReplicas(steps);
  const type = isNarrow ? 'SIMPLE' : kind === 'logged' ? 'BATCH' : 'UNLOGGED_BATCH';
  const report = (mutation: Mutation): Result => resultOf(kind, steps, isNarrow, mutation);
  return commit(coordinator, steps, request, { type, timestamp, report });
}

/** With one partition key in one keyspace, each replica gets the whole batch, which then needs no log. */
function sharesReplicas(steps: readonly Step[]): boolean {
  const first = steps.find((step) => step.partitions.length > 0);
  if (first === undefined) return true;
  for (const { table, partitions } of steps) {
    if (table.keyspace !== first.table.keyspace) return false;
    for (const partition of partitions) if (compareSlices(partition, first.partitions[0]) !== 0) return false;
  }
  return true;
}

/** Warns of what would burden a coordinator in a cluster. A batch within one partition never does. */
function resultOf(kind: BatchKind, steps: readonly Step[], isNarrow: boolean, mutation: Mutation): Result {
  const { tables, changes } = mutation;
  const { limits, env } = steps[0].origin.context;
  const warnings: string[] = [];
  if (limits.strict) {
    const warning = checkBatchSize(mutation, limits, env.log);
    if (warning) warnings.push(warning);
  } else if (!isNarrow && changes.length > limits.batchSizeWarnThreshold && countPartitions(steps) > 1) {
    warnings.push(batchSizeMessage(mutation, changes.length, limits.batchSizeWarnThreshold));
  }
  const mayBeWide =
    !isNarrow &&
    kind === 'unlogged' &&
    steps.reduce((sum, step) => sum + step.partitions.length, 0) > WARN_UNLOGGED_PARTITIONS;
  const partitions = mayBeWide ? countPartitions(steps) : 0;
  if (partitions > WARN_UNLOGGED_PARTITIONS) {
    warnings.push(
      `Unlogged batch covering ${partitions} partitions detected against table${tables.length === 1 ? '' : 's'} ${tableNames(tables)}. ` +
        'You should use a logged batch for atomicity, or asynchronous writes for performance.',
    );
  }
  return warnings.length > 0 ? { kind: 'void', warnings } : VOID;
}

function countPartitions(steps: readonly Step[]): number {
  const keys = new Set<string>();
  let previous: Slice | undefined;
  for (const step of steps) {
    for (const partition of step.partitions) {
      if (!previous || compareSlices(previous, partition) !== 0) keys.add(partition.toBuffer().toString('latin1'));
      previous = partition;
    }
  }
  return keys.size;
}
