/** A random table, as the generator knows it, and the statements that create and change it. */
import type { Dice } from './dice.ts';
import { type Field, isMultiCell, literal, native, randomType, typeText, type UserType } from './values.ts';

export interface KeyColumn extends Field {
  /** The few values that statements mostly use. */
  readonly values: readonly string[];
}

export class Table {
  readonly partitionKey: readonly KeyColumn[];
  readonly clustering: readonly KeyColumn[];
  readonly descending: readonly boolean[];
  readonly statics: readonly Field[];
  readonly regular: Field[];
  readonly counts: boolean;
  readonly indexed: Field[] = [];
  /** Each with the column that leads its key. */
  readonly views: { readonly name: string; readonly key: Field }[] = [];
  private readonly userTypes: UserType[] = [];
  private names = 0;

  constructor(
    private readonly dice: Dice,
    readonly name: string,
  ) {
    const { userTypes } = this;
    dice.times(0, 1, () => {
      const fields = dice.times(1, 3, (i) => ({ name: `f${i}`, type: this.keyType() }));
      userTypes.push({ kind: 'user', frozen: true, name: this.freshName(`${name}_u`), fields });
    });
    const key = (prefix: string, count: number): KeyColumn => {
      const type = this.keyType();
      return { name: this.freshName(prefix), type, values: dice.times(count, count, () => literal(dice, type)) };
    };
    this.counts = dice.chance(10);
    this.partitionKey = dice.chance(70) ? [key('k', 4)] : [key('k', 2), key('k', 2)];
    this.clustering = dice.times(dice.chance(80) ? 1 : 0, 3, (i) => key('c', i === 0 ? 3 : 2));
    this.descending = this.clustering.map(() => dice.chance(30));
    this.statics = dice.times(0, this.clustering.length > 0 ? 2 : 0, () => this.column('s'));
    this.regular = dice.times(2, 6, () => this.column('v'));
  }

  get key(): readonly KeyColumn[] {
    return [...this.partitionKey, ...this.clustering];
  }

  get columns(): readonly Field[] {
    return [...this.key, ...this.statics, ...this.regular];
  }

  create(): string[] {
    const { name, partitionKey, clustering, statics } = this;
    const define = (field: Field) => `${field.name} ${typeText(field.type)}${statics.includes(field) ? ' STATIC' : ''}`;
    const key = [`(${namesOf(partitionKey)})`, ...clustering.map((column) => column.name)].join(', ');
    const order = clustering.map((column, i) => `${column.name} ${this.descending[i] ? 'DESC' : 'ASC'}`).join(', ');
    return [
      ...this.userTypes.map((type) => `CREATE TYPE ${type.name} (${type.fields.map(define).join(', ')})`),
      `CREATE TABLE ${name} (${this.columns.map(define).join(', ')}, PRIMARY KEY (${key}))` +
        (order && ` WITH CLUSTERING ORDER BY (${order})`),
      ...(this.dice.chance(30) && !this.counts ? this.dice.times(1, 2, () => this.createIndex()) : []),
      ...(this.dice.chance(20) && !this.counts && statics.length === 0 ? [this.createView()] : []),
    ];
  }

  /** A change of schema. Most are refused, since each one that succeeds holds up all of Cassandra's tables. */
  alter(): string {
    const { dice, name, regular, userTypes } = this;
    return dice.weighted([
      [
        2,
        () => {
          const column = this.column('v');
          regular.push(column);
          return `ALTER TABLE ${name} ADD ${column.name} ${typeText(column.type)}`;
        },
      ],
      [
        regular.length > 2 && this.views.length + this.indexed.length === 0 ? 1 : 0,
        () => `ALTER TABLE ${name} DROP ${regular.pop()?.name}`,
      ],
      [userTypes.length, () => `ALTER TYPE ${userTypes[0].name} ADD ${this.freshName('g')} int`],
      [1, () => `ALTER TABLE ${name} WITH ${dice.pick(OPTIONS)}`],
      [4, () => `ALTER TABLE ${name} ADD ${dice.maybe(50, 'IF NOT EXISTS ')}${dice.pick(this.columns).name} int`],
      [
        4,
        () =>
          `ALTER TABLE ${name} DROP ${dice.maybe(50, 'IF EXISTS ')}${dice.pick([...this.key, { name: 'none' }]).name}`,
      ],
      [2, () => `ALTER TABLE ${name} RENAME ${dice.pick(regular).name} TO other`],
      [4, () => `CREATE TABLE ${dice.maybe(50, 'IF NOT EXISTS ')}${name} (k int PRIMARY KEY)`],
      [4, () => `CREATE TABLE ${name}_x (k ${dice.pick(BAD_KEYS)})`],
      [
        4,
        () => `DROP ${dice.pick(['TABLE', 'TYPE', 'INDEX', 'MATERIALIZED VIEW'])} ${dice.maybe(50, 'IF EXISTS ')}none`,
      ],
    ]);
  }

  private createIndex(): string {
    const { dice } = this;
    const column = dice.pick([...this.clustering, ...this.statics, ...this.regular]);
    const { kind } = column.type;
    const isCollection = kind === 'list' || kind === 'set' || kind === 'map';
    const part = !isMultiCell(column.type) ? 'FULL' : kind === 'map' ? dice.word('KEYS VALUES ENTRIES') : 'VALUES';
    this.indexed.push(column);
    const target = isCollection ? `${part}(${column.name})` : column.name;
    return `CREATE INDEX ${this.freshName(`${this.name}_i`)} ON ${this.name} (${target})${dice.maybe(50, " USING 'sai'")}`;
  }

  private createView(): string {
    const key = this.dice.pick([...this.clustering, ...this.regular]);
    const columns = [...new Set([key, ...this.key])];
    const name = this.freshName(`${this.name}_m`);
    this.views.push({ name, key });
    const where = columns.map((column) => `${column.name} IS NOT NULL`).join(' AND ');
    return `CREATE MATERIALIZED VIEW ${name} AS SELECT * FROM ${this.name} WHERE ${where} PRIMARY KEY (${namesOf(columns)})`;
  }

  private keyType() {
    return randomType(this.dice, {
      depth: this.dice.chance(40) ? 1 : 0,
      frozen: true,
      ordered: true,
      userTypes: this.userTypes,
    });
  }

  private column(prefix: string): Field {
    const place = { depth: 2, frozen: false, ordered: false, userTypes: this.userTypes };
    return { name: this.freshName(prefix), type: this.counts ? native('counter') : randomType(this.dice, place) };
  }

  private freshName(prefix: string): string {
    return `${prefix}${this.names++}`;
  }
}

const OPTIONS = [
  "comment = 'changed'",
  'gc_grace_seconds = -1',
  'bloom_filter_fp_chance = 2',
  "compaction = {'class': 'LeveledCompactionStrategy'}",
  "compression = {'class': 'None'}",
  'unknown = 1',
];

const BAD_KEYS = [
  'int',
  'list<int> PRIMARY KEY',
  'duration PRIMARY KEY',
  'counter PRIMARY KEY',
  'int PRIMARY KEY, k text',
  'int PRIMARY KEY, s int STATIC',
  'int PRIMARY KEY, n counter, v int',
  'int PRIMARY KEY, v list<list<int>>',
  'int, PRIMARY KEY (k, none)',
];

export function namesOf(columns: readonly Field[]): string {
  return columns.map((column) => column.name).join(', ');
}
