/** The parser's place in a statement, with the steps and limits that every grammar rule shares. */
import { type CqlSyntaxError, InvalidRequestError } from '../base/errors.ts';
import { lex, syntaxError, type Token } from './lexer.ts';

/** Bounds the height of the tree, and so the recursion of all that walks it. */
export const MAX_NESTING = 200;
export const MAX_TOKENS = 2_000_000;
/** The protocol counts values in two bytes. */
export const MAX_MARKERS = 0xffff;

const CONTEXT_CHARS = 30;

/** Whether a token is this keyword or symbol. */
export function is(token: Token, text: string): boolean {
  return (token.type === 'word' || token.type === 'symbol') && token.text === text;
}

export class Cursor {
  token: Token;
  private tokens = 0;
  private markers = 0;
  private depth = 0;
  /** The greatest depth that a part of the innermost unfinished construct has reached. */
  private deepest = 0;

  constructor(private readonly source: string) {
    this.token = lex(source, 0);
  }

  /** Looks at the token after another, without moving. */
  after(token = this.token): Token {
    return lex(this.source, token.end);
  }

  /** Moves past the current token, and returns it. */
  take(): Token {
    const { token } = this;
    if (++this.tokens > MAX_TOKENS) throw new InvalidRequestError(`A statement may have at most ${MAX_TOKENS} tokens`);
    this.token = this.after(token);
    return token;
  }

  at(text: string): boolean {
    return is(this.token, text);
  }

  accept(text: string): boolean {
    if (!this.at(text)) return false;
    this.take();
    return true;
  }

  expect(text: string): void {
    if (this.accept(text)) return;
    throw this.mismatch(/^[a-z]/.test(text) ? `K_${text.toUpperCase()}` : `'${text}'`);
  }

  /** Takes a phrase if its first word is next; the others must then follow. */
  acceptPhrase(first: string, ...rest: readonly string[]): boolean {
    if (!this.accept(first)) return false;
    for (const text of rest) this.expect(text);
    return true;
  }

  expectType(type: 'integer' | 'string'): string {
    if (this.token.type !== type) throw this.mismatch(type === 'string' ? 'STRING_LITERAL' : 'INTEGER');
    return this.take().text;
  }

  /** One or more items with a separator between them. */
  list<T>(item: (cursor: Cursor) => T, separator = ','): T[] {
    const items = [item(this)];
    while (this.accept(separator)) items.push(item(this));
    return items;
  }

  /** `(a, b)`, which is never empty. */
  parenthesized<T>(item: (cursor: Cursor) => T): T[] {
    this.expect('(');
    const items = this.list(item);
    this.expect(')');
    return items;
  }

  /** Items between two symbols, possibly none. */
  between<T>(open: string, item: (cursor: Cursor) => T, close: string): T[] {
    this.expect(open);
    const items = this.at(close) ? [] : this.list(item);
    this.expect(close);
    return items;
  }

  nextMarkerIndex(): number {
    if (this.markers === MAX_MARKERS) {
      throw new InvalidRequestError(`Too many markers(?). A statement may have at most ${MAX_MARKERS}`);
    }
    return this.markers++;
  }

  /** Runs a rule that may recur. */
  nested<T>(rule: (cursor: Cursor) => T): T {
    const outer = this.deepest;
    this.deepest = this.depth++;
    this.deepen();
    const result = rule(this);
    this.depth--;
    this.deepest = Math.max(outer, this.deepest);
    return result;
  }

  /** Counts a level that is put on top of what has been parsed, as each operator of `a + b + c` is. */
  deepen(): void {
    if (++this.deepest > MAX_NESTING) throw this.error(`nesting is deeper than the limit of ${MAX_NESTING} levels`);
  }

  written(token: Token): string {
    return this.source.slice(token.start, token.end);
  }

  error(message: string, token = this.token): CqlSyntaxError {
    return syntaxError(this.source, token.start, message);
  }

  /** For a token with which no rule can go on. */
  unexpected(): CqlSyntaxError {
    return this.error(`no viable alternative at input '${this.shown()}'${this.snippet()}`);
  }

  mismatch(expected: string): CqlSyntaxError {
    return this.error(`mismatched input '${this.shown()}' expecting ${expected}${this.snippet()}`);
  }

  private shown(): string {
    const { type, text } = this.token;
    if (type === 'end') return '<EOF>';
    return (type === 'string' || type === 'quoted' ? text : this.written(this.token)).slice(0, 2 * CONTEXT_CHARS);
  }

  private snippet(): string {
    const { type, start, end } = this.token;
    if (type === 'end') return '';
    const from = Math.max(0, start - CONTEXT_CHARS);
    const before = `${from > 0 ? '...' : ''}${this.source.slice(from, start)}`.replaceAll(/\s+/g, ' ');
    return ` (${before}[${this.shown()}]${end < this.source.length ? '...' : ''})`;
  }
}
