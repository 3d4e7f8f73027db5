/** Random SELECTs. None asks for what depends on the time of day. */
import type { Dice } from './dice.ts';
import { clusteringSlice, equalities, filter, tokenRange } from './relations.ts';
import { namesOf, type Table } from './tables.ts';
import { type Field, isNumber, literal, native, nativeName, NUMBERS, typeText } from './values.ts';

export function select(dice: Dice, table: Table): string {
  const { name, partitionKey, clustering, columns, indexed, views } = table;
  const partition = () => equalities(dice, partitionKey, 30);
  const limit = () =>
    dice.maybe(15, ` PER PARTITION LIMIT ${1 + dice.below(3)}`) + dice.maybe(25, ` LIMIT ${dice.word('1 2 3 5 20')}`);
  const from = (relations: string[], source = name) =>
    `FROM ${source}${relations.length > 0 ? ` WHERE ${relations.join(' AND ')}` : ''}`;
  const head = () =>
    `SELECT ${dice.maybe(10, 'JSON ')}${dice.chance(40) ? '*' : dice.times(1, 3, (i) => aliased(dice, selector(dice, table), i)).join(', ')}`;
  const scope = () =>
    dice.weighted([
      [3, () => []],
      [1, () => [tokenRange(dice, table)]],
      [4, partition],
    ]);
  const order = (reverse: boolean) =>
    clustering
      .slice(0, 1 + dice.below(clustering.length))
      .map(
        (column, i) =>
          `${column.name} ${table.descending[i] === (dice.chance(3) ? !reverse : reverse) ? 'ASC' : 'DESC'}`,
      )
      .join(', ');
  const aggregates = () => dice.times(1, 3, () => aggregate(dice, dice.pick(columns))).join(', ');
  const groups = () => namesOf([...partitionKey, ...clustering.slice(0, dice.below(clustering.length + 1))]);
  return dice.weighted([
    [20, () => `${head()} ${from(scope())}${limit()}`],
    [25, () => `${head()} ${from([...partition(), ...clusteringSlice(dice, table)])}${limit()}`],
    [
      clustering.length > 0 ? 10 : 0,
      () =>
        `${head()} ${from([...equalities(dice, partitionKey, 5), ...clusteringSlice(dice, table)])} ORDER BY ${order(dice.chance(70))}${limit()}`,
    ],
    [
      18,
      () =>
        `${head()} ${from([...(dice.chance(25) ? partition() : []), ...dice.some(columns, dice.chance(70) ? 1 : 2).map((column) => filter(dice, column))])}${limit()}${dice.maybe(95, ' ALLOW FILTERING')}`,
    ],
    [3, () => `${head()} ${from(clusteringSlice(dice, table))}${limit()} ALLOW FILTERING`],
    [8, () => `SELECT ${aggregates()} ${from(scope())}${limit()}`],
    [
      8,
      () =>
        `SELECT ${dice.maybe(60, `${dice.pick(columns).name}, `)}${aggregates()} ${from(scope())} GROUP BY ${groups()}${limit()}`,
    ],
    [
      4,
      () =>
        `SELECT DISTINCT ${namesOf([...partitionKey, ...(dice.chance(50) ? table.statics : [])])} ${from(scope())}${dice.maybe(25, ' LIMIT 2')}`,
    ],
    [
      indexed.length > 0 ? 20 : 0,
      () =>
        `${head()} ${from([filter(dice, dice.pick(indexed), '= = = = >'), ...(dice.chance(20) ? equalities(dice, partitionKey) : [])])}${dice.maybe(25, ' LIMIT 2')}`,
    ],
    [
      views.length > 0 ? 20 : 0,
      () =>
        `SELECT * ${from(dice.chance(50) ? [] : [filter(dice, views[0].key, '= IN')], views[0].name)}${dice.maybe(20, ' PER PARTITION LIMIT 2')}`,
    ],
  ]);
}

