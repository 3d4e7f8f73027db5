/** Turns a command's keyspace and table names into tables. */
import * as v from 'valibot';
import { InvalidRequestError } from '../base/errors.ts';
import { storedTables } from '../cluster/local-table.ts';
import type { User } from '../query/access/gate.ts';
import { tableResource } from '../schema/roles.ts';
import type { Keyspace } from '../schema/schema.ts';
import type { Table } from '../schema/table.ts';
import type { AdminServices } from './services.ts';

/** No keyspace means all, and so do no tables. */
export const SELECTION = { keyspace: v.optional(v.string()), tables: v.optional(v.array(v.string())) };

export type Selection = v.InferOutput<v.ObjectSchema<typeof SELECTION, undefined>>;

type Parts = Pick<AdminServices, 'node' | 'system'>;

export function keyspaceNamed({ node, system }: Parts, name: string): Keyspace {
  const keyspace = node.schema.keyspaces.get(name) ?? system.keyspaces.get(name);
  if (!keyspace) throw new InvalidRequestError(`Keyspace [${name}] does not exist.`);
  return keyspace;
}

/** With the node's own hints, batches and Paxos state. */
export function selectStored(parts: Parts, selection: Selection): Table[] {
  return select(parts, [...storedTables(parts.node.local.topology).values()], selection);
}

export function selectReplicated(parts: Parts, selection: Selection): Table[] {
  return select(parts, [...parts.node.local.topology.tables.values()], selection);
}

/** By names of the form `keyspace` or `keyspace.table`; with `ignore`, all but those. No names means all. */
export function selectNamed(parts: Parts, names: readonly string[], ignore: boolean): Table[] {
  const named = new Set(
    names.flatMap((name) => {
      const [keyspace, ...tables] = name.split(/[./](.*)/s, 2);
      return selectStored(parts, { keyspace, tables });
    }),
  );
  return selectStored(parts, {}).filter((table) => names.length === 0 || named.has(table) !== ignore);
}

/** Whether a caller may be shown the table's partition keys and statements. */
export function mayQuote(user: User | undefined, table: Table): boolean {
  if (!user) return true;
  const { rights } = user;
  if (!rights.has('SELECT', tableResource({ ...table, name: table.view?.base ?? table.name }))) return false;
  return rights.unmasks(table) || !table.partitionKey.some(({ mask }) => mask);
}

/** A computed system table may be named, but selects nothing. */
function select(parts: Parts, all: Table[], { keyspace, tables: names = [] }: Selection): Table[] {
  if (keyspace === undefined) {
    if (names.length > 0) throw new InvalidRequestError('Tables need their keyspace');
    return all;
  }
  const declared = keyspaceNamed(parts, keyspace).tables;
  const tables = all.filter((table) => table.keyspace === keyspace);
  const missing = names.find((name) => !declared.has(name) && !tables.some((table) => table.name === name));
  if (missing !== undefined) throw new InvalidRequestError(`Unknown keyspace/cf pair (${keyspace}.${missing})`);
  return tables.filter(({ name }) => names.length === 0 || names.includes(name));
}
