/** Compares a token range of a table on both sides: its rows, values, write times and times of expiry. */
import { compareSlices } from '../../base/slice.ts';
import { Writer } from '../../base/writer.ts';
import type { Page } from '../../client/bulk.ts';
import type { Row, Rows } from '../../client/results.ts';
import { literalOf } from '../../types/native.ts';
import { BIGINT } from '../../types/types.ts';
import { escapeText } from '../values.ts';
import { cellsOf } from './cells.ts';
import { areSame, type Layout, type ValueColumn } from './table-reader.ts';

/** A TTL is read in whole seconds, and written a moment later. */
const EXPIRY_SLACK_SECONDS = 10;

/** A place in one side's rows. */
class Walk {
  row: Row | undefined;
  readAtMs = 0;
  private rows: Rows | undefined;

  constructor(private readonly pages: AsyncGenerator<Page, undefined>) {}

  /** False at the end of a page. */
  advance(): boolean {
    this.row = this.rows?.take(1).at(0);
    return this.row !== undefined;
  }

  /** Goes to the first row of a later page, if there is one. */
  async turnPage(): Promise<void> {
    for (let page; (page = (await this.pages.next()).value);) {
      this.rows = page.rows;
      this.readAtMs = page.readAtMs;
      if (this.advance()) return;
    }
  }
}

export class Verifier {
  private readonly out = new Writer();

  /** `found` hears of every row, with what differs if anything does. */
  constructor(
    private readonly layout: Layout,
    private readonly found: (difference: string | undefined) => void,
  ) {}

  async compare(source: AsyncGenerator<Page, undefined>, destination: AsyncGenerator<Page, undefined>): Promise<void> {
    const [from, to] = [new Walk(source), new Walk(destination)];
    await Promise.all([from.turnPage(), to.turnPage()]);
    while (from.row ?? to.row) {
      const order = !to.row ? -1 : !from.row ? 1 : this.order(from.row, to.row);
      const rows = order === 0 ? [from.row!, to.row!] : [order < 0 ? from.row! : to.row!];
      const difference =
        order === 0
          ? this.difference(from, to)
          : order < 0
            ? 'missing from the destination'
            : 'only in the destination';
      const matters = difference !== undefined && !rows.some((row) => this.isExpiring(row));
      this.found(matters ? `${this.keyText(rows[0])}: ${difference}` : undefined);
      if (order <= 0 && !from.advance()) await from.turnPage();
      if (order >= 0 && !to.advance()) await to.turnPage();
    }
  }

  private order(a: Row, b: Row): number {
    const { keys } = this.layout;
    const i = keys.findIndex((_, k) => !areSame(a[k], b[k]));
    if (i < 0) return 0;
    const [tokenA, tokenB] = [BIGINT.decode(a.at(-1)!), BIGINT.decode(b.at(-1)!)];
    if (tokenA !== tokenB) return tokenA < tokenB ? -1 : 1;
    const [valueA, valueB] = [a[i], b[i]];
    if (!valueA || !valueB) return valueA ? 1 : -1;
    const ordered = (value: Buffer) => {
      keys[i].type.writeOrdered(value, this.out);
      return this.out.cut();
    };
    // An empty value comes first in either direction.
    const sign = keys[i].descending && valueA.length > 0 && valueB.length > 0 ? -1 : 1;
    return sign * compareSlices(ordered(valueA), ordered(valueB));
  }

  private difference(from: Walk, to: Walk): string | undefined {
    const [a, b] = [from.row!, to.row!];
    for (const column of this.layout.values) {
      const { at, name } = column;
      if (!areSame(a[at], b[at])) return `the value of ${name} differs`;
      if (this.layout.hasCounters) continue;
      if (!areSame(a[at + 1], b[at + 1])) return `the write time of ${name} differs`;
      if ((a[at + 2] ?? b[at + 2]) && !expireTogether(column, from, to)) return `the TTL of ${name} differs`;
    }
    return undefined;
  }

  /** Such a row may differ only because the sides were read at different moments. */
  private isExpiring(row: Row): boolean {
    const { hasCounters, values } = this.layout;
    return (
      !hasCounters &&
      values.some((column) => cellsOf(column, row).some(({ ttl }) => ttl > 0 && ttl <= EXPIRY_SLACK_SECONDS))
    );
  }

  private keyText(row: Row): string {
    return escapeText(this.layout.keys.map(({ name, type }, i) => `${name} = ${literalOf(type, row[i])}`).join(', '));
  }
}

function expireTogether(column: ValueColumn, from: Walk, to: Walk): boolean {
  const others = cellsOf(column, to.row!);
  const laterSeconds = (to.readAtMs - from.readAtMs) / 1000;
  return cellsOf(column, from.row!).every(({ ttl }, i) => {
    const other = others[i].ttl;
    return ttl === 0 || other === 0 ? ttl === other : Math.abs(other + laterSeconds - ttl) <= EXPIRY_SLACK_SECONDS;
  });
}
