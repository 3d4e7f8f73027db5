/** Logging in with a password, by SASL's PLAIN mechanism. */
import { AuthenticationError } from '../query/access/gate.ts';
import type { BodyReader } from './body-reader.ts';

/** Drivers choose how to log in by this name. */
export const AUTHENTICATOR = 'org.apache.cassandra.auth.PasswordAuthenticator';

const MAX_TOKEN_BYTES = 4096;

/** The token is an identity to act as, which Cassandra too disregards, the name and the password, with NULs between. */
export function readCredentials(body: BodyReader): { readonly name: string; readonly password: string } {
  const token = body.bytes();
  const [, name, password, ...rest] = token && token.length <= MAX_TOKEN_BYTES ? token.toString().split('\0') : [];
  if (name && password && rest.length === 0) return { name, password };
  throw new AuthenticationError(
    'Credential format error: username or password is empty, too long, or contains NUL(\\0) character',
  );
}
