/** Random histories with every kind of tombstone, and reads over them. All of each follows from its seed. */
import { Dice } from '../fuzz/dice.ts';

export interface History {
  readonly table: string;
  readonly create: string;
  /** Those with a short TTL have expired before the reads. */
  readonly writes: readonly string[];
  readonly reads: readonly { readonly text: string; readonly pageSize: number }[];
}

export const SHORT_TTL = 1;
const PARTITIONS = 4;
const READS = 25;

export function historyOf(seed: number): History {
  const dice = new Dice(`tombstones/${seed}`);
  const table = `t${seed}`;
  const clustering = [['c'], ['c'], ['c', 'd'], ['c'], ['c', 'd'], []][seed % 6];
  const hasStatics = clustering.length > 0 && dice.chance(50);
  const hasCollections = dice.chance(60);
  const columns = [
    ...['k', ...clustering, 'a', 'b'].map((name) => `${name} int`),
    ...(hasStatics ? ['s int STATIC'] : []),
    ...(hasCollections ? ['m map<int, int>', 'l list<int>'] : []),
  ];
  const order = clustering.length > 0 && dice.chance(30) ? ' WITH CLUSTERING ORDER BY (c DESC)' : '';
  const shape = { table, clustering, hasStatics, hasCollections };
  return {
    table,
    create: `CREATE TABLE ${table} (${columns.join(', ')}, PRIMARY KEY (${['k', ...clustering].join(', ')}))${order}`,
    writes: dice.times(30, 90, (i) => write(dice, shape, i)),
    reads: dice.times(READS, READS, () => ({ text: read(dice, shape), pageSize: dice.pick([5000, 5000, 2, 3]) })),
  };
}

interface Shape {
  readonly table: string;
  readonly clustering: readonly string[];
  readonly hasStatics: boolean;
  readonly hasCollections: boolean;
}

function position(dice: Dice, column: string): number {
  return dice.below(column === 'c' ? 10 : 2);
}

function range(dice: Dice, { clustering }: Shape): string {
  const from = dice.below(9);
  const lower = ` AND c >${dice.maybe(50, '=')} ${from}`;
  const upper = ` AND c <${dice.maybe(50, '=')} ${from + 1 + dice.below(3)}`;
  const within = clustering.length > 1 ? [` AND c = ${from}`, ` AND c = ${from} AND d > 0`] : [];
  return dice.pick([lower + upper, lower + upper, lower + upper, lower, upper, ...within]);
}

function write(dice: Dice, shape: Shape, index: number): string {
  const { table, clustering, hasStatics, hasCollections } = shape;
  const timestamp = `TIMESTAMP ${1000 * (dice.chance(20) ? dice.below(index + 1) : index) + 2 * index + 2}`;
  const using = `USING ${timestamp}${dice.pick(['', '', '', ` AND TTL ${SHORT_TTL}`, ' AND TTL 86400'])}`;
  const key = [dice.below(PARTITIONS), ...clustering.map((column) => position(dice, column))];
  const partition = `WHERE k = ${key[0]}`;
  const row = partition + clustering.map((column, i) => ` AND ${column} = ${key[i + 1]}`).join('');
  const value = (): string => dice.word('1 1 2 null');
  const insert = (names: string[], values: string[]): string =>
    `INSERT INTO ${table} (${['k', ...clustering, ...names].join(', ')}) VALUES (${[...key, ...values].join(', ')}) ${using}`;
  const update = (assignment: string, where = row): string => `UPDATE ${table} ${using} SET ${assignment} ${where}`;
  const remove = (what: string, where: string): string => `DELETE ${what} FROM ${table} USING ${timestamp} ${where}`;
  const element = dice.below(3);
  return dice.weighted([
    [20, () => insert(['a', 'b'], [value(), value()])],
    [4, () => insert([], [])],
    [10, () => update(`${dice.word('a b')} = ${value()}`)],
    [12, () => remove('', row)],
    [3, () => remove('a', row)],
    [1, () => remove('', partition)],
    [clustering.length > 0 ? 8 : 0, () => remove('', partition + range(dice, shape))],
    [hasStatics ? 5 : 0, () => update(`s = ${value()}`, partition)],
    [hasCollections ? 5 : 0, () => insert(['m', 'l'], [`{${element}: 1, 5: 5}`, dice.word('[1] null')])],
    [hasCollections ? 10 : 0, () => update(dice.pick([`m[${element}] = ${value()}`, 'm = {}', 'l = l + [1, 2]']))],
    [hasCollections ? 4 : 0, () => remove(dice.pick(['m', `m[${element}]`]), row)],
  ]);
}

function read(dice: Dice, shape: Shape): string {
  const { table, clustering } = shape;
  const limit = dice.maybe(45, ` LIMIT ${1 + dice.below(5)}`);
  const columns = dice.pick(['*', '*', '*', 'a', 'k, b']);
  const partition = `WHERE k = ${dice.below(PARTITIONS)}`;
  const isWide = clustering.length > 0 ? 1 : 0;
  const slice = (): string => (isWide ? dice.maybe(45, range(dice, shape)) : '');
  const order = isWide ? dice.pick(['', ' ORDER BY c DESC', ' ORDER BY c ASC']) : '';
  const row = clustering.map((column) => ` AND ${column} = ${position(dice, column)}`).join('');
  return `SELECT ${dice.weighted([
    [40, () => `${columns} FROM ${table} ${partition}${slice()}${order}${limit}`],
    [8, () => `${columns} FROM ${table} ${partition}${row}`],
    [4 * isWide, () => `${columns} FROM ${table} ${partition} AND c IN (1, 2, 5, 7)${order}${limit}`],
    [8, () => `${columns} FROM ${table} WHERE k IN (0, 1, 3)${slice()}${limit}`],
    [12, () => `${columns} FROM ${table}${limit}`],
    [4 * isWide, () => `${columns} FROM ${table} WHERE c > 2 AND c < 7${limit} ALLOW FILTERING`],
    [5, () => `${columns} FROM ${table} ${dice.pick([`${partition} AND`, 'WHERE'])} a = 1${limit} ALLOW FILTERING`],
    [5, () => `${columns} FROM ${table} PER PARTITION LIMIT 2${limit}`],
    [3, () => `DISTINCT k FROM ${table}${limit}`],
    [5, () => `count(*) FROM ${table} ${dice.maybe(60, partition)}`],
  ])}`;
}
