/**
 * A cell: one value or deletion with the facts that decide who wins. A row's marker and its deletion are cells too,
 * so one rule reconciles everything. Encoded:
 *
 *     slot (2), flags (1), [timestamp (8), stamp (8)], [ttl (4), expiry (4)], [length (1, or 0xff and 4), value]
 *
 * The timestamp and stamp are left out when they are those of the entry's previous cell.
 */
import { getInt64, type Int64 } from '../base/int64.ts';
import { compareSlices, Slice } from '../base/slice.ts';
import type { Writer } from '../base/writer.ts';

export const ROW_DELETION = 0;
export const ROW_MARKER = 1;
/** A column's slot is its id plus this. In a row, a multi-cell column's slot holds the deletion of the whole. */
export const FIRST_COLUMN = 2;

/** A `liveUntil` later than every expiry. Seconds are unsigned, which lasts until 2106. */
export const FOREVER = 0xffffffff;
export const NO_TIMESTAMP = -Infinity;

const VERSIONED = 1;
const EXPIRING = 2;
const DELETED = 4;
const LONG_LENGTH = 0xff;

/** A deletion, as the cells beneath it see it: it shadows every timestamp up to its own. */
export interface Floor {
  readonly timestamp: Int64;
  readonly stamp: number;
}

export const NO_FLOOR: Floor = { timestamp: NO_TIMESTAMP, stamp: 0 };

/** The value is the slice itself. */
export class Cell extends Slice implements Floor {
  slot = 0;
  timestamp: Int64 = NO_TIMESTAMP;
  /** When the coordinator took the write, in microseconds. Clients choose timestamps, so only this tells its age. */
  stamp = 0;
  /** Has no value. With an expiry, it is what compaction left of an expired cell. */
  deleted = false;
  ttl = 0;
  expiresAt = 0;
  /** While a row is merged: the source that the cell came from. */
  origin = 0;

  /** A deletion or a cell with a TTL: sooner or later it hides older values and shows none. */
  get mortal(): boolean {
    return this.deleted || this.expiresAt !== 0;
  }

  /** When a mortal cell's grace begins, in microseconds. */
  get deathStamp(): number {
    return Math.max(this.stamp, this.expiresAt * 1e6);
  }

  /** The first second in which the cell is dead. */
  get liveUntil(): number {
    return this.deleted ? 0 : this.expiresAt === 0 ? FOREVER : this.expiresAt;
  }

  /** Whether one write made both. */
  sharesVersion(other: Cell): boolean {
    const { timestamp, stamp, ttl, expiresAt } = other;
    return timestamp === this.timestamp && stamp === this.stamp && ttl === this.ttl && expiresAt === this.expiresAt;
  }

  /** Reads the cell at `at`, given its entry's previous cell, and returns where the next begins. */
  decode(view: DataView, at: number, previous: Cell): number {
    this.slot = view.getUint16(at);
    const flags = view.getUint8(at + 2);
    at += 3;
    if (flags & VERSIONED) {
      this.timestamp = getInt64(view, at);
      this.stamp = view.getFloat64(at + 8);
      at += 16;
    } else {
      this.timestamp = previous.timestamp;
      this.stamp = previous.stamp;
    }
    if (flags & EXPIRING) {
      this.ttl = view.getUint32(at);
      this.expiresAt = view.getUint32(at + 4);
      at += 8;
    } else {
      this.ttl = this.expiresAt = 0;
    }
    this.deleted = (flags & DELETED) !== 0;
    return this.deleted ? this.moveTo(view, at, at).end : readSized(view, at, this);
  }

  /** Writes all but the value, which follows unless the cell is a deletion. */
  encodeHeader(out: Writer, versioned: boolean): void {
    const expiring = this.expiresAt !== 0;
    out.u16(this.slot);
    out.u8((versioned ? VERSIONED : 0) | (expiring ? EXPIRING : 0) | (this.deleted ? DELETED : 0));
    if (versioned) {
      out.i64(this.timestamp);
      out.f64(this.stamp);
    }
    if (expiring) {
      out.i32(this.ttl);
      out.i32(this.expiresAt);
    }
  }

  encode(out: Writer, previous: Cell | undefined): void {
    this.encodeHeader(out, previous?.timestamp !== this.timestamp || previous.stamp !== this.stamp);
    if (this.deleted) return;
    writeSize(out, this.length);
    out.slice(this);
  }
}

/** Positive when `a` supersedes `b`; zero when a reader cannot tell them apart. */
export function compareCells(a: Cell, b: Cell): number {
  if (a.timestamp !== b.timestamp) return a.timestamp > b.timestamp ? 1 : -1;
  const tombstone = Number(a.deleted && a.expiresAt === 0) - Number(b.deleted && b.expiresAt === 0);
  return (
    tombstone ||
    a.expiresAt - b.expiresAt ||
    b.ttl - a.ttl ||
    Number(a.deleted) - Number(b.deleted) ||
    compareSlices(a, b)
  );
}

export function writeSize(out: Writer, size: number): void {
  out.u8(Math.min(size, LONG_LENGTH));
  if (size >= LONG_LENGTH) out.i32(size);
}

/** Points `value` at the bytes that follow a size, and returns their end. */
export function readSized(view: DataView, at: number, value: Slice): number {
  let size = view.getUint8(at++);
  if (size === LONG_LENGTH) {
    size = view.getUint32(at);
    at += 4;
    if (size > view.byteLength) throw new RangeError('A value has a wrong size');
  }
  return value.moveTo(view, at, at + size).end;
}

export function sizeBytes(size: number): number {
  return size < LONG_LENGTH ? 1 : 5;
}
