/** What a server's system tables say of its tables and its nodes. */
import { setTimeout } from 'node:timers/promises';
import { quoteIdentifier, quoteString } from '../types/identifier.ts';
import type { Client } from './client.ts';
import type { Column } from './results.ts';

const AGREEMENT_WAIT_MS = 10_000;
const AGREEMENT_POLL_MS = 100;

export interface TableColumn extends Column {
  readonly kind: 'partition_key' | 'clustering' | 'static' | 'regular';
  readonly descending: boolean;
  /** The type as `CREATE TABLE` has it, which alone says whether it is frozen. */
  readonly declared: string;
}

export interface TableName {
  readonly keyspace: string;
  readonly name: string;
}

export function qualified({ keyspace, name }: TableName): string {
  return `${quoteIdentifier(keyspace)}.${quoteIdentifier(name)}`;
}

export function namesOf(columns: readonly Column[]): string {
  return columns.map(({ name }) => quoteIdentifier(name)).join(', ');
}

/** `a = ? AND b = ?` */
export function equalities(columns: readonly Column[]): string {
  return columns.map(({ name }) => `${quoteIdentifier(name)} = ?`).join(' AND ');
}

export function isKey({ kind }: TableColumn): boolean {
  return kind === 'partition_key' || kind === 'clustering';
}

export function tokenOf(columns: readonly TableColumn[]): string {
  return `token(${namesOf(columns.filter(({ kind }) => kind === 'partition_key'))})`;
}

/** In the order of `SELECT *`, so the primary key comes first. */
export async function columnsOf(client: Client, table: TableName): Promise<TableColumn[]> {
  const { columns } = await client.prepare(`SELECT * FROM ${qualified(table)}`);
  const rows = await client.records<{
    column_name: string;
    kind: TableColumn['kind'];
    clustering_order: string;
    type: string;
  }>(
    `SELECT column_name, kind, clustering_order, type FROM system_schema.columns
     WHERE keyspace_name = ${quoteString(table.keyspace)} AND table_name = ${quoteString(table.name)}`,
  );
  return columns.map((column) => {
    // A virtual table has no rows there.
    const row = rows.find(({ column_name }) => column_name === column.name);
    return {
      ...column,
      kind: row?.kind ?? 'regular',
      descending: row?.clustering_order === 'desc',
      declared: row?.type ?? column.type.cql,
    };
  });
}

/** One column of every node's row, the connected node's first. */
export async function ofEveryNode(client: Client, column: 'schema_version' | 'data_center'): Promise<string[]> {
  const ask = (table: string) => client.records<Record<string, string | null>>(`SELECT ${column} FROM system.${table}`);
  const rows = await Promise.all([ask('local'), ask('peers_v2').catch(() => ask('peers'))]);
  return rows.flat().flatMap((row) => row[column] ?? []);
}

/** Whether all nodes came to have one schema in time. One that is down never does. */
export async function awaitSchemaAgreement(client: Client): Promise<boolean> {
  for (let waitedMs = 0; waitedMs < AGREEMENT_WAIT_MS; waitedMs += AGREEMENT_POLL_MS) {
    if (new Set(await ofEveryNode(client, 'schema_version')).size <= 1) return true;
    await setTimeout(AGREEMENT_POLL_MS);
  }
  return false;
}
