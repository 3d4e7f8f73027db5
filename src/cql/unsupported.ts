/** Refuses the statements of CQL that have no syntax tree here. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Cursor } from './cursor.ts';

/** By the word that follows CREATE, ALTER, DROP or ADD. */
const SUBJECTS: ReadonlyMap<string, string> = new Map([
  ['function', 'User-defined functions'],
  ['aggregate', 'User-defined aggregates'],
  ['trigger', 'Triggers'],
  ['identity', 'Identities of client certificates'],
]);

export function unsupported(features: string): InvalidRequestError {
  return new InvalidRequestError(`${features} are not supported`);
}

export function unknownStatement(cursor: Cursor): Error {
  return cursor.accept('add') ? unknownSubject(cursor) : cursor.unexpected();
}

export function unknownSubject(cursor: Cursor): Error {
  cursor.acceptPhrase('or', 'replace');
  const features = cursor.token.type === 'word' ? SUBJECTS.get(cursor.token.text) : undefined;
  return features === undefined ? cursor.unexpected() : unsupported(features);
}
