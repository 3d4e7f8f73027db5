/** Streams CSV text as records that know their line. */
import { type CsvError, Parser } from 'csv-parse';
import { MAX_CHARACTERS } from '../text-input.ts';
import type { CopyOptions } from './options.ts';
import { anyOf } from './quoting.ts';

const ESCAPE_HINT = "If the file has \\\" for a quote, as cqlsh writes it, or bare quotes, use WITH ESCAPE = '\\'";

export interface CsvRecord {
  /** Where it starts. */
  readonly line: number;
  readonly fields: string[];
  /** Set instead of the fields where the quoting is wrong. */
  readonly fault?: string;
}

/** Nothing can be trusted from this line on. */
export class BrokenCsvError extends Error {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super(message);
  }
}

/** Takes records as they are parsed. The parser's own ways to give their lines cost more than the parsing. */
class Collector extends Parser {
  records: CsvRecord[] = [];
  broken: BrokenCsvError | undefined;
  private line = 1;
  /** By how much the parser's count of lines is ahead: it counts a CR LF between quotes as two. */
  private excess = 0;

  override push(fields: string[] | null): boolean {
    if (fields === null || this.broken) return true;
    this.records.push({ line: this.line, fields });
    if (this.info.lines - this.excess > this.line) this.excess += fields.join().split('\r\n').length - 1;
    this.line = this.info.lines - this.excess + 1;
    return true;
  }

  skip({ code }: CsvError): void {
    if (this.broken) return;
    const line = this.info.lines - this.excess;
    if (code === 'INVALID_OPENING_QUOTE') {
      const fault = `A quote is inside a field that does not start with one. ${ESCAPE_HINT}`;
      if (line >= this.line) this.records.push({ line: this.line, fields: [], fault });
      this.line = line + 1;
    } else if (code === 'CSV_INVALID_CLOSING_QUOTE') {
      this.broken = new BrokenCsvError(`A quoted field goes on after its closing quote. ${ESCAPE_HINT}`, this.line);
    } else {
      this.broken = new BrokenCsvError(
        `A quote is never closed, or the row has over ${MAX_CHARACTERS} bytes`,
        this.line,
      );
    }
  }
}

/** Yields the records of each piece of text together. */
export async function* recordsOf(text: AsyncIterable<string>, options: CopyOptions): AsyncGenerator<CsvRecord[]> {
  const { delimiter, quote, escape = quote } = options;
  const escaped = new RegExp(`${anyOf(escape)}(.)`, 'gs');
  const parser: Collector = new Collector({
    delimiter,
    quote,
    escape,
    record_delimiter: ['\r\n', '\n', '\r'],
    max_record_size: MAX_CHARACTERS,
    trim: options.trim,
    relax_column_count: true,
    skip_records_with_error: true,
    on_skip: (error) => {
      if (error) parser.skip(error);
      return undefined;
    },
    // cqlsh also escapes outside quotes.
    ...(escape !== quote && {
      relax_quotes: true,
      cast: (field: string, { quoting }: { quoting: boolean }) => (quoting ? field : field.replace(escaped, '$1')),
    }),
  });
  for await (const piece of text) {
    await new Promise((resolve) => parser.write(piece, resolve));
    yield parser.records.splice(0);
    if (parser.broken) throw parser.broken;
  }
  await new Promise((resolve) => parser.end(resolve));
  yield parser.records;
  if (parser.broken) throw parser.broken;
}
