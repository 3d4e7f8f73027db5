/** Random INSERTs, UPDATEs, DELETEs and batches. */
import type { Dice } from './dice.ts';
import { clusteringSlice, condition, equalities, keyValue } from './relations.ts';
import { namesOf, type Table } from './tables.ts';
import { type Field, isMultiCell, json, literal, term } from './values.ts';

/** What the statements of a batch have in common. */
interface Setting {
  readonly conditional: boolean;
  /** Whether it may build on a present value. Under Paxos, Cassandra reads only rows that have a condition. */
  readonly reads: boolean;
  /** The key of the one partition of a conditional batch. */
  readonly partition?: readonly string[];
}

/** What becomes of a deleted counter that is used again is undefined, so counters are deleted only `atEnd`. */
export function write(dice: Dice, table: Table, atEnd: boolean): string {
  if (table.counts && atEnd) return deletion(dice, table, { conditional: false, reads: false });
  const conditional = dice.chance(table.counts ? 1 : 18);
  const setting = (isConditional: boolean, partition?: readonly string[]): Setting => ({
    conditional: isConditional,
    reads: !conditional || (isConditional && dice.chance(70)),
    partition,
  });
  if (dice.chance(90)) return modification(dice, table, setting(conditional));
  const partition = conditional ? table.partitionKey.map((column) => dice.pick(column.values)) : undefined;
  const statements = dice.times(1, 4, (i) =>
    modification(dice, table, setting(conditional && (i === 0 || dice.chance(30)), partition)),
  );
  const kind = dice.pick(table.counts || dice.chance(2) ? ['COUNTER ', 'UNLOGGED '] : ['', 'UNLOGGED ']);
  return `BEGIN ${kind}BATCH ${statements.join('; ')}; APPLY BATCH`;
}

function modification(dice: Dice, table: Table, setting: Setting): string {
  return dice.weighted([
    [table.counts ? 1 : 45, () => insert(dice, table, setting)],
    [table.counts || setting.partition ? 0 : 4, () => insertJson(dice, table, setting)],
    [40, () => update(dice, table, setting)],
    [table.counts ? 0 : 12, () => deletion(dice, table, setting)],
  ]);
}

/** The columns to write, and whether they are all static. */
function targets(dice: Dice, { statics, regular }: Table, most: number): [Field[], boolean] {
  const columns = dice.some([...statics, ...regular], most);
  return [columns, columns.every((column) => statics.includes(column))];
}

function insert(dice: Dice, table: Table, { conditional, partition }: Setting): string {
  const [columns, onlyStatic] = targets(dice, table, 10);
  const key = onlyStatic && dice.chance(70) ? table.partitionKey : table.key;
  const values = [
    ...key.map((column, i) => partition?.at(i) ?? keyValue(dice, column)),
    ...columns.map((column) => value(dice, column)),
  ];
  const clauses = (conditional ? ' IF NOT EXISTS' : '') + using(dice, conditional || !!partition);
  return `INSERT INTO ${table.name} (${namesOf([...key, ...columns])}) VALUES (${values.join(', ')})${clauses}`;
}

function insertJson(dice: Dice, table: Table, { conditional }: Setting): string {
  const members = [...table.key, ...targets(dice, table, 6)[0]].map(
    ({ name, type }) => `"${name}": ${json(dice, type)}`,
  );
  const clauses = dice.maybe(40, ' DEFAULT UNSET') + (conditional ? ' IF NOT EXISTS' : '');
  return `INSERT INTO ${table.name} JSON '{${members.join(', ')}}'${clauses}`;
}

function update(dice: Dice, table: Table, setting: Setting): string {
  const [columns, onlyStatic] = targets(dice, table, 3);
  const options = table.counts && dice.chance(98) ? '' : using(dice, setting.conditional || !!setting.partition);
  const assignments = columns.map((column) => assignment(dice, column, setting)).join(', ');
  return `UPDATE ${table.name}${options} SET ${assignments}${rowClauses(dice, table, setting, onlyStatic)}`;
}

