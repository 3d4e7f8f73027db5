/** Parses the clauses that test values: WHERE and IF. */
import type { Comparison, Condition, IfClause, InValues, Relation, Target, Term } from './ast.ts';
import { type Cursor, is } from './cursor.ts';
import { acceptMarker, term } from './expressions.ts';
import { columnName, identifier, qualifiedName } from './names.ts';

const COMPARISONS: readonly Comparison[] = ['=', '<', '<=', '>', '>=', '!='];

export function relations(cursor: Cursor): Relation[] {
  return cursor.list(relation, 'and');
}

/** The `IF` of an update or deletion. */
export function ifClause(cursor: Cursor): IfClause | undefined {
  if (!cursor.accept('if')) return undefined;
  if (cursor.at('exists') && !continuesCondition(cursor)) {
    cursor.take();
    return { kind: 'exists' };
  }
  return { kind: 'conditions', conditions: cursor.list(condition, 'and') };
}

export function target(cursor: Cursor): Target {
  const column = columnName(cursor);
  if (cursor.accept('.')) return { kind: 'field', column, field: identifier(cursor) };
  return cursor.at('[') ? { kind: 'element', column, key: subscript(cursor) } : { kind: 'column', column };
}

function subscript(cursor: Cursor): Term {
  cursor.expect('[');
  const key = term(cursor);
  cursor.expect(']');
  return key;
}

function relation(cursor: Cursor): Relation {
  if (cursor.at('(')) return parenthesizedRelation(cursor);
  if (cursor.accept('token')) {
    const columns = cursor.parenthesized(columnName);
    return { kind: 'token', columns, operator: comparison(cursor), value: term(cursor) };
  }
  if (cursor.at('expr') && is(cursor.after(), '(')) {
    cursor.acceptPhrase('expr', '(');
    const index = qualifiedName(cursor, 'index');
    cursor.expect(',');
    const value = term(cursor);
    cursor.expect(')');
    return { kind: 'index-expression', index, value };
  }
  const column = columnName(cursor);
  if (cursor.accept('in')) return { kind: 'in', column, values: inValues(cursor, term) };
  if (cursor.acceptPhrase('is', 'not', 'null')) return { kind: 'not-null', column };
  if (cursor.at('[')) {
    return { kind: 'element', column, key: subscript(cursor), operator: comparison(cursor), value: term(cursor) };
  }
  const operator = cursor.accept('like') ? 'LIKE' : (containment(cursor) ?? comparison(cursor));
  return { kind: 'compare', column, operator, value: term(cursor) };
}

/** A relation on several columns, or any relation in parentheses. */
function parenthesizedRelation(cursor: Cursor): Relation {
  const third = cursor.after(cursor.after());
  if (!is(third, ',') && !is(third, ')')) {
    cursor.take();
    const inner = cursor.nested(relation);
    cursor.expect(')');
    return inner;
  }
  const columns = cursor.parenthesized(columnName);
  if (cursor.accept('in')) return { kind: 'tuple-in', columns, values: inValues(cursor, tuple) };
  return { kind: 'tuple', columns, operator: comparison(cursor), value: tuple(cursor) };
}

function tuple(cursor: Cursor): Term {
  return acceptMarker(cursor) ?? { kind: 'tuple', elements: cursor.parenthesized(term) };
}

function inValues(cursor: Cursor, item: (cursor: Cursor) => Term): InValues {
  return acceptMarker(cursor) ?? { kind: 'values', terms: cursor.between('(', item, ')') };
}

function comparison(cursor: Cursor): Comparison {
  for (const operator of COMPARISONS) if (cursor.accept(operator)) return operator;
  throw cursor.unexpected();
}

function containment(cursor: Cursor): 'CONTAINS' | 'CONTAINS KEY' | undefined {
  if (!cursor.accept('contains')) return undefined;
  return cursor.accept('key') ? 'CONTAINS KEY' : 'CONTAINS';
}

/** A column may be named `exists`. */
function continuesCondition(cursor: Cursor): boolean {
  const next = cursor.after();
  return [...COMPARISONS, '[', '.', 'in', 'contains'].some((text) => is(next, text));
}

function condition(cursor: Cursor): Condition {
  const tested = target(cursor);
  if (cursor.accept('in')) return { target: tested, operator: 'IN', values: inValues(cursor, term) };
  const operator = (tested.kind === 'column' ? containment(cursor) : undefined) ?? comparison(cursor);
  return { target: tested, operator, value: term(cursor) };
}
