/** Arithmetic on tombstones by kind. */
import { DEAD_KINDS, type DeadCounts, type DeadKind } from './report.ts';

export function noDead(): Record<DeadKind, number> {
  return { cell: 0, row: 0, range: 0, partition: 0, collection: 0, expired: 0 };
}

export function totalOf(counts: DeadCounts): number {
  return DEAD_KINDS.reduce((sum, kind) => sum + counts[kind], 0);
}

/** Rounds, since counts that are scaled from a sample have fractions. */
export function sumDead(all: readonly DeadCounts[]): DeadCounts {
  const sum = noDead();
  for (const kind of DEAD_KINDS) sum[kind] = Math.round(all.reduce((total, counts) => total + counts[kind], 0));
  return sum;
}
