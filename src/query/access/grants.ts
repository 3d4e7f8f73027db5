/** `GRANT` and `REVOKE` of permissions. A role hands on only what it has. */
import { InvalidRequestError, UnauthorizedError } from '../../base/errors.ts';
import type { Grant } from '../../cql/access-ast.ts';
import { partsOf, type Permission, PERMISSIONS, resourceText, withGrant, withRole } from '../../schema/roles.ts';
import type { PlanContext } from '../context.ts';
import { existingRole, exists, resourceOf, type RolesChange } from './change.ts';

const ON_SYSTEM_KEYSPACES: readonly Permission[] = ['SELECT', 'DESCRIBE', 'ALTER'];

export function changeGrant({ kind, permissions, resource: name, grantee }: Grant, context: PlanContext): RolesChange {
  const resource = resourceOf(name, context);
  const [root, keyspace = ''] = partsOf(resource);
  const system = root === 'data' ? context.system.keyspaces.get(keyspace) : undefined;
  const grants = kind === 'grant';
  return (roles, rights, warn) => {
    for (const permission of ['AUTHORIZE' as const, ...permissions]) rights.require(permission, resource);
    const role = existingRole(roles, grantee, `Role ${grantee}`);
    if (!exists(resource, roles, context)) {
      throw new InvalidRequestError(`Resource ${resourceText(resource)} doesn't exist`);
    }
    if (grants && system && !system.virtual && !permissions.every((each) => ON_SYSTEM_KEYSPACES.includes(each))) {
      throw new UnauthorizedError(
        'Granting permissions on system keyspaces is strictly limited, this operation is not permitted',
      );
    }
    const before = role.grants[resource] ?? [];
    const idle = permissions.filter((each) => before.includes(each) === grants);
    if (idle.length > 0) {
      warn(
        `Role '${grantee}' was ${grants ? 'already' : 'not'} granted ${idle.join(', ')} on ${resourceText(resource)}`,
      );
    }
    if (idle.length === permissions.length) return roles;
    const after = PERMISSIONS.filter((each) => (permissions.includes(each) ? grants : before.includes(each)));
    return withRole(roles, withGrant(role, resource, after));
  };
}
