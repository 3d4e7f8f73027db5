/** Parses what follows CREATE, ALTER and DROP. */
import type {
  ColumnDefinition,
  CreateIndex,
  CreateTable,
  CreateView,
  Ddl,
  FieldDefinition,
  IndexTarget,
  MaskCall,
  PrimaryKey,
  Rename,
  TableAlteration,
  TypeAlteration,
} from './ast.ts';
import { type Cursor, is } from './cursor.ts';
import { term } from './expressions.ts';
import {
  columnName,
  functionName,
  identifier,
  keyspaceName,
  qualifiedName,
  tableName,
  typeName,
  userTypeName,
} from './names.ts';
import { tableSettings, withProperties } from './properties.ts';
import { relations } from './relations.ts';
import { selectItems } from './select.ts';
import { unknownSubject } from './unsupported.ts';

const INDEX_PARTS = ['values', 'keys', 'entries', 'full'] as const;

export function acceptTableWord(cursor: Cursor): boolean {
  return cursor.accept('table') || cursor.accept('columnfamily');
}

export function create(cursor: Cursor): Ddl {
  if (acceptTableWord(cursor)) return createTable(cursor);
  if (cursor.accept('keyspace') || cursor.accept('schema')) {
    return {
      kind: 'create-keyspace',
      ifNotExists: ifNotExists(cursor),
      keyspace: keyspaceName(cursor),
      properties: withProperties(cursor),
    };
  }
  if (cursor.accept('type')) {
    return {
      kind: 'create-type',
      ifNotExists: ifNotExists(cursor),
      type: userTypeName(cursor),
      fields: definitions(cursor, field),
    };
  }
  if (cursor.at('custom') || cursor.at('index')) return createIndex(cursor);
  if (cursor.acceptPhrase('materialized', 'view')) return createView(cursor);
  throw unknownSubject(cursor);
}

export function alter(cursor: Cursor): Ddl {
  if (acceptTableWord(cursor)) {
    return {
      kind: 'alter-table',
      ifExists: ifExists(cursor),
      table: tableName(cursor),
      alteration: tableAlteration(cursor),
    };
  }
  if (cursor.accept('keyspace') || cursor.accept('schema')) {
    return {
      kind: 'alter-keyspace',
      ifExists: ifExists(cursor),
      keyspace: keyspaceName(cursor),
      properties: withProperties(cursor),
    };
  }
  if (cursor.accept('type')) {
    return {
      kind: 'alter-type',
      ifExists: ifExists(cursor),
      type: userTypeName(cursor),
      alteration: typeAlteration(cursor),
    };
  }
  if (cursor.acceptPhrase('materialized', 'view')) {
    return {
      kind: 'alter-view',
      ifExists: ifExists(cursor),
      view: tableName(cursor),
      properties: withProperties(cursor),
    };
  }
  throw unknownSubject(cursor);
}

export function drop(cursor: Cursor): Ddl {
  if (acceptTableWord(cursor)) return { kind: 'drop-table', ifExists: ifExists(cursor), table: tableName(cursor) };
  if (cursor.accept('keyspace') || cursor.accept('schema')) {
    return { kind: 'drop-keyspace', ifExists: ifExists(cursor), keyspace: keyspaceName(cursor) };
  }
  if (cursor.accept('type')) return { kind: 'drop-type', ifExists: ifExists(cursor), type: userTypeName(cursor) };
  if (cursor.accept('index'))
    return { kind: 'drop-index', ifExists: ifExists(cursor), index: qualifiedName(cursor, 'index') };
  if (cursor.acceptPhrase('materialized', 'view'))
    return { kind: 'drop-view', ifExists: ifExists(cursor), view: tableName(cursor) };
  throw unknownSubject(cursor);
}

export function ifExists(cursor: Cursor): boolean {
  return cursor.acceptPhrase('if', 'exists');
}

export function ifNotExists(cursor: Cursor): boolean {
  return cursor.acceptPhrase('if', 'not', 'exists');
}

/** A list in parentheses that may have stray commas after its first item. */
function definitions<T>(cursor: Cursor, item: (cursor: Cursor) => T): T[] {
  cursor.expect('(');
  const items = [item(cursor)];
  while (cursor.accept(',')) if (!cursor.at(',') && !cursor.at(')')) items.push(item(cursor));
  cursor.expect(')');
  return items;
}

function oneOrMore<T>(cursor: Cursor, item: (cursor: Cursor) => T): T[] {
  return cursor.at('(') ? cursor.parenthesized(item) : [item(cursor)];
}

function field(cursor: Cursor): FieldDefinition {
  return { name: identifier(cursor), type: typeName(cursor) };
}

function column(cursor: Cursor): ColumnDefinition {
  return { ...field(cursor), static: cursor.accept('static'), mask: acceptMask(cursor) };
}

