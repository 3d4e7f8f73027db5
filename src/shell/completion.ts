/** Completes the word before the cursor: a command, a keyword, or a name from the schema. */
import type { Client } from '../client/client.ts';
import { quoteIdentifier, quoteString } from '../types/identifier.ts';
import { NATIVE_TYPES } from '../types/types.ts';
import { COMMANDS } from './commands.ts';

const STATEMENTS = 'ALTER BEGIN CREATE DELETE DROP GRANT INSERT LIST REVOKE SELECT TRUNCATE UPDATE USE'.split(' ');
const ROW_STATEMENT = /^(select|insert|update|delete|begin)\b/i;
const ROW_KEYWORDS =
  `ALLOW AND APPLY AS ASC BATCH BY CONTAINS COUNT DELETE DESC DISTINCT EXISTS FILTERING FROM GROUP IF IN
  INSERT INTO JSON KEY LIMIT NOT NULL ORDER PARTITION PER SET TIMESTAMP TOKEN TTL UNLOGGED UPDATE USING VALUES WHERE
  WRITETIME`.split(/\s+/);
const OTHER_KEYWORDS = `ADD ALL AND ASC BY CLUSTERING DESC DROP EXISTS FROM FROZEN IF INDEX KEY KEYSPACE LIST LOGIN MAP
  MATERIALIZED MODIFY NOT OF ON ORDER PASSWORD PERMISSIONS PRIMARY RENAME REPLICATION ROLE SELECT SET STATIC SUPERUSER
  TABLE TO TUPLE TYPE USING VECTOR VIEW WITH`.split(/\s+/);
const TYPE_NAMES = [...NATIVE_TYPES.keys()].map((name) => name.toUpperCase());

const NAME = '(?:\\w+|"[^"]+")';
const BEFORE_TABLE = '\\b(?:from|into|update|table|truncate|copy|on|desc|describe)(?:\\s+if\\s+exists)?\\s+';

/** `before` is the statement's earlier lines. Returns the candidates, and the word that they would replace. */
export async function complete(client: Client, before: string, line: string): Promise<[string[], string]> {
  const word = /[\w."]*$/.exec(line)![0];
  const context = (before + line.slice(0, line.length - word.length)).replace(/^.*;/s, '').trimStart();
  const { keywords, names } = await candidates(client, context, word);
  const lowerCase = /^[a-z]/.test(word);
  const matching = [
    ...names.filter((name) => name.startsWith(word)),
    ...keywords
      .filter((keyword) => keyword.startsWith(word.toUpperCase()))
      .map((keyword) => word + (lowerCase ? keyword.toLowerCase() : keyword).slice(word.length)),
  ];
  const unique = [...new Set(matching)].sort();
  return [unique.length === 1 && !unique[0].endsWith('.') ? [`${unique[0]} `] : unique, word];
}

async function candidates(client: Client, context: string, word: string) {
  if (context === '') return { keywords: [...STATEMENTS, ...COMMANDS.map(({ names }) => names[0])], names: [] };
  const first = context.split(/\s/)[0].toUpperCase();
  const command = COMMANDS.find(({ names }) => names.includes(first));
  const keywords: string[] = command?.usage.match(/\b[A-Z_]{2,}\b/g) ?? [];
  const schemaNames = async (column: string, table: string, where = '') => {
    const rows = await client.records<{ name: string }>(
      `SELECT ${column} AS name FROM system_schema.${table} ${where}`,
    );
    return rows.map(({ name }) => quoteIdentifier(name));
  };
  const inKeyspace = (written: string | undefined) =>
    `WHERE keyspace_name = ${quoteString(written ? nameOf(written) : (client.keyspace ?? 'system'))}`;

  if (/\b(use|keyspace)(\s+if\s+exists)?\s+$/i.test(context)) {
    return { keywords: [], names: await schemaNames('keyspace_name', 'keyspaces') };
  }
  if (new RegExp(`${BEFORE_TABLE}$`, 'i').test(context)) {
    const keyspace = word.includes('.') ? word.split('.')[0] : undefined;
    const tables = (keyspace ?? client.keyspace) ? await schemaNames('table_name', 'tables', inKeyspace(keyspace)) : [];
    if (keyspace) return { keywords: [], names: tables.map((table) => `${keyspace}.${table}`) };
    const keyspaces = await schemaNames('keyspace_name', 'keyspaces');
    return { keywords, names: [...tables, ...keyspaces.map((name) => `${name}.`)] };
  }
  if (command && first !== 'COPY') return { keywords, names: [] };
  const table = new RegExp(`${BEFORE_TABLE}(?:(${NAME})\\.)?(${NAME})`, 'i').exec(context);
  const where = table && `${inKeyspace(table[1])} AND table_name = ${quoteString(nameOf(table[2]))}`;
  const names = where ? await schemaNames('column_name', 'columns', where) : [];
  if (!command && word !== '') {
    keywords.push(...(ROW_STATEMENT.test(context) ? ROW_KEYWORDS : [...OTHER_KEYWORDS, ...TYPE_NAMES]));
  }
  return { keywords, names };
}

function nameOf(written: string): string {
  return written.startsWith('"') ? written.slice(1, -1) : written.toLowerCase();
}
