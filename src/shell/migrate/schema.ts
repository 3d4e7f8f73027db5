/** Creates in the destination what the source describes. What exists there already is left as it is. */
import {
  awaitSchemaAgreement,
  columnsOf,
  ofEveryNode,
  qualified,
  type TableColumn,
  type TableName,
} from '../../client/catalog.ts';
import type { Client } from '../../client/client.ts';
import { ServerError } from '../../client/errors.ts';
import type { DataType } from '../../types/data-type.ts';
import { quoteIdentifier, quoteString } from '../../types/identifier.ts';
import { subtypesOf } from '../../types/types.ts';
import { UsageError } from '../failures.ts';
import type { Report } from './report.ts';
import type { Layout } from './table-reader.ts';

const CREATE = /^CREATE (?:CUSTOM |MATERIALIZED )?\w+ /;
const OWN_KEYSPACE =
  /^system(_(auth|cluster_metadata|distributed|distributed_everywhere|schema|traces|views|virtual_schema))?$/;

/** A keyspace, or one table of it. */
export interface Scope {
  readonly keyspace: string;
  readonly table?: string;
}

interface Definition {
  readonly type: string;
  readonly name: string;
  readonly create_statement: string;
}

export async function scopesOf(source: Client, asked: Scope | undefined): Promise<Scope[]> {
  if (asked && OWN_KEYSPACE.test(asked.keyspace))
    throw new UsageError(`${asked.keyspace} is the server's own keyspace`);
  if (asked) return [asked];
  const rows = await source.records<{ keyspace_name: string }>('SELECT keyspace_name FROM system_schema.keyspaces');
  const names = rows.map((row) => row.keyspace_name).filter((name) => !OWN_KEYSPACE.test(name));
  return names.sort().map((keyspace) => ({ keyspace }));
}

/** In an order in which they can be created. */
export async function definitionsOf(source: Client, { keyspace, table }: Scope): Promise<Definition[]> {
  const all = await source.records<Definition>(`DESCRIBE KEYSPACE ${quoteIdentifier(keyspace)}`);
  if (table === undefined) return all;
  const own = await source.records<Definition>(`DESCRIBE TABLE ${qualified({ keyspace, name: table })}`);
  return [...all.filter(({ type }) => type === 'keyspace' || type === 'type'), ...own];
}

/** A description has names as CQL quotes them. */
export function tablesIn(keyspace: string, definitions: readonly Definition[]): TableName[] {
  return definitions
    .filter(({ type }) => type === 'table')
    .map(({ name }) => ({ keyspace, name: name.replace(/^"(.*)"$/, '$1') }));
}

export class SchemaCopier {
  constructor(
    private readonly source: Client,
    private readonly destination: Client,
    /** A CQL map, in place of the source's. */
    private readonly replication: string | undefined,
    private readonly report: Report,
  ) {}

  async create(keyspace: string, definitions: readonly Definition[]): Promise<void> {
    for (const { type, name, create_statement } of definitions) {
      const text = type === 'keyspace' ? await this.fitted(keyspace, create_statement) : create_statement;
      const what = `${type.replace('_', ' ')} ${type === 'keyspace' ? '' : `${quoteIdentifier(keyspace)}.`}${name}`;
      if (type === 'table' && / MASKED WITH /.test(text)) {
        this.report.note(
          `${what} has masked columns: a role without UNMASK on the source reads, and copies, the masks`,
        );
      }
      try {
        const { changedSchema } = await this.destination.query(text.replace(CREATE, '$&IF NOT EXISTS '));
        if (changedSchema && !(await awaitSchemaAgreement(this.destination))) {
          this.report.note(`Not every node of the destination has taken ${what}`);
        }
      } catch (error) {
        if (!(error instanceof ServerError)) throw error;
        this.report.problem(`Not carried: ${what}: ${error.message}`);
      }
    }
    const triggers = await this.source.records<{ table_name: string; trigger_name: string }>(
      `SELECT table_name, trigger_name FROM system_schema.triggers WHERE keyspace_name = ${quoteString(keyspace)}`,
    );
    const tables = tablesIn(keyspace, definitions).map(({ name }) => name);
    for (const { table_name, trigger_name } of triggers.filter((trigger) => tables.includes(trigger.table_name))) {
      this.report.problem(`Not carried: trigger ${trigger_name} on ${qualified({ keyspace, name: table_name })}`);
    }
  }

  /** Keeps the source's replication if the destination has the data centres and the nodes for it. */
  private async fitted(keyspace: string, statement: string): Promise<string> {
    const replaced = (map: string) => statement.replace(/\{.*\}/s, () => map);
    const find = (client: Client) =>
      client.records<{ replication: [string, string][] }>(
        `SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ${quoteString(keyspace)}`,
      );
    if (this.replication !== undefined) return replaced(this.replication);
    if ((await find(this.destination)).length > 0) return statement;
    const [{ replication }] = await find(this.source);
    const centres = await ofEveryNode(this.destination, 'data_center');
    const nodesIn = (name: string) =>
      centres.filter((centre) => name === 'replication_factor' || centre === name).length;
    const factors = replication
      .filter(([name]) => name !== 'class')
      .map(([name, text]) => [name, parseInt(text)] as const);
    if (factors.every(([name, factor]) => nodesIn(name) >= Math.max(factor, 1))) return statement;
    const factor = Math.min(Math.max(1, ...factors.map(([, each]) => each)), nodesIn(centres[0]));
    const map = `{'class': 'NetworkTopologyStrategy', ${quoteString(centres[0])}: ${factor}}`;
    this.report.note(`${keyspace} gets replication = ${map}, since the source's does not fit. See --replication`);
    return replaced(map);
  }
}

/** A table that was there before may be another of the same name, into which the bytes would go with a wrong meaning. */
export async function checkFit(destination: Client, { table, keys, values }: Layout): Promise<void> {
  const theirs = await columnsOf(destination, table);
  for (const [i, column] of [...keys, ...values].entries()) {
    const other = i < keys.length ? theirs.at(i) : theirs.find(({ name }) => name === column.name);
    if (!other || signatureOf(other) !== signatureOf(column)) {
      throw new UsageError(
        `The destination's table differs: it lacks ${column.name} ${column.declared}, as the source has it`,
      );
    }
  }
}

function signatureOf({ name, kind, descending, declared, type }: TableColumn): string {
  const inside = (part: DataType): unknown[] => [
    part.kind === 'udt' ? part.fields.map((field) => field.name) : part.cql,
    subtypesOf(part).map(inside),
  ];
  return JSON.stringify([name, kind, descending, declared.startsWith('frozen<'), inside(type)]);
}
