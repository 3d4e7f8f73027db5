/** Sets up what the settings ask for in the way of TLS and passwords. */
import { messageOf } from '../base/errors.ts';
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { Hasher } from '../env/bcrypt.ts';
import type { Env, Log } from '../env/env.ts';
import { type Network, networkOver, systemNetwork } from '../env/network.ts';
import { createPasswordFile, readPasswordFile } from '../env/password-file.ts';
import { Credentials, namesOf, type TlsFiles, tlsTransport } from '../env/tls.ts';
import { Gate } from '../query/access/gate.ts';
import { checkPassword } from '../query/access/passwords.ts';
import { roleNamed, withRole } from '../schema/roles.ts';
import { type Settings, SetupError } from './settings.ts';

const PASSWORD_BYTES = 16;

/** Its calls over HTTP are those to etcd. */
export function networkFor(settings: Partial<Settings>, log: Log): Network {
  const own = credentialsIn({ cert: settings.tlsCert, key: settings.tlsKey, ca: settings.tlsCa }, log);
  const etcd = credentialsIn({ cert: settings.etcdCert, key: settings.etcdKey, ca: settings.etcdCa }, log);
  const network = own ? networkOver(tlsTransport(own, settings.tlsClientAuth ?? false, log)) : systemNetwork;
  return {
    ...network,
    callHttp: (url, call) => network.callHttp(url, { ...call, secureContext: etcd?.current().context }),
  };
}

/** Gives the cluster its first superuser, if the settings ask for one and it has none. */
export async function openGate(settings: Settings, node: ClusterNode, env: Env, hasher: Hasher): Promise<Gate> {
  const { auth, passwordFile, superuser: name, resetPassword } = settings;
  const gate = new Gate(node, hasher);
  if (passwordFile !== undefined && (resetPassword || !gate.demandsLogin)) {
    const hash = await gate.passwords.hash(passwordIn(passwordFile, name, env), 'the node');
    await gate.changeRoles((roles) => {
      if (roles.length > 0 && !resetPassword) return roles;
      return withRole(roles, { ...(roleNamed(roles, name) ?? gate.newRole(name)), superuser: true, login: true, hash });
    });
  }
  if (auth && !gate.demandsLogin) {
    throw new SetupError('There is no role to log in as: add --password-file ./password, which sets up the first');
  }
  return gate;
}

function credentialsIn(files: TlsFiles, log: Log): Credentials | undefined {
  if (namesOf(files) === '') return undefined;
  try {
    return new Credentials(files, log);
  } catch (error) {
    throw new SetupError(
      `Cannot use ${namesOf(files)} for TLS, which needs PEM files with no passphrase: ${messageOf(error)}`,
    );
  }
}

function passwordIn(path: string, role: string, { random, log }: Env): string {
  try {
    if (createPasswordFile(path, random.bytes(PASSWORD_BYTES).toString('hex'))) {
      log.warn(`Log in as ${role}, with the new password in ${path}`);
    }
    const password = readPasswordFile(path);
    if (!/^[^\p{Cc}\uFFFD]+$/u.test(password)) {
      throw new Error('it must hold a password, as one line of UTF-8: delete it to have one made');
    }
    checkPassword(password);
    return password;
  } catch (error) {
    throw new SetupError(`Cannot use the password file ${path}: ${messageOf(error)}`);
  }
}
