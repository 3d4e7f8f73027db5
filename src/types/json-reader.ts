/** Reads JSON. `JSON.parse` will not do, since it rounds large integers and cannot tell `1` from `1.0`. */
import type { Int64 } from '../base/int64.ts';

/** An integer is a `number` where that is exact, and otherwise a `bigint`. */
export type Json = null | boolean | string | Int64 | JsonDouble | Json[] | JsonObject;

/** A number with a fraction or an exponent. */
export class JsonDouble {
  constructor(readonly value: number) {}
}

/** Its members in the order of the text, repeats included. */
export class JsonObject {
  readonly keys: string[] = [];
  readonly values: Json[] = [];
}

const MAX_DEPTH = 256;
const MAX_NUMBER_CHARACTERS = 100_000;
const FRACTION_AND_EXPONENT = /(?:\.\d+)?(?:e[+-]?\d+)?/iy;
const WORDS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);

const END = -1;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const COLON = 0x3a;
const OPEN_ARRAY = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_ARRAY = 0x5d;
const LOWER_E = 0x65;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const LOWER_CASE_BIT = 0x20;

/** Throws a `SyntaxError` where the text is not JSON. */
export function parseJson(text: string): Json {
  const reader = new JsonReader(text);
  const json = reader.value(0);
  reader.expect(END);
  return json;
}

class JsonReader {
  private at = 0;

  constructor(private readonly text: string) {}

  value(depth: number): Json {
    if (depth > MAX_DEPTH) throw new SyntaxError(`it is nested more than ${MAX_DEPTH} deep`);
    const code = this.peek();
    if (code === QUOTE) return this.string();
    if (code <= NINE) return this.number();
    if (this.accept(OPEN_OBJECT)) return this.object(depth + 1);
    return this.accept(OPEN_ARRAY) ? this.array(depth + 1) : this.word();
  }

  expect(code: number): void {
    if (!this.accept(code)) throw this.unexpected(this.at);
  }

  private accept(code: number): boolean {
    if (this.peek() !== code) return false;
    this.at++;
    return true;
  }

  /** Skips white space. */
  private peek(): number {
    for (; ; this.at++) {
      const code = this.codeAt(this.at);
      if (code > SPACE || (code !== SPACE && code !== 0x0a && code !== 0x0d && code !== 0x09)) return code;
    }
  }

  private codeAt(at: number): number {
    return at < this.text.length ? this.text.charCodeAt(at) : END;
  }

  private unexpected(at: number): SyntaxError {
    const found = at < this.text.length ? JSON.stringify(this.text[at]) : 'end';
    return new SyntaxError(`Unexpected ${found} at position ${at}`);
  }

  private array(depth: number): Json[] {
    const items: Json[] = [];
    if (this.accept(CLOSE_ARRAY)) return items;
    do items.push(this.value(depth));
    while (this.accept(COMMA));
    this.expect(CLOSE_ARRAY);
    return items;
  }

  private object(depth: number): JsonObject {
    const object = new JsonObject();
    if (this.accept(CLOSE_OBJECT)) return object;
    do {
      object.keys.push(this.string());
      this.expect(COLON);
      object.values.push(this.value(depth));
    } while (this.accept(COMMA));
    this.expect(CLOSE_OBJECT);
    return object;
  }

  private word(): Json {
    for (const [word, value] of WORDS) {
      if (!this.text.startsWith(word, this.at)) continue;
      this.at += word.length;
      return value;
    }
    throw this.unexpected(this.at);
  }

  private string(): string {
    this.expect(QUOTE);
    const { text, at: start } = this;
    let end = start;
    let hasEscape = false;
    for (let code; (code = this.codeAt(end)) !== QUOTE; end++) {
      if (code < SPACE) throw this.unexpected(end);
      if (code !== BACKSLASH) continue;
      hasEscape = true;
      end++;
    }
    this.at = end + 1;
    return hasEscape ? (JSON.parse(text.slice(start - 1, end + 1)) as string) : text.slice(start, end);
  }

  private number(): Int64 | JsonDouble {
    const { text, at: start } = this;
    const first = this.codeAt(start) === MINUS ? start + 1 : start;
    let end = first;
    let size = 0;
    let code;
    for (; (code = this.codeAt(end)) >= ZERO && code <= NINE; end++) size = 10 * size + (code - ZERO);
    if (end === first) throw this.unexpected(end);
    if (end > first + 1 && this.codeAt(first) === ZERO) throw this.unexpected(first + 1);
    this.at = end;
    if (code === DOT || (code | LOWER_CASE_BIT) === LOWER_E) {
      FRACTION_AND_EXPONENT.lastIndex = end;
      FRACTION_AND_EXPONENT.test(text);
      this.at = FRACTION_AND_EXPONENT.lastIndex;
      return new JsonDouble(Number(text.slice(start, this.at)));
    }
    if (size <= Number.MAX_SAFE_INTEGER) return first === start ? size : 0 - size;
    if (end - start > MAX_NUMBER_CHARACTERS) throw new SyntaxError(`a number has over ${MAX_NUMBER_CHARACTERS} digits`);
    return BigInt(text.slice(start, end));
  }
}
