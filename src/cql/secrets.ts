/** Keeps passwords out of whatever repeats a statement. It goes by the text, since that may not parse. */
const BLANKS = String.raw`(?:\s|/\*(?:[^*]|\*(?!/)){0,1000}\*/|(?:--|//)[^\n\r]{0,1000}[\n\r]){1,1000}`;
const ROLE_STATEMENT = new RegExp(String.raw`\b(?:create|alter)${BLANKS}(?:role|user)\b`, 'i');
/** For a statement whose first words are misspelt. */
const PASSWORD_OPTION = /\b(?:with|and|hashed)\s+password\b/i;
const MODIFICATION_OR_QUERY = /^\s*(?:select|insert|update|delete|begin)\b/i;

/** Where the text may begin to hold a password. */
export function secretStart(text: string): number | undefined {
  const found = ROLE_STATEMENT.exec(text) ?? (MODIFICATION_OR_QUERY.test(text) ? null : PASSWORD_OPTION.exec(text));
  return found ? found.index + found[0].length : undefined;
}

export function withoutSecrets(text: string): string {
  const start = secretStart(text);
  return start === undefined ? text : `${text.slice(0, start)} *******`;
}
