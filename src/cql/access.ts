/** Parses the statements about roles and permissions. */
import { CqlSyntaxError } from '../base/errors.ts';
import { partsOf, type Permission, PERMISSIONS, permissionsOn, type Resource, tableResource } from '../schema/roles.ts';
import type { AccessAction, ResourceName, RoleOptions } from './access-ast.ts';
import { type Cursor, is } from './cursor.ts';
import { acceptTableWord, ifExists, ifNotExists } from './ddl.ts';
import { identifier, keyspaceName, tableName } from './names.ts';
import { unsupported } from './unsupported.ts';

const RESOURCE_CLASSES: Partial<Record<Resource, string>> = { roles: 'Role', functions: 'Function', mbean: 'JMX' };

export function acceptAccess(cursor: Cursor): AccessAction | undefined {
  if (cursor.accept('grant')) return granting(cursor, 'grant', 'to');
  if (cursor.accept('revoke')) return granting(cursor, 'revoke', 'from');
  if (cursor.accept('list')) return list(cursor);
  const verb = ['create', 'alter', 'drop'].find((word) => cursor.at(word));
  const isUser = verb !== undefined && is(cursor.after(), 'user');
  if (verb === undefined || !(isUser || is(cursor.after(), 'role'))) return undefined;
  cursor.take();
  cursor.take();
  const [name, options] = isUser ? [userName, userOptions] : [roleName, roleOptions];
  if (verb === 'drop') return { kind: 'drop-role', ifExists: ifExists(cursor), role: name(cursor) };
  if (verb === 'alter')
    return { kind: 'alter-role', ifExists: ifExists(cursor), role: name(cursor), options: options(cursor) };
  const head = { ifNotExists: ifNotExists(cursor), role: name(cursor) };
  return { kind: 'create-role', ...head, options: { login: isUser, ...options(cursor) } };
}

function roleName(cursor: Cursor): string {
  if (cursor.at('?')) throw cursor.error('Bind variables cannot be used for role names');
  return cursor.token.type === 'string' ? cursor.take().text : identifier(cursor);
}

/** Unlike a role's, it keeps its case. */
function userName(cursor: Cursor): string {
  const { token } = cursor;
  if (token.type === 'quoted') throw cursor.error('Quoted names are not supported for users: use ROLE');
  const name = roleName(cursor);
  return token.type === 'string' ? name : cursor.written(token);
}

function userOptions(cursor: Cursor): RoleOptions {
  let password: RoleOptions = {};
  if (cursor.accept('with')) {
    const key = cursor.accept('hashed') ? 'hashedPassword' : 'password';
    cursor.expect('password');
    password = { [key]: cursor.expectType('string') };
  }
  if (cursor.accept('superuser')) return { ...password, superuser: true };
  return cursor.accept('nosuperuser') ? { ...password, superuser: false } : password;
}

function roleOptions(cursor: Cursor): RoleOptions {
  const options = cursor.accept('with') ? cursor.list(roleOption, 'and') : [];
  const names = options.flatMap((option) => Object.keys(option));
  const repeat = names.find((name, i) => names.indexOf(name) < i);
  if (repeat) throw new CqlSyntaxError(`Multiple definition for property '${repeat.toUpperCase()}'`);
  if (names.includes('password') && names.includes('hashedPassword')) {
    throw new CqlSyntaxError("Options 'password' and 'hashed password' are mutually exclusive");
  }
  return options.reduce((all, option) => ({ ...all, ...option }), {});
}

function roleOption(cursor: Cursor): RoleOptions {
  if (cursor.acceptPhrase('password', '=')) return { password: cursor.expectType('string') };
  if (cursor.acceptPhrase('hashed', 'password', '=')) return { hashedPassword: cursor.expectType('string') };
  if (cursor.acceptPhrase('superuser', '=')) return { superuser: boolean(cursor) };
  if (cursor.acceptPhrase('login', '=')) return { login: boolean(cursor) };
  if (cursor.at('options')) throw unsupported('Custom OPTIONS of roles');
  if (!cursor.accept('access')) throw cursor.unexpected();
  const [word, subject] = cursor.at('to') ? ['to', 'datacenters'] : ['from', 'cidrs'];
  cursor.expect(word);
  if (cursor.acceptPhrase('all', subject)) return {};
  cursor.expect(subject);
  throw unsupported(`Roles that are limited to some ${subject.toUpperCase()}`);
}

