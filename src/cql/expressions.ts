/**
 * Parses terms and selectors. They share one grammar, except that only a selector may refer to columns. Each choice
 * looks a few tokens ahead and never goes back.
 */
import type { ArithmeticOperator, Constant, Marker, Selector, Term } from './ast.ts';
import { type Cursor, is } from './cursor.ts';
import type { Token } from './lexer.ts';
import { functionName, identifier, isIdentifier, nativeType, typeName } from './names.ts';

type Rule = (cursor: Cursor) => Selector;

const SUM = 1;
const PRODUCT = 2;

const termSum: Rule = (cursor) => arithmetic(cursor, term, SUM);
const selectorSum: Rule = (cursor) => arithmetic(cursor, selector, SUM);

export function term(cursor: Cursor): Term {
  // No rule gives a form that only selectors have while its parts are terms.
  return cursor.nested(termSum) as Term;
}

export function selector(cursor: Cursor): Selector {
  return cursor.nested(selectorSum);
}

export function acceptConstant(cursor: Cursor): Constant | undefined {
  const { type } = cursor.token;
  if (type === 'word' || type === 'symbol' || type === 'quoted' || type === 'end') return undefined;
  return { kind: 'constant', type, text: cursor.take().text };
}

export function acceptMarker(cursor: Cursor): Marker | undefined {
  if (!cursor.at('?') && !cursor.at(':')) return undefined;
  const name = cursor.take().text === ':' ? identifier(cursor) : undefined;
  return { kind: 'marker', index: cursor.nextMarkerIndex(), name };
}

export function constantOrMarker(cursor: Cursor, type: 'integer' | 'string'): Constant | Marker {
  const value = cursor.token.type === type ? acceptConstant(cursor) : acceptMarker(cursor);
  if (!value) throw cursor.unexpected();
  return value;
}

/** Whether a token is a column's name, and not the start of a function's. */
export function isColumn(cursor: Cursor, token: Token): boolean {
  return isIdentifier(token) && !startsCall(cursor, token);
}

/** Whether a selector without a sign can begin with this token. */
export function startsSelector(cursor: Cursor, token: Token): boolean {
  if (is(token, 'as')) return !isIdentifier(cursor.after(token));
  return isIdentifier(token) || startsTerm(cursor, token);
}

function startsTerm(cursor: Cursor, token: Token): boolean {
  if (token.type === 'word' || token.type === 'quoted') return is(token, 'null') || startsCall(cursor, token);
  if (token.type !== 'symbol') return token.type !== 'end';
  return token.text === ':' ? isColumn(cursor, cursor.after(token)) : '([{?'.includes(token.text);
}

function startsCall(cursor: Cursor, token: Token): boolean {
  return (isIdentifier(token) || is(token, 'token')) && is(afterName(cursor, token), '(');
}

/** The token that follows `name` or `keyspace.name`. */
function afterName(cursor: Cursor, first: Token): Token {
  const next = cursor.after(first);
  return is(next, '.') ? cursor.after(cursor.after(next)) : next;
}

// In the rules below, `part` is `term` or `selector`: it parses the parts, and tells which grammar applies.

/** Operands joined by operators that bind at least as tightly as `least`. */
function arithmetic(cursor: Cursor, part: Rule, least: number): Selector {
  let left = signed(cursor, part);
  for (let binding; (binding = bindingOf(cursor.token)) >= least; cursor.deepen()) {
    // `SET list = [1] + list` is an assignment's own form.
    if (part === term && cursor.at('+') && isColumn(cursor, cursor.after())) break;
    const operator = cursor.take().text as ArithmeticOperator;
    left = { kind: 'arithmetic', operator, left, right: arithmetic(cursor, part, binding + 1) };
  }
  return left;
}

/** How tightly a token binds as an operator; 0 if it is none. */
function bindingOf({ type, text }: Token): number {
  if (type !== 'symbol') return 0;
  return text === '+' || text === '-' ? SUM : text === '*' || text === '/' || text === '%' ? PRODUCT : 0;
}

function signed(cursor: Cursor, part: Rule): Selector {
  if (cursor.accept('-')) return negation(cursor, part);
  const operand = primary(cursor, part);
  return part === term ? operand : selections(cursor, operand);
}

function negation(cursor: Cursor, part: Rule): Selector {
  return { kind: 'negation', operand: cursor.nested(() => (part === term ? primary : signed)(cursor, part)) };
}

