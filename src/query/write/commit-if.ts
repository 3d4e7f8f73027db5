/** Runs the steps of a statement or batch that has an IF clause, as one decision about one partition. */
import { InvalidRequestError } from '../../base/errors.ts';
import { compareSlices, Slice } from '../../base/slice.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Column, Table } from '../../schema/table.ts';
import { packFields } from '../../types/packing.ts';
import { BOOLEAN } from '../../types/types.ts';
import { visibleRows } from '../access/masks.ts';
import type { RowsResult } from '../api.ts';
import { specOf } from '../context.ts';
import { checkMutationSize } from '../strict/sizes.ts';
import type { Request } from './commit.ts';
import { Premises, type Values } from './premises.ts';
import type { Step } from './step.ts';

const APPLIED = { name: '[applied]', type: BOOLEAN };
const NO_VALUES: Values = new Map();

/** The answer where the conditions hold. Kept by a plan, it is encoded only once. */
export function appliedResult(table: Table): RowsResult {
  return resultOf(table, true, [], []);
}

export function commitIf(
  coordinator: Coordinator,
  steps: readonly Step[],
  { options, nowSeconds }: Request,
  { isBatch, applied }: { readonly isBatch: boolean; readonly applied: RowsResult },
): Promise<RowsResult> {
  const { table } = steps[0];
  const partition = onlyPartition(steps, isBatch);
  if (steps.some((step) => step.timestamp !== undefined)) {
    throw new InvalidRequestError('Cannot provide custom timestamp for a statement in a conditional BATCH');
  }
  const premises = new Premises(steps, partition, isBatch);
  const { consistency, serialConsistency: serial = 'SERIAL' } = options;
  if (serial !== 'SERIAL' && serial !== 'LOCAL_SERIAL') {
    throw new InvalidRequestError('Invalid consistency for conditional update. Must be one of SERIAL or LOCAL_SERIAL');
  }
  if (consistency === 'SERIAL' || consistency === 'LOCAL_SERIAL') {
    throw new InvalidRequestError(
      `${consistency} is not supported as conditional update commit consistency. ` +
        `Use ANY if you mean "make sure it is accepted but I don't care how many replicas commit it for non-SERIAL reads"`,
    );
  }
  const { origin } = steps[0];
  const startMs = origin.nowMs();
  let sizeBytes = 0;
  const decided = coordinator.writeIf({
    table,
    partition,
    serial,
    consistency,
    after: options.timestamp,
    async decide(quorum, timestamp) {
      for (const step of steps) step.forget();
      sizeBytes = 0;
      const found = await premises.refute(coordinator, quorum, nowSeconds);
      if (found)
        return {
          result: resultOf(table, false, premises.shown, visibleRows(found, premises.shown, table, options.user)),
        };
      for (const step of steps) if (step.needsRead) await step.read(coordinator, quorum);
      const builder = coordinator.beginMutation(nowSeconds);
      for (const step of steps) step.build(builder, sparesOwnBatch(step) ? timestamp - 1 : timestamp);
      const mutation = builder.finish();
      if (origin.context.limits.strict) checkMutationSize(mutation);
      sizeBytes = mutation.changes.length;
      return { mutation, result: applied };
    },
  });
  return decided.then((result) => {
    origin.wrote('conditional', steps, sizeBytes, startMs);
    return result;
  });
}

/** As in Cassandra, deleting a range or a partition spares what the same batch writes, while deleting a row does not. */
function sparesOwnBatch({ effect: { kind }, table }: Step): boolean {
  return kind === 'delete-spans' || (kind === 'delete-rows' && table.clustering.length === 0);
}

function onlyPartition(steps: readonly Step[], isBatch: boolean): Slice {
  const [partition] = steps[0].partitions;
  for (const { effect, partitions } of steps) {
    const { restrictions } = effect.where;
    const refuse = (where: string): Error =>
      new InvalidRequestError(
        `IN on the ${where} is not supported with conditional ${effect.statement === 'DELETE' ? 'deletions' : 'updates'}`,
      );
    const hasIn = restrictions.partition.some(({ kind }) => kind === 'in');
    if (hasIn && !isBatch) throw refuse('partition key');
    if (hasIn || compareSlices(partitions[0], partition) !== 0) {
      const hint = hasIn ? ' (you cannot use IN on the partition key)' : '';
      throw new InvalidRequestError(`Batch with conditions cannot span multiple partitions${hint}`);
    }
    if (restrictions.clustering.some(({ kind }) => kind === 'in')) throw refuse('clustering key columns');
  }
  return partition;
}

/** Without `rows`, there is only the verdict. */
function resultOf(table: Table, applied: boolean, shown: readonly Column[], rows: readonly Values[]): RowsResult {
  const columns = rows.length > 0 ? shown : [];
  const verdict = BOOLEAN.encode(applied);
  const parts = (rows.length > 0 ? rows : [NO_VALUES]).flatMap((row) => [
    verdict,
    ...columns.map((column) => row.get(column) ?? null),
  ]);
  return {
    kind: 'rows',
    columns: [APPLIED, ...columns].map((column) => specOf(table, column)),
    rowCount: Math.max(rows.length, 1),
    rows: Slice.of(packFields(parts)),
    pagingState: undefined,
  };
}
