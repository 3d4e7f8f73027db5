/** The differences from Cassandra that are known and meant. docs/compatibility.md lists each under its name. */
import { type Answer, haveSameRows, headerOf, linesOf, wrote } from './answer.ts';
import type { Request } from './round.ts';

export interface Difference extends Request {
  readonly ours: Answer;
  readonly theirs: Answer;
}

const RULES: Readonly<Record<string, (difference: Difference) => boolean>> = {
  'nan-bits': (difference) => agreeAfter(difference, (line) => line.replace(/0x[7f]f(c00000|f8000000000000)/g, 'NaN')),

  'float-digits': (difference) =>
    agreeAfter(difference, (line) => line.replace(/\d\.\d{1,8}E\d+/g, (digits) => String(Math.fround(Number(digits))))),

  'legacy-timeuuid': ({ ours, theirs }) =>
    headerOf(theirs).includes('legacytimeuuid') &&
    headerOf(theirs).replaceAll('legacytimeuuid', 'timeuuid') === headerOf(ours) &&
    haveSameRows(ours, theirs),

  'descending-column': ({ text, table, ours, theirs }) =>
    table.clustering.some(({ name }, i) => {
      if (!table.descending[i]) return false;
      const isCast = text.includes(`CAST(${name} AS`);
      if (!theirs.error) return isCast && !ours.error && haveSameRows(ours, theirs);
      return (
        (isCast && theirs.message.includes('Invalid call to function system.cast_as_')) ||
        new RegExp(`(argument|non-collection column|non-map column|Type error:) ${name}\\b`).test(theirs.message)
      );
    }),

  'tuple-argument': ({ theirs }) =>
    /^Type error: \(.*\) cannot be passed as .* of type frozen<tuple</.test(theirs.message),

  'selected-literal': ({ text, ours, theirs }) =>
    ours.message.includes('when selecting only static columns') && !theirs.error && /\) \{.*:.* FROM/.test(text),

  'first-of-two-errors': ({ ours, theirs }) =>
    [ours.error, theirs.error].toSorted().join() === 'FunctionFailure,InvalidRequest',

  'empty-key-in-empty-read': ({ text, ours, theirs }) =>
    text.startsWith('SELECT') && ours.message === 'Key may not be empty' && !theirs.error,

  'server-error': ({ theirs }) => theirs.error === 'ServerError',

  'paged-groups': ({ text, ours, theirs }) =>
    !ours.error &&
    text.includes('GROUP BY') &&
    (theirs.message === 'Invalid value for the paging state' || theirs.error === 'ReadFailure'),

  'checked-before-condition': ({ ours, theirs }) => ours.error !== '' && isRefusal(theirs),

  'map-element-condition': ({ text, table, ours, theirs }) =>
    !ours.error &&
    !theirs.error &&
    wrote(ours) !== wrote(theirs) &&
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

/** Whether a condition did not hold. */
function isRefusal(answer: Answer): boolean {
  return answer.columns.at(0)?.name === '[applied]' && !wrote(answer);
}

function agreeAfter({ ours, theirs }: Difference, change: (line: string) => string): boolean {
  return linesOf(ours).map(change).join('\n') === linesOf(theirs).map(change).join('\n');
}
