/**
 * Turns a row that was read into the statements that write the same cells. A statement has one write time and one TTL,
 * so cells are grouped by those. Whatever a group lacks is unset and collections are added to: no tombstone is written.
 */
import { equalities, namesOf, qualified } from '../../client/catalog.ts';
import type { Bound, Client, Value } from '../../client/client.ts';
import type { Prepared, Row } from '../../client/results.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { packItems } from '../../types/packing.ts';
import { BIGINT, INT } from '../../types/types.ts';
import { type Cell, cellsOf, lackingFrom } from './cells.ts';
import type { Layout, ValueColumn } from './table-reader.ts';

/** The elements of one statement, well below the most that a request may hold. */
const RUN_BYTES = 1024 * 1024;
/** For a row that is only a key, whose own time CQL does not show. Any later deletion beats it. */
const BARE_ROW_TIMESTAMP = BIGINT.encode(0);

type Age = Pick<Cell, 'timestamp' | 'ttl'>;

/** The native columns of a row that were written together. */
interface Group extends Age {
  readonly values: Value[];
}

/** A column that has statements of its own, since Cassandra cannot leave a tuple or an added list unset. */
interface Compound {
  readonly column: ValueColumn;
  /** One, or one for each field of a user type that is not frozen. */
  readonly updates: readonly Prepared[];
}

/** Writes either the static columns of a table or the others. */
export class RowWriter {
  /** Rows written that had no cell. */
  bareRows = 0;

  private constructor(
    private readonly hasCounters: boolean,
    private readonly keyCount: number,
    private readonly natives: readonly ValueColumn[],
    private readonly compounds: readonly Compound[],
    /** Both set the native columns. */
    private readonly update: Prepared | undefined,
    private readonly insert: Prepared | undefined,
  ) {}

  static async open(client: Client, layout: Layout, kind: 'static' | 'regular'): Promise<RowWriter> {
    const { hasCounters } = layout;
    const keys = kind === 'static' ? layout.partitionKeys : layout.keys;
    const own = layout.values.filter((column) => column.kind === kind);
    const natives = own.filter(({ type }) => type.kind === 'native');
    const table = qualified(layout.table);
    const using = hasCounters ? '' : 'USING TIMESTAMP ? AND TTL ?';
    const update = (assignments: string) =>
      client.prepare(`UPDATE ${table} ${using} SET ${assignments} WHERE ${equalities(keys)}`);
    const compounds = own
      .filter((column) => !natives.includes(column))
      .map(async (column) => ({ column, updates: await Promise.all(assignmentsOf(column, false).map(update)) }));
    const inserted = [...natives, ...keys];
    const insert = `INSERT INTO ${table} (${namesOf(inserted)}) VALUES (${inserted.map(() => '?').join(', ')}) ${using}`;
    return new RowWriter(
      hasCounters,
      keys.length,
      natives,
      await Promise.all(compounds),
      natives.length > 0
        ? await update(natives.flatMap((each) => assignmentsOf(each, hasCounters)).join(', '))
        : undefined,
      kind === 'regular' && !hasCounters ? await client.prepare(insert) : undefined,
    );
  }

  /**
   * `present` is what the destination has of the row, which matters to counters and lists: writing those twice would
   * double them. `elapsedSeconds` is the time since the row was read.
   */
  statementsFor(row: Row, present: Row | undefined, elapsedSeconds: number): Bound[] {
    const key = row.slice(0, this.keyCount);
    if (this.hasCounters) return this.increments(row, present, key);
    const using = ({ timestamp, ttl }: Age) => [
      BIGINT.encode(timestamp),
      INT.encode(ttl && Math.max(ttl - elapsedSeconds, 1)),
    ];
    const groups = this.groupsOf(row);
    const statements: Bound[] = [];
    let oldest: Age | undefined;
    for (const group of groups) oldest = older(oldest, group);
    for (const { column, updates } of this.compounds) {
      const cells = cellsOf(column, row);
      for (const cell of cells) oldest = older(oldest, cell);
      const isList = column.hasElements && column.type.kind === 'list';
      for (const run of runsOf(column, isList && present ? lackingFrom(cellsOf(column, present), cells) : cells)) {
        statements.push({ prepared: updates[run.field], values: [...using(run), run.parts[0], ...key] });
      }
    }
    // CQL does not show whether a row was inserted or only updated. Most were inserted, and by their oldest write.
    const first = this.insert && groups.find((group) => group === oldest);
    if (this.insert) {
      if (!oldest) this.bareRows++;
      const values = first?.values ?? this.natives.map(() => undefined);
      const times = oldest ? using(oldest) : [BARE_ROW_TIMESTAMP, undefined];
      statements.push({ prepared: this.insert, values: [...values, ...key, ...times] });
    }
    for (const group of groups) {
      if (group !== first)
        statements.push({ prepared: this.update!, values: [...using(group), ...group.values, ...key] });
    }
    return statements;
  }

  private groupsOf(row: Row): Group[] {
    const { natives } = this;
    const groups: Group[] = [];
    for (const [i, column] of natives.entries()) {
      for (const cell of cellsOf(column, row)) {
        let group = groups.find((each) => isSameAge(each, cell));
        if (!group)
          groups.push((group = { timestamp: cell.timestamp, ttl: cell.ttl, values: natives.map(() => undefined) }));
        group.values[i] = cell.parts[0];
      }
    }
    return groups;
  }

  private increments(row: Row, present: Row | undefined, key: Row): Bound[] {
    const amounts = this.natives.map(({ at }) => {
      const [wanted, had] = [row[at], present?.[at]];
      if (!wanted || !had) return wanted ?? undefined;
      const lacking = BigInt.asIntN(64, wanted.readBigInt64BE() - had.readBigInt64BE());
      return lacking === 0n ? undefined : BIGINT.encode(lacking);
    });
    return amounts.some(Boolean) ? [{ prepared: this.update!, values: [...amounts, ...key] }] : [];
  }
}

function isSameAge(a: Age, b: Age): boolean {
  return a.timestamp === b.timestamp && a.ttl === b.ttl;
}

function older(a: Age | undefined, b: Age): Age {
  return a && a.timestamp <= b.timestamp ? a : b;
}

/** Joins the neighbouring elements of a collection that have one age into a collection, which keeps a list's order. */
function runsOf({ type, hasElements }: ValueColumn, cells: readonly Cell[]): readonly Cell[] {
  if (!hasElements || type.kind === 'udt') return cells;
  const runs: Cell[] = [];
  for (let start = 0, end = 0; start < cells.length; start = end) {
    const items: Buffer[] = [];
    for (let bytes = 0; end < cells.length && bytes < RUN_BYTES && isSameAge(cells[start], cells[end]); end++) {
      for (const part of cells[end].parts) {
        items.push(part);
        bytes += 4 + part.length;
      }
    }
    runs.push({ ...cells[start], parts: [packItems(type.kind === 'map' ? 'map' : 'list', items)] });
  }
  return runs;
}

function assignmentsOf({ name, type, hasElements }: ValueColumn, isCounter: boolean): string[] {
  const column = quoteIdentifier(name);
  if (hasElements && type.kind === 'udt')
    return type.fields.map((field) => `${column}.${quoteIdentifier(field.name)} = ?`);
  return [hasElements || isCounter ? `${column} = ${column} + ?` : `${column} = ?`];
}
