/**
 * Reads a collection, tuple, vector or user type from a CSV field. The type guides it, because cqlsh's spelling is not
 * CQL: it leaves dates, times and the names of fields unquoted. JSON's brackets and strings are taken too.
 */
import type { DataType, NativeType } from '../../types/data-type.ts';
import { packCollection, packFields } from '../../types/packing.ts';
import { unknownField } from '../../types/tuples.ts';
import { packVector } from '../../types/vector.ts';
import { UsageError } from '../failures.ts';

type NativeParser = (type: NativeType, text: string) => Buffer;

const CLOSERS: Partial<Record<string, string>> = { '[': ']', '{': '}', '(': ')' };
const BARE = /[^,\]})]*/y;
/** A colon ends a key, unless a digit or letter follows at once, as in a time or an address. */
const BARE_KEY_WITH_COLONS = /.*?(?=:\s|[,\]})]|$)/y;
const BARE_KEY = /[^:,\]})]*/y;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/y;

export function parseCompound(type: DataType, text: string, parseNative: NativeParser): Buffer {
  const reader = new Reader(text, parseNative);
  const value = reader.present(type, BARE);
  if (reader.peek() !== '') throw reader.expected('the end');
  return value;
}

class Reader {
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly parseNative: NativeParser,
  ) {}

  /** The next character that is not a space. */
  peek(): string {
    while (/\s/.test(this.text.charAt(this.at))) this.at++;
    return this.text.charAt(this.at);
  }

  expected(what: string): UsageError {
    return new UsageError(`Expected ${what} at character ${this.at + 1}`);
  }

  present(type: DataType, bare: RegExp): Buffer {
    const value = this.value(type, bare);
    if (!value) throw this.expected('a value that is not null');
    return value;
  }

  private value(type: DataType, bare: RegExp): Buffer | null {
    if (type.kind === 'native' || !CLOSERS[this.peek()]) {
      const quoted = this.quoted();
      const text = quoted ?? this.match(bare).trim();
      if (quoted === undefined && /^(null|None)?$/.test(text)) return null;
      if (type.kind === 'native') return this.parseNative(type, text);
      throw new UsageError(`Expected a ${type.kind} in brackets`);
    }
    if (type.kind === 'udt') {
      const fields: (Buffer | null)[] = type.fields.map(() => null);
      this.each(() => {
        const name = this.quoted() ?? this.match(BARE_KEY).trim();
        const position = type.fields.findIndex((field) => field.name === name);
        if (position < 0) throw unknownField(name, type.name);
        this.take(':');
        fields[position] = this.value(type.fields[position].type, BARE);
      });
      return packFields(fields);
    }
    if (type.kind === 'tuple') {
      const fields: (Buffer | null)[] = [];
      this.each(() => {
        if (fields.length === type.elements.length) throw this.expected(`only ${fields.length} elements`);
        fields.push(this.value(type.elements[fields.length], BARE));
      });
      return packFields(fields);
    }
    const items: Buffer[] = [];
    this.each(() => {
      if (type.kind === 'map') {
        items.push(this.present(type.key, ['time', 'inet'].includes(type.key.cql) ? BARE_KEY_WITH_COLONS : BARE_KEY));
        this.take(':');
      }
      items.push(this.present(type.kind === 'map' ? type.value : type.element, BARE));
    });
    if (type.kind !== 'vector') return packCollection(type, items);
    if (items.length !== type.dimension)
      throw new UsageError(`Expected ${type.dimension} elements, not ${items.length}`);
    return packVector(type, items);
  }

  private each(item: () => void): void {
    const closer = CLOSERS[this.text[this.at++]]!;
    for (let first = true; this.peek() !== closer; first = false) {
      if (!first) this.take(',', `',' or '${closer}'`);
      item();
    }
    this.at++;
  }

  private take(char: string, what = `'${char}'`): void {
    if (this.peek() !== char) throw this.expected(what);
    this.at++;
  }

  private quoted(): string | undefined {
    const quote = this.peek();
    if (quote === '"') return JSON.parse(this.match(JSON_STRING)) as string;
    if (quote !== "'") return undefined;
    const start = this.at + 1;
    do {
      const end = this.text.indexOf("'", this.at + 1);
      if (end < 0) throw this.expected('a string that ends');
      this.at = end + 1;
    } while (this.text[this.at] === "'");
    return this.text.slice(start, this.at - 1).replaceAll("''", "'");
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.text)?.[0] ?? '';
    this.at += text.length;
    return text;
  }
}
