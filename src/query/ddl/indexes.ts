/** `CREATE INDEX` and `DROP INDEX`. */
import { isDeepStrictEqual } from 'node:util';
import { ConfigurationError, InvalidRequestError } from '../../base/errors.ts';
import type { CreateIndex, DropIndex } from '../../cql/ast.ts';
import { freshTimeuuid } from '../../schema/ids.ts';
import type { Index } from '../../schema/indexes.ts';
import { indexedTable, type Keyspace, withTable } from '../../schema/schema.ts';
import { checkKnown, readMap } from '../../schema/setting.ts';
import { isCounterTable, type Table } from '../../schema/table.ts';
import { UUID } from '../../types/uuids.ts';
import type { PlanContext } from '../context.ts';
import { type Apply, existing, firstRepeat } from './change.ts';
import { checkNameLength } from './columns.ts';
import { checkStorageAttached, targetOf } from './index-rules.ts';

const SAI_CLASS = 'org.apache.cassandra.index.sai.StorageAttachedIndex';

export function createIndex(ast: CreateIndex, context: PlanContext): Apply {
  const id = () => UUID.decode(freshTimeuuid(context.env));
  return (found) => {
    const implementation = implementationOf(ast);
    const keyspace = existing(found, context.keyspaceOf(ast.table));
    const table = keyspace.tables.get(ast.table.name);
    if (!table) throw new InvalidRequestError(`Table '${ast.table.name}' doesn't exist`);
    if (ast.index && indexedTable(keyspace, ast.index.name)) {
      if (ast.ifNotExists) return keyspace;
      throw new InvalidRequestError(`Index '${ast.index.name}' already exists`);
    }
    if (isCounterTable(table)) throw new InvalidRequestError("Secondary indexes on counter tables aren't supported");
    if (table.view) throw new InvalidRequestError("Secondary indexes on materialized views aren't supported");

    const definition = { ...implementation, ...onlyTarget(ast, table, implementation.kind) };
    const name = ast.index?.name ?? freeName(keyspace, `${table.name}_${definition.column}_idx`.replaceAll(/\W/g, ''));
    const twin = table.indexes.find((other) => isDeepStrictEqual(other, { ...other, ...definition }));
    if (twin) {
      if (ast.ifNotExists) return keyspace;
      throw new InvalidRequestError(`Index ${name} is a duplicate of existing index ${twin.name}`);
    }
    checkNameLength(name);
    if (!/^\w+$/.test(name)) throw new ConfigurationError(`Illegal index name ${name}`);
    const index = { id: id(), name, ...definition };
    if (index.kind === 'sai') checkStorageAttached(index, table);
    return withTable(keyspace, { ...table, indexes: [...table.indexes, index] });
  };
}

export function dropIndex({ index, ifExists }: DropIndex, context: PlanContext): Apply {
  return (keyspace) => {
    const table = keyspace && indexedTable(keyspace, index.name);
    if (table)
      return withTable(keyspace, { ...table, indexes: table.indexes.filter(({ name }) => name !== index.name) });
    if (ifExists) return keyspace;
    throw new InvalidRequestError(`Index '${context.keyspaceOf(index)}.${index.name}' doesn't exist'`);
  };
}

/** `refusal` is the start of the message. */
export function checkUnindexed(table: Table, column: string, refusal: string): void {
  const names = table.indexes.filter((index) => index.column === column).map(({ name }) => name);
  if (names.length === 0) return;
  throw new InvalidRequestError(`${refusal} because it has dependent secondary indexes (${names.join(', ')})`);
}

function implementationOf({ custom, className, properties }: CreateIndex): Pick<Index, 'kind' | 'options'> {
  checkKnown(properties, ['options']);
  if (className === undefined || (!custom && className.toLowerCase() === 'legacy_local_table')) {
    if (custom) throw new ConfigurationError('CUSTOM index requires specifying the index class');
    if (properties.size > 0) throw new InvalidRequestError('Cannot specify options for a non-CUSTOM index');
    return { kind: 'legacy', options: {} };
  }
  const options = readMap(properties.get('options') ?? new Map(), 'options');
  const reserved = ['class_name', 'target'].find((name) => name in options);
  if (reserved) throw new InvalidRequestError(`Cannot specify ${reserved} as a CUSTOM option`);
  if (className === SAI_CLASS || /^(sai|StorageAttachedIndex)$/i.test(className)) {
    return { kind: 'sai', options: { ...options, class_name: className } };
  }
  if (className.endsWith('SASIIndex')) throw new InvalidRequestError("SASI indexes are not supported: use USING 'sai'");
  throw new ConfigurationError(
    `Unable to find custom indexer class '${className}': the only ones are 'sai' and 'legacy_local_table'`,
  );
}

function onlyTarget({ targets }: CreateIndex, table: Table, kind: Index['kind']): Pick<Index, 'column' | 'target'> {
  if (targets.length === 1) return { column: targets[0].column, target: targetOf(targets[0], table, kind) };
  if (targets.length === 0) {
    throw new InvalidRequestError('Only CUSTOM indexes can be created without specifying a target column');
  }
  if (kind === 'legacy') throw new InvalidRequestError('Only CUSTOM indexes support multiple columns');
  const columns = targets.map(({ column }) => column);
  const repeat = firstRepeat(columns);
  throw new InvalidRequestError(
    repeat
      ? `Duplicate column '${repeat}' in index target list`
      : `A storage-attached index cannot be created over multiple columns: ${columns.join(', ')}`,
  );
}

function freeName(keyspace: Keyspace, stem: string): string {
  let name = stem;
  for (let suffix = 1; indexedTable(keyspace, name); suffix++) name = `${stem}_${suffix}`;
  return name;
}
