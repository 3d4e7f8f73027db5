/** Copies one table's rows, a page at a time. Writing a page again does no harm, which is what lets a copy resume. */
import { BATCH_BYTES, BATCH_ROWS, type Page, retrying, weightOf } from '../../client/bulk.ts';
import type { Bound } from '../../client/client.ts';
import type { Row } from '../../client/results.ts';
import { Window } from '../../client/window.ts';
import { RowWriter } from './row-writer.ts';
import { areSame, isStaticOnly, type Layout, type Side, TableReader } from './table-reader.ts';

const BATCHES_IN_FLIGHT = 32;
const READS_IN_FLIGHT = 100;
/** Of the statements of one row, which go in order. Cassandra sets no size for a batch within a partition. */
const ROW_BATCH_STATEMENTS = 256;
const ROW_BATCH_BYTES = 1024 * 1024;

/** What one writer is to write of one row. */
interface Part {
  readonly writer: RowWriter;
  readonly row: Row;
}

export class TableCopier {
  private constructor(
    private readonly to: Side,
    private readonly layout: Layout,
    private readonly destination: TableReader,
    private readonly rows: RowWriter,
    private readonly statics: RowWriter | undefined,
    /** When rows must be looked for in the destination before they are written. */
    private readonly looks: 'never' | 'on retry' | 'always',
  ) {}

  static async open(to: Side, layout: Layout): Promise<TableCopier> {
    const { hasCounters, values } = layout;
    const destination = await TableReader.open(to, layout);
    const adds = hasCounters || values.some(({ hasElements, type }) => hasElements && type.kind === 'list');
    return new TableCopier(
      to,
      layout,
      destination,
      await RowWriter.open(to.client, layout, 'regular'),
      values.some(({ kind }) => kind === 'static') ? await RowWriter.open(to.client, layout, 'static') : undefined,
      !adds ? 'never' : (await destination.isEmpty()) ? 'on retry' : 'always',
    );
  }

  get bareRows(): number {
    return this.rows.bareRows;
  }

  /** `before` is the last row of the range's previous page. Returns this page's. */
  async write({ rows, readAtMs }: Page, before: Row | undefined): Promise<Row | undefined> {
    let last = before;
    for (let some; (some = rows.take(BATCHES_IN_FLIGHT * BATCH_ROWS)).length > 0; last = some.at(-1)) {
      await this.writeRows(some, last, readAtMs);
    }
    return last;
  }

  private async writeRows(rows: readonly Row[], before: Row | undefined, readAtMs: number): Promise<void> {
    const { layout, statics, looks } = this;
    const parts: Part[] = [];
    let previous = before;
    for (const row of rows) {
      if (statics && !(previous && this.isSamePartition(previous, row))) parts.push({ writer: statics, row });
      if (!isStaticOnly(layout, row)) parts.push({ writer: this.rows, row });
      previous = row;
    }
    await retrying(this.to.attempts, async (again) => {
      const present = looks === 'always' || (looks === 'on retry' && again) ? await this.findAll(parts) : [];
      await this.writeAll(parts, present, readAtMs);
    });
  }

  private isSamePartition(a: Row, b: Row): boolean {
    return this.layout.partitionKeys.every((_, i) => areSame(a[i], b[i]));
  }

  private async findAll(parts: readonly Part[]): Promise<(Row | undefined)[]> {
    const found: (Row | undefined)[] = [];
    while (found.length < parts.length) {
      const reads = parts
        .slice(found.length, found.length + READS_IN_FLIGHT)
        .map(({ writer, row }) => this.destination.find(writer === this.statics ? 'partition' : 'row', row));
      found.push(...(await Promise.all(reads)));
    }
    return found;
  }

  /** It ends only when nothing is in flight, so that a retry sees all that was written. */
  private async writeAll(parts: readonly Part[], present: readonly (Row | undefined)[], readAtMs: number) {
    const errors: unknown[] = [];
    const window = new Window<unknown>(BATCHES_IN_FLIGHT, () => {});
    let batch: Bound[] = [];
    let [rows, bytes, ageSeconds] = [0, 0, 0];
    const flush = async () => {
      if (batch.length > 0)
        await window.add(
          this.send(batch).catch((error: unknown) => errors.push(error)),
          bytes,
        );
      [batch, rows, bytes, ageSeconds] = [[], 0, 0, Math.floor((Date.now() - readAtMs) / 1000)];
    };
    await flush();
    for (let i = 0; i < parts.length && errors.length === 0; i++) {
      const statements = parts[i].writer.statementsFor(parts[i].row, present[i], ageSeconds);
      const weight = statements.reduce((sum, statement) => sum + weightOf(statement), 0);
      if (rows === BATCH_ROWS || bytes + weight > BATCH_BYTES) await flush();
      for (const statement of statements) batch.push(statement);
      rows++;
      bytes += weight;
    }
    await flush();
    await window.drain();
    if (errors.length > 0) throw errors[0];
  }

  private async send(statements: readonly Bound[]): Promise<void> {
    const { client, consistency } = this.to;
    for (let start = 0, end = 0; start < statements.length; start = end) {
      let bytes = weightOf(statements[end++]);
      while (end < statements.length && end - start < ROW_BATCH_STATEMENTS) {
        bytes += weightOf(statements[end]);
        if (bytes > ROW_BATCH_BYTES) break;
        end++;
      }
      await client.batch(this.layout.hasCounters ? 'counter' : 'unlogged', statements.slice(start, end), consistency);
    }
  }
}