/** Some always get an alias: Cassandra names `to_json` as it first saw it spelled, and a literal's fields in hash order. */
function aliased(dice: Dice, text: string, place: number): string {
  return /json|\{f\d/i.test(text) || dice.chance(10) ? `${text} AS a${place}` : text;
}

function aggregate(dice: Dice, { name, type }: Field): string {
  if (dice.chance(20)) return dice.word('count(*) count(1)');
  return `${dice.word(isNumber(type) || dice.chance(3) ? 'sum avg min max count' : 'min max count')}(${name})`;
}

function selector(dice: Dice, table: Table): string {
  let selected = dice.pick(table.columns);
  if (dice.chance(3)) return `token(${namesOf(table.partitionKey)})`;
  if (dice.chance(3)) return `(${typeText(selected.type)}) ${literal(dice, selected.type)}`;
  for (let depth = 0; depth < 2 && dice.chance(depth === 0 ? 65 : 25); depth++) selected = apply(dice, selected, table);
  return selected.name;
}

/** Wraps a selector, whose text is its `name`, in a function, operator or access that suits its type. */
function apply(dice: Dice, { name: text, type }: Field, table: Table): Field {
  const name = nativeName(type);
  const as = (result: string, selected: string): Field => ({ name: selected, type: native(result) });
  const same = (selected: string): Field => ({ name: selected, type });
  const cast = (target: string) => as(target, `CAST(${text} AS ${target})`);
  const number = isNumber(type) ? 1 : 0;
  const isTime = name === 'timestamp' || name === 'date' || name === 'timeuuid' ? 1 : 0;
  const operand = () => {
    const other = dice.pick(table.columns);
    const kind = dice.word(NUMBERS);
    return isNumber(other.type) ? other.name : `(${kind}) ${literal(dice, native(kind))}`;
  };
  if (type.kind !== 'native' && dice.chance(70)) {
    if (type.kind === 'user') {
      const field = dice.pick(type.fields);
      return { name: `${text}.${field.name}`, type: field.type };
    }
    if (type.kind === 'vector')
      return as('float', `similarity_${dice.word('euclidean dot_product cosine')}(${text}, ${literal(dice, type)})`);
    if (type.kind !== 'tuple') {
      const key = () => literal(dice, type.kind === 'map' ? type.key : type.element);
      const keyed = type.kind === 'list' ? 0 : 3;
      const { element } = type;
      return dice.weighted<Field>([
        [2, () => as('int', `collection_count(${text})`)],
        [keyed, () => ({ name: `${text}[${key()}]`, type: element })],
        [keyed, () => same(`${text}[${dice.pick([`${key()}..${key()}`, `..${key()}`, `${key()}..`])}]`)],
        [
          type.kind === 'map' ? 2 : 0,
          () => ({ name: `map_values(${text})`, type: { kind: 'list', frozen: true, element } }),
        ],
        [
          type.kind === 'map' ? 0 : 3,
          () => ({
            name: `collection_${dice.word(isNumber(element) ? 'min max sum avg' : 'min max')}(${text})`,
            type: element,
          }),
        ],
      ]);
    }
  }
  return dice.weighted<Field>([
    [3, () => as('text', `${dice.word('to_json toJson')}(${text})`)],
    [1, () => same(`mask_${dice.word('null default')}(${text})`)],
    [1, () => ({ name: `(${text}, ${text})`, type: { kind: 'tuple', elements: [type, type] } })],
    [name && name !== 'blob' ? 2 : 0, () => as('blob', `${name}_as_blob(${text})`)],
    [name ? 2 : 0, () => cast('text')],
    [
      name === 'text' || name === 'ascii' ? 3 : 0,
      () => same(`mask_${dice.word('inner outer')}(${text}, ${dice.below(3)}, ${dice.below(2)})`),
    ],
    [4 * number, () => cast(dice.word(NUMBERS))],
    [6 * number, () => same(`(${text} ${dice.word('+ - * / %')} ${operand()})`)],
    [3 * number, () => same(`${dice.word('abs round -')}(${text})`)],
    [2 * isTime, () => as('date', `${dice.word('to_date toDate')}(${text})`)],
    [2 * isTime, () => as('bigint', `to_unix_timestamp(${text})`)],
    [2 * isTime, () => cast('timestamp')],
    [2 * isTime, () => same(`(${text} ${dice.word('+ -')} ${literal(dice, native('duration'))})`)],
  ]);
}
