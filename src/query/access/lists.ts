/** `LIST ROLES`, `LIST USERS` and `LIST PERMISSIONS`. */
import { InvalidRequestError, UnauthorizedError } from '../../base/errors.ts';
import type { ListPermissions, ListRoles } from '../../cql/access-ast.ts';
import { compareNames } from '../../schema/names.ts';
import { chainOf, grantsOf, heldBy, resourceText, type Role, type Roles } from '../../schema/roles.ts';
import type { DataType } from '../../types/data-type.ts';
import { BOOLEAN, mapOf, TEXT } from '../../types/types.ts';
import type { Result } from '../api.ts';
import type { PlanContext } from '../context.ts';
import { rowsResult } from '../describe/rows.ts';
import { existingRole, exists, resourceOf } from './change.ts';
import type { User } from './gate.ts';

const ROLE_COLUMNS = {
  role: TEXT,
  super: BOOLEAN,
  login: BOOLEAN,
  options: mapOf(TEXT, TEXT, true),
  datacenters: TEXT,
};
const USER_COLUMNS = { name: TEXT, super: BOOLEAN, datacenters: TEXT };
const PERMISSION_COLUMNS = { role: TEXT, username: TEXT, resource: TEXT, permission: TEXT };

export function listRoles({ kind, of, recursive }: ListRoles, { rights, gate: { roles } }: User): Result {
  const seesAll = rights.has('DESCRIBE', 'roles');
  if (of !== undefined) existingRole(roles, of, resourceText(`roles/${of}`));
  if (!seesAll && !rights.held.has(of ?? rights.name)) {
    throw new UnauthorizedError(`You are not authorized to view roles granted to ${of ?? rights.name} `);
  }
  const subject = seesAll && of === undefined ? undefined : existingRole(roles, of ?? rights.name);
  const listed = (subject ? rolesOf(subject, roles, recursive) : roles).toSorted(compareNames);
  const isSuper = (role: Role) => heldBy(role, roles).some(({ superuser }) => superuser);
  if (kind === 'list-users') {
    const rows = listed.filter(({ login }) => login).map((role) => [role.name, isSuper(role), 'ALL']);
    return result('users', USER_COLUMNS, rows);
  }
  const rows = listed.map((role) => [role.name, role.superuser, role.login, [], 'ALL']);
  return result('roles', ROLE_COLUMNS, rows);
}

/** As in Cassandra, `NORECURSIVE` leaves out the resource's parents, and never what the role inherits. */
export function listPermissions(ast: ListPermissions, { rights, gate: { roles } }: User, context: PlanContext): Result {
  const { permissions, of, recursive } = ast;
  const resource = ast.resource && resourceOf(ast.resource, context);
  if (resource && !exists(resource, roles, context)) {
    throw new InvalidRequestError(`${resourceText(resource)} doesn't exist`);
  }
  const subject = of === undefined ? undefined : existingRole(roles, of, resourceText(`roles/${of}`));
  if (
    of === undefined ? !rights.has('DESCRIBE', 'roles') : !rights.held.has(of) && !rights.has('DESCRIBE', `roles/${of}`)
  ) {
    throw new UnauthorizedError(`You are not authorized to view ${of ?? 'everyone'}'s permissions`);
  }
  const resources = resource && (recursive ? chainOf(resource) : [resource]);
  const rows = (subject ? heldBy(subject, roles) : roles).toSorted(compareNames).flatMap((role) =>
    grantsOf(role)
      .filter(([on]) => resources?.includes(on) ?? true)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([on, granted]) =>
        granted
          .filter((each) => permissions.includes(each))
          .map((each) => [role.name, role.name, resourceText(on), each]),
      ),
  );
  return rows.length > 0 ? result('permissions', PERMISSION_COLUMNS, rows) : { kind: 'void' };
}

function rolesOf(role: Role, roles: Roles, recursive: boolean): Roles {
  return recursive ? heldBy(role, roles) : [role, ...roles.filter(({ name }) => role.memberOf.includes(name))];
}

function result(table: string, types: Record<string, DataType>, rows: readonly unknown[][]): Result {
  const columns = Object.entries(types).map(([name, type]) => ({ keyspace: 'system_auth', table, name, type }));
  return rowsResult(columns, rows);
}