function deletion(dice: Dice, table: Table, setting: Setting): string {
  if (!setting.conditional && dice.chance(30)) {
    const where = [...partitionOf(dice, table, setting), ...clusteringSlice(dice, table)];
    return `DELETE FROM ${table.name} WHERE ${where.join(' AND ')}`;
  }
  const [columns, onlyStatic] = dice.chance(35) ? [[], false] : targets(dice, table, 2);
  const parts = columns.map((column) => (dice.chance(60) ? (part(dice, column, setting) ?? column) : column).name);
  return `DELETE ${parts.join(', ')} FROM ${table.name}${rowClauses(dice, table, setting, onlyStatic)}`;
}

function partitionOf(dice: Dice, { partitionKey }: Table, { conditional, partition }: Setting): string[] {
  return (
    partition?.map((text, i) => `${partitionKey[i].name} = ${text}`) ??
    equalities(dice, partitionKey, conditional ? 1 : 8)
  );
}

function rowClauses(dice: Dice, table: Table, setting: Setting, onlyStatic: boolean): string {
  const { conditional, partition } = setting;
  const namesRow = dice.chance(onlyStatic ? 3 : 98);
  const row = namesRow ? equalities(dice, table.clustering, conditional || partition ? 1 : 10) : [];
  const where = ` WHERE ${[...partitionOf(dice, table, setting), ...row].join(' AND ')}`;
  if (!conditional) return where;
  if (dice.chance(25)) return `${where} IF EXISTS`;
  const tested = onlyStatic && !namesRow ? dice.some(table.statics, 2) : targets(dice, table, 2)[0];
  if (setting.reads && namesRow && !tested.some((column) => table.regular.includes(column)))
    tested.push(dice.pick(table.regular));
  return `${where} IF ${tested.map((column) => condition(dice, column)).join(' AND ')}`;
}

/** TTLs outlast any run. A client's timestamps are older than every one that a server chooses. */
function using(dice: Dice, conditional: boolean): string {
  const ttl = dice.maybe(8, `TTL ${dice.word('0 1000000 2000000 2000000 -1')}`);
  const timestamp = dice.maybe(conditional ? 0 : 6, `TIMESTAMP ${dice.below(5)}`);
  return ttl || timestamp ? ` USING ${[ttl, timestamp].filter(Boolean).join(' AND ')}` : '';
}

function value(dice: Dice, { type }: Field): string {
  return dice.chance(6) ? 'null' : term(dice, type);
}

/** An element or field of a column, where it can be changed by itself. */
function part(dice: Dice, { name, type }: Field, { reads }: Setting): Field | undefined {
  if (!isMultiCell(type) && dice.chance(95)) return undefined;
  if (type.kind === 'list' && reads) return { name: `${name}[${dice.below(2)}]`, type: type.element };
  if (type.kind === 'map') return { name: `${name}[${literal(dice, type.key)}]`, type: type.element };
  if (type.kind !== 'user') return undefined;
  const field = dice.pick(type.fields);
  return { name: `${name}.${field.name}`, type: field.type };
}

function assignment(dice: Dice, column: Field, setting: Setting): string {
  const { conditional, reads } = setting;
  const { name, type } = column;
  const isCounter = type.kind === 'native' && type.name === 'counter';
  const piece = dice.chance(30) ? part(dice, column, setting) : undefined;
  if (piece) return `${piece.name} = ${value(dice, piece)}`;
  if (
    !dice.chance(isCounter ? 98 : isMultiCell(type) && type.kind !== 'user' ? 70 : conditional ? (reads ? 12 : 0) : 1)
  )
    return `${name} = ${value(dice, column)}`;
  if (type.kind === 'list' && dice.chance(25)) return `${name} = ${literal(dice, type)} + ${name}`;
  const sign = reads ? dice.word('+ + -') : '+';
  const operand = literal(
    dice,
    type.kind === 'map' && sign === '-' ? { kind: 'set', frozen: true, element: type.key } : type,
  );
  return dice.chance(20) ? `${name} ${sign}= ${operand}` : `${name} = ${name} ${sign} ${operand}`;
}
