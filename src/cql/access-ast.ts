/** The syntax trees of the statements about roles and permissions. */
import type { Permission, Resource } from '../schema/roles.ts';

export interface RoleOptions {
  readonly password?: string;
  readonly hashedPassword?: string;
  readonly superuser?: boolean;
  readonly login?: boolean;
}

export interface CreateRole {
  readonly kind: 'create-role';
  readonly role: string;
  readonly ifNotExists: boolean;
  readonly options: RoleOptions;
}

export interface AlterRole {
  readonly kind: 'alter-role';
  readonly role: string;
  readonly ifExists: boolean;
  readonly options: RoleOptions;
}

export interface DropRole {
  readonly kind: 'drop-role';
  readonly role: string;
  readonly ifExists: boolean;
}

export interface Membership {
  readonly kind: 'grant-role' | 'revoke-role';
  readonly role: string;
  readonly grantee: string;
}

/** A resource, or a table in the current keyspace. */
export type ResourceName = Resource | { readonly table: string };

export interface Grant {
  readonly kind: 'grant' | 'revoke';
  /** Only those that apply to the resource. */
  readonly permissions: readonly Permission[];
  readonly resource: ResourceName;
  readonly grantee: string;
}

export interface ListRoles {
  readonly kind: 'list-roles' | 'list-users';
  readonly of: string | undefined;
  readonly recursive: boolean;
}

export interface ListPermissions {
  readonly kind: 'list-permissions';
  readonly permissions: readonly Permission[];
  readonly resource: ResourceName | undefined;
  readonly of: string | undefined;
  readonly recursive: boolean;
}

export type AccessAction = CreateRole | AlterRole | DropRole | Membership | Grant | ListRoles | ListPermissions;

export interface Access {
  readonly kind: 'access';
  readonly action: AccessAction;
}
