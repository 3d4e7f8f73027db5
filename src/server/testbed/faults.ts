/** The failures that a test has ordered for statements to come. */
import { types } from 'node:util';
import type { Consistency } from '../../base/consistency.ts';
import { OverloadedError, ShortfallError, UnavailableError, type WriteType } from '../../base/errors.ts';
import type { Coordinator } from '../../cluster/coordinator.ts';
import type { Batch, Modification } from '../../cql/ast.ts';
import { parse } from '../../cql/parser.ts';
import type { BatchKind } from '../../query/api.ts';
import { isSystemKeyspace } from '../../schema/names.ts';
import { isCounterTable } from '../../schema/table.ts';
import { checkOptions, checkWhole, refuse } from './checks.ts';

export const FAULT_ERRORS = ['timeout', 'unavailable', 'overloaded'] as const;

export interface Fault {
  /** Text that the statement contains, in any case, or a pattern that it matches. Without it, any read or write. */
  readonly match?: string | RegExp;
  /** Without it, the statement is only delayed. */
  readonly error?: (typeof FAULT_ERRORS)[number];
  /** How long the statement waits before it fails or runs. */
  readonly delayMs?: number;
  /** The write takes effect although it times out. */
  readonly applied?: boolean;
  /** How many statements it strikes. The default is 1. */
  readonly times?: number;
}

/** A statement, or the statements of a batch, about to run. */
export interface Attempt {
  readonly texts: readonly string[];
  readonly batch?: BatchKind;
  readonly consistency: Consistency;
  readonly node: Coordinator;
}

export interface Strike extends Pick<Fault, 'delayMs' | 'applied'> {
  readonly error: Error | undefined;
}

const KEYS = ['match', 'error', 'delayMs', 'applied', 'times'];
const MAX_PENDING = 10_000;
export const MAX_DELAY_MS = 600_000;
const BATCH_TYPES = { logged: 'BATCH', unlogged: 'UNLOGGED_BATCH', counter: 'COUNTER' } as const;

export class Faults {
  private pending: { readonly fault: Fault; left: number }[] = [];

  get isEmpty(): boolean {
    return this.pending.length === 0;
  }

  add(fault: Fault): void {
    checkOptions(fault, KEYS);
    const { match = '', error, delayMs, applied, times = 1 } = fault;
    if (typeof match !== 'string' && !types.isRegExp(match)) refuse('match must be a string or a RegExp');
    if (error === undefined ? delayMs === undefined : !FAULT_ERRORS.includes(error)) {
      refuse(`A fault needs delayMs, or an error that is one of ${FAULT_ERRORS.join(', ')}`);
    }
    if (applied && error !== 'timeout') refuse('Only a write that times out can be applied');
    checkWhole('delayMs', delayMs ?? 0, 0, MAX_DELAY_MS);
    if (times !== Infinity) checkWhole('times', times, 1, Number.MAX_SAFE_INTEGER);
    if (this.pending.length >= MAX_PENDING) refuse(`${MAX_PENDING} faults are waiting already`);
    this.pending.push({ fault, left: times });
  }

  clear(): void {
    this.pending = [];
  }

  /** Uses up the first fault that matches. What drivers read from the system tables is spared. */
  strike(attempt: Attempt): Strike | undefined {
    const due = this.pending.find(({ fault }) => attempt.texts.some((text) => matches(text, fault.match)));
    const operation = due && operationOf(attempt);
    if (!due || !operation) return undefined;
    if (--due.left === 0) this.pending = this.pending.filter((each) => each !== due);
    const { error, delayMs, applied } = due.fault;
    return { delayMs, applied, error: error && errorOf(error, operation, attempt) };
  }
}

function matches(text: string, match: Fault['match'] = ''): boolean {
  return typeof match === 'string' ? text.toLowerCase().includes(match.toLowerCase()) : text.search(match) >= 0;
}

function operationOf({ texts, batch, node }: Attempt): WriteType | 'read' | undefined {
  const asts = texts.map((text) => parse(text));
  const [ast] = asts;
  if (ast.kind === 'select') return isSystemKeyspace(ast.table.keyspace ?? '') ? undefined : 'read';
  const writes = asts.flatMap((each) => (each.kind === 'batch' ? each.statements : 'condition' in each ? each : []));
  if (writes.length === 0) return undefined;
  if (writes.some(({ condition }) => condition)) return 'CAS';
  const kind = batch ?? (ast as Partial<Batch>).type;
  return kind ? BATCH_TYPES[kind] : isToCounters(writes[0], node) ? 'COUNTER' : 'SIMPLE';
}

/** A name without a keyspace is looked for in all. */
function isToCounters({ table: { keyspace, name } }: Modification, { schema }: Coordinator): boolean {
  return [...schema.keyspaces.values()].some((each) => {
    const table = each.name === (keyspace ?? each.name) ? each.tables.get(name) : undefined;
    return table !== undefined && isCounterTable(table);
  });
}

/** The errors are those of a request that falls one replica short. */
function errorOf(kind: NonNullable<Fault['error']>, operation: WriteType | 'read', attempt: Attempt): Error {
  const { consistency } = attempt;
  const required = replicasFor(consistency, attempt.node.members.length);
  const got = required - 1;
  if (kind === 'overloaded') return new OverloadedError('Server is in overloaded state, as a test ordered');
  if (kind === 'unavailable') {
    return new UnavailableError(`Cannot achieve consistency level ${consistency}`, consistency, required, got);
  }
  const message = `Operation timed out - received only ${got} responses.`;
  return new ShortfallError(message, operation, consistency, got, required);
}

function replicasFor(consistency: Consistency, nodes: number): number {
  if (/QUORUM|SERIAL/.test(consistency)) return (nodes >>> 1) + 1;
  const counts: Partial<Record<Consistency, number>> = { TWO: 2, THREE: 3, ALL: nodes };
  return counts[consistency] ?? 1;
}
