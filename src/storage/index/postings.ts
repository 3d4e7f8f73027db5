/** Reads from a table the postings that one of its indexes should hold. */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { FIRST_COLUMN, FOREVER, NO_TIMESTAMP, ROW_DELETION } from '../../rows/cell.ts';
import type { Changes } from '../../rows/changes.ts';
import { Fragment } from '../../rows/fragment.ts';
import { isStaticRow, type Span } from '../../rows/keys.ts';
import { cutText, PAST, textOf } from '../../rows/lookup.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import { Terms } from '../../rows/terms.ts';
import type { Index } from '../../schema/indexes.ts';
import { type Column, isKeyColumn } from '../../schema/table.ts';
import { RowFinder, ScannedRows } from '../read/row-finder.ts';
import { Scanner } from '../read/scanner.ts';
import type { Source } from '../source.ts';
import type { TableStore } from '../table-store.ts';

/** Says that an entry of the table has a term. Each element of a collection has its own. */
export interface Posting {
  readonly term: string;
  /** The key of the row or element. */
  readonly entry: string;
  readonly rowKeyLength: number;
  readonly liveUntil: number;
}

export interface Reach extends Span {
  readonly isOneEntry?: boolean;
}

/** Ends the least span that holds a key. */
const NEXT = 0;

export class Postings {
  terms: Terms;
  /** What the last `within` left unread. */
  rest: Span | undefined = undefined;
  private readonly finder: RowFinder;
  private all: ScannedRows | undefined = undefined;
  /** Of the memtable alone, if the column is one cell. A cell there that is newer than `newestElsewhere` has won. */
  private recent: ScannedRows | undefined = undefined;
  private newestElsewhere = NO_TIMESTAMP;
  /** The collections whose elements have postings, in key order. */
  private holders: readonly Column[] = [];
  private readonly change = new MergedEntry();
  private readonly out = new Writer(4096);

  constructor(
    readonly table: TableStore,
    index: Index,
  ) {
    this.terms = new Terms(table.table, index);
    this.finder = new RowFinder(table);
  }

  /** Call it when the table is altered, since a user type may have grown. */
  refresh(): void {
    this.terms = new Terms(this.table.table, this.terms.index);
  }

  /** The entries whose postings the current change may add or remove. */
  reachOf(changes: Changes): Reach | undefined {
    const { entry } = changes;
    if (changes.deletesSpan) return new Fragment(entry);
    const { column } = this.terms;
    const onKey = isKeyColumn(column);
    if (entry.rowKeyLength < entry.length) {
      const isIndexed = onKey || entry.view.getUint16(entry.start + entry.rowKeyLength) === column.id;
      return isIndexed ? this.spanOf(entry, NEXT) : undefined;
    }
    if (onKey) return this.spanOf(entry, this.deletesElements(changes) ? PAST.charCodeAt(0) : NEXT);
    const cells = this.cellsOf(changes);
    if (!cells.get(ROW_DELETION) && !cells.get(FIRST_COLUMN + column.id)) return undefined;
    if (!column.type.multiCell) return this.spanOf(entry, NEXT);
    this.out.slice(entry);
    this.out.u16(column.id);
    return this.spanOf(this.out.cut(), PAST.charCodeAt(0));
  }

  /** The postings of a span's entries, as far as `work` goes, in the order of those entries. */
  within(span: Reach, nowSeconds = 0, work = Infinity): Posting[] {
    const all = this.currentRows();
    const { recent } = this;
    if (recent && span.isOneEntry) {
      const found = this.read(recent, span, nowSeconds, work);
      if (found.length > 0 && Number(recent.view.cell(this.terms.column)!.timestamp) > this.newestElsewhere)
        return found;
    }
    return this.read(all, span, nowSeconds, work);
  }

  /** The posting that an entry has now, if any. */
  of(entry: string): Posting | undefined {
    return this.within(this.spanOf(cutText(entry, this.out), NEXT)).at(0);
  }

  private currentRows(): ScannedRows {
    const { rows } = this.finder;
    if (rows === this.all) return rows;
    const { table, layout, active, sources } = this.table;
    const { column } = this.terms;
    const columns = isKeyColumn(column) ? table.columns : [column];
    this.holders = columns.filter(({ type }) => type.multiCell).toSorted((a, b) => a.id - b.id);
    const others = sources.filter((source) => source !== active);
    const isWorthIt = active && others.length > 0 && !isKeyColumn(column) && !column.type.multiCell;
    this.recent = isWorthIt ? new ScannedRows(table, new Scanner([active], layout)) : undefined;
    this.newestElsewhere = Math.max(...others.map(newestTimestampOf));
    return (this.all = rows);
  }

  private read(rows: ScannedRows, span: Span, nowSeconds: number, work: number): Posting[] {
    const { scanner } = rows;
    const found: Posting[] = [];
    scanner.work = work;
    scanner.open(span, false, nowSeconds);
    while (scanner.next()) this.addOf(rows, compareSlices(scanner.row.key, span.from) >= 0, found);
    this.rest = scanner.rest();
    return found;
  }

  /** Without `withCells`, the span begins among the row's elements. */
  private addOf({ scanner: { row }, view }: ScannedRows, withCells: boolean, found: Posting[]): void {
    const { terms } = this;
    const { column } = terms;
    if (column.kind === 'clustering' && isStaticRow(row.key)) return;
    const onKey = isKeyColumn(column);
    const value = column.type.multiCell ? undefined : view.value(column);
    if (value === null) return;
    const term = value && terms.of(value);
    const key = textOf(row.key);
    if (term !== undefined && withCells) {
      const liveUntil = onKey ? row.liveUntil() : view.cell(column)!.liveUntil;
      if (liveUntil > 0) found.push({ term, entry: key, rowKeyLength: key.length, liveUntil });
    }
    if (!row.hasElements) return;
    for (const holder of this.holders) {
      for (const element of view.elements(holder)) {
        this.out.u16(holder.id);
        holder.type.multiCell!.pathType.writeOrdered(element.path, this.out);
        found.push({
          term: term ?? terms.ofElement(element),
          entry: key + textOf(this.out.cut()),
          rowKeyLength: key.length,
          liveUntil: element.expiresAt || FOREVER,
        });
      }
    }
  }

  private deletesElements(changes: Changes): boolean {
    if (!this.table.layout.hasElements) return false;
    const { cells, count } = this.cellsOf(changes);
    return cells.some(({ deleted }, place) => deleted && place < count);
  }

  private cellsOf({ entry }: Changes): MergedEntry {
    this.change.reset();
    this.change.absorb(entry, 0, false);
    return this.change;
  }

  private spanOf(key: Slice, end: number): Reach {
    this.out.slice(key);
    this.out.u8(end);
    const to = this.out.cut();
    return { from: to.prefix(key.length), to, isOneEntry: end === NEXT };
  }
}

function newestTimestampOf({ entries, stats }: Source): number {
  return Math.max(entries.root.maxNewest(), stats.newestFragment);
}
