/** Turns the text of one statement into its syntax tree, or throws an error that a client can be told. */
import { CqlSyntaxError } from '../base/errors.ts';
import { acceptAccess } from './access.ts';
import type { Ast } from './ast.ts';
import { Cursor } from './cursor.ts';
import { acceptTableWord, alter, create, drop } from './ddl.ts';
import { describe } from './describe.ts';
import { acceptModification, batch } from './modifications.ts';
import { keyspaceName, tableName } from './names.ts';
import { secretStart } from './secrets.ts';
import { select } from './select.ts';
import { unknownStatement } from './unsupported.ts';

export function parse(text: string): Ast {
  try {
    const cursor = new Cursor(text);
    const ast = statement(cursor);
    while (cursor.at(';')) cursor.take();
    if (cursor.token.type !== 'end') throw cursor.mismatch('EOF');
    return ast;
  } catch (error) {
    throw error instanceof CqlSyntaxError && secretStart(text) !== undefined ? unquoted(error) : error;
  }
}

/** The error without its excerpts of the statement. */
function unquoted(error: CqlSyntaxError): CqlSyntaxError {
  const head = /^line \d+:\d+ (?:mismatched|no viable alternative at) (?:input|character)/.exec(error.message)?.[0];
  return head === undefined ? error : new CqlSyntaxError(`${head} (not shown, since it may be a password)`);
}

function statement(cursor: Cursor): Ast {
  if (cursor.accept('select')) return select(cursor);
  const modification = acceptModification(cursor);
  if (modification) return modification;
  if (cursor.accept('begin')) return batch(cursor);
  if (cursor.accept('use')) return { kind: 'use', keyspace: keyspaceName(cursor) };
  const action = acceptAccess(cursor);
  if (action) return { kind: 'access', action };
  if (cursor.accept('create')) return create(cursor);
  if (cursor.accept('alter')) return alter(cursor);
  if (cursor.accept('drop')) return drop(cursor);
  if (cursor.accept('describe') || cursor.accept('desc')) return describe(cursor);
  if (!cursor.accept('truncate')) throw unknownStatement(cursor);
  acceptTableWord(cursor);
  return { kind: 'truncate', table: tableName(cursor) };
}
