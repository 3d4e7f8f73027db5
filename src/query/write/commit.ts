/** Runs the steps of a statement or batch as one mutation: all reads, then all changes, then one write. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { Int64 } from '../../base/int64.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Mutation } from '../../rows/mutation.ts';
import type { Result } from '../api.ts';
import type { Execution } from '../context.ts';
import type { Step } from './step.ts';

export const VOID: Result = { kind: 'void' };

/** What a statement and its steps share. */
export type Request = Pick<Execution, 'options' | 'nowSeconds'>;

/** `timestamp` serves the steps that have none of their own. `report` gives the result, before the write. */
export function commit(
  coordinator: Coordinator,
  steps: readonly Step[],
  request: Request,
  timestamp: Int64 | undefined,
  report: (mutation: Mutation) => Result,
): Eventually<Result> {
  const { consistency } = request.options;
  if (consistency === 'SERIAL' || consistency === 'LOCAL_SERIAL') {
    throw new InvalidRequestError('You must use conditional updates for serializable writes');
  }
  // Chosen before any read, so that requests keep the order in which they came.
  const chosen = timestamp ?? request.options.timestamp ?? coordinator.nextTimestamp();
  if (!steps.some(needsRead)) return write(coordinator, steps, request, chosen, report);
  if (consistency === 'ANY') {
    throw new InvalidRequestError('Write operation require a read but consistency ANY is not supported on reads');
  }
  return read(coordinator, steps).then(() => write(coordinator, steps, request, chosen, report));
}

function needsRead(step: Step): boolean {
  return step.needsRead;
}

async function read(coordinator: Coordinator, steps: readonly Step[]): Promise<void> {
  for (const step of steps.filter(needsRead)) await step.read(coordinator);
}

function write(
  coordinator: Coordinator,
  steps: readonly Step[],
  { options, nowSeconds }: Request,
  timestamp: Int64,
  report: (mutation: Mutation) => Result,
): Eventually<Result> {
  const builder = coordinator.beginMutation(nowSeconds);
  for (const step of steps) step.build(builder, timestamp);
  const mutation = builder.finish();
  if (mutation.changes.length === 0) return VOID;
  const result = report(mutation);
  return coordinator.write(mutation, options.consistency).then(() => result);
}
