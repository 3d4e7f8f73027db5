/**
 * Turns a row that was read into the statements that write the same cells. A statement has one write time and one TTL,
 * so cells are grouped by those. Whatever a group lacks is unset and collections are added to: no tombstone is written.
 */
import type { Int64 } from '../../base/int64.ts';
import { equalities, namesOf, qualified, type TableColumn } from '../../client/catalog.ts';
import type { Bound, Client, Value } from '../../client/client.ts';
import type { Prepared, Row } from '../../client/results.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { packItems } from '../../types/packing.ts';
import { BIGINT, INT } from '../../types/types.ts';
import { type Cell, cellsOf, lackingFrom } from './cells.ts';
import type { Layout, ValueColumn } from './table-reader.ts';

/** A cell looks for its group among this many of the latest, which keeps a large collection linear. */
const GROUPS_SEARCHED = 8;
/** The cells of one statement, well below the most that a request may hold. */
const GROUP_BYTES = 1024 * 1024;
/** For a row that is only a key, whose own time CQL does not show. Any later deletion beats it. */
const BARE_ROW_TIMESTAMP = BIGINT.encode(0);

interface Group {
  readonly timestamp: Int64;
  readonly ttl: number;
  /** By assignment: a value, or a collection's items. */
  readonly slots: (Buffer | Buffer[] | undefined)[];
  sizeBytes: number;
}

/** Writes either the static columns of a table or the others. */
export class RowWriter {
  /** Rows written that had no cell. */
  bareRows = 0;

  private constructor(
    private readonly layout: Layout,
    private readonly keyCount: number,
    /** Those of a single cell first, so that they have the same slots in both statements. */
    private readonly columns: readonly ValueColumn[],
    /** For each assignment of the UPDATE, its column. A user type has one for each field. */
    private readonly slots: readonly ValueColumn[],
    private readonly singles: number,
    private readonly update: Prepared | undefined,
    private readonly insert: Prepared | undefined,
  ) {}

  static async open(client: Client, layout: Layout, kind: 'static' | 'regular'): Promise<RowWriter> {
    const { hasCounters } = layout;
    const keys = kind === 'static' ? layout.partitionKeys : layout.keys;
    const own = layout.values.filter((column) => column.kind === kind);
    const singles = own.filter(({ hasElements }) => !hasElements);
    const columns = [...singles, ...own.filter(({ hasElements }) => hasElements)];
    const assignments = columns.flatMap((column) => assignmentsOf(column, hasCounters));
    const table = qualified(layout.table);
    const using = hasCounters ? '' : 'USING TIMESTAMP ? AND TTL ?';
    const inserted: TableColumn[] = [...singles, ...keys];
    const update = `UPDATE ${table} ${using} SET ${assignments.join(', ')} WHERE ${equalities(keys)}`;
    const insert = `INSERT INTO ${table} (${namesOf(inserted)}) VALUES (${inserted.map(() => '?').join(', ')}) ${using}`;
    return new RowWriter(
      layout,
      keys.length,
      columns,
      columns.flatMap((column) => assignmentsOf(column, hasCounters).map(() => column)),
      singles.length,
      own.length > 0 ? await client.prepare(update) : undefined,
      kind === 'regular' && !hasCounters ? await client.prepare(insert) : undefined,
    );
  }

  /**
   * `present` is what the destination has of the row, which matters to counters and lists: writing those twice would
   * double them. `ageSeconds` is the time since the row was read.
   */
  statementsFor(row: Row, present: Row | undefined, ageSeconds: number): Bound[] {
    const key = row.slice(0, this.keyCount);
    if (this.layout.hasCounters) return this.increments(row, present, key);
    const { insert, singles } = this;
    const groups = this.groupsOf(row, present);
    const statements: Bound[] = [];
    if (insert && groups.length === 0 && !present) {
      this.bareRows++;
      const values = [...Array<Value>(singles).fill(undefined), ...key, BARE_ROW_TIMESTAMP, undefined];
      statements.push({ prepared: insert, values });
    }
    // CQL does not show whether a row was inserted or only updated. Most were inserted, and by their oldest write.
    const oldest = groups.reduce((a, b) => (b.timestamp < a.timestamp ? b : a), groups[0]);
    for (const group of groups) {
      const timestamp = BIGINT.encode(group.timestamp);
      const ttl = INT.encode(group.ttl && Math.max(group.ttl - ageSeconds, 1));
      const slots = this.packed(group);
      if (insert && group === oldest) {
        statements.push({ prepared: insert, values: [...slots.slice(0, singles), ...key, timestamp, ttl] });
        slots.fill(undefined, 0, singles);
      }
      if (slots.some(Boolean)) statements.push({ prepared: this.update!, values: [timestamp, ttl, ...slots, ...key] });
    }
    return statements;
  }

  private groupsOf(row: Row, present: Row | undefined): Group[] {
    const groups: Group[] = [];
    let slot = 0;
    for (const column of this.columns) {
      const { type, hasElements } = column;
      const isList = hasElements && type.kind === 'list';
      const cells = cellsOf(column, row);
      let first = 0;
      for (const cell of isList && present ? lackingFrom(cellsOf(column, present), cells) : cells) {
        const index = this.placeIn(groups, cell, first);
        // A list keeps its order only if no element is appended by an earlier statement than the one before it.
        if (isList) first = index;
        const { slots } = groups[index];
        if (!hasElements || type.kind === 'udt') slots[slot + cell.field] = cell.parts[0];
        else ((slots[slot] ??= []) as Buffer[]).push(...cell.parts);
      }
      slot += hasElements && type.kind === 'udt' ? type.fields.length : 1;
    }
    return groups;
  }

  /** The index of a group for the cell, which is at least `first`. */
  private placeIn(groups: Group[], { timestamp, ttl, parts }: Cell, first: number): number {
    const sizeBytes = parts[0].length + (parts.at(1)?.length ?? 0) + 4 * parts.length;
    for (let i = Math.max(first, groups.length - GROUPS_SEARCHED); i < groups.length; i++) {
      const group = groups[i];
      if (group.timestamp !== timestamp || group.ttl !== ttl || group.sizeBytes > GROUP_BYTES) continue;
      group.sizeBytes += sizeBytes;
      return i;
    }
    return groups.push({ timestamp, ttl, sizeBytes, slots: this.slots.map(() => undefined) }) - 1;
  }

  private packed({ slots }: Group): Value[] {
    return slots.map((slot, i) =>
      Array.isArray(slot) ? packItems(this.slots[i].type.kind === 'map' ? 'map' : 'list', slot) : slot,
    );
  }

  private increments(row: Row, present: Row | undefined, key: Row): Bound[] {
    const amounts = this.columns.map(({ at }) => {
      const [wanted, had] = [row[at], present?.[at]];
      if (!wanted || !had) return wanted ?? undefined;
      return wanted.equals(had)
        ? undefined
        : BIGINT.encode(BigInt.asIntN(64, wanted.readBigInt64BE() - had.readBigInt64BE()));
    });
    return amounts.some(Boolean) ? [{ prepared: this.update!, values: [...amounts, ...key] }] : [];
  }
}

function assignmentsOf({ name, type, hasElements }: ValueColumn, isCounter: boolean): string[] {
  const column = quoteIdentifier(name);
  if (hasElements && type.kind === 'udt')
    return type.fields.map((field) => `${column}.${quoteIdentifier(field.name)} = ?`);
  return [hasElements || isCounter ? `${column} = ${column} + ?` : `${column} = ?`];
}
