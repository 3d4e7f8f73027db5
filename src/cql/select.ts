/** Parses what follows SELECT. */
import type { Ordering, Select, SelectItem } from './ast.ts';
import { type Cursor, is } from './cursor.ts';
import { constantOrMarker, selector, startsSelector, term } from './expressions.ts';
import { columnName, identifier, tableName } from './names.ts';
import { relations } from './relations.ts';

export function select(cursor: Cursor): Select {
  const json = acceptModifier(cursor, 'json');
  const distinct = acceptModifier(cursor, 'distinct');
  const items = selectItems(cursor);
  cursor.expect('from');
  return {
    kind: 'select',
    json,
    distinct,
    items,
    table: tableName(cursor),
    where: cursor.accept('where') ? relations(cursor) : [],
    groupBy: cursor.acceptPhrase('group', 'by') ? cursor.list(selector) : [],
    orderBy: cursor.acceptPhrase('order', 'by') ? cursor.list(ordering) : [],
    perPartitionLimit: cursor.acceptPhrase('per', 'partition', 'limit')
      ? constantOrMarker(cursor, 'integer')
      : undefined,
    limit: cursor.accept('limit') ? constantOrMarker(cursor, 'integer') : undefined,
    allowFiltering: cursor.acceptPhrase('allow', 'filtering'),
  };
}

export function selectItems(cursor: Cursor): SelectItem[] {
  return cursor.accept('*') ? [] : cursor.list(selectItem);
}

/** `json` and `distinct` are column names unless a selection follows them. */
function acceptModifier(cursor: Cursor, word: string): boolean {
  if (!cursor.at(word)) return false;
  const next = cursor.after();
  const selects = is(next, '*') ? is(cursor.after(next), 'from') : is(next, '-') || startsSelector(cursor, next);
  return selects && cursor.accept(word);
}

function selectItem(cursor: Cursor): SelectItem {
  return { selector: selector(cursor), alias: cursor.accept('as') ? identifier(cursor) : undefined };
}

function ordering(cursor: Cursor): Ordering {
  return {
    column: columnName(cursor),
    annOf: cursor.acceptPhrase('ann', 'of') ? term(cursor) : undefined,
    descending: !cursor.accept('asc') && cursor.accept('desc'),
  };
}
