/** Parses identifiers, and the names of keyspaces, tables, functions and types. */
import { RESERVED_WORDS } from '../types/identifier.ts';
import { NATIVE_TYPES } from '../types/types.ts';
import type { QualifiedName, TypeName } from './ast.ts';
import { type Cursor, is } from './cursor.ts';
import { COLUMN_ONLY, RESERVED_TYPE_NAMES } from './keywords.ts';
import type { Token } from './lexer.ts';

export function isIdentifier({ type, text }: Token): boolean {
  return type === 'word' ? !RESERVED_WORDS.has(text) : type === 'quoted' && text !== '';
}

export function identifier(cursor: Cursor): string {
  if (!isIdentifier(cursor.token)) throw cursor.unexpected();
  return cursor.take().text;
}

/** A column that exists already. Its name may be empty, though no new column's may. */
export function columnName(cursor: Cursor): string {
  return cursor.token.type === 'quoted' ? cursor.take().text : identifier(cursor);
}

export function keyspaceName(cursor: Cursor): string {
  return fixedName(cursor, 'keyspace');
}

export function tableName(cursor: Cursor): QualifiedName {
  return qualifiedName(cursor, 'table');
}

export function qualifiedName(cursor: Cursor, what: 'table' | 'index'): QualifiedName {
  const first = fixedName(cursor, cursor.at('?') && is(cursor.after(), '.') ? 'keyspace' : what);
  return cursor.accept('.') ? { keyspace: first, name: fixedName(cursor, what) } : { keyspace: undefined, name: first };
}

function fixedName(cursor: Cursor, what: string): string {
  if (cursor.at('?')) throw cursor.error(`Bind variables cannot be used for ${what} names`);
  return identifier(cursor);
}

function qualifier(cursor: Cursor): string | undefined {
  if (!is(cursor.after(), '.')) return undefined;
  const keyspace = keyspaceName(cursor);
  cursor.take();
  return keyspace;
}

export function functionName(cursor: Cursor): QualifiedName {
  const keyspace = qualifier(cursor);
  if (cursor.at('token') || cursor.at('count')) return { keyspace, name: cursor.take().text };
  if (cursor.token.type === 'word' && COLUMN_ONLY.has(cursor.token.text)) throw cursor.unexpected();
  return { keyspace, name: identifier(cursor) };
}

export function userTypeName(cursor: Cursor): QualifiedName {
  const keyspace = qualifier(cursor);
  const { token } = cursor;
  if (token.type === 'word') {
    if (NATIVE_TYPES.has(token.text) || (COLUMN_ONLY.has(token.text) && token.text !== 'key')) {
      throw cursor.unexpected();
    }
    if (RESERVED_TYPE_NAMES.has(cursor.written(token))) {
      throw cursor.error(`Invalid (reserved) user type name ${token.text}`);
    }
  }
  return { keyspace, name: identifier(cursor) };
}

export function isNativeType(token: Token): boolean {
  return token.type === 'word' && NATIVE_TYPES.has(token.text);
}

export function nativeType(cursor: Cursor): TypeName {
  if (!isNativeType(cursor.token)) throw cursor.unexpected();
  return { kind: 'native', name: cursor.take().text };
}

export function typeName(cursor: Cursor): TypeName {
  const { token } = cursor;
  if (token.type === 'string') return { kind: 'custom', className: cursor.take().text };
  const next = cursor.after();
  if (token.type === 'word' && is(next, '<')) return cursor.nested(parameterizedType);
  if (isNativeType(token) && !is(next, '.')) return nativeType(cursor);
  return { kind: 'user', ...userTypeName(cursor) };
}

function parameterizedType(cursor: Cursor): TypeName {
  const kind = cursor.take().text;
  let type: TypeName;
  switch (kind) {
    case 'list':
    case 'set':
      type = { kind, element: typeAfter(cursor, '<') };
      break;
    case 'map':
      type = { kind, key: typeAfter(cursor, '<'), value: typeAfter(cursor, ',') };
      break;
    case 'frozen':
      type = { kind, inner: typeAfter(cursor, '<') };
      if (type.inner.kind === 'native' || type.inner.kind === 'custom') {
        const inner = type.inner.kind === 'native' ? type.inner.name : `'${type.inner.className}'`;
        throw cursor.error(`frozen<> is only allowed on collections, tuples, and user-defined types (got ${inner})`);
      }
      break;
    case 'tuple':
      cursor.expect('<');
      type = { kind, elements: cursor.list(typeName) };
      break;
    case 'vector': {
      const element = typeAfter(cursor, '<');
      cursor.expect(',');
      type = { kind, element, dimension: dimension(cursor) };
      break;
    }
    default:
      throw cursor.unexpected();
  }
  cursor.expect('>');
  return type;
}

function typeAfter(cursor: Cursor, symbol: string): TypeName {
  cursor.expect(symbol);
  return typeName(cursor);
}

function dimension(cursor: Cursor): number {
  const { token } = cursor;
  const value = Number(cursor.expectType('integer'));
  if (value !== (value | 0)) throw cursor.error(`a vector's dimension must be an int`, token);
  return value;
}
