/** The tables of `system_auth`, which show the roles as Cassandra stores them. */
import type { Metadata } from '../cluster/metadata/metadata.ts';
import { grantsOf, type Role } from '../schema/roles.ts';
import { BOOLEAN, setOf, TEXT } from '../types/types.ts';
import type { Contents, Row, SystemTableSpec } from './system-table.ts';

export function authTables(metadata: Pick<Metadata, 'state'>): SystemTableSpec[] {
  const roles = () => metadata.state.roles;
  const perRole = (rows: (role: Role) => Row[]): Contents<Role> => ({
    version: roles,
    sources: roles,
    prefix: ({ name }) => [name],
    rows,
  });
  return [
    {
      name: 'roles',
      key: { role: TEXT },
      columns: { can_login: BOOLEAN, is_superuser: BOOLEAN, member_of: setOf(TEXT), salted_hash: TEXT },
      options: { comment: 'role definitions' },
      contents: perRole(({ login, superuser, memberOf, hash }) => [
        { can_login: login, is_superuser: superuser, member_of: memberOf, salted_hash: hash },
      ]),
    },
    {
      name: 'role_members',
      key: { role: TEXT, member: TEXT },
      columns: {},
      options: { comment: 'role memberships lookup table' },
      contents: perRole((role) =>
        roles().flatMap(({ name, memberOf }) => (memberOf.includes(role.name) ? { member: name } : [])),
      ),
    },
    {
      name: 'role_permissions',
      key: { role: TEXT, resource: TEXT },
      columns: { permissions: setOf(TEXT) },
      options: { comment: 'permissions granted to db roles' },
      contents: perRole((role) => grantsOf(role).map(([resource, permissions]) => ({ resource, permissions }))),
    },
  ];
}
