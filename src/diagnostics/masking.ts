/** A statement's text without its values, so that it can be shown, and so that its executions count as one. */
import { lex, type Token } from '../cql/lexer.ts';

const MAX_CHARACTERS = 500;
const MODIFICATIONS = new Set(['insert', 'update', 'delete']);
const VALUE = String.raw`\?(?:: ?\?)?`;
/** The lists in `IN` and in collections, whose lengths vary from one execution to the next. */
const LIST = new RegExp(String.raw`(\bIN ?\(|[[{]) ?${VALUE}(?: ?, ?${VALUE})* ?([)\]}])`, 'gi');

/** The text must have been parsed. Comments go too, since they often hold values. */
export function maskLiterals(text: string): string {
  return join(text, tokensOf(text));
}

/** The same for each statement of a batch, or for the only one. */
export function maskEach(text: string): string[] {
  const tokens = tokensOf(text);
  if (tokens[0].text !== 'begin') return [join(text, tokens)];
  const starts = tokens.flatMap(({ type, text: word }, i) => (type === 'word' && MODIFICATIONS.has(word) ? i : []));
  const end = tokens.findLastIndex(({ type, text: word }) => type === 'word' && word === 'apply');
  return starts.map((start, i) => join(text, tokens.slice(start, starts[i + 1] ?? end)));
}

function tokensOf(text: string): Token[] {
  const tokens = [];
  for (let token = lex(text, 0); token.type !== 'end'; token = lex(text, token.end)) {
    if (token.type !== 'symbol' || token.text !== ';') tokens.push(token);
  }
  return tokens;
}

function join(text: string, tokens: readonly Token[]): string {
  let masked = '';
  let previousEnd = Infinity;
  for (const { type, start, end } of tokens) {
    if (start > previousEnd) masked += ' ';
    masked += type === 'word' || type === 'quoted' || type === 'symbol' ? text.slice(start, end) : '?';
    previousEnd = end;
  }
  masked = masked.replace(LIST, '$1?$2');
  // A copy, since a slice would keep the whole of a long text alive.
  return Buffer.from(masked.length > MAX_CHARACTERS ? `${masked.slice(0, MAX_CHARACTERS)}…` : masked).toString();
}