function acceptMask(cursor: Cursor): MaskCall | undefined {
  if (!cursor.acceptPhrase('masked', 'with')) return undefined;
  if (cursor.accept('default')) return { function: { keyspace: 'system', name: 'mask_default' }, args: [] };
  return { function: functionName(cursor), args: cursor.between('(', term, ')') };
}

function primaryKey(cursor: Cursor): PrimaryKey {
  for (const text of ['primary', 'key', '(']) cursor.expect(text);
  const key = {
    partitionKey: oneOrMore(cursor, identifier),
    clustering: cursor.accept(',') ? cursor.list(identifier) : [],
  };
  cursor.expect(')');
  return key;
}

function createTable(cursor: Cursor): CreateTable {
  const head = { ifNotExists: ifNotExists(cursor), table: tableName(cursor) };
  const columns: ColumnDefinition[] = [];
  const primaryKeys: PrimaryKey[] = [];
  definitions(cursor, () => {
    if (cursor.at('primary')) {
      primaryKeys.push(primaryKey(cursor));
    } else {
      const definition = column(cursor);
      columns.push(definition);
      if (cursor.acceptPhrase('primary', 'key')) primaryKeys.push({ partitionKey: [definition.name], clustering: [] });
    }
  });
  return { kind: 'create-table', ...head, columns, primaryKeys, ...tableSettings(cursor) };
}

function createIndex(cursor: Cursor): CreateIndex {
  const custom = cursor.accept('custom');
  cursor.expect('index');
  const head = {
    ifNotExists: ifNotExists(cursor),
    index: cursor.at('on') ? undefined : { keyspace: undefined, name: identifier(cursor) },
  };
  cursor.expect('on');
  return {
    kind: 'create-index',
    custom,
    ...head,
    table: tableName(cursor),
    targets: cursor.between('(', indexTarget, ')'),
    className: cursor.accept('using') ? cursor.expectType('string') : undefined,
    properties: cursor.at('with') ? withProperties(cursor) : new Map(),
  };
}

function indexTarget(cursor: Cursor): IndexTarget {
  const part = is(cursor.after(), '(') ? INDEX_PARTS.find((word) => cursor.acceptPhrase(word, '(')) : undefined;
  const name = columnName(cursor);
  if (part) cursor.expect(')');
  return { column: name, part: part ?? 'simple' };
}

function createView(cursor: Cursor): CreateView {
  const head = { ifNotExists: ifNotExists(cursor), view: tableName(cursor) };
  cursor.expect('as');
  cursor.expect('select');
  const items = selectItems(cursor);
  cursor.expect('from');
  return {
    kind: 'create-view',
    ...head,
    items,
    table: tableName(cursor),
    where: cursor.accept('where') ? relations(cursor) : [],
    primaryKey: primaryKey(cursor),
    ...tableSettings(cursor),
  };
}

function tableAlteration(cursor: Cursor): TableAlteration {
  if (cursor.at('with')) return { kind: 'with', properties: withProperties(cursor) };
  if (cursor.accept('add'))
    return { kind: 'add', ifNotExists: ifNotExists(cursor), columns: oneOrMore(cursor, column) };
  if (cursor.accept('rename')) return renaming(cursor);
  if (cursor.accept('drop')) {
    if (is(cursor.after(), 'storage') && cursor.acceptPhrase('compact', 'storage'))
      return { kind: 'drop-compact-storage' };
    return {
      kind: 'drop',
      ifExists: ifExists(cursor),
      columns: oneOrMore(cursor, identifier),
      timestamp: cursor.acceptPhrase('using', 'timestamp') ? cursor.expectType('integer') : undefined,
    };
  }
  if (!cursor.accept('alter')) throw cursor.unexpected();
  const conditional = ifExists(cursor);
  const name = columnName(cursor);
  if (!conditional && cursor.accept('type')) return { kind: 'retype', column: name, type: typeName(cursor) };
  const mask = acceptMask(cursor);
  if (!mask && !cursor.acceptPhrase('drop', 'masked')) throw cursor.unexpected();
  return { kind: 'mask', ifExists: conditional, column: name, mask };
}

function typeAlteration(cursor: Cursor): TypeAlteration {
  if (cursor.accept('add')) return { kind: 'add', ifNotExists: ifNotExists(cursor), field: field(cursor) };
  if (cursor.accept('rename')) return renaming(cursor);
  if (!cursor.accept('alter')) throw cursor.unexpected();
  const name = identifier(cursor);
  cursor.expect('type');
  return { kind: 'retype', field: { name, type: typeName(cursor) } };
}

function renaming(cursor: Cursor): TableAlteration & TypeAlteration {
  return { kind: 'rename', ifExists: ifExists(cursor), renames: cursor.list(rename, 'and') };
}

function rename(cursor: Cursor): Rename {
  const from = identifier(cursor);
  cursor.expect('to');
  return { from, to: identifier(cursor) };
}
