/** Quotes the CSV fields that need it. */
import type { CopyOptions } from './options.ts';

export const LINE_END = '\r\n';

/** A pattern for one of these characters. */
export function anyOf(characters: string): string {
  return `[${characters.replace(/[\\\]^-]/g, '\\$&')}]`;
}

export function quoterFor({ delimiter, quote, escape = quote }: CopyOptions): (field: string) => string {
  const special = new RegExp(anyOf(delimiter + quote + escape + LINE_END));
  const escaped = new RegExp(anyOf(quote + escape), 'g');
  return (field) => (special.test(field) ? quote + field.replace(escaped, (char) => escape + char) + quote : field);
}

export function csvLine(fields: readonly string[], options: CopyOptions): string {
  return fields.map(quoterFor(options)).join(options.delimiter) + LINE_END;
}
