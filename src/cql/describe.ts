/** Parses what follows DESCRIBE. */
import type { Describe, DescribeSubject } from './ast.ts';
import { type Cursor, is } from './cursor.ts';
import { acceptTableWord } from './ddl.ts';
import { functionName, isIdentifier, keyspaceName, tableName, userTypeName } from './names.ts';

const LISTINGS = ['cluster', 'keyspaces', 'tables', 'types', 'functions', 'aggregates'] as const;

export function describe(cursor: Cursor): Describe {
  return { kind: 'describe', subject: subject(cursor), withInternals: cursor.acceptPhrase('with', 'internals') };
}

function subject(cursor: Cursor): DescribeSubject {
  if (cursor.accept('schema')) return { kind: 'schema', full: false };
  if (cursor.acceptPhrase('full', 'schema')) return { kind: 'schema', full: true };
  if (acceptTableWord(cursor)) return { kind: 'table', name: tableName(cursor) };
  if (cursor.accept('index')) return { kind: 'index', name: tableName(cursor) };
  if (cursor.acceptPhrase('materialized', 'view')) return { kind: 'view', name: tableName(cursor) };

  // The keywords below are not reserved, so what follows tells them from a name.
  const next = cursor.after();
  const only = is(next, 'keyspace') && cursor.accept('only');
  if (cursor.accept('keyspace')) {
    return { kind: 'keyspace', only, name: isIdentifier(cursor.token) ? keyspaceName(cursor) : undefined };
  }
  if (isIdentifier(next) || is(next, 'token')) {
    if (cursor.accept('type')) return { kind: 'type', name: userTypeName(cursor) };
    if (cursor.accept('function')) return { kind: 'function', name: functionName(cursor) };
    if (cursor.accept('aggregate')) return { kind: 'aggregate', name: functionName(cursor) };
  } else if (!is(next, '.')) {
    const kind = cursor.accept('columnfamilies') ? 'tables' : LISTINGS.find((word) => cursor.accept(word));
    if (kind) return { kind };
  }
  return { kind: 'any', name: tableName(cursor) };
}
