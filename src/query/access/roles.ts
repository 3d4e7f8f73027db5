/** `CREATE`, `ALTER` and `DROP ROLE`, and the granting of one role to another. */
import { InvalidRequestError, UnauthorizedError } from '../../base/errors.ts';
import type { AlterRole, CreateRole, DropRole, Membership } from '../../cql/access-ast.ts';
import { heldBy, roleNamed, withResources, withRole } from '../../schema/roles.ts';
import { existingRole, requireOnRole, type RolesChange } from './change.ts';
import type { Gate } from './gate.ts';

const MAX_NAME_BYTES = 256;
const MAX_ROLES = 5000;

/** `hash` is that of the password, if the statement sets one. */
export function createRole({ role: name, ifNotExists, options }: CreateRole, gate: Gate, hash?: string): RolesChange {
  const { superuser = false, login = false } = options;
  return (roles, rights) => {
    requireOnRole(rights, 'CREATE', 'roles');
    if (superuser && !rights.superuser) {
      throw new UnauthorizedError('Only superusers can create a role with superuser status');
    }
    if (name === '') throw new InvalidRequestError("Role name can't be an empty string");
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
      throw new InvalidRequestError(`A role's name may have at most ${MAX_NAME_BYTES} bytes`);
    }
    if (roleNamed(roles, name)) {
      if (ifNotExists) return roles;
      throw new InvalidRequestError(`${name} already exists`);
    }
    if (roles.length >= MAX_ROLES) throw new InvalidRequestError(`A cluster may have at most ${MAX_ROLES} roles`);
    const created = { ...gate.newRole(name), superuser, login, hash };
    return withResources([...roles, created], [], [`roles/${name}`], rights.name);
  };
}

export function alterRole({ role: name, ifExists, options }: AlterRole, hash?: string): RolesChange {
  const { superuser, login } = options;
  return (roles, rights) => {
    if (superuser !== undefined && rights.held.has(name)) {
      throw new UnauthorizedError(
        "You aren't allowed to alter your own superuser status or that of a role granted to you",
      );
    }
    if (superuser !== undefined && !rights.superuser) {
      throw new UnauthorizedError('Only superusers are allowed to alter superuser status');
    }
    const isOwn = name === rights.name && rights.held.has(name);
    if (!isOwn) requireOnRole(rights, 'ALTER', `roles/${name}`);
    else if (login !== undefined && !rights.superuser) throw new UnauthorizedError("You aren't allowed to alter LOGIN");
    if (Object.keys(options).length === 0) throw new InvalidRequestError("ALTER [ROLE|USER] can't be empty");
    if (ifExists && !roleNamed(roles, name)) return roles;
    const role = existingRole(roles, name, `Role ${name}`);
    // To set a superuser's password is to become one.
    if (!rights.superuser && heldBy(role, roles).some((each) => each.superuser)) {
      throw new UnauthorizedError('Only superusers can alter a role with superuser status');
    }
    return withRole(roles, {
      ...role,
      superuser: superuser ?? role.superuser,
      login: login ?? role.login,
      hash: hash ?? role.hash,
    });
  };
}

export function dropRole({ role: name, ifExists }: DropRole): RolesChange {
  return (roles, rights) => {
    requireOnRole(rights, 'DROP', `roles/${name}`);
    if (ifExists && !roleNamed(roles, name)) return roles;
    const role = existingRole(roles, name);
    if (!rights.superuser && heldBy(role, roles).some(({ superuser }) => superuser)) {
      throw new UnauthorizedError('Only superusers can drop a role with superuser status');
    }
    if (name === rights.name) throw new InvalidRequestError('Cannot DROP primary role for current login');
    const others = roles
      .filter((each) => each !== role)
      .map((each) => ({ ...each, memberOf: each.memberOf.filter((parent) => parent !== name) }));
    return withResources(others, [`roles/${name}`], [], undefined);
  };
}

export function changeMembership({ kind, role: name, grantee: granteeName }: Membership): RolesChange {
  return (roles, rights) => {
    requireOnRole(rights, 'AUTHORIZE', `roles/${name}`);
    const [role, grantee] = [existingRole(roles, name), existingRole(roles, granteeName)];
    const { memberOf } = grantee;
    if (kind === 'revoke-role') {
      if (!memberOf.includes(name)) throw new InvalidRequestError(`${granteeName} is not a member of ${name}`);
      return withRole(roles, { ...grantee, memberOf: memberOf.filter((parent) => parent !== name) });
    }
    for (const [member, parent] of [
      [grantee, role],
      [role, grantee],
    ]) {
      if (heldBy(member, roles).includes(parent))
        throw new InvalidRequestError(`${member.name} is a member of ${parent.name}`);
    }
    return withRole(roles, { ...grantee, memberOf: [...memberOf, name] });
  };
}
