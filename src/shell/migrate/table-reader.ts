/** Reads a table's rows with the write time and the TTL of every cell, by token range or by key. */
import { type Page, scan } from '../../client/bulk.ts';
import {
  columnsOf,
  equalities,
  isKey,
  namesOf,
  qualified,
  type TableColumn,
  type TableName,
  tokenOf,
} from '../../client/catalog.ts';
import type { Client } from '../../client/client.ts';
import { ErrorCode, hasCode } from '../../client/errors.ts';
import type { Prepared, Row } from '../../client/results.ts';
import type { Consistency } from '../../base/consistency.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { BIGINT, COUNTER, isCollection } from '../../types/types.ts';
import { UsageError } from '../failures.ts';

/** The ring is cut into this many equal parts. */
export const RANGES = 32;

export interface Side {
  readonly client: Client;
  readonly consistency: Consistency;
  readonly attempts: number;
}

export interface ValueColumn extends TableColumn {
  /** The place of its value in a row. But for a counter, its write time and its TTL follow. */
  readonly at: number;
  /** Whether each element or field is a cell, so that those two are lists. */
  readonly hasElements: boolean;
}

/** A row is the key's columns, then the other columns, then the token. */
export interface Layout {
  readonly table: TableName;
  readonly keys: readonly TableColumn[];
  readonly partitionKeys: readonly TableColumn[];
  readonly values: readonly ValueColumn[];
  readonly hasCounters: boolean;
}

export async function layoutOf(client: Client, table: TableName): Promise<Layout> {
  const columns = await columnsOf(client, table);
  const keys = columns.filter(isKey);
  const hasCounters = columns.some(({ type }) => type === COUNTER);
  const values = columns
    .filter((column) => !isKey(column))
    .map((column, i) => ({
      ...column,
      at: keys.length + i * (hasCounters ? 1 : 3),
      hasElements: (isCollection(column.type) || column.type.kind === 'udt') && !column.declared.startsWith('frozen<'),
    }));
  return { table, keys, partitionKeys: keys.filter(({ kind }) => kind === 'partition_key'), values, hasCounters };
}

/** A partition with static values and no rows reads as one row with no clustering key. */
export function isStaticOnly({ keys }: Layout, row: Row): boolean {
  return row[keys.length - 1] === null;
}

export function areSame(a: Buffer | null, b: Buffer | null): boolean {
  return a === null || b === null ? a === b : a.equals(b);
}

export class TableReader {
  private constructor(
    private readonly side: Side,
    private readonly layout: Layout,
    private readonly selects: Readonly<Record<'range' | 'partition' | 'row', Prepared>>,
  ) {}

  static async open(side: Side, layout: Layout): Promise<TableReader> {
    const { table, keys, partitionKeys, values, hasCounters } = layout;
    const token = tokenOf(keys);
    const cells = values
      .map(({ name }) => quoteIdentifier(name))
      .map((name) => (hasCounters ? name : `${name}, writetime(${name}), ttl(${name})`));
    const select = (where: string) =>
      side.client.prepare(
        `SELECT ${[namesOf(keys), ...cells, token].join(', ')} FROM ${qualified(table)} WHERE ${where}`,
      );
    try {
      return new TableReader(side, layout, {
        range: await select(`${token} > ? AND ${token} <= ?`),
        partition: await select(`${equalities(partitionKeys)} LIMIT 1`),
        row: await select(equalities(keys)),
      });
    } catch (error) {
      if (!hasCode(error, ErrorCode.INVALID) || !values.some(({ hasElements }) => hasElements)) throw error;
      throw new UsageError(`The write times of a collection's elements need Cassandra 5.0: ${error.message}`);
    }
  }

  pages(range: number, pagingState?: Buffer): AsyncGenerator<Page, undefined> {
    // No key has the lowest token.
    const bound = (i: number) =>
      BIGINT.encode((2n ** 64n * BigInt(i)) / BigInt(RANGES) - 2n ** 63n - BigInt(i === RANGES));
    const select = { prepared: this.selects.range, values: [bound(range), bound(range + 1)] };
    return scan(this.side.client, select, { ...this.side, pagingState });
  }

  async isEmpty(): Promise<boolean> {
    const { client, consistency } = this.side;
    const { table, keys } = this.layout;
    const { rows } = await client.query(`SELECT ${namesOf(keys)} FROM ${qualified(table)} LIMIT 1`, { consistency });
    return rows.count === 0;
  }

  /** This side's row with the same key as `row`, or its first in the same partition. */
  async find(what: 'partition' | 'row', row: Row): Promise<Row | undefined> {
    const { client, consistency } = this.side;
    const values = row.slice(0, (what === 'row' ? this.layout.keys : this.layout.partitionKeys).length);
    return (await client.execute({ prepared: this.selects[what], values }, { consistency })).rows.take().at(0);
  }
}

/** Runs `task` for every range, `parallel` at a time. After a failure none is begun, and it is thrown when all end. */
export async function forEachRange(parallel: number, task: (range: number) => Promise<void>): Promise<void> {
  let next = 0;
  const work = async () => {
    try {
      while (next < RANGES) await task(next++);
    } finally {
      next = RANGES;
    }
  };
  for (const outcome of await Promise.allSettled(Array.from({ length: parallel }, work))) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
}
