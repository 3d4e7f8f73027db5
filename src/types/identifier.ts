/** Names and strings as CQL writes them. */

export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  `add allow alter and apply asc authorize batch begin by columnfamily create delete desc describe drop entries execute
  from full grant if in index infinity insert into is keyspace limit materialized modify nan norecursive not null of on
  or order primary rename revoke schema select set table to token truncate unlogged update use using view where
  with`.split(/\s+/),
);

/** Adds double quotes only where the name needs them. */
export function quoteIdentifier(name: string): string {
  return /^[a-z][a-z0-9_]*$/.test(name) && !RESERVED_WORDS.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

export function quoteString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