function boolean(cursor: Cursor): boolean {
  if (cursor.token.type !== 'boolean') throw cursor.mismatch('BOOLEAN');
  return cursor.take().text.toLowerCase() === 'true';
}

function granting(cursor: Cursor, kind: 'grant' | 'revoke', preposition: string): AccessAction {
  if (is(cursor.after(), preposition)) {
    const role = roleName(cursor);
    cursor.take();
    return { kind: `${kind}-role`, role, grantee: roleName(cursor) };
  }
  const asked = permissionList(cursor);
  cursor.expect('on');
  const resource = resourceName(cursor);
  cursor.expect(preposition);
  const grantee = roleName(cursor);
  const like = typeof resource === 'string' ? resource : tableResource({ keyspace: '', name: resource.table });
  const permissions = permissionsOn(like).filter((each) => asked.includes(each));
  if (permissions.length > 0) return { kind, permissions, resource, grantee };
  const type = RESOURCE_CLASSES[partsOf(like)[0]] ?? 'Data';
  throw new CqlSyntaxError(`Resource type ${type}Resource does not support any of the requested permissions`);
}

function list(cursor: Cursor): AccessAction {
  if (cursor.accept('users')) return { kind: 'list-users', of: undefined, recursive: false };
  const tail = () => ({
    of: cursor.accept('of') ? roleName(cursor) : undefined,
    recursive: !cursor.accept('norecursive'),
  });
  if (cursor.accept('roles')) return { kind: 'list-roles', ...tail() };
  const permissions = permissionList(cursor);
  const resource = cursor.accept('on') ? resourceName(cursor) : undefined;
  return { kind: 'list-permissions', permissions, resource, ...tail() };
}

function permissionList(cursor: Cursor): readonly Permission[] {
  if (!cursor.accept('all')) return cursor.list(permission);
  cursor.accept('permissions');
  return PERMISSIONS;
}

function permission(cursor: Cursor): Permission {
  const found = PERMISSIONS.find((each) => cursor.accept(each.toLowerCase()));
  if (found === undefined) throw cursor.unexpected();
  cursor.accept('permission');
  return found;
}

function resourceName(cursor: Cursor): ResourceName {
  // Most of these words can also name a table.
  const next = cursor.after();
  if (!['.', 'to', 'from', 'of', 'norecursive', ';'].some((text) => is(next, text)) && next.type !== 'end') {
    if (cursor.accept('all')) return collection(cursor);
    if (cursor.accept('keyspace') || cursor.accept('schema')) return `data/${keyspaceName(cursor)}`;
    if (cursor.accept('role')) return `roles/${roleName(cursor)}`;
    if (cursor.at('function')) throw unsupported('User-defined functions');
    if (cursor.at('mbean') || cursor.at('mbeans')) throw unsupported('Permissions on less than ALL MBEANS');
    acceptTableWord(cursor);
  }
  const { keyspace, name } = tableName(cursor);
  return keyspace === undefined ? { table: name } : tableResource({ keyspace, name });
}

function collection(cursor: Cursor): Resource {
  if (cursor.accept('keyspaces')) return 'data';
  if (cursor.accept('roles')) return 'roles';
  if (cursor.accept('mbeans')) return 'mbean';
  if (cursor.acceptPhrase('tables', 'in', 'keyspace')) return `data/${keyspaceName(cursor)}/*`;
  if (!cursor.accept('functions')) throw cursor.unexpected();
  return cursor.acceptPhrase('in', 'keyspace') ? `functions/${keyspaceName(cursor)}` : 'functions';
}
