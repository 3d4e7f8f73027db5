/** Runs the steps of a statement or batch as one mutation: all reads, then all changes, then one write. */
import { InvalidRequestError, type WriteType } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { Int64 } from '../../base/int64.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Mutation } from '../../rows/mutation.ts';
import type { Result } from '../api.ts';
import type { Execution } from '../context.ts';
import type { Written } from '../observer.ts';
import { checkMutationSize } from '../strict/sizes.ts';
import type { Step } from './step.ts';

const COUNTER_BYTES = 8;

export const VOID: Result = { kind: 'void' };

/** What a statement and its steps share. */
export type Request = Pick<Execution, 'options' | 'nowSeconds'>;

/** How a batch's write differs from a single statement's. */
export interface Manner {
  readonly type: WriteType;
  /** Serves the steps that have none of their own. */
  readonly timestamp: Int64 | undefined;
  /** Gives the result, before the write. */
  readonly report: (mutation: Mutation) => Result;
}

export const PLAIN: Manner = { type: 'SIMPLE', timestamp: undefined, report: () => VOID };

export function commit(
  coordinator: Coordinator,
  steps: readonly Step[],
  request: Request,
  manner: Manner,
): Eventually<Result> {
  const { consistency } = request.options;
  if (consistency === 'SERIAL' || consistency === 'LOCAL_SERIAL') {
    throw new InvalidRequestError('You must use conditional updates for serializable writes');
  }
  if (steps.length === 0) return VOID;
  const startMs = steps[0].origin.nowMs();
  // Chosen before any read, so that requests keep the order in which they came.
  const chosen = manner.timestamp ?? request.options.timestamp ?? coordinator.nextTimestamp();
  if (!steps.some(needsRead)) return write(coordinator, steps, request, chosen, manner, startMs);
  return readAndWrite(coordinator, steps, request, chosen, manner, startMs);
}

/** For steps on counter tables, which either increment or delete. */
export async function commitCounters(
  coordinator: Coordinator,
  steps: readonly Step[],
  request: Request,
): Promise<Result> {
  const { consistency } = request.options;
  if (consistency === 'ANY') {
    throw new InvalidRequestError(
      `Consistency level ANY is not yet supported for counter table ${steps[0].table.name}`,
    );
  }
  if (consistency === 'SERIAL' || consistency === 'LOCAL_SERIAL') {
    throw new InvalidRequestError('Counter operations are inherently non-serializable');
  }
  const startMs = steps[0].origin.nowMs();
  const updates = steps.filter((step) => step.effect.statement === 'UPDATE');
  const increments = updates.flatMap((step) => step.increments());
  const deletions = steps.filter((step) => step.effect.statement === 'DELETE');
  // Increments are timed by the nodes' clocks, so a client's own timestamp would not compare with theirs.
  if (deletions.length > 0) await write(coordinator, deletions, request, coordinator.nextStamp(), PLAIN, startMs);
  if (increments.length === 0) return VOID;
  await coordinator.increment(increments, consistency);
  updates[0].origin.wrote('counter', updates, increments.length * COUNTER_BYTES, startMs);
  return VOID;
}

function needsRead(step: Step): boolean {
  return step.needsRead;
}

async function readAndWrite(...args: Parameters<typeof write>): Promise<Result> {
  const [coordinator, steps, { options }] = args;
  if (options.consistency === 'ANY') {
    throw new InvalidRequestError('Write operation require a read but consistency ANY is not supported on reads');
  }
  for (const step of steps.filter(needsRead)) await step.read(coordinator, options.consistency);
  return write(...args);
}

function write(
  coordinator: Coordinator,
  steps: readonly Step[],
  { options, nowSeconds }: Request,
  timestamp: Int64,
  { type, report }: Manner,
  startMs: number,
): Eventually<Result> {
  const builder = coordinator.beginMutation(nowSeconds);
  for (const step of steps) step.build(builder, step.timestamp ?? timestamp);
  const mutation = builder.finish();
  if (mutation.changes.length === 0) return VOID;
  if (steps[0].origin.context.limits.strict) checkMutationSize(mutation);
  const result = report(mutation);
  const receipt = { statements: statementsOf(steps), sizeBytes: mutation.changes.length, startMs };
  const written = steps[0].origin.context.receipts.add(coordinator.write(mutation, options.consistency, type), receipt);
  return result === VOID ? written : answerWith(result, written);
}

function statementsOf(steps: readonly Step[]): Written[] {
  const statements = [steps[0].summary()];
  for (let i = 1; i < steps.length; i++) {
    statements.push(steps[i].repeats(statements[i - 1]) ? statements[i - 1] : steps[i].summary());
  }
  return statements;
}

async function answerWith(result: Result, written: Promise<unknown>): Promise<Result> {
  await written;
  return result;
}
