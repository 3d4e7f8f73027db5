/** The differences from Cassandra that are known and meant. docs/compatibility.md lists each under its name. */
import { agree, type Answer, haveSameRows, headerOf, linesOf, wrote } from './answer.ts';
import { type Request, WHOLE_PAGE } from './round.ts';
import { isMultiCell, nativeName, typeText } from './values.ts';

export interface Difference extends Request {
  readonly ours: Answer;
  readonly theirs: Answer;
  /** What Cassandra says to a paged read when it is asked for all rows at once. */
  readonly unpaged?: Answer;
}

const RULES: Readonly<Record<string, (difference: Difference) => boolean>> = {
  'nan-bits': (difference) => agreeAfter(difference, (line) => line.replace(/0x[7f]f(c00000|f8000000000000)/g, 'NaN')),

  'float-digits': (difference) =>
    agreeAfter(difference, (line) =>
      line.replace(/\d\.(\d+)E\d+/g, (text, fraction: string) =>
        String((fraction.length > 8 ? Number : Math.fround)(Number(text))),
      ),
    ),

  'year-before-1': (difference) =>
    agreeAfter(difference, (line) =>
      line.replace(/-(\d{4,})(?=-\d\d-\d\d[T ])/g, (_, year) => `+${Number(year) + 1}`).replaceAll('"-*', '"+*'),
    ),

  'decimal-scale': (difference) =>
    difference.table.columns.some(
      (column) =>
        typeText(column.type).includes('decimal') &&
        (column.type.kind !== 'native' || difference.table.clustering.some((key) => key === column)),
    ) && agreeAfter(difference, (line) => line.replace(/(?<=\d)\.0+\b/g, '')),

  'legacy-timeuuid': ({ ours, theirs }) =>
    headerOf(theirs).includes('legacytimeuuid') &&
    headerOf(theirs).replaceAll('legacytimeuuid', 'timeuuid') === headerOf(ours) &&
    haveSameRows(ours, theirs),

  'descending-column': (difference) =>
    difference.table.clustering.some(({ name }, i) => {
      const { text, table, theirs } = difference;
      if (!table.descending[i]) return false;
      const isCast = new RegExp(`CAST\\(\\(*${name}\\b`).test(text);
      if (!theirs.error)
        return (
          isCast &&
          agreeAfter(difference, (line) => line.replace(new RegExp(`(cast\\()+${name}( as \\w+\\))+`, 'g'), name))
        );
      return (
        (new RegExp(`\\(${name}\\b.* FROM`).test(text) && theirs.message.startsWith('Invalid call to function')) ||
        new RegExp(`(argument|non-collection column|non-map column|Type error:|type for term) \\(?${name}\\b`).test(
          theirs.message,
        )
      );
    }),

  'descending-view-key': ({ text, table, ours, theirs }) =>
    table.views.some(
      ({ name, key }) =>
        text.includes(`${name} WHERE ${key.name} IN`) &&
        table.descending[table.clustering.findIndex((column) => column === key)],
    ) && linesOf(ours).toSorted().join() === linesOf(theirs).toSorted().join(),

  'indexed-tuple-slice': ({ text, table, ours, theirs }) =>
    table.indexed.length > 0 &&
    !ours.error &&
    (theirs.message.startsWith('Multi-column slice restrictions cannot be used') ||
      table.indexed.some(({ name }) => new RegExp(`\\((c\\d+, )*${name}(, c\\d+)*\\) [<>]`).test(text))),

  'indexed-inet-range': ({ text, table, ours, theirs }) =>
    !ours.error &&
    !theirs.error &&
    table.indexed.length > 0 &&
    table.columns.some(({ name, type }) => nativeName(type) === 'inet' && isSliced(name, text)),

  'indexed-vector-filter': ({ text, table, ours, theirs }) =>
    table.indexed.length > 0 &&
    !ours.error &&
    !theirs.error &&
    ours.rows.length <= theirs.rows.length &&
    table.columns.some(({ name, type }) => type.kind === 'vector' && new RegExp(` ${name} ([=<>]|IN)`).test(text)),

  'indexed-frozen-contains': ({ text, table, ours, theirs }) =>
    table.indexed.length > 0 &&
    !ours.error &&
    !theirs.error &&
    ours.rows.length >= theirs.rows.length &&
    table.columns.some(({ name, type }) => !isMultiCell(type) && text.includes(` ${name} CONTAINS `)),

  'indexed-decimal': ({ text, table, ours, theirs }) =>
    !ours.error &&
    !theirs.error &&
    ours.rows.length >= theirs.rows.length &&
    table.indexed.some(({ name, type }) => nativeName(type) === 'decimal' && text.includes(` ${name} = `)),

  'overlapping-selections': ({ text, ours, theirs }) =>
    !ours.error &&
    !theirs.error &&
    ours.rows.length === theirs.rows.length &&
    /\b(\w+)\[.*\b\1\[.* FROM/.test(text) &&
    text.includes('..'),

  'indexed-list': ({ text, table, ours, theirs }) =>
    !ours.error &&
    !theirs.error &&
    ours.rows.length >= theirs.rows.length &&
    table.indexed.some(({ name, type }) => type.kind === 'list' && text.includes(` ${name} CONTAINS `)),

  'descending-index-range': ({ text, table, ours, theirs }) =>
    ours.message.includes('ALLOW FILTERING') &&
    !theirs.error &&
    table.clustering.some(
      (column, i) => table.descending[i] && table.indexed.includes(column) && isSliced(column.name, text),
    ),

  'short-tuple': (difference) => agreeAfter(difference, (line) => line.replace(/(, null)+\)/g, ')')),

  'write-to-no-rows': ({ text, ours, theirs }) =>
    ours.error !== '' && !theirs.error && !text.startsWith('SELECT') && text.includes(' IN ()'),

  'deleted-static-key': ({ text, table, ours, theirs }) =>
    text.startsWith('SELECT') &&
    !ours.error &&
    !theirs.error &&
    (ours.rows.length <= theirs.rows.length || text.includes('LIMIT')) &&
    table.statics.some(
      ({ name, type }) =>
        isMultiCell(type) && text.includes(` ${name} ${type.kind === 'set' ? 'CONTAINS' : 'CONTAINS KEY'} `),
    ),

  'tuple-argument': ({ theirs }) =>
    /^Type error: \(.*\) cannot be passed as .* of type frozen<tuple</.test(theirs.message),

  'selected-literal': ({ text, ours, theirs }) =>
    ours.message.includes('when selecting only static columns') && !theirs.error && /\) [[({].*: .* FROM/.test(text),

  'first-of-two-errors': ({ ours, theirs }) =>
    [ours.error, theirs.error].toSorted().join() === 'FunctionFailure,InvalidRequest',

  'empty-key-in-empty-read': ({ text, ours, theirs }) =>
    text.startsWith('SELECT') && ours.message === 'Key may not be empty' && !theirs.error,

  'ordered-empty-read': ({ text, ours, theirs }) =>
    theirs.message.startsWith('Cannot page queries') &&
    !ours.error &&
    ours.rows.length === 0 &&
    text.includes(' IN ()'),

  'paged-read': ({ unpaged, ...difference }) =>
    unpaged !== undefined && (agree(difference.ours, unpaged) || !!explain({ ...difference, theirs: unpaged })),

  'groups-in-deleted-range': ({ text, pageSize, table, ours, theirs }) =>
    theirs.error === 'ReadFailure' &&
    !ours.error &&
    table.clustering.length > 0 &&
    text.includes('GROUP BY') &&
    (text.includes('LIMIT') || pageSize < WHOLE_PAGE),

  'deleted-static-vector': ({ text, table, ours, theirs }) =>
    theirs.error === 'ReadFailure' &&
    !ours.error &&
    table.statics.some(
      ({ name, type }) =>
        isMultiCell(type) && typeText(type).includes('vector') && new RegExp(` ${name}( CONTAINS |\\[)`).test(text),
    ),

  'nan-to-decimal': ({ ours, theirs }) =>
    threw(theirs, /NumberFormatException: Character [IN] /) && ours.message.endsWith('converted into a decimal'),

  'counter-from-json': ({ text, table, theirs }) =>
    threw(theirs, /UnsupportedOperationException$/) && table.counts && /from_?json/i.test(text),

  'short-tuple-to-json': ({ text, table, ours, theirs }) =>
    threw(theirs, /IndexOutOfBoundsException$/) &&
    !ours.error &&
    /^SELECT JSON|to_?json/i.test(text) &&
    table.columns.some(({ type }) => typeText(type).includes('tuple')),

  'descending-empty-map': ({ text, table, theirs }) =>
    threw(theirs, /ClassCastException/) &&
    text.includes('{}') &&
    table.clustering.some(({ type }, i) => type.kind === 'map' && table.descending[i]),

  'group-by-constant': ({ text, ours, theirs }) =>
    threw(theirs, /ClassCastException/) && ours.error === 'InvalidRequest' && /GROUP BY (\w+,? )*(1|null)\b/.test(text),

  'list-of-no-partition': ({ text, ours, theirs }) =>
    threw(theirs, /IndexOutOfBoundsException/) && !ours.error && /\bk\d+ IN \(\)/.test(text),

  'checked-before-condition': ({ ours, theirs }) => ours.error !== '' && isRefusal(theirs),

  'map-element-condition': ({ text, table, ours, theirs }) =>
    !ours.error &&
    (theirs.error ? theirs.error === 'ServerError' : wrote(ours) !== wrote(theirs)) &&
    table.columns.some(
      ({ name, type }) => type.kind === 'map' && new RegExp(` (IF|IF [^;]* AND) ${name}\\[`).test(text),
    ),

  'first-row-shown': ({ table, ours, theirs }) => {
    if (!isRefusal(ours) || !isRefusal(theirs) || ours.rows.length > 1) return false;
    const valuesOf = ({ columns, rows }: Answer, wanted: readonly { name: string }[]) =>
      wanted
        .map(({ name }) => rows[0][columns.findIndex((column) => column.name === name)]?.toString('hex') ?? '')
        .join();
    const hasNoCells = (answer: Answer) => !/[^,]/.test(valuesOf(answer, table.regular));
    return (
      table.statics.length > 0 &&
      hasNoCells(ours) &&
      hasNoCells(theirs) &&
      valuesOf(ours, table.statics) === valuesOf(theirs, table.statics)
    );
  },
};

export const RULE_NAMES = Object.keys(RULES);

export function explain(difference: Difference): string | undefined {
  return RULE_NAMES.find((name) => RULES[name](difference));
}

/** Whether Cassandra failed with this Java exception. One that it throws often loses its message. */
function threw({ error, message }: Answer, exception: RegExp): boolean {
  return error === 'ServerError' && exception.test(message);
}

function isSliced(column: string, text: string): boolean {
  return new RegExp(` ${column} [<>]`).test(text);
}

/** Whether a condition did not hold. */
function isRefusal(answer: Answer): boolean {
  return answer.columns.at(0)?.name === '[applied]' && !wrote(answer);
}

function agreeAfter({ ours, theirs }: Difference, change: (line: string) => string): boolean {
  return linesOf(ours).map(change).join('\n') === linesOf(theirs).map(change).join('\n');
}
