/** Random WHERE and IF clauses. */
import type { Dice } from './dice.ts';
import { type KeyColumn, namesOf, type Table } from './tables.ts';
import { type Field, isMultiCell, literal, term, type Type } from './values.ts';

const SLICES = '< <= > >=';

export function keyValue(dice: Dice, column: KeyColumn): string {
  return dice.chance(98) ? dice.pick(column.values) : term(dice, column.type);
}

/** `=` on each column, or `IN` as often as `inPercent` says. */
export function equalities(dice: Dice, columns: readonly KeyColumn[], inPercent = 0): string[] {
  return columns.map((column) => equality(column, picked(dice, column, inPercent)));
}

/** One value, or a list of them for `IN`. */
function picked(dice: Dice, column: KeyColumn, inPercent: number): string | string[] {
  if (!dice.chance(inPercent)) return keyValue(dice, column);
  return dice.times(dice.chance(3) ? 0 : 1, 3, () => keyValue(dice, column));
}

function equality({ name }: KeyColumn, values: string | string[]): string {
  return Array.isArray(values) ? `${name} IN (${values.join(', ')})` : `${name} = ${values}`;
}

/** A prefix of the clustering columns, perhaps followed by a range of one column or of several. */
export function clusteringSlice(dice: Dice, { clustering, descending }: Table): string[] {
  const fixed = dice.chance(50) ? 0 : dice.below(clustering.length + 1);
  let values = clustering.slice(0, fixed).map((column) => picked(dice, column, 30));
  const prefix = () => values.map((value, i) => equality(clustering[i], value));
  const rest = clustering.slice(fixed);
  if (rest.length === 0) return prefix();
  const tuple = (columns: readonly KeyColumn[]) => `(${columns.map((column) => keyValue(dice, column)).join(', ')})`;
  const leading = () => rest.slice(0, 1 + dice.below(rest.length));
  const single = (operators: string) => `${rest[0].name} ${dice.word(operators)} ${keyValue(dice, rest[0])}`;
  const multiple = (operators: string, columns = leading()) =>
    `(${namesOf(columns)}) ${dice.word(operators)} ${tuple(columns)}`;
  const choices = (columns = leading()) =>
    `(${namesOf(columns)}) IN (${dice.times(1, 3, () => tuple(columns)).join(', ')})`;
  // Cassandra finds rows outside bounds of different lengths, under mixed orders or after a repeated `IN` value.
  const between = (columns = leading()) => {
    values = values.map((value) => (Array.isArray(value) ? [...new Set(value)] : value));
    return [multiple('> >=', columns), multiple('< <=', descending.includes(true) ? columns : leading())];
  };
  const range = dice.weighted([
    [6, () => []],
    [5, () => [single(SLICES)]],
    [2, () => [single('> >='), single('< <=')]],
    [2, () => [multiple(`${SLICES} =`)]],
    [1, () => between()],
    [1, () => [choices()]],
  ]);
  return [...prefix(), ...range];
}

export function tokenRange(dice: Dice, { partitionKey }: Table): string {
  const bound = dice.chance(50)
    ? `token(${partitionKey.map((column) => dice.pick(column.values)).join(', ')})`
    : dice.word('0 -4000000000000000000 4000000000000000000');
  return `token(${namesOf(partitionKey)}) ${dice.word(SLICES)} ${bound}`;
}

/** A relation that needs filtering or an index. */
export function filter(dice: Dice, column: Field | KeyColumn, operators = `= = ${SLICES} IN`): string {
  const { name, type } = column;
  if ((type.kind === 'list' || type.kind === 'set' || type.kind === 'map') && (!type.frozen || dice.chance(40))) {
    return type.kind === 'map' && dice.chance(30)
      ? `${name}[${literal(dice, type.key)}] = ${literal(dice, type.element)}`
      : containment(dice, name, type);
  }
  const value = () => ('values' in column ? keyValue(dice, column) : term(dice, type));
  return comparison(dice, name, dice.word(operators), value);
}

export function condition(dice: Dice, { name, type }: Field): string {
  const compare = (subject: string, of: Type) => {
    const operator = dice.word(`= = != != IN ${SLICES}`);
    const isSlice = SLICES.split(' ').includes(operator);
    return comparison(dice, subject, operator, () => (!isSlice && dice.chance(30) ? 'null' : term(dice, of)));
  };
  if (dice.chance(isMultiCell(type) ? 40 : 70)) return compare(name, type);
  if (type.kind === 'user') {
    const field = dice.pick(type.fields);
    return compare(`${name}.${field.name}`, field.type);
  }
  if (type.kind === 'list' && dice.chance(50)) return compare(`${name}[${dice.below(3)}]`, type.element);
  if (type.kind === 'map' && dice.chance(50)) return compare(`${name}[${literal(dice, type.key)}]`, type.element);
  return type.kind === 'list' || type.kind === 'set' || type.kind === 'map'
    ? containment(dice, name, type)
    : compare(name, type);
}

function comparison(dice: Dice, subject: string, operator: string, value: () => string): string {
  return `${subject} ${operator} ${operator === 'IN' ? `(${dice.times(1, 3, value).join(', ')})` : value()}`;
}

function containment(dice: Dice, name: string, type: Extract<Type, { kind: 'list' | 'set' | 'map' }>): string {
  return type.kind === 'map' && dice.chance(50)
    ? `${name} CONTAINS KEY ${literal(dice, type.key)}`
    : `${name} CONTAINS ${literal(dice, type.element)}`;
}
