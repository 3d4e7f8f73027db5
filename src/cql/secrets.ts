/** Keeps passwords out of whatever repeats a statement. It goes by the text, since that may not parse. */
const COMMENT = String.raw`(?:/\*(?:[^*]|\*(?!/)){0,500}\*/|(?:--|//)[^\n\r]{0,500}[\n\r])`;
const ROLE_STATEMENT = new RegExp(String.raw`\b(?:create|alter)\b\s*(?:${COMMENT}\s*){0,4}(?:role|user)\b`, 'i');
/** For a statement whose first words are misspelt. */
const PASSWORD_OPTION = /\b(?:with|and|hashed)\s+password\b/i;
const MODIFICATION_OR_QUERY = /^\s*(?:select|insert|update|delete|begin)\b/i;
/** Bounds the work. No trace keeps as much of a statement. */
const SEARCHED_CHARS = 32 * 1024;

/** Where the text may begin to hold a password. */
export function secretStart(text: string): number | undefined {
  const head = text.slice(0, SEARCHED_CHARS);
  const found = ROLE_STATEMENT.exec(head) ?? (MODIFICATION_OR_QUERY.test(head) ? null : PASSWORD_OPTION.exec(head));
  return found ? found.index + found[0].length : undefined;
}

export function withoutSecrets(text: string): string {
  const start = secretStart(text);
  return start === undefined ? text : `${text.slice(0, start)} *******`;
}
