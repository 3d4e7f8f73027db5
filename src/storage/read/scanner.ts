/** Yields the live rows of a span, masking the dead entries that it meets. Reads and the sweep both scan with it. */
import { compareSlices, Slice } from '../../base/slice.ts';
import { FIRST_COLUMN, type Floor, ROW_DELETION } from '../../rows/cell.ts';
import { EVERYTHING, greater, Keys, lesser, partitionOf, type Span } from '../../rows/keys.ts';
import type { Layout } from '../../rows/layout.ts';
import { MergedEntry } from '../../rows/merged-entry.ts';
import { Row } from '../../rows/row.ts';
import { Block } from '../block/block.ts';
import type { Source } from '../source.ts';
import type { BlockRun } from './block-run.ts';
import { Merge } from './merge.ts';

/** A row of a run costs about this much of a merged one. */
const RUN_ROW_WORK = 1 / 4;

export class Scanner {
  readonly row = new Row();
  readonly keys: Keys;
  /** How much more work may be done before `next` pauses. */
  work = Infinity;
  /** Counted up by the scanner, and reset by its user. */
  deadEntries = 0;
  private readonly merge: Merge;
  /** In a reversed scan, reads one row and its elements forward. */
  private readonly rowMerge: Merge | undefined;
  private readonly element = new MergedEntry();
  private readonly rowKey = new Slice();
  private span = EVERYTHING;
  private reversed = false;
  private nowSeconds = 0;
  /** The merge is still at the last row. It moves on only when asked for another, which a `LIMIT` often spares. */
  private atRow = false;
  /** How many entries of the last run the merge has yet to pass. */
  private inRun = 0;

  /** A scan that `skipsOverwritten` files does not mask them. */
  constructor(
    sources: readonly Source[],
    private readonly layout: Layout,
    skipsOverwritten = false,
  ) {
    this.merge = new Merge(sources, true, skipsOverwritten ? layout.cellsInRow : 0);
    this.rowMerge = layout.hasElements ? new Merge(sources) : undefined;
    this.keys = new Keys(layout.table);
  }

  get sstables(): number {
    return this.merge.sstables;
  }

  /** The sources must not be written to until the scan is over. */
  open(span: Span, reversed: boolean, nowSeconds: number): void {
    this.span = span;
    this.reversed = reversed;
    this.nowSeconds = nowSeconds;
    this.atRow = false;
    this.inRun = 0;
    this.merge.open(span, nowSeconds);
    this.merge.seek(span.from, span.to, reversed);
    if (reversed) this.rowMerge?.open(span, nowSeconds);
  }

  /** Puts the next live row in `row`. False at the end of the span or of the work; `rest` tells which. */
  next(): boolean {
    const { merge } = this;
    for (;;) {
      this.leaveRows();
      const { lead } = merge;
      if (lead === undefined || this.work <= 0) return false;
      this.work -= merge.leading!.work;
      this.rowKey.moveTo(lead.view, lead.start, lead.start + lead.rowKeyLength);
      const floor = merge.cover.floorAt(this.rowKey);
      if (merge.isLeadShadowedBy(floor)) {
        merge.maskShadowed(floor, merge.cover);
      } else {
        this.atRow = true;
        if (this.layout.hasElements ? this.readWithElements(floor) : this.read(merge, lead, this.row, floor))
          return true;
      }
      this.deadEntries++;
    }
  }

  /** Points `run` at the next rows, if they can be read straight from a block. */
  nextRun(run: BlockRun): boolean {
    const { merge, layout, reversed } = this;
    if (layout.hasElements || layout.droppedAt !== undefined || this.work <= 0) return false;
    this.leaveRows();
    const cursor = merge.leading;
    if (cursor === undefined || !(cursor.leaf instanceof Block)) return false;
    const { leaf, slot } = cursor;
    let count = merge.countLone(reversed ? slot + 1 : leaf.count - slot, this.span);
    if (count > 0 && layout.hasStatics) {
      const rows = this.keys.slice(partitionOf(this.row.key), undefined, undefined);
      count = cursor.countBefore(reversed ? rows.from : rows.to, count);
    }
    const step = reversed ? -1 : 1;
    this.inRun = step * (leaf.firstDead(slot, slot + step * count, this.nowSeconds) - slot);
    if (this.inRun === 0) return false;
    this.work -= Math.ceil(this.inRun * (cursor.work - 1 + RUN_ROW_WORK));
    run.cover(leaf, slot, step, this.inRun);
    return true;
  }

  /** What remains to be scanned after `next` returned false. */
  rest(): Span | undefined {
    const { lead } = this.merge;
    if (lead === undefined) return undefined;
    const { from, to } = this.span;
    const key = lead.prefix(lead.rowKeyLength);
    return this.reversed ? { from, to: lesser(to, this.keys.after(key)) } : { from: greater(from, key), to };
  }

  private read(merge: Merge, key: Slice, into: MergedEntry, floor: Floor, beforeSeek = false): boolean {
    const { layout } = this;
    merge.collect(key, into, beforeSeek);
    const wasShadowed = into.shadow(floor, layout);
    const live = into.isLive(this.nowSeconds, layout);
    if (!live || merge.versions > 1 || wasShadowed) merge.mask(into);
    return live;
  }

  /** A row's elements follow it, and are read forward whichever way the scan goes. */
  private readWithElements(rangeFloor: Floor): boolean {
    const { row, rowKey, element } = this;
    const merge = this.reversed ? this.rowMerge! : this.merge;
    if (this.reversed) merge.seek(rowKey, this.keys.after(rowKey), false);
    const live = this.read(merge, rowKey, row, rangeFloor, compareSlices(rowKey, this.span.from) < 0);
    const rowFloor = row.floorUnder(ROW_DELETION, rangeFloor);
    merge.advance();
    for (let { lead } = merge; lead?.startsWith(rowKey); lead = merge.lead) {
      this.work -= merge.leading!.work;
      const floor = row.floorUnder(FIRST_COLUMN + lead.view.getUint16(lead.start + rowKey.length), rowFloor);
      if (merge.isLeadShadowedBy(floor)) {
        merge.maskShadowed(floor, this.keys.under(lead.prefix(rowKey.length + 2)));
        this.deadEntries++;
        continue;
      }
      if (this.read(merge, lead, element, floor)) row.addElement(element);
      else this.deadEntries++;
      merge.advance();
    }
    return live || row.hasElements;
  }

  private leaveRows(): void {
    if (this.inRun > 0) this.merge.passLone(this.inRun);
    this.inRun = 0;
    if (!this.atRow) return;
    this.atRow = false;
    if (!this.layout.hasElements) this.merge.advance();
    else if (this.reversed) this.merge.retreatBefore(this.rowKey);
  }
}
