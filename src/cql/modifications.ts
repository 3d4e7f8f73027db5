/** Parses INSERT, UPDATE, DELETE and BATCH. */
import type {
  Assignment,
  Batch,
  Delete,
  IfClause,
  Insert,
  InsertJson,
  Modification,
  Target,
  Update,
  Using,
} from './ast.ts';
import type { Cursor } from './cursor.ts';
import { constantOrMarker, isColumn, term } from './expressions.ts';
import { columnName, tableName } from './names.ts';
import { ifClause, relations, target } from './relations.ts';

const NO_USING: Using = { timestamp: undefined, ttl: undefined };

export function acceptModification(cursor: Cursor): Modification | undefined {
  if (cursor.accept('insert')) return insert(cursor);
  if (cursor.accept('update')) return update(cursor);
  return cursor.accept('delete') ? deletion(cursor) : undefined;
}

/** What follows BEGIN. */
export function batch(cursor: Cursor): Batch {
  const type = cursor.accept('unlogged') ? 'unlogged' : cursor.accept('counter') ? 'counter' : 'logged';
  cursor.expect('batch');
  const batchUsing = using(cursor);
  const statements: Modification[] = [];
  for (let statement; (statement = acceptModification(cursor)); cursor.accept(';')) statements.push(statement);
  cursor.expect('apply');
  cursor.expect('batch');
  return { kind: 'batch', type, using: batchUsing, statements };
}

function insert(cursor: Cursor): Insert | InsertJson {
  cursor.expect('into');
  const table = tableName(cursor);
  if (cursor.accept('json')) {
    const json = constantOrMarker(cursor, 'string');
    const defaultUnset = cursor.accept('default') && !cursor.accept('null');
    if (defaultUnset) cursor.expect('unset');
    return { kind: 'insert-json', table, json, defaultUnset, condition: ifNotExists(cursor), using: using(cursor) };
  }
  const columns = cursor.parenthesized(columnName);
  cursor.expect('values');
  const values = cursor.parenthesized(term);
  return { kind: 'insert', table, columns, values, condition: ifNotExists(cursor), using: using(cursor) };
}

function ifNotExists(cursor: Cursor): IfClause | undefined {
  return cursor.acceptPhrase('if', 'not', 'exists') ? { kind: 'not-exists' } : undefined;
}

function using(cursor: Cursor): Using {
  if (!cursor.accept('using')) return NO_USING;
  let { timestamp, ttl } = NO_USING;
  do {
    // A repeat overrides the earlier value, whose marker would then stand for nothing.
    if ((cursor.at('timestamp') ? timestamp : ttl)?.kind === 'marker') throw cursor.unexpected();
    if (cursor.accept('timestamp')) timestamp = constantOrMarker(cursor, 'integer');
    else if (cursor.accept('ttl')) ttl = constantOrMarker(cursor, 'integer');
    else throw cursor.unexpected();
  } while (cursor.accept('and'));
  return { timestamp, ttl };
}

function update(cursor: Cursor): Update {
  const table = tableName(cursor);
  const updateUsing = using(cursor);
  cursor.expect('set');
  const assignments = cursor.list(assignment);
  if (assignments.length > 1) checkCompatible(cursor, assignments);
  cursor.expect('where');
  return {
    kind: 'update',
    table,
    using: updateUsing,
    assignments,
    where: relations(cursor),
    condition: ifClause(cursor),
  };
}

function assignment(cursor: Cursor): Assignment {
  const assigned = target(cursor);
  const whole = assigned.kind === 'column';
  if (whole && cursor.accept('+=')) return { target: assigned, operation: 'add', value: term(cursor) };
  if (whole && cursor.accept('-=')) return { target: assigned, operation: 'subtract', value: term(cursor) };
  if (!cursor.accept('=')) throw cursor.unexpected();
  if (whole && isColumn(cursor, cursor.token)) return selfAssignment(cursor, assigned);
  const value = term(cursor);
  if (!whole || !cursor.accept('+')) return { target: assigned, operation: 'set', value };
  if (columnName(cursor) !== assigned.column) throw wrongColumn(cursor, '<value> + X');
  return { target: assigned, operation: 'prepend', value };
}

/** The right side of `c = c + value` or `c = c - value`. */
function selfAssignment(cursor: Cursor, assigned: Target): Assignment {
  const column = columnName(cursor);
  // In `c = c -1` the sign belongs to the number.
  const signed = cursor.token.type === 'integer';
  if (!signed && !cursor.at('+') && !cursor.at('-')) throw cursor.unexpected();
  if (column !== assigned.column) throw wrongColumn(cursor, `X ${cursor.token.text[0] === '-' ? '-' : '+'}<value>`);
  if (signed) return { target: assigned, operation: 'add', value: constantOrMarker(cursor, 'integer') };
  return { target: assigned, operation: cursor.take().text === '+' ? 'add' : 'subtract', value: term(cursor) };
}

function wrongColumn(cursor: Cursor, form: string): Error {
  return cursor.error(`Only expressions of the form X = ${form} are supported.`);
}

/** A column that is overwritten, or a field that is set, may have no other assignment. */
function checkCompatible(cursor: Cursor, assignments: readonly Assignment[]): void {
  const earlier = new Map<string, Set<string> | 'overwritten'>();
  for (const { target: assigned, operation } of assignments) {
    const overwrites = assigned.kind === 'column' && operation === 'set';
    const fields = earlier.get(assigned.column);
    if (
      fields === 'overwritten' ||
      (fields && (overwrites || (assigned.kind === 'field' && fields.has(assigned.field))))
    ) {
      throw cursor.error(`Multiple incompatible setting of column ${assigned.column}`);
    }
    const next = overwrites ? 'overwritten' : (fields ?? new Set<string>());
    if (next !== 'overwritten' && assigned.kind === 'field') next.add(assigned.field);
    earlier.set(assigned.column, next);
  }
}

function deletion(cursor: Cursor): Delete {
  const targets = cursor.at('from') ? [] : cursor.list(target);
  cursor.expect('from');
  const table = tableName(cursor);
  const timestamp = cursor.acceptPhrase('using', 'timestamp') ? constantOrMarker(cursor, 'integer') : undefined;
  cursor.expect('where');
  return {
    kind: 'delete',
    table,
    targets,
    using: { timestamp, ttl: undefined },
    where: relations(cursor),
    condition: ifClause(cursor),
  };
}
