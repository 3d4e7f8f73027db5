/** What one role may do under one state of the cluster, with all that it inherits. */
import { UnauthorizedError } from '../../base/errors.ts';
import { isSystemKeyspace } from '../../schema/names.ts';
import {
  chainOf,
  grantsOf,
  heldBy,
  partsOf,
  type Permission,
  type Resource,
  resourceText,
  type Role,
  type Roles,
  tableResource,
} from '../../schema/roles.ts';
import type { Table } from '../../schema/table.ts';

export class Rights {
  readonly superuser: boolean;
  /** The names of the role and of those that it is a member of. */
  readonly held: ReadonlySet<string>;
  private readonly grants = new Map<Resource, Set<Permission>>();
  /** The resources of its grants, and all that contain them. */
  private readonly around = new Set<Resource>();
  private readonly unmasked = new Map<Table, boolean>();

  /** Without a `role`, it was dropped, and may do nothing. */
  constructor(
    readonly name: string,
    role: Role | undefined,
    roles: Roles,
  ) {
    const held = role ? heldBy(role, roles) : [];
    this.superuser = held.some(({ superuser }) => superuser);
    this.held = new Set(held.map((each) => each.name));
    for (const [resource, permissions] of held.flatMap(grantsOf)) {
      this.grants.set(resource, new Set([...(this.grants.get(resource) ?? []), ...permissions]));
      for (const each of chainOf(resource)) this.around.add(each);
    }
  }

  has(permission: Permission, resource: Resource): boolean {
    return this.superuser || this.reaching(resource).some((each) => this.grants.get(each)?.has(permission));
  }

  require(permission: Permission, resource: Resource): void {
    if (this.has(permission, resource)) return;
    throw new UnauthorizedError(
      `User ${this.name} has no ${permission} permission on ${resourceText(resource)} or any of its parents`,
    );
  }

  /** Whether it has any permission on the resource, or on something inside it. */
  touches(resource: Resource): boolean {
    return this.superuser || this.around.has(resource) || this.reaching(resource).some((each) => this.grants.has(each));
  }

  /** Quick enough to ask for every cell. */
  unmasks(table: Table): boolean {
    let known = this.unmasked.get(table);
    if (known === undefined) this.unmasked.set(table, (known = this.has('UNMASK', tableResource(table))));
    return known;
  }

  /** A grant on all keyspaces does not reach the system's. */
  private reaching(resource: Resource): Resource[] {
    const [root, keyspace = ''] = partsOf(resource);
    return chainOf(resource).slice(0, root === 'data' && isSystemKeyspace(keyspace) ? -1 : undefined);
  }
}
