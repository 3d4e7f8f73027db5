/** The flags by which a command logs in to a node, and checks the node's certificate. */
import type { SecureContext } from 'node:tls';
import { type Command, Option } from 'commander';
import { messageOf } from '../base/errors.ts';
import { readPasswordFile } from '../env/password-file.ts';
import { loadTls, namesOf } from '../env/tls.ts';
import { SetupError } from '../server/settings.ts';

export interface CredentialFlags {
  readonly username?: string;
  readonly password?: string;
  readonly passwordFile?: string;
  readonly ssl?: boolean;
  readonly tlsCa?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
}

export interface Login {
  readonly username: string;
  readonly password: string;
}

export function addCredentialFlags(command: Command): Command {
  // Cassandra's tools take a password as an argument. A new title takes the arguments out of the list of processes.
  command.on('option:password', () => (process.title = 'cenotaph'));
  return command
    .addOption(new Option('-u, --username <ROLE>', 'the role to log in as').env('CENOTAPH_USERNAME'))
    .option('--password-file <FILE>', "the file that holds the role's password, if CENOTAPH_PASSWORD does not")
    .option('--ssl', "connect with TLS, and trust the system's authorities")
    .option('--tls-ca <FILE>', 'connect with TLS, and trust the authorities in this PEM file')
    .option('--tls-cert <FILE>', 'the certificate to show, if the node demands one')
    .option('--tls-key <FILE>', "that certificate's key");
}

/** With a password and no name, it is the first superuser. */
export function loginOf({ username, password: given, passwordFile }: CredentialFlags): Login | undefined {
  const password =
    given ?? (passwordFile === undefined ? process.env.CENOTAPH_PASSWORD : readPasswordFile(passwordFile));
  if (password) return { username: username ?? 'cassandra', password };
  if ((username ?? passwordFile) === undefined) return undefined;
  throw new SetupError('There is no password: put it in CENOTAPH_PASSWORD, or in the file that --password-file names');
}

/** Nothing for a connection in the clear. */
export function secureContextOf({
  ssl,
  tlsCa: ca,
  tlsCert: cert,
  tlsKey: key,
}: CredentialFlags): SecureContext | undefined {
  if (!ssl && (ca ?? cert ?? key) === undefined) return undefined;
  if ((cert === undefined) !== (key === undefined)) throw new SetupError('Give --tls-cert and --tls-key together');
  try {
    return loadTls({ ca, cert, key }).context;
  } catch (error) {
    throw new SetupError(`Cannot use ${namesOf({ ca, cert, key })} for TLS: ${messageOf(error)}`);
  }
}

/** How to call the admin port. */
export function httpAccess(flags: CredentialFlags) {
  const [login, secureContext] = [loginOf(flags), secureContextOf(flags)];
  const token = login && Buffer.from(`${login.username}:${login.password}`).toString('base64');
  const headers: Record<string, string> = token ? { authorization: `Basic ${token}` } : {};
  return { scheme: secureContext ? 'https' : 'http', headers, secureContext };
}
