/** What every schema statement is planned into. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Keyspace } from '../../schema/schema.ts';

/**
 * Returns what the statement's keyspace becomes, `undefined` standing for none, or its argument to do nothing. It has
 * no effect but `warn`, so that it can run against whichever schema is the latest.
 */
export type Apply = (keyspace: Keyspace | undefined, warn: (warning: string) => void) => Keyspace | undefined;

export function existing(keyspace: Keyspace | undefined, name: string): Keyspace {
  if (!keyspace) throw new InvalidRequestError(`Keyspace '${name}' doesn't exist`);
  return keyspace;
}

export function firstRepeat(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name).size);
}
