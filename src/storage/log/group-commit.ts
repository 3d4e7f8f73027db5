/** Gathers the writes that arrive while one sync is under way into the next group, so that they share one sync. */
import { Serial } from '../../base/serial.ts';
import { Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { type Clock, nextTurn } from '../../env/clock.ts';
import { GROUP_HEADER_BYTES } from './segment.ts';

/** A group is applied in one go, so this bounds how long that holds up other work. */
const GROUP_BYTES = 256 * 1024;

interface Group {
  bytes: Buffer | undefined;
  readonly committed: Promise<void>;
}

export class GroupCommit {
  private readonly out = new Writer(2 * GROUP_BYTES);
  private readonly queue = new Serial();
  private readonly added = new Slice();
  /** The group that `out` is gathering. */
  private gathering: Group | undefined = undefined;

  /** `commit` is given one group at a time, with room for its header at the start. */
  constructor(
    private readonly clock: Clock,
    private readonly commit: (group: Buffer) => Promise<void>,
  ) {}

  /** Adds a copy of `changes` to a group, and returns the copy, which the caller may still edit. */
  add(changes: Slice): Slice {
    const { out } = this;
    if (out.length >= GROUP_BYTES) this.cut();
    this.gathering ??= this.begin();
    const offset = out.length;
    out.slice(changes);
    return this.added.moveTo(out.view, out.placeOf(offset), out.placeOf(out.length));
  }

  /** Settles with the commit of the last changes added. Ask at once. */
  get committed(): Promise<void> {
    return this.gathering!.committed;
  }

  idle(): Promise<void> {
    return this.queue.idle();
  }

  private begin(): Group {
    this.out.reserve(GROUP_HEADER_BYTES);
    const group: Group = {
      bytes: undefined,
      committed: this.queue.run(async () => {
        await nextTurn(this.clock);
        return this.commit(group.bytes ?? this.cut());
      }),
    };
    return group;
  }

  private cut(): Buffer {
    const bytes = this.out.cutBuffer();
    this.gathering!.bytes = bytes;
    this.gathering = undefined;
    return bytes;
  }
}
