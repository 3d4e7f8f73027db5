/** What the statements about roles and permissions share. */
import { InvalidRequestError, UnauthorizedError } from '../../base/errors.ts';
import type { ResourceName } from '../../cql/access-ast.ts';
import {
  partsOf,
  type Permission,
  type Resource,
  type Role,
  roleNamed,
  type Roles,
  tableResource,
} from '../../schema/roles.ts';
import type { PlanContext } from '../context.ts';
import type { Rights } from './rights.ts';

/**
 * Returns what the roles become, or its argument to do nothing. It has no effect but `warn`, so that it can run against
 * whichever state is the latest. `rights` are the asker's in that state.
 */
export type RolesChange = (roles: Roles, rights: Rights, warn: (warning: string) => void) => Roles;

/** `shown` is how the error names it. */
export function existingRole(roles: Roles, name: string, shown = name): Role {
  const role = roleNamed(roles, name);
  if (!role) throw new InvalidRequestError(`${shown} doesn't exist`);
  return role;
}

export function requireOnRole(rights: Rights, permission: Permission, resource: Resource): void {
  if (rights.has(permission, resource)) return;
  throw new UnauthorizedError(
    `User ${rights.name} does not have sufficient privileges to perform the requested operation`,
  );
}

export function resourceOf(name: ResourceName, context: PlanContext): Resource {
  if (typeof name === 'string') return name;
  const table = { keyspace: undefined, name: name.table };
  return tableResource({ ...table, keyspace: context.keyspaceOf(table) });
}

export function exists(resource: Resource, roles: Roles, context: PlanContext): boolean {
  const [root, name, table = '*', ...rest] = partsOf(resource) as string[];
  if (resource === root) return true;
  if (root === 'roles') return roleNamed(roles, resource.slice(root.length + 1)) !== undefined;
  const keyspace = context.findKeyspace(name);
  return keyspace !== undefined && rest.length === 0 && (table === '*' || keyspace.tables.has(table));
}