/** Any fields, elements and slices that are taken from `operand`. */
function selections(cursor: Cursor, operand: Selector): Selector {
  for (; ; cursor.deepen()) {
    if (cursor.accept('.')) {
      operand = { kind: 'field', operand, field: identifier(cursor) };
    } else if (cursor.accept('[')) {
      const from = cursor.at('..') ? undefined : term(cursor);
      if (from && !cursor.at('..')) {
        operand = { kind: 'element', operand, key: from };
      } else {
        cursor.take();
        operand = { kind: 'slice', operand, from, to: from && cursor.at(']') ? undefined : term(cursor) };
      }
      cursor.expect(']');
    } else {
      return operand;
    }
  }
}

function primary(cursor: Cursor, part: Rule): Selector {
  return acceptConstant(cursor) ?? acceptMarker(cursor) ?? compound(cursor, part);
}

function compound(cursor: Cursor, part: Rule): Selector {
  if (cursor.accept('null')) return { kind: 'null' };
  if (cursor.at('[')) return { kind: 'list', elements: cursor.between('[', part, ']') };
  if (cursor.accept('{')) {
    const value = braced(cursor, part);
    cursor.expect('}');
    return value;
  }
  if (cursor.at('(')) {
    if (!startsHint(cursor, part)) return { kind: 'tuple', elements: cursor.parenthesized(part) };
    cursor.take();
    const type = typeName(cursor);
    cursor.expect(')');
    return { kind: 'hint', type, operand: cursor.nested(() => primary(cursor, part)) };
  }
  if (startsCall(cursor, cursor.token)) return call(cursor, part);
  if (part === selector) return column(cursor);
  if (isIdentifier(cursor.token)) cursor.take();
  throw cursor.unexpected();
}

function column(cursor: Cursor): Selector {
  const quoted = cursor.token.type === 'quoted';
  return { kind: 'column', name: identifier(cursor), quoted };
}

/** Tells `(type) operand` from a tuple. */
function startsHint(cursor: Cursor, part: Rule): boolean {
  const first = cursor.after();
  if (!isIdentifier(first) && !is(first, 'set') && first.type !== 'string') return false;
  const next = afterName(cursor, first);
  if (is(next, '<')) return true;
  return is(next, ')') && (part === term ? startsTerm : startsSelector)(cursor, cursor.after(next));
}

/** What stands between braces: a set, a map or the fields of a user type. */
function braced(cursor: Cursor, part: Rule): Selector {
  if (cursor.at('}')) return { kind: 'set', elements: [] };
  if (part === term && isColumn(cursor, cursor.token)) {
    return { kind: 'fields', fields: cursor.list(() => pair(cursor, identifier(cursor), term)) };
  }
  const first = part(cursor);
  if (!cursor.at(':')) return { kind: 'set', elements: cursor.accept(',') ? [first, ...cursor.list(part)] : [first] };
  const entries = [pair(cursor, first, part)];
  while (cursor.accept(',')) entries.push(pair(cursor, part(cursor), part));
  return { kind: 'map', entries };
}

export function pair<K, V>(cursor: Cursor, key: K, value: (cursor: Cursor) => V): [K, V] {
  cursor.expect(':');
  return [key, value(cursor)];
}

function call(cursor: Cursor, part: Rule): Selector {
  const special = cursor.token.type === 'word' && is(cursor.after(), '(') ? specialCall(cursor, part) : undefined;
  if (!special) return { kind: 'call', function: functionName(cursor), args: cursor.between('(', part, ')') };
  cursor.expect(')');
  return special;
}

/** All but the closing parenthesis of a form that only looks like a call. */
function specialCall(cursor: Cursor, part: Rule): Selector | undefined {
  const name = cursor.token.text;
  if (name === 'cast') {
    cursor.acceptPhrase(name, '(');
    const operand = part === term ? cursor.nested(() => primary(cursor, part)) : part(cursor);
    cursor.expect('as');
    return { kind: 'cast', operand, type: nativeType(cursor) };
  }
  if (part === term) return undefined;
  if (name === 'writetime' || name === 'maxwritetime' || name === 'ttl') {
    cursor.acceptPhrase(name, '(');
    return { kind: name, operand: selections(cursor, column(cursor)) };
  }
  if (name === 'count' && is(cursor.after(cursor.after()), '*')) {
    cursor.acceptPhrase(name, '(', '*');
    return { kind: 'count-rows' };
  }
  return undefined;
}
