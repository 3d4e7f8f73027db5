/** Prints results as Markdown on standard output. Progress goes to standard error. */
import { markdownTable } from 'markdown-table';

/** A column is left out if no row has a value for it, as Cassandra's are when it does not run. */
export type Row = Readonly<Record<string, string | number | undefined>>;

export function printTable(title: string, rows: readonly Row[]): void {
  const columns = Object.keys(rows[0]).filter((column) => rows.some((row) => row[column] !== undefined));
  const cells = rows.map((row) => columns.map((column) => format(row[column])));
  const align = columns.map((column) => (column === columns[0] ? 'l' : 'r'));
  console.log(`\n### ${title}\n\n${markdownTable([columns, ...cells], { align })}`);
}

export function format(value: string | number | undefined): string {
  if (typeof value !== 'number') return value ?? '';
  return value.toLocaleString('en-US', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

export function ratio(numerator: number | undefined, denominator: number | undefined): string | undefined {
  return numerator === undefined || denominator === undefined ? undefined : `${(numerator / denominator).toFixed(2)}x`;
}

export function progress(message: string): void {
  console.error(`[${Math.round(performance.now() / 1000)} s] ${message}`);
}

/** The run goes on, since it takes minutes to get as far again, and then ends with a failure. */
export function reportFailure(error: unknown): undefined {
  progress(`Failed: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
