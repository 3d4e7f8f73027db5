/** Plans a statement about roles or permissions. It is judged against the roles when it runs. */
import { UnauthorizedError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import type { AccessAction, RoleOptions } from '../../cql/access-ast.ts';
import type { Result } from '../api.ts';
import type { Plan, PlanContext } from '../context.ts';
import type { RolesChange } from './change.ts';
import type { User } from './gate.ts';
import { changeGrant } from './grants.ts';
import { listPermissions, listRoles } from './lists.ts';
import { checkHash } from './passwords.ts';
import { alterRole, changeMembership, createRole, dropRole } from './roles.ts';

export function planAccess(action: AccessAction, context: PlanContext): Plan {
  return {
    execute({ options: { user } }) {
      if (user) return run(action, user, context);
      throw new UnauthorizedError(
        'You have to be logged in and not anonymous to perform this request: start the node with --password-file',
      );
    },
  };
}

function run(action: AccessAction, user: User, context: PlanContext): Eventually<Result> {
  switch (action.kind) {
    case 'create-role':
      return withPassword(action.options, user, (hash) => createRole(action, user.gate, hash));
    case 'alter-role':
      return withPassword(action.options, user, (hash) => alterRole(action, hash));
    case 'drop-role':
      return commit(dropRole(action), user);
    case 'grant-role':
    case 'revoke-role':
      return commit(changeMembership(action), user);
    case 'grant':
    case 'revoke':
      return commit(changeGrant(action, context), user);
    case 'list-roles':
    case 'list-users':
      return listRoles(action, user);
    case 'list-permissions':
      return listPermissions(action, user, context);
  }
}

async function withPassword(
  { password, hashedPassword }: RoleOptions,
  user: User,
  changeFor: (hash?: string) => RolesChange,
): Promise<Result> {
  // A trial, so that a statement which is to be refused costs no hash.
  changeFor()(user.gate.roles, user.rights, () => {});
  if (hashedPassword !== undefined) checkHash(hashedPassword);
  const hash = password === undefined ? hashedPassword : await user.gate.passwords.hash(password, user.client);
  return commit(changeFor(hash), user);
}

async function commit(change: RolesChange, user: User): Promise<Result> {
  let warnings: string[] = [];
  await user.gate.changeRoles((roles) => {
    warnings = [];
    return change(roles, user.rightsUnder(roles), (warning) => warnings.push(warning));
  });
  return { kind: 'void', warnings };
}
