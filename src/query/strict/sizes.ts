/** Holds a mutation to Cassandra's limits on size, by the measure that Cassandra takes of it. */
import { InvalidRequestError } from '../../base/errors.ts';
import { Slice } from '../../base/slice.ts';
import type { Log } from '../../env/env.ts';
import { FIRST_COLUMN, readSized, ROW_MARKER } from '../../rows/cell.ts';
import { Changes } from '../../rows/changes.ts';
import { Fragment } from '../../rows/fragment.ts';
import { isStaticRow, partitionLength, partitionOf } from '../../rows/keys.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import type { Mutation } from '../../rows/mutation.ts';
import type { Table } from '../../schema/table.ts';
import type { CassandraLimits } from './limits.ts';

/** Half of a commit log segment. */
const MAX_MUTATION_BYTES = 16 * 2 ** 20;

/** What Cassandra counts for each part, beside its values. */
const BYTES = { update: 29, row: 21, ttl: 12, collection: 12, cell: 20, ranges: 4, range: 12 };

/** A Cassandra mutation: the changes to one partition key in one keyspace. */
interface Share {
  readonly keyspace: string;
  /** The size of each row, cell and range, by name, so that one which is written twice counts once. */
  readonly parts: Map<string, number>;
  valueBytes: number;
}

export function checkMutationSize(mutation: Mutation): void {
  if (mutation.changes.length <= MAX_MUTATION_BYTES) return;
  const oversized = sharesOf(mutation).find(({ valueBytes }) => valueBytes > MAX_MUTATION_BYTES);
  if (oversized) {
    throw new InvalidRequestError(
      `Rejected an oversized mutation (${oversized.valueBytes}/${MAX_MUTATION_BYTES}) for keyspace: ${oversized.keyspace}.`,
    );
  }
}

/** Returns the size to warn of, if any. A batch within one partition has no limit of its own. */
export function checkBatchSize(mutation: Mutation, limits: CassandraLimits, log: Log): string | undefined {
  const shares = sharesOf(mutation);
  let size = 0;
  for (const { parts } of shares) for (const bytes of parts.values()) size += bytes;
  const { batchSizeWarnThreshold: warn, batchSizeFailThreshold: fail } = limits;
  if (shares.length <= 1 || size <= Math.min(warn, fail)) return undefined;
  if (size > fail) {
    log.error(`${batchSizeMessage(mutation, size, fail, inKibibytes)} (see batch_size_fail_threshold)`);
    throw new InvalidRequestError('Batch too large');
  }
  log.warn(batchSizeMessage(mutation, size, warn, inKibibytes));
  return batchSizeMessage(mutation, size, warn);
}

export function batchSizeMessage(
  { tables }: Mutation,
  size: number,
  threshold: number,
  show: (bytes: number) => string = String,
): string {
  return `Batch for ${tableNames(tables)} is of size ${show(size)}, exceeding specified threshold of ${show(threshold)} by ${show(size - threshold)}.`;
}

export function tableNames(tables: readonly Table[]): string {
  return `[${tables.map(({ keyspace, name }) => `${keyspace}.${name}`).join(', ')}]`;
}

function inKibibytes(bytes: number): string {
  return `${(bytes / 1024).toFixed(3)}KiB`;
}

function sharesOf({ tables, changes: bytes }: Mutation): Share[] {
  const shares = new Map<string, Share>();
  const entry = new MergedEntry();
  for (const changes = new Changes(bytes); changes.next();) {
    const table = tables[changes.tableNumber];
    const name = `${table.keyspace}.${textOf(partitionOf(changes.entry))}`;
    const share = shares.get(name) ?? { keyspace: table.keyspace, parts: new Map(), valueBytes: 0 };
    shares.set(name, share);
    share.parts.set(table.name, BYTES.update);
    if (changes.deletesSpan) {
      addRange(share, table, new Fragment(changes.entry));
    } else {
      entry.reset();
      entry.absorb(changes.entry, 0, false);
      addEntry(share, table, entry);
    }
  }
  return [...shares.values()];
}

/** Its bounds are measured as keys, which take a byte or two more than their values. */
function addRange({ parts }: Share, table: Table, { from, to }: Fragment): void {
  const partition = partitionLength(from);
  if (from.length === partition) return;
  parts.set(`${table.name} ranges`, BYTES.ranges);
  parts.set(`${table.name} ${textOf(from)} ${textOf(to)}`, BYTES.range + from.length + to.length - 2 * partition);
}

function addEntry(share: Share, table: Table, entry: MergedEntry): void {
  const { parts } = share;
  const { key, names, cells, count } = entry;
  const isElement = entry.rowKeyLength < key.length;
  const row = `${table.name} ${textOf(key.prefix(entry.rowKeyLength))}`;
  const sizes: number[] = [];
  for (let at = names.start, name = new Slice(); at < names.end; sizes.push(name.length)) {
    at = readSized(names.view, at, name);
  }
  const pathBytes = isElement ? sizes.pop()! : 0;
  // Every update has a static row, and without clustering columns a row's deletion is the partition's.
  const isFree = isStaticRow(key.prefix(entry.rowKeyLength)) || (sizes.length === 0 && isOnlyDeletion(entry));
  if (!isFree) parts.set(row, BYTES.row + sizes.reduce((sum, size) => sum + size, 0));
  for (const { slot, length, expiresAt } of cells.slice(0, count)) {
    share.valueBytes += length + pathBytes;
    if (slot === ROW_MARKER && expiresAt > 0) parts.set(`${row} ttl`, BYTES.ttl);
    if (slot < FIRST_COLUMN) continue;
    const isCollection = isElement || isMultiCell(table, slot);
    parts.set(`${row} ${slot}`, isCollection ? BYTES.collection : BYTES.cell + length);
    if (isElement) parts.set(`${table.name} element ${textOf(key)}`, BYTES.cell + length + pathBytes);
  }
}

function isOnlyDeletion({ count, cells: [first] }: MergedEntry): boolean {
  return count === 1 && first.slot < FIRST_COLUMN && first.deleted;
}

function isMultiCell({ columns }: Table, slot: number): boolean {
  return columns.some(({ id, type }) => type.multiCell !== undefined && FIRST_COLUMN + id === slot);
}

function textOf(bytes: Slice): string {
  return bytes.toBuffer().toString('latin1');
}
