/** The flags by which a command logs in to a node, and checks the node's certificate. */
import type { SecureContext } from 'node:tls';
import { type Command, Option } from 'commander';
import { messageOf } from '../base/errors.ts';
import { readPasswordFile } from '../env/password-file.ts';
import { loadTls, namesOf } from '../env/tls.ts';
import { SetupError } from '../server/settings.ts';

export const PASSWORD_VARIABLE = 'CENOTAPH_PASSWORD';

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
    .option('--password-file <FILE>', `the file that holds the role's password, if ${PASSWORD_VARIABLE} does not`)
    .option('--ssl', "connect with TLS, and trust the system's authorities")
    .option('--tls-ca <FILE>', 'connect with TLS, and trust the authorities in this PEM file')
    .option('--tls-cert <FILE>', 'the certificate to show, if the node demands one')
    .option('--tls-key <FILE>', "that certificate's key");
}

/** With a password and no name, it is the first superuser. Undefined if no flag and no `variable` gives a password. */
export function loginOf(flags: CredentialFlags, variable = PASSWORD_VARIABLE): Login | undefined {
  const { username = 'cassandra', passwordFile } = flags;
  const password = flags.password ?? (passwordFile === undefined ? process.env[variable] : passwordIn(passwordFile));
  return password ? { username, password } : undefined;
}

export function missingPassword(username: string, variable = PASSWORD_VARIABLE): SetupError {
  return new SetupError(`There is no password for ${username}: put it in ${variable}, or name a password file`);
}

function passwordIn(path: string): string {
  const password = readPasswordFile(path);
  if (password === '') throw new SetupError(`There is no password in ${path}`);
  if (/[\0\ufffd]/.test(password)) throw new SetupError(`${path} is not UTF-8: save it as that`);
  return password;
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
  if (!login && flags.username !== undefined) throw missingPassword(flags.username);
  const token = login && Buffer.from(`${login.username}:${login.password}`).toString('base64');
  const headers: Record<string, string> = token ? { authorization: `Basic ${token}` } : {};
  return { scheme: secureContext ? 'https' : 'http', headers, secureContext };
}
