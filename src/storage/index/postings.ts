/** Reads from a table the postings that one of its indexes should hold. */
import { compareSlices, type Slice } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import { FIRST_COLUMN, FOREVER, ROW_DELETION } from '../../rows/cell.ts';
import type { Changes } from '../../rows/changes.ts';
import { Fragment } from '../../rows/fragment.ts';
import { isStaticRow, type Span } from '../../rows/keys.ts';
import { cutText, PAST, textOf } from '../../rows/lookup.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import { Terms } from '../../rows/terms.ts';
import type { Index } from '../../schema/indexes.ts';
import { type Column, isKeyColumn, type Table } from '../../schema/table.ts';
import { ScannedRows } from '../read/row-finder.ts';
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

interface Scans {
  readonly all: ScannedRows;
  /** Of the memtable alone, if the column is one cell. A cell there that is newer than `newestElsewhere` has won. */
  readonly recent: ScannedRows | undefined;
  readonly newestElsewhere: number;
}

/** Ends the least span that holds a key. */
const NEXT = 0;

export class Postings {
  terms: Terms;
  /** The collections whose elements have postings, in key order. */
  private holders: readonly Column[];
  /** What the last `within` left unread. */
  rest: Span | undefined = undefined;
  /** By the table's scanner, so that they let go of a memtable when it does. */
  private readonly scans = new WeakMap<Scanner, Scans>();
  private readonly change = new MergedEntry();
  private readonly out = new Writer(4096);

  constructor(
    readonly table: TableStore,
    index: Index,
  ) {
    this.terms = new Terms(table.table, index);
    this.holders = holdersOf(table.table, this.terms.column);
  }

  /** Call it when the table is altered, since it may have gained a collection, or a user type a field. */
  refresh(): void {
    this.terms = new Terms(this.table.table, this.terms.index);
    this.holders = holdersOf(this.table.table, this.terms.column);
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
    const { all, recent, newestElsewhere } = this.scans.get(this.table.sweepScanner) ?? this.makeScans();
    if (recent && span.isOneEntry) {
      const found = this.read(recent, span, nowSeconds, work);
      if (found.length > 0 && Number(recent.view.cell(this.terms.column)!.timestamp) > newestElsewhere) return found;
    }
    return this.read(all, span, nowSeconds, work);
  }

  /** The posting that an entry has now, if any. */
  of(entry: string): Posting | undefined {
    return this.within(this.spanOf(cutText(entry, this.out), NEXT)).at(0);
  }

  private makeScans(): Scans {
    const { table, layout, active, sweepScanner } = this.table;
    const { column } = this.terms;
    const others = this.table.wholeSources().filter((source) => source !== active);
    const hasRecent = active && others.length > 0 && !isKeyColumn(column) && !column.type.multiCell;
    const scans = {
      all: new ScannedRows(table, sweepScanner),
      recent: hasRecent ? new ScannedRows(table, new Scanner([active], layout)) : undefined,
      newestElsewhere: Math.max(...others.map(newestTimestampOf)),
    };
    this.scans.set(sweepScanner, scans);
    return scans;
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

/** Any element keeps its row alive, and so has a posting in the index of a key column. */
function holdersOf({ columns }: Table, indexed: Column): Column[] {
  return (isKeyColumn(indexed) ? columns : [indexed])
    .filter(({ type }) => type.multiCell)
    .toSorted((a, b) => a.id - b.id);
}

function newestTimestampOf({ entries, stats }: Source): number {
  return Math.max(entries.root.maxNewest(), stats.newestFragment);
}
