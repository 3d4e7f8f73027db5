/**
 * Roles, and the resources on which they hold permissions. They are plain JSON in the cluster's state, beside the
 * schema. A cluster that has any role makes every client log in.
 */
import type { Schema } from './schema.ts';

/** In the order that `LIST` shows them. */
export const PERMISSIONS = [
  'CREATE',
  'ALTER',
  'DROP',
  'SELECT',
  'MODIFY',
  'AUTHORIZE',
  'DESCRIBE',
  'EXECUTE',
  'UNMASK',
  'SELECT_MASKED',
] as const;

export type Permission = (typeof PERMISSIONS)[number];

/** A path, as in Cassandra's `system_auth`. `data/shop/*` lies between a keyspace and its tables. */
export type Resource = 'data' | 'roles' | 'functions' | 'mbean' | `${'data' | 'roles' | 'functions'}/${string}`;

export interface Role {
  /** Random, so that the connections of a dropped role gain nothing from a new one of its name. */
  readonly id: string;
  readonly name: string;
  readonly superuser: boolean;
  readonly login: boolean;
  /** bcrypt's. */
  readonly hash?: string;
  readonly memberOf: readonly string[];
  readonly grants: Readonly<Partial<Record<Resource, readonly Permission[]>>>;
}

export type Roles = readonly Role[];

const ON_TABLE: readonly Permission[] = ['ALTER', 'DROP', 'SELECT', 'MODIFY', 'AUTHORIZE', 'UNMASK', 'SELECT_MASKED'];
const ON_ROLE: readonly Permission[] = ['ALTER', 'DROP', 'AUTHORIZE', 'DESCRIBE'];

export function tableResource({ keyspace, name }: { readonly keyspace: string; readonly name: string }): Resource {
  return `data/${keyspace}/${name}`;
}

/** The resource, and then each that contains it. */
export function chainOf(resource: Resource): Resource[] {
  const [root, keyspace, table] = partsOf(resource);
  if (keyspace === undefined) return [resource];
  if (root !== 'data' || table === undefined) return [resource, root];
  return [...(table === '*' ? [] : [resource]), `data/${keyspace}/*`, `data/${keyspace}`, root];
}

export function partsOf(resource: Resource): [root: Resource, keyspace?: string, table?: string] {
  return resource.split('/') as [Resource];
}

/** Those that mean something on the resource. */
export function permissionsOn(resource: Resource): readonly Permission[] {
  const [root, name, table = '*'] = partsOf(resource);
  if (root === 'mbean') return ['SELECT', 'MODIFY', 'AUTHORIZE', 'DESCRIBE', 'EXECUTE'];
  if (root === 'functions') return ['CREATE', 'ALTER', 'DROP', 'AUTHORIZE', 'EXECUTE'];
  if (root === 'roles') return name === undefined ? ['CREATE', ...ON_ROLE] : ON_ROLE;
  return table === '*' ? ['CREATE', ...ON_TABLE] : ON_TABLE;
}

/** As Cassandra's messages and `LIST` show it. */
export function resourceText(resource: Resource): string {
  const [root, keyspace, table] = partsOf(resource);
  if (root === 'mbean') return '<all mbeans>';
  if (root === 'roles') return resource === root ? '<all roles>' : `<role ${resource.slice(root.length + 1)}>`;
  if (root === 'functions') return keyspace === undefined ? '<all functions>' : `<all functions in ${keyspace}>`;
  if (keyspace === undefined) return '<all keyspaces>';
  if (table === undefined) return `<keyspace ${keyspace}>`;
  return table === '*' ? `<all tables in ${keyspace}>` : `<table ${keyspace}.${table}>`;
}

export function grantsOf({ grants }: Role): [Resource, readonly Permission[]][] {
  return Object.entries(grants) as [Resource, readonly Permission[]][];
}

export function roleNamed(roles: Roles, name: string): Role | undefined {
  return roles.find((role) => role.name === name);
}

/** The role, and every role that it is a member of, directly or not. */
export function heldBy(role: Role, roles: Roles): Role[] {
  const byName = new Map(roles.map((each) => [each.name, each]));
  const held = new Set([role]);
  for (const { memberOf } of held) for (const name of memberOf) held.add(byName.get(name)!);
  return [...held];
}

export function withRole(roles: Roles, changed: Role): Roles {
  return [...roles.filter(({ name }) => name !== changed.name), changed];
}

/** The role with exactly these permissions on the resource. */
export function withGrant(role: Role, resource: Resource, permissions: readonly Permission[]): Role {
  const { [resource]: _, ...others } = role.grants;
  return { ...role, grants: permissions.length > 0 ? { ...others, [resource]: permissions } : others };
}

/** Whoever creates a resource may do anything with it. Nobody keeps a permission on one that is dropped. */
export function withResources(
  roles: Roles,
  dropped: readonly Resource[],
  created: readonly Resource[],
  creator: string | undefined,
): Roles {
  return roles.map((role) => {
    const rest = dropped.reduce((each, gone) => (gone in each.grants ? withGrant(each, gone, []) : each), role);
    return role.name === creator ? created.reduce((each, own) => withGrant(each, own, permissionsOn(own)), rest) : rest;
  });
}

export function rolesAfter(roles: Roles, before: Schema, after: Schema, creator: string | undefined): Roles {
  if (roles.length === 0) return roles;
  const created = resourcesOnlyIn(after, before, false);
  return withResources(roles, resourcesOnlyIn(before, after, true), created, creator);
}

/** A creator is given less than a drop takes away, since a grant on the keyspace or the base table covers the rest. */
function resourcesOnlyIn(schema: Schema, other: Schema, all: boolean): Resource[] {
  return [...schema.keyspaces.values()].flatMap(({ name, tables }): Resource[] => {
    const twin = other.keyspaces.get(name);
    const own: Resource[] = twin ? [] : [`data/${name}`, `functions/${name}`];
    if (all && !twin) own.push(`data/${name}/*`);
    const only = [...tables.values()].filter((table) => !twin?.tables.has(table.name) && (all || !table.view));
    return [...own, ...only.map(tableResource)];
  });
}
