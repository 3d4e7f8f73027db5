/** Lets clients in. A request never waits for the roles: they are part of the state that every node keeps. */
import { ClientError } from '../../base/errors.ts';
import type { ClusterNode } from '../../cluster/cluster-node.ts';
import { keyFor } from '../../cluster/metadata/seal.ts';
import type { Hasher } from '../../env/bcrypt.ts';
import type { Random } from '../../env/random.ts';
import { type Role, roleNamed, type Roles } from '../../schema/roles.ts';
import { Passwords } from './passwords.ts';
import { Rights } from './rights.ts';

export class AuthenticationError extends ClientError {}

export class Gate {
  readonly passwords: Passwords;
  /** By role id. Replaced at every change of the cluster's state, so what was allowed to a `Rights` stays allowed. */
  resolved = new Map<string, Rights>();
  private readonly random: Random;

  constructor(
    private readonly node: Pick<ClusterNode, 'local' | 'changeState'>,
    hasher: Hasher,
  ) {
    this.random = node.local.env.random;
    this.passwords = new Passwords(hasher, this.random);
    node.local.metadata.watch(() => (this.resolved = new Map()));
  }

  get roles(): Roles {
    return this.node.local.metadata.state.roles;
  }

  get demandsLogin(): boolean {
    return this.roles.length > 0;
  }

  /** Whoever runs the node, and so its first scripts and its embedded statements. Nobody, where nobody logs in. */
  get operator(): User | undefined {
    return this.demandsLogin ? new Operator(this, '', '', 'the node') : undefined;
  }

  /** Calls `listener` as the cluster gets its first role. */
  onClosing(listener: () => void): void {
    this.node.local.metadata.watch((before) => before.roles.length === 0 && this.demandsLogin && listener());
  }

  /** `client` is an IP address. */
  async logIn(name: string, password: string, client: string): Promise<User> {
    const hash = roleNamed(this.roles, name)?.hash;
    const right = password !== '' && (await this.passwords.matches(name, password, hash, client));
    const role = roleNamed(this.roles, name);
    if (!right || role === undefined || role.hash !== hash) {
      throw new AuthenticationError(`Provided username ${name} and/or password are incorrect`);
    }
    if (!role.login) throw new AuthenticationError(`${name} is not permitted to log in`);
    return new User(this, role.id, name, client);
  }

  /** The same on every node, and known to no client. */
  secretFor(purpose: string): string {
    return keyFor(purpose, this.node.local.metadata.state.secret).toString('base64');
  }

  newRole(name: string): Role {
    const id = this.random.bytes(12).toString('base64');
    return { id, name, superuser: false, login: false, memberOf: [], grants: {} };
  }

  /** Resolves once the change is in force on every node that is up. It may be called more than once. */
  changeRoles(change: (roles: Roles) => Roles): Promise<void> {
    return this.node.changeState((state) => {
      const roles = change(state.roles);
      return roles === state.roles ? state : { ...state, roles };
    });
  }
}

/** A client that has logged in. */
export class User {
  private resolved: Gate['resolved'] | undefined = undefined;
  private current: Rights | undefined = undefined;

  constructor(
    readonly gate: Gate,
    readonly id: string,
    readonly name: string,
    readonly client: string,
  ) {}

  /** As they are now. */
  get rights(): Rights {
    const { resolved } = this.gate;
    if (resolved !== this.resolved) {
      this.resolved = resolved;
      this.current = resolved.get(this.id) ?? this.rightsUnder(this.gate.roles);
      resolved.set(this.id, this.current);
    }
    return this.current!;
  }

  rightsUnder(roles: Roles): Rights {
    const role = roles.find(({ id }) => id === this.id);
    return new Rights(this.name, role, roles);
  }
}

/** A superuser that is no role. No role has its empty name, so none is granted what it creates. */
class Operator extends User {
  override rightsUnder(): Rights {
    return new Rights('', { id: '', name: '', superuser: true, login: false, memberOf: [], grants: {} }, []);
  }
}
