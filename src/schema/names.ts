/** The rules for keyspace and table names, which become folder names, and the order of names. */
import { ConfigurationError, InvalidRequestError } from '../base/errors.ts';

const MAX_KEYSPACE_NAME = 48;
/** A table's folder adds a dash and 32 digits, and must fit in 255 bytes. */
const MAX_TABLE_NAME = 222;
const WORD = /^\w+$/;

export function isSystemKeyspace(name: string): boolean {
  return /^system(?:_auth|_schema|_traces|_views|_virtual_schema)?$/.test(name);
}

export function checkKeyspaceName(name: string): void {
  if (!WORD.test(name)) {
    throw new InvalidRequestError(
      `Keyspace name must not be empty and must contain alphanumeric or underscore characters only (got "${name}")`,
    );
  }
  if (name.length > MAX_KEYSPACE_NAME) throw new InvalidRequestError(`Keyspace ${tooLong(name, MAX_KEYSPACE_NAME)}`);
}

export function checkTableName(keyspace: string, name: string): void {
  if (!WORD.test(name)) {
    throw new ConfigurationError(
      `${keyspace}.${name}: Table name must not be empty or not contain non-alphanumeric-underscore characters (got "${name}")`,
    );
  }
  if (name.length > MAX_TABLE_NAME) {
    throw new ConfigurationError(`${keyspace}.${name}: Table ${tooLong(name, MAX_TABLE_NAME)}`);
  }
}

function tooLong(name: string, most: number): string {
  return `name must not be more than ${most} characters long (got ${name.length} characters for "${name}")`;
}

/** By code point, which is the order of their UTF-8 bytes. */
export function compareNames({ name: a }: { readonly name: string }, { name: b }: { readonly name: string }): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
