/** Batches, from CQL or from the protocol. Each is one mutation, so it is atomic whether logged or not. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { Int64 } from '../../base/int64.ts';
import { compareSlices, type Slice } from '../../base/slice.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Batch } from '../../cql/ast.ts';
import type { Mutation } from '../../rows/mutation.ts';
import type { BatchKind, Result } from '../api.ts';
import type { Plan, PlanContext } from '../context.ts';
import { commit, type Request, VOID } from './commit.ts';
import { ModificationPlan } from './modification.ts';
import { bindSteps, type Step } from './step.ts';
import { UsingPlan } from './using.ts';

const WARN_BYTES = 5 * 1024;
const WARN_UNLOGGED_PARTITIONS = 10;

export function planBatch(ast: Batch, context: PlanContext): Plan {
  const plans = ast.statements.map((statement) => new ModificationPlan(statement, context));
  const using = new UsingPlan(ast.using, '[batch]', '[batch]', context);
  if (ast.using.ttl) throw new InvalidRequestError('Global TTL on the BATCH statement is not supported.');
  if (ast.using.timestamp && ast.type === 'counter') {
    throw new InvalidRequestError('Cannot provide custom timestamp for counter BATCH');
  }
  if (ast.using.timestamp && ast.statements.some((statement) => statement.using.timestamp)) {
    throw new InvalidRequestError('Timestamp must be set either on BATCH or individual statements');
  }
  return {
    execute(execution) {
      const steps = bindSteps(plans, (plan) => plan.bind(execution));
      return runBatch(context.coordinator, ast.type, steps, execution, using.timestamp(execution));
    },
  };
}

export function runBatch(
  coordinator: Coordinator,
  kind: BatchKind,
  steps: readonly Step[],
  request: Request,
  timestamp?: Int64,
): Eventually<Result> {
  if (kind === 'counter' && steps.length > 0) {
    throw new InvalidRequestError('Cannot include non-counter statement in a counter batch');
  }
  return commit(coordinator, steps, request, timestamp, (mutation) => report(kind, steps, mutation));
}

/** Warns of what would burden a coordinator in a cluster. A batch within one partition never does. */
function report(kind: BatchKind, steps: readonly Step[], { tables, changes }: Mutation): Result {
  const large = changes.length > WARN_BYTES;
  const named = steps.reduce((sum, step) => sum + step.partitions.length, 0);
  if (!large && (kind === 'logged' || named <= WARN_UNLOGGED_PARTITIONS)) return VOID;

  const partitions = countPartitions(steps);
  const names = `[${tables.map((table) => `${table.keyspace}.${table.name}`).join(', ')}]`;
  const warnings: string[] = [];
  if (large && partitions > 1) {
    warnings.push(
      `Batch for ${names} is of size ${changes.length}, exceeding specified threshold of ${WARN_BYTES} by ${changes.length - WARN_BYTES}.`,
    );
  }
  if (kind === 'unlogged' && partitions > WARN_UNLOGGED_PARTITIONS) {
    warnings.push(
      `Unlogged batch covering ${partitions} partitions detected against table${tables.length === 1 ? '' : 's'} ${names}. ` +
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
