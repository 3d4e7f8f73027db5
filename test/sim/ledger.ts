/**
 * What a read of the table `t` may return, given all that clients have asked and been told. Every write has a timestamp
 * of its own, which is also the value that it writes, so a read names the write that it saw.
 */

/** A write's part in one cell. A deletion expires at once, and a plain value never. */
interface Version {
  readonly timestamp: number;
  readonly expiresAtMs: number;
}

/** For each cell, the timestamp of the oldest version that may still be seen. */
export type Floors = Map<string, number>;

export type Effects = ReadonlyMap<string, Version>;

/** A cell as it was read: a timestamp, `true` for a row marker, or nothing. */
export type Sighting = readonly [cell: string, value: number | true | undefined];

/** How far a node's clock may be from the true time, with the second to which expiry is rounded. */
export const CLOCK_ERROR_MS = 5000;

export class Ledger {
  /** What a QUORUM read must respect. */
  quorum: Floors = new Map();
  /** What every replica must. */
  settled: Floors = new Map();
  /** What was acknowledged below QUORUM, which counts once it is settled, unless a disk is lost first. */
  weak: Floors = new Map();
  private readonly versions = new Map<string, Version[]>();

  issue(effects: Effects): void {
    for (const [cell, version] of effects) this.versions.set(cell, [...(this.versions.get(cell) ?? []), version]);
  }

  acknowledge(effects: Effects, floors: Floors): void {
    for (const [cell, { timestamp }] of effects) raise(floors, cell, timestamp);
  }

  /** Call it before settling. Call its result once that has succeeded. */
  beginSettlement(): () => void {
    const { weak, quorum } = this;
    const [weakThen, quorumThen] = [[...weak], [...quorum]];
    return () => {
      if (quorum !== this.quorum) return;
      for (const [cell, timestamp] of [...quorumThen, ...(weak === this.weak ? weakThen : [])]) {
        raise(this.settled, cell, timestamp);
        raise(this.quorum, cell, timestamp);
      }
    };
  }

  truncate(): void {
    this.versions.clear();
    [this.quorum, this.settled, this.weak] = [new Map(), new Map(), new Map()];
  }

  /** Returns the oldest version that explains a sighting, and throws if `floors` allow none. */
  explain([cell, value]: Sighting, floors: Floors, startMs: number, endMs: number): number {
    const floor = floors.get(cell) ?? 0;
    if (value === undefined && floor === 0) return 0;
    const fits = ({ timestamp, expiresAtMs }: Version): boolean =>
      value === undefined
        ? expiresAtMs <= endMs + 2 * CLOCK_ERROR_MS
        : (value === true || value === timestamp) && expiresAtMs >= startMs - 2 * CLOCK_ERROR_MS;
    const versions = this.versions.get(cell) ?? [];
    const found = versions.find((version) => version.timestamp >= floor && fits(version));
    if (found) return found.timestamp;
    const isDeleted = versions.some(({ timestamp, expiresAtMs }) => timestamp === floor && expiresAtMs < startMs);
    const fault = value !== undefined && isDeleted ? 'Deleted data returned' : 'A write was lost';
    throw new Error(`${fault}: the cell ${cell} reads ${value} after the write ${floor}`);
  }
}

export function raise(floors: Floors, cell: string, timestamp: number): void {
  if (timestamp > (floors.get(cell) ?? 0)) floors.set(cell, timestamp);
}
