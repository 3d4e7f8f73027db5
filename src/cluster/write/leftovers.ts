/** Spreads the deletions that their coordinators never confirmed, so that reads stop having to carry them. */
import { joinChanges } from '../../rows/changes.ts';
import type { Local } from '../local.ts';
import { ABANDONED_AFTER_MS } from '../timing.ts';
import { Delivery, type Part, splitByOwners } from './delivery.ts';
import type { Receipt, Unconfirmed } from './unconfirmed.ts';

const BATCH_BYTES = 1024 * 1024;

export async function spreadLeftovers(local: Local, unconfirmed: Unconfirmed): Promise<void> {
  const { self, liveness } = local;
  const canSpread = ({ owners }: Part): boolean => owners.isSafeWith(owners.all.filter(liveness.isUp), self);
  const due = unconfirmed.olderThan(ABANDONED_AFTER_MS).filter((receipt) => partsOf(local, [receipt]).every(canSpread));
  while (due.length > 0) {
    const batch: Receipt[] = [];
    for (let bytes = 0; due.length > 0 && bytes < BATCH_BYTES; bytes += batch[batch.length - 1].sizeBytes)
      batch.push(due.pop()!);
    const safe = await Promise.all(partsOf(local, batch).map((part) => spread(local, part)));
    if (safe.includes(false)) return;
    for (const { name } of batch) unconfirmed.confirm(name);
  }
}

function partsOf(local: Local, receipts: readonly Receipt[]): Part[] {
  return splitByOwners(local, joinChanges(receipts.flatMap(({ deletions }) => deletions.map(({ change }) => change))));
}

async function spread(local: Local, part: Part): Promise<boolean> {
  const { self, liveness } = local;
  if (!part.owners.all.includes(self)) return true;
  const delivery = new Delivery(local, part, true, [self]);
  const others = part.owners.all.filter((member) => member !== self && liveness.isUp(member));
  await Promise.allSettled(others.map((member) => delivery.copyTo(member)));
  return part.owners.isSafeWith(delivery.holders, self);
}
