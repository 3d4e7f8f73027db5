/** The table that a snapshot's rows are recovered into. Cells are copied as bytes, so it must store them alike. */
import { InvalidRequestError } from '../../base/errors.ts';
import { schemaFromJson, schemaToJson } from '../../schema/json.ts';
import { checkKeyspaceName, checkTableName } from '../../schema/names.ts';
import { byName, EMPTY_SCHEMA, indexedTable, type Keyspace, withKeyspace, withTable } from '../../schema/schema.ts';
import { type Column, isCounterTable, isKeyColumn, type Table } from '../../schema/table.ts';
import { typesInOrder, usesType } from '../../schema/user-types.ts';

export interface TableName {
  readonly keyspace: string;
  readonly name: string;
}

/** What the target's keyspace becomes, or `existing` itself if it has a table that will do. */
export function withTarget(
  existing: Keyspace | undefined,
  home: Keyspace,
  source: Table,
  target: TableName,
  newId: () => string,
): Keyspace {
  checkKeyspaceName(target.keyspace);
  checkTableName(target.keyspace, target.name);
  const keyspace = existing ?? { ...home, name: target.keyspace, tables: new Map(), types: new Map() };
  const types = typesFor(source, home, keyspace);
  const present = keyspace.tables.get(target.name);
  if (present) {
    checkAlike(source, present);
    return keyspace;
  }
  const indexes = source.indexes
    .filter(({ name }) => !indexedTable(keyspace, name))
    .map((index) => ({ ...index, id: newId() }));
  const table = { ...source, id: newId(), name: target.name, indexes };
  // JSON knows a type by its name alone, so the trip gives the columns those of the new keyspace.
  const json = schemaToJson(withKeyspace(EMPTY_SCHEMA, { ...keyspace, types, tables: byName([table]) }));
  const moved = schemaFromJson(json).keyspaces.get(keyspace.name)!;
  return withTable({ ...keyspace, types: new Map([...moved.types, ...keyspace.types]) }, moved.tables.get(table.name)!);
}

/** The keyspace's types, and those that it lacks for the table. */
function typesFor(source: Table, home: Keyspace, keyspace: Keyspace): Keyspace['types'] {
  const types = new Map(keyspace.types);
  for (const type of typesInOrder(home)) {
    if (!storedColumns(source).some((column) => usesType(column.type, type.name))) continue;
    const namesake = types.get(type.name) ?? type;
    types.set(type.name, namesake);
    if (type.fields.every((field, i) => field.type.cql === namesake.fields.at(i)?.type.cql)) continue;
    throw new InvalidRequestError(
      `The type ${keyspace.name}.${type.name} differs from the snapshot's: restore into another keyspace`,
    );
  }
  return types;
}

function checkAlike(source: Table, present: Table): void {
  const refuse = (cause: string): never => {
    throw new InvalidRequestError(`${present.keyspace}.${present.name} exists, and ${cause}: give --as a new name`);
  };
  if (present.view) refuse('is a view');
  if (isCounterTable(present)) refuse('counters cannot be merged');
  // A key column can be renamed.
  const formOf = (column: Column): string =>
    JSON.stringify([column.kind, column.id, column.type.cql, isKeyColumn(column) ? column.descending : column.name]);
  const forms = new Set(storedColumns(present).map(formOf));
  const odd = storedColumns(source).find((column) => !forms.has(formOf(column)));
  if (odd) refuse(`does not store the column ${odd.name} as the snapshot does`);
  if (present.columns.filter(isKeyColumn).length !== source.columns.filter(isKeyColumn).length) {
    refuse('has another primary key');
  }
}

function storedColumns({ columns, droppedColumns }: Table): Column[] {
  return [...columns, ...droppedColumns];
}
