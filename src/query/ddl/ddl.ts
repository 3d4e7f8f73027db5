/** Plans a schema statement. As in Cassandra, it is judged against the schema when it runs, not when it is prepared. */
import { InvalidRequestError, UnauthorizedError } from '../../base/errors.ts';
import type { Ddl, QualifiedName } from '../../cql/ast.ts';
import type { SchemaChange } from '../../schema/changes.ts';
import { checkKeyspaceName } from '../../schema/names.ts';
import { indexedTable, withKeyspace, without } from '../../schema/schema.ts';
import type { Result } from '../api.ts';
import type { Plan, PlanContext } from '../context.ts';
import { alterTable } from './alter-table.ts';
import type { Apply } from './change.ts';
import { createIndex, dropIndex } from './indexes.ts';
import { alterKeyspace, createKeyspace, dropKeyspace } from './keyspaces.ts';
import { createTable, dropTable } from './tables.ts';
import { alterType, createType, dropType } from './user-types.ts';
import { alterView, createView, dropView } from './views.ts';

const VERBS = { CREATED: 'CREATE', UPDATED: 'ALTER', DROPPED: 'DROP' };

export function planDdl(ast: Ddl, context: PlanContext): Plan {
  const [event, apply, index] = changeOf(ast, context);
  return { execute: ({ options }) => run(event, apply, index, options.user?.name, context) };
}

/** With `index`, the event is about whichever table has that index. */
function changeOf(ast: Ddl, context: PlanContext): [SchemaChange, Apply, index?: string] {
  const ofKeyspace = (change: SchemaChange['change'], keyspace: string): SchemaChange => ({
    change,
    target: 'KEYSPACE',
    keyspace,
    name: '',
  });
  const of = (change: SchemaChange['change'], target: 'TABLE' | 'TYPE', name: QualifiedName): SchemaChange => ({
    change,
    target,
    keyspace: context.keyspaceOf(name),
    name: name.name,
  });

  switch (ast.kind) {
    case 'create-keyspace':
      return [ofKeyspace('CREATED', ast.keyspace), createKeyspace(ast, context)];
    case 'alter-keyspace':
      return [ofKeyspace('UPDATED', ast.keyspace), alterKeyspace(ast, context)];
    case 'drop-keyspace':
      return [ofKeyspace('DROPPED', ast.keyspace), dropKeyspace(ast)];
    case 'create-table':
      return [of('CREATED', 'TABLE', ast.table), createTable(ast, context)];
    case 'alter-table':
      return [of('UPDATED', 'TABLE', ast.table), alterTable(ast, context)];
    case 'drop-table':
      return [of('DROPPED', 'TABLE', ast.table), dropTable(ast, context)];
    case 'create-type':
      return [of('CREATED', 'TYPE', ast.type), createType(ast, context)];
    case 'alter-type':
      return [of('UPDATED', 'TYPE', ast.type), alterType(ast, context)];
    case 'drop-type':
      return [of('DROPPED', 'TYPE', ast.type), dropType(ast, context)];
    case 'create-index':
      return [of('UPDATED', 'TABLE', ast.table), createIndex(ast, context)];
    case 'drop-index':
      return [of('UPDATED', 'TABLE', ast.index), dropIndex(ast, context), ast.index.name];
    case 'create-view':
      return [of('CREATED', 'TABLE', ast.view), createView(ast, context)];
    case 'alter-view':
      return [of('UPDATED', 'TABLE', ast.view), alterView(ast, context)];
    case 'drop-view':
      return [of('DROPPED', 'TABLE', ast.view), dropView(ast, context)];
  }
}

async function run(
  event: SchemaChange,
  apply: Apply,
  index: string | undefined,
  creator: string | undefined,
  context: PlanContext,
): Promise<Result> {
  if (event.keyspace === 'system_auth' && event.target === 'KEYSPACE' && event.change === 'UPDATED') {
    return { kind: 'void', warnings: ['Every node holds all roles, so the replication of system_auth stays as it is'] };
  }
  checkModifiable(event, context);
  checkKeyspaceName(event.keyspace);
  let result: Result = { kind: 'void' };
  await context.coordinator.changeSchema((schema) => {
    const warnings: string[] = [];
    const before = schema.keyspaces.get(event.keyspace);
    const after = apply(before, (warning) => warnings.push(warning));
    const name = (before && index !== undefined && indexedTable(before, index)?.name) || event.name;
    result = after === before ? { kind: 'void', warnings } : { kind: 'schema', ...event, name, warnings };
    if (after === before) return schema;
    return after ? withKeyspace(schema, after) : { ...schema, keyspaces: without(schema.keyspaces, event.keyspace) };
  }, creator);
  return result;
}

function checkModifiable({ change, target, keyspace, name }: SchemaChange, context: PlanContext): void {
  const system = context.system.keyspaces.get(keyspace);
  if (!system) return;
  const creatingIt = change === 'CREATED' && target === 'KEYSPACE';
  if (system.replication.strategy === 'LocalStrategy') {
    if (creatingIt) throw new InvalidRequestError(`System keyspace '${keyspace}' is not user-modifiable`);
    throw new UnauthorizedError(`${keyspace} keyspace is not user-modifiable.`);
  }
  if (creatingIt) return;
  const onTable = target === 'TABLE' && change !== 'CREATED';
  const within = onTable ? `table ${keyspace}.${name}` : `all tables in ${keyspace}`;
  throw new UnauthorizedError(`Cannot ${VERBS[change]} <${target === 'KEYSPACE' ? `keyspace ${keyspace}` : within}>`);
}
