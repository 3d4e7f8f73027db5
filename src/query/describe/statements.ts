/** The CQL that recreates a keyspace, type, table, index or view, laid out to the letter as Cassandra prints it. */
import { type Index, targetText } from '../../schema/indexes.ts';
import { maskText } from '../../schema/masks.ts';
import { compareNames } from '../../schema/names.ts';
import { type OptionForm, type OptionValue, TABLE_OPTIONS } from '../../schema/options.ts';
import { factorsOf } from '../../schema/replication.ts';
import type { Keyspace } from '../../schema/schema.ts';
import { type Column, everDropped, type Table } from '../../schema/table.ts';
import { type View, whereText } from '../../schema/views.ts';
import type { UserType } from '../../types/data-type.ts';
import { formatDouble } from '../../types/float-text.ts';
import { quoteIdentifier, quoteString } from '../../types/identifier.ts';

const INDENT = '    ';

export function keyspaceStatement({ name, replication, durableWrites, virtual }: Keyspace): string {
  const quoted = quoteIdentifier(name);
  if (virtual) return asComment(`Keyspace ${quoted} is a virtual keyspace`, `VIRTUAL KEYSPACE ${quoted};`);
  const map = mapLiteral([['class', replication.strategy], ...factorsOf(replication)]);
  return `CREATE KEYSPACE ${quoted} WITH replication = ${map}  AND durable_writes = ${durableWrites};`;
}

export function typeStatement(type: UserType): string {
  const fields = type.fields.map((field) => `${quoteIdentifier(field.name)} ${field.type.cql}`);
  return `CREATE TYPE ${fullName(type)} ${block(fields)};`;
}

export function virtualTableStatement(table: Table): string {
  const clauses = [...clusteringOrder(table), `comment = ${quoteString(table.options.comment)}`];
  return asComment(`Table ${fullName(table)} is a virtual table`, `VIRTUAL ${definition(table, [], clauses)}`);
}

/** The internals are what a table needs to read old files: its id, and the history of its dropped columns. */
export function tableStatement(table: Table, withInternals: boolean): string {
  const dropped = withInternals ? everDropped(table).sort(compareNames) : [];
  const clauses = settings(table, withInternals);
  const history = dropped.flatMap((column) => [
    `DROP ${quoteIdentifier(column.name)} USING TIMESTAMP ${column.droppedAt}`,
    ...(table.columnsByName.get(column.name) === column ? [`ADD ${columnDefinition(column)}`] : []),
  ]);
  const alterations = history.map((step) => `\nALTER TABLE ${fullName(table)} ${step};`);
  return `CREATE ${definition(table, dropped, clauses)}${alterations.join('')}`;
}

export function indexStatement(index: Index, table: Table): string {
  const subject = `INDEX ${quoteIdentifier(index.name)} ON ${fullName(table)} (${targetText(index)})`;
  if (index.kind === 'legacy') return `CREATE ${subject};`;
  const { class_name, ...options } = index.options;
  const given = Object.keys(options).length > 0 ? ` WITH OPTIONS = ${optionLiteral(options, 'map')}` : '';
  return `CREATE CUSTOM ${subject} USING ${quoteString(class_name)}${given};`;
}

export function viewStatement(table: Table, view: View, withInternals: boolean): string {
  const { keyspace } = table;
  const columns = table.columns.map(({ name }) => quoteIdentifier(name));
  const query = [
    `CREATE MATERIALIZED VIEW ${fullName(table)} AS`,
    `SELECT ${view.allColumns ? '*' : columns.join(', ')}`,
    `FROM ${fullName({ keyspace, name: view.base })}`,
    `WHERE ${whereText(view)}`,
    `PRIMARY KEY (${primaryKey(table)})`,
  ];
  return `${query.join(`\n${INDENT}`)}\n WITH ${settings(table, withInternals).join(`\n${INDENT}AND `)};`;
}

function settings(table: Table, withInternals: boolean): string[] {
  return [...(withInternals ? [`ID = ${table.id}`] : []), ...clusteringOrder(table), ...optionClauses(table)];
}

function valueColumns({ columns }: Table): Column[] {
  const isComplex = ({ type }: Column) => Number(type.kind !== 'native' && type.multiCell !== undefined);
  return (['static', 'regular'] as const).flatMap((kind) =>
    columns.filter((column) => column.kind === kind).sort((a, b) => isComplex(a) - isComplex(b)),
  );
}

function definition(table: Table, dropped: readonly Column[], clauses: readonly string[]): string {
  const { partitionKey, clustering } = table;
  const omitted = new Set(dropped);
  const values = valueColumns(table).filter((column) => !omitted.has(column));
  const lines = [...partitionKey, ...clustering, ...values, ...dropped].map(columnDefinition);
  if (partitionKey.length + clustering.length === 1) lines[0] += ' PRIMARY KEY';
  else lines.push(`PRIMARY KEY (${primaryKey(table)})`);
  return `TABLE ${fullName(table)} ${block(lines)} WITH ${clauses.join(`\n${INDENT}AND `)};`;
}

function columnDefinition({ name, type, kind, mask }: Column): string {
  const masked = mask ? ` MASKED WITH ${maskText(mask, type)}` : '';
  return `${quoteIdentifier(name)} ${type.cql}${kind === 'static' ? ' static' : ''}${masked}`;
}

function primaryKey({ partitionKey, clustering }: Table): string {
  const names = (columns: readonly Column[]) => columns.map((column) => quoteIdentifier(column.name));
  const partition = names(partitionKey).join(', ');
  return [partitionKey.length > 1 ? `(${partition})` : partition, ...names(clustering)].join(', ');
}

function clusteringOrder({ clustering }: Table): string[] {
  const orders = clustering.map(({ name, descending }) => `${quoteIdentifier(name)} ${descending ? 'DESC' : 'ASC'}`);
  return orders.length === 0 ? [] : [`CLUSTERING ORDER BY (${orders.join(', ')})`];
}

function optionClauses({ options, view }: Table): string[] {
  return TABLE_OPTIONS.filter(([name, option]) => option.shown !== 'unlisted' || options[name] !== option.initial)
    .filter(([name]) => !view || name !== 'default_time_to_live')
    .map(([name, option]) => `${name} = ${optionLiteral(options[name], option.form)}`);
}

function optionLiteral(value: OptionValue, form: OptionForm): string {
  if (typeof value === 'string') return quoteString(value);
  if (typeof value === 'object') return mapLiteral(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  return typeof value === 'number' && form === 'double' ? formatDouble(value) : String(value);
}

function mapLiteral(entries: readonly (readonly [string, string | number])[]): string {
  return `{${entries.map(([key, value]) => `${quoteString(key)}: ${quoteString(String(value))}`).join(', ')}}`;
}

function fullName({ keyspace, name }: Pick<Table, 'keyspace' | 'name'>): string {
  return `${quoteIdentifier(keyspace)}.${quoteIdentifier(name)}`;
}

function block(lines: readonly string[]): string {
  return `(\n${lines.map((line) => INDENT + line).join(',\n')}\n)`;
}

function asComment(fact: string, structure: string): string {
  return `/*\nWarning: ${fact} and cannot be recreated with CQL.\nStructure, for reference:\n${structure}\n*/`;
}
