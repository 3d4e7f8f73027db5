/** Makes a table and random statements from a seed, each with what it does to the model or should return. */
import { type Key, MARKER, type Model, sameKey, type Shape, startsWith } from './model.ts';

export interface Write {
  readonly cql: string;
  apply(model: Model, now: number): void;
}

export interface Query {
  readonly cql: string;
  readonly pageSize: number;
  /** The model knows no tokens, so a scan's partitions are compared in the order of their keys. */
  readonly scans: boolean;
  expected(model: Model, now: number): string[];
}

/** A function that picks whole numbers below a count (mulberry32). */
export function chooser(seed: number) {
  return (count: number) => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return Math.floor((((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32) * count);
  };
}

const NAMES = ['k', 'a', 'b'];
/** Version numbers, microseconds, and either side of where a double stops being exact. */
const FIRST_TIMESTAMPS = [-20n, 1_900_000_000_000_000n, 2n ** 53n - 40n, 2n ** 62n, -(2n ** 62n)];
/** How far apart the timestamps of neighbouring writes lie, so that many tie or arrive late. */
const TIMESTAMP_SPREAD = 12;

export class Generator {
  readonly choose;
  readonly shape: Shape;
  /** How many values each key column takes. */
  private readonly widths: number[];
  private timestamp: bigint;

  constructor(
    seed: number,
    readonly table = 't',
  ) {
    const choose = (this.choose = chooser(seed));
    const descending = Array.from({ length: this.pick([0, 1, 2, 2]) }, () => choose(2) === 0);
    this.shape = { descending, hasMap: choose(2) === 0, hasStatic: descending.length > 0 && choose(2) === 0 };
    this.widths = [[40], [3, 30], [3, 6, 5]][descending.length];
    this.timestamp = this.pick(FIRST_TIMESTAMPS);
  }

  createTable(options: string): string {
    const { descending, hasMap, hasStatic } = this.shape;
    const key = NAMES.slice(0, this.widths.length);
    const columns = [...key, 'v', 'w'].map((name) => `${name} int`);
    if (hasStatic) columns.push('s int STATIC');
    if (hasMap) columns.push('m map<int, int>');
    const order = descending.length > 0 ? `CLUSTERING ORDER BY (${this.order(false)}) AND` : '';
    return `CREATE TABLE ${this.table} (${columns.join(', ')}, PRIMARY KEY (${key.join(', ')})) WITH ${order} ${options}`;
  }

  /** No later write has a timestamp as low as an earlier one's. */
  leaveTimestampsBehind() {
    this.timestamp += BigInt(TIMESTAMP_SPREAD + 1);
  }

  write(): Write {
    if (this.choose(6) > 0) return this.change();
    const changes = Array.from({ length: 2 + this.choose(12) }, () => this.change());
    return {
      cql: `BEGIN UNLOGGED BATCH ${changes.map(({ cql }) => cql).join('; ')} APPLY BATCH`,
      apply: (model, now) => changes.forEach((change) => change.apply(model, now)),
    };
  }

  query(): Query {
    if (this.choose(6) === 0) return this.everything();
    const [partition] = this.key();
    const range = this.shape.descending.length > 0 && this.choose(3) > 0 ? this.range(partition) : undefined;
    const reversed = this.shape.descending.length > 0 && this.choose(2) === 0;
    const limit = this.pick([1, 3, 1000, 1000]);
    const order = reversed ? `ORDER BY ${this.order(true)}` : '';
    return {
      cql: `${this.select()} WHERE ${range?.where ?? `k = ${partition}`} ${order} LIMIT ${limit}`,
      pageSize: this.pick([1, 2, 5, 1000]),
      scans: false,
      expected(model, now) {
        const rows = model.rows(partition, now, range?.matches);
        return (reversed ? rows.toReversed() : rows).slice(0, limit);
      },
    };
  }

  everything(): Query {
    return {
      cql: this.select(),
      pageSize: this.pick([2, 7, 1000]),
      scans: true,
      expected: (model, now) => Array.from({ length: this.widths[0] }, (_, k) => model.rows(k, now)).flat(),
    };
  }

  private change(): Write {
    const { descending, hasMap, hasStatic } = this.shape;
    if (this.choose(3) === 0) this.timestamp++;
    const timestamp = this.timestamp + BigInt(this.choose(TIMESTAMP_SPREAD));
    const ttl = this.pick([0, 0, 0, 1, 2, 4]);
    const key = this.key();
    const [v, w, path, element] = [this.value(), this.value(), this.choose(6), this.choose(3)];
    const using = `USING TIMESTAMP ${timestamp} AND TTL ${ttl}`;

    type Cells = [column: string, value: number | null, path?: number][];
    const writing = (cql: string, cells: Cells, at = key): Write => ({
      cql,
      apply(model, now) {
        for (const [column, value, cellPath] of cells) {
          model.write({ key: at, column, path: cellPath, value, timestamp, ttl, expiresAt: ttl && now + ttl });
        }
      },
    });
    const update = (set: string, cells: Cells, at = key) =>
      writing(`UPDATE ${this.table} ${using} SET ${set} WHERE ${whereKey(at)}`, cells, at);
    const deleteFrom = (what: string, where: string) =>
      `DELETE ${what} FROM ${this.table} USING TIMESTAMP ${timestamp} WHERE ${where}`;
    const deleting = (cql: string, covers: Parameters<Model['delete']>[1]): Write => ({
      cql,
      apply: (model) => model.delete(timestamp, covers),
    });
    const inMap = (cell: { key: Key; column: string }) => cell.column === 'm' && sameKey(cell.key, key);

    const insert = () =>
      writing(
        `INSERT INTO ${this.table} (${NAMES.slice(0, key.length).join()}, v, w) VALUES (${key.join()}, ${v}, ${w}) ${using}`,
        [
          [MARKER, 0],
          ['v', v],
          ['w', w],
        ],
      );
    const deletePrefix = (length: number) => {
      const prefix = key.slice(0, length);
      return deleting(deleteFrom('', whereKey(prefix)), (cell) => startsWith(cell.key, prefix));
    };
    const choices: [weight: number, make: () => Write][] = [
      [30, insert],
      [12, () => update(`v = ${v}`, [['v', v]])],
      [6, () => update(`w = ${w}`, [['w', w]])],
      [4, () => writing(deleteFrom('v', whereKey(key)), [['v', null]])],
      [12, () => deletePrefix(key.length)],
      [1, () => deletePrefix(1 + this.choose(key.length))],
    ];
    if (descending.length > 0) {
      const { where, matches } = this.range(key[0]);
      choices.push([5, () => deleting(deleteFrom('', where), (cell) => matches(cell.key))]);
    }
    if (hasStatic) choices.push([5, () => update(`s = ${v}`, [['s', v]], key.slice(0, 1))]);
    if (hasMap) {
      const overwrite = (): Write => {
        const fill = update(`m = {${path}: ${element}, 9: 1}`, [
          ['m', element, path],
          ['m', 1, 9],
        ]);
        return { cql: fill.cql, apply: (model, now) => (model.delete(timestamp - 1n, inMap), fill.apply(model, now)) };
      };
      choices.push(
        [20, () => update(`m[${path}] = ${element}`, [['m', element, path]])],
        [8, () => writing(deleteFrom(`m[${path}]`, whereKey(key)), [['m', null, path]])],
        [6, overwrite],
        [2, () => deleting(deleteFrom('m', whereKey(key)), inMap)],
      );
    }
    return this.pick(choices.flatMap(([weight, make]) => Array.from({ length: weight }, () => make)))();
  }

  /** Equality on some clustering columns, and one or two bounds on the next. */
  private range(partition: number) {
    const prefix = [partition, ...this.key().slice(1, 1 + this.choose(this.widths.length - 1))];
    const at = prefix.length;
    const low = this.choose(this.widths[at]);
    const high = low + this.choose(this.pick([2, 4, 20]));
    const above = this.pick([
      { cql: `> ${low}`, holds: (value: number) => value > low },
      { cql: `>= ${low}`, holds: (value: number) => value >= low },
    ]);
    const below = this.pick([
      { cql: `< ${high}`, holds: (value: number) => value < high },
      { cql: `<= ${high}`, holds: (value: number) => value <= high },
    ]);
    const bounds = this.pick([[above], [below], [above, below], [above, below], [above, below]]);
    return {
      where: [whereKey(prefix), ...bounds.map(({ cql }) => `${NAMES[at]} ${cql}`)].join(' AND '),
      matches: (key: Key) => key.length > at && startsWith(key, prefix) && bounds.every(({ holds }) => holds(key[at])),
    };
  }

  private select() {
    const { hasMap, hasStatic } = this.shape;
    const key = NAMES.slice(0, this.widths.length).join(', ');
    return `SELECT ${key}, v, writetime(v), ttl(v), w${hasStatic ? ', s' : ''}${hasMap ? ', m' : ''} FROM ${this.table}`;
  }

  private order(reversed: boolean) {
    return this.shape.descending.map((down, i) => `${NAMES[i + 1]} ${down === reversed ? 'ASC' : 'DESC'}`).join(', ');
  }

  private key(): Key {
    return this.widths.map((width) => this.choose(width));
  }

  private value() {
    return this.choose(8) === 0 ? null : this.choose(4);
  }

  private pick<T>(items: readonly T[]): T {
    return items[this.choose(items.length)];
  }
}

function whereKey(key: Key) {
  return key.map((value, i) => `${NAMES[i]} = ${value}`).join(' AND ');
}
