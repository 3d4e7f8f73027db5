/** Writes pointers, and deletes the stale ones in the background. A deletion that is lost only leaves one to a reader. */
import type { Int64 } from '../../base/int64.ts';
import { Writer } from '../../base/writer.ts';
import { type Mutation, MutationBuilder } from '../../rows/mutation.ts';
import type { Table } from '../../schema/table.ts';
import { WITNESSES } from '../../schema/views.ts';
import { EMPTY_VALUE } from '../../types/native.ts';
import type { Local } from '../local.ts';
import type { Writes } from '../write/writes.ts';
import { type Pointer, sizeOf } from './projection.ts';

export const MAX_STALE_BYTES = 32 * 2 ** 20;
const BATCH_BYTES = 2 ** 20;

export class Pointers {
  private readonly builder = new MutationBuilder();
  private readonly out = new Writer();
  private readonly stale: { readonly pointer: Pointer; readonly upTo: Int64 }[] = [];
  private staleBytes = 0;
  private deleting = false;

  constructor(
    private readonly local: Local,
    private readonly writes: Writes,
  ) {}

  /**
   * Their timestamp is the `stamp` of the write that they belong to. The mutation has a stamp of its own, by which the
   * batch log tells the two apart. Its tables start with `first`, so that it can join another.
   */
  putting(pointers: readonly Pointer[], stamp: number, first: readonly Table[] = []): Mutation {
    // From second 0, a TTL is the time of expiry.
    const builder = this.builder.begin(this.local.marks.nextStamp(), 0);
    for (const table of first) builder.using(table, stamp, 0);
    for (const pointer of pointers) this.add(pointer, stamp, EMPTY_VALUE);
    return builder.finish();
  }

  /** A base write and its pointers as one mutation, for a node that commits both at once. */
  joining(base: Mutation, pointers: readonly Pointer[]): Mutation {
    const { tables, changes, stamp } = this.putting(pointers, base.stamp, base.tables);
    this.out.slice(base.changes);
    this.out.slice(changes);
    return { tables, changes: this.out.cut(), stamp };
  }

  /** Deletes the pointers as they were written up to a stamp. */
  forget(pointers: readonly Pointer[], upTo: Int64): void {
    for (const pointer of pointers) {
      if (this.staleBytes > MAX_STALE_BYTES) break;
      this.staleBytes += sizeOf(pointer);
      this.stale.push({ pointer, upTo });
    }
    if (this.deleting || this.stale.length === 0) return;
    this.deleting = true;
    this.local.background.run(() => this.deleteStale());
  }

  private async deleteStale(): Promise<void> {
    const { stale, local } = this;
    try {
      // The caller may be in the middle of a read, and have more to forget.
      await Promise.resolve();
      while (stale.length > 0) {
        this.builder.begin(local.marks.nextStamp(), 0);
        for (const goal = this.staleBytes - BATCH_BYTES; stale.length > 0 && this.staleBytes > goal;) {
          const { pointer, upTo } = stale.pop()!;
          this.staleBytes -= sizeOf(pointer);
          if (pointer.table.id in local.metadata.state.numbers) this.add(pointer, upTo, null);
        }
        const mutation = this.builder.finish();
        if (mutation.tables.length > 0) await this.writes.write(mutation, 'ONE', 'UNLOGGED_BATCH');
      }
    } finally {
      this.deleting = false;
    }
  }

  private add(
    { table, partition, clustering, path, expiresAt }: Pointer,
    timestamp: Int64,
    value: Buffer | null,
  ): void {
    this.builder.using(table, timestamp, expiresAt);
    this.builder.row(partition, clustering);
    this.builder.element(WITNESSES, path, value);
  }
}
