/** `COPY TO`: a table as CSV, one page at a time. By default every value is written so that it reads back the same. */
import { type FileHandle, open } from 'node:fs/promises';
import { messageOf } from '../../base/errors.ts';
import { scan } from '../../client/bulk.ts';
import { namesOf, qualified, type TableColumn, tokenOf } from '../../client/catalog.ts';
import type { Rows } from '../../client/results.ts';
import type { NativeType } from '../../types/data-type.ts';
import {
  ASCII,
  BIGINT,
  COUNTER,
  DECIMAL,
  DOUBLE,
  DURATION,
  FLOAT,
  INT,
  SMALLINT,
  TEXT,
  VARINT,
} from '../../types/types.ts';
import { UsageError } from '../failures.ts';
import { exactText, roundedText } from '../numbers.ts';
import { Progress } from '../progress.ts';
import { expandHome } from '../text-input.ts';
import {
  dateTimeText,
  DISPLAY_STYLE,
  type Formatter,
  formatterFor,
  type Style,
  timestampFormatter,
} from '../values.ts';
import { announce, columnNamed, type CopyJob } from './command.ts';
import type { CopyOptions } from './options.ts';
import { csvLine, LINE_END, quoterFor } from './quoting.ts';

const NUMBERS: readonly NativeType[] = [SMALLINT, INT, BIGINT, COUNTER, VARINT, DECIMAL, FLOAT, DOUBLE];
const ROWS_AT_ONCE = 64;
const FORMULA = /^[=+\-@\t\r]/;

export async function exportCsv(job: CopyJob): Promise<void> {
  const { session, path, options } = job;
  if (new TextDecoder(options.encoding).encoding !== 'utf-8') throw new UsageError('COPY TO writes only UTF-8');
  const columns = job.listed?.map((name) => columnNamed(job, name)) ?? job.columns;
  const prepared = await session.client.prepare(
    `SELECT ${namesOf(columns)} FROM ${qualified(job.table)}${bounds(job)}`,
  );
  const { consistency } = session;
  const pages = scan(
    session.client,
    { prepared, values: [] },
    { consistency, attempts: options.maxattempts, pageSize: options.pagesize },
  );
  const records = new Records(columns, options);
  const progress = new Progress(session.streams.stderr, path === undefined ? Infinity : undefined);
  let file: FileHandle | undefined;
  const write = (data: string | Buffer) => (file ? file.writeFile(data) : session.write(data));
  try {
    // An earlier export is overwritten only once the table has proved readable.
    let page = await pages.next();
    if (path !== undefined) {
      file = await create(path);
      announce(job, columns);
    }
    const names = columns.map(({ name }) => name);
    if (options.header) await write(csvLine(names, options));
    for (; !page.done; page = await pages.next()) {
      session.interruption.signal.throwIfAborted();
      await write(records.bytesOf(page.value.rows));
      progress.add(page.value.rows.count);
    }
  } catch (error) {
    if (file) session.warn(`'${path}' is incomplete: it has only ${progress.rows} rows.`);
    throw error;
  } finally {
    progress.clear();
    await file?.close();
  }
  for (const warning of records.warnings) session.warn(warning);
  if (file) session.say(`${progress.rows} rows exported to 1 files in ${progress.elapsed}.`);
}

function bounds({ columns, options: { begintoken, endtoken } }: CopyJob): string {
  const token = tokenOf(columns);
  const relations = [begintoken && `${token} > ${begintoken}`, endtoken && `${token} <= ${endtoken}`].filter(Boolean);
  return relations.length > 0 ? ` WHERE ${relations.join(' AND ')}` : '';
}

async function create(path: string): Promise<FileHandle> {
  try {
    return await open(expandHome(path), 'w');
  } catch (error) {
    throw new UsageError(`Can't open '${path}' for writing: ${messageOf(error)}`);
  }
}

/** Turns rows into lines, and notes any text that a reader of the file would take for something else. */
class Records {
  readonly warnings = new Set<string>();
  private readonly formatters: readonly Formatter[];
  private readonly quote: (field: string) => string;

  constructor(
    columns: readonly TableColumn[],
    private readonly options: CopyOptions,
  ) {
    const style = styleOf(options);
    this.quote = quoterFor(options);
    this.formatters = columns.map(({ name, type }) => {
      const format = formatterFor(type, style);
      if (type === TEXT || type === ASCII) return this.watched(name, format);
      const isLocal = options.decimalsep !== '.' || options.thousandssep !== '';
      return isLocal && NUMBERS.some((number) => number === type) ? (value) => this.localized(format(value)) : format;
    });
  }

  bytesOf(rows: Rows): Buffer {
    const { formatters, quote, options } = this;
    const pieces: Buffer[] = [];
    for (let some; (some = rows.take(ROWS_AT_ONCE)).length > 0;) {
      let text = '';
      for (const row of some) {
        for (let i = 0; i < row.length; i++) {
          const value = row[i];
          text += quote(value ? formatters[i](value) : options.null);
          text += i + 1 < row.length ? options.delimiter : LINE_END;
        }
      }
      pieces.push(Buffer.from(text));
    }
    return Buffer.concat(pieces);
  }

  private watched(column: string, format: Formatter): Formatter {
    const { options, warnings } = this;
    const likeNull = `Warning: column ${column} has text that will read back as null. To keep the two apart, use WITH NULL = '<null>'.`;
    const likeFormula = `Warning: column ${column} has text that a spreadsheet would run as a formula. For one, use WITH ESCAPEFORMULAS = true.`;
    return (value) => {
      const text = format(value);
      if (text === options.null) warnings.add(likeNull);
      if (!FORMULA.test(text)) return text;
      if (options.escapeformulas) return `'${text}`;
      warnings.add(likeFormula);
      return text;
    };
  }

  private localized(number: string): string {
    const { decimalsep, thousandssep } = this.options;
    const [whole, ...fraction] = number.split('.');
    return [/^-?\d+$/.test(whole) ? whole.replace(/\B(?=(\d{3})+$)/g, () => thousandssep) : whole, ...fraction].join(
      decimalsep,
    );
  }
}

function styleOf({ boolstyle, datetimeformat, floatprecision, doubleprecision }: CopyOptions): Style {
  const floating = (type: NativeType<number>, precision: number | undefined, exact: Formatter): Formatter =>
    precision === undefined ? exact : (value) => roundedText(type.decode(value), precision);
  return {
    blob: DISPLAY_STYLE.blob,
    inet: DISPLAY_STYLE.inet,
    boolean: (value) => boolstyle[value[0] === 0 ? 1 : 0],
    float: floating(FLOAT, floatprecision, (value) => exactText(Number(FLOAT.format(value)))),
    double: floating(DOUBLE, doubleprecision, (value) => exactText(DOUBLE.decode(value))),
    timestamp: timestampFormatter((millis) => datetimeformat?.write(millis) ?? `${dateTimeText(millis)}+0000`),
    // A duration of nothing has no units to show, and an empty field would be a null.
    duration: (value) => DURATION.format(value) || '0s',
  };
}
