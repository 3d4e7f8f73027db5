/** Where a cluster keeps its state: one linearizable register. */
import { Serial } from '../../base/serial.ts';

export interface MetadataStore {
  /** Nothing until a cluster is founded. Like `swap`, it throws a `ClusterError` if the store cannot be reached. */
  read(): Promise<Buffer | undefined>;
  /** Stores `value` if the register still holds `expected`, and says whether it did. */
  swap(expected: Buffer | undefined, value: Buffer): Promise<boolean>;
  /** Calls `listener` after changes, and whenever some may have been missed, until the returned function is called. */
  watch(listener: () => void): () => void;
}

/** For nodes that share a process. `persist` makes a value durable before it counts. */
export class EmbeddedMetadataStore implements MetadataStore {
  private readonly listeners = new Set<() => void>();
  private readonly swaps = new Serial();

  constructor(
    private value?: Buffer,
    private readonly persist?: (value: Buffer) => Promise<void>,
  ) {}

  async read(): Promise<Buffer | undefined> {
    return this.value;
  }

  swap(expected: Buffer | undefined, value: Buffer): Promise<boolean> {
    return this.swaps.run(async () => {
      if (expected && this.value ? !expected.equals(this.value) : expected !== this.value) return false;
      await this.persist?.(value);
      this.value = value;
      for (const listener of this.listeners) listener();
      return true;
    });
  }

  watch(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}
