/** Reads JSON without rounding its integers, which `JSON.parse` does. */
import type { Json } from './json.ts';

const MAX_DEPTH = 256;
const MAX_NUMBER_CHARACTERS = 100_000;

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const DOT = 0x2e;
const NINE = 0x39;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const LOWER_E = 0x65;
const LOWER_CASE_BIT = 0x20;

/** Throws a `SyntaxError` where the text is not JSON. */
export function parseJson(text: string): Json {
  JSON.parse(text);
  return new ValidJson(text).value(0);
}

/** Walks a text that is known to be JSON, in which commas and colons therefore say no more than spaces. */
class ValidJson {
  private at = 0;

  constructor(private readonly text: string) {}

  value(depth: number): Json {
    if (depth > MAX_DEPTH) throw new SyntaxError(`it is nested more than ${MAX_DEPTH} deep`);
    switch (this.peek()) {
      case '"':
        return this.string();
      case '[': {
        const items: Json[] = [];
        for (this.at++; this.peek() !== ']';) items.push(this.value(depth + 1));
        return this.pass(']', items);
      }
      case '{': {
        const members = new Map<string, Json>();
        for (this.at++; this.peek() !== '}';) members.set(this.string(), this.value(depth + 1));
        return this.pass('}', members);
      }
      case 't':
        return this.pass('true', true);
      case 'f':
        return this.pass('false', false);
      case 'n':
        return this.pass('null', null);
      default:
        return this.number();
    }
  }

  private peek(): string {
    for (; ; this.at++) {
      const code = this.text.charCodeAt(this.at);
      if (code > SPACE && code !== COMMA && code !== COLON) return this.text[this.at];
    }
  }

  private pass(written: string, value: Json): Json {
    this.at += written.length;
    return value;
  }

  private string(): string {
    const { text, at: start } = this;
    let end = start + 1;
    let hasEscape = false;
    for (let code; (code = text.charCodeAt(end++)) !== QUOTE;) {
      if (code !== BACKSLASH) continue;
      hasEscape = true;
      end++;
    }
    this.at = end;
    return hasEscape ? (JSON.parse(text.slice(start, end)) as string) : text.slice(start + 1, end - 1);
  }

  private number(): bigint | number {
    const { text, at: start } = this;
    let end = start;
    let isInteger = true;
    for (; end < text.length; end++) {
      const code = text.charCodeAt(end);
      if (code === DOT || (code | LOWER_CASE_BIT) === LOWER_E) isInteger = false;
      else if (code <= SPACE || code === COMMA || code > NINE) break;
    }
    if (end - start > MAX_NUMBER_CHARACTERS) throw new SyntaxError(`a number has over ${MAX_NUMBER_CHARACTERS} digits`);
    this.at = end;
    return isInteger ? BigInt(text.slice(start, end)) : Number(text.slice(start, end));
  }
}
