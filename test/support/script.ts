/** Reads and writes the script format that test/scripts/README.md describes. Comments and layout survive a rewrite. */

export type Step =
  | { readonly kind: 'statement'; readonly source: string; readonly answer: readonly string[] }
  | { readonly kind: 'directive' | 'comment'; readonly source: string };

export interface Case {
  readonly title: string;
  readonly steps: readonly Step[];
}

export interface Script {
  readonly preamble: string;
  readonly cases: readonly Case[];
}

export function parseScript(text: string): Script {
  const [preamble, ...sections] = text.split(/^## /m);
  if (/^[^#\n]/m.test(preamble)) throw new Error('Only comments may precede the first "## title"');
  return { preamble, cases: sections.map(parseCase) };
}

function parseCase(section: string): Case {
  const [title, ...lines] = section.replace(/\n$/, '').split('\n');
  const steps: Step[] = [];
  for (const line of lines) {
    const last = steps.at(-1);
    if (line.startsWith('> ')) steps.push({ kind: 'statement', source: line, answer: [] });
    else if (line.startsWith('! ')) steps.push({ kind: 'directive', source: line });
    else if (line === '' || line.startsWith('#')) steps.push({ kind: 'comment', source: line });
    else if (last?.kind !== 'statement') throw new Error(`In "${title}", no statement precedes the line: ${line}`);
    else if (line.startsWith('  ')) steps[steps.length - 1] = { ...last, source: `${last.source}\n${line}` };
    else steps[steps.length - 1] = { ...last, answer: [...last.answer, line] };
  }
  return { title, steps };
}

export function printCase({ title, steps }: Case): string {
  const lines = steps.flatMap((step) => (step.kind === 'statement' ? [step.source, ...step.answer] : [step.source]));
  return [`## ${title}`, ...lines, ''].join('\n');
}

/** The lines that stand for one row or message, escaped so that none reads as another kind of line. */
export function answerLines(text: string): string[] {
  const [first, ...rest] = text.split('\n');
  return [/^([>!#~\\ ]|$)/.test(first) ? `\\${first}` : first, ...rest.map((line) => (line ? `~ ${line}` : '~'))];
}
