/** The words that CQL keeps for itself, in lower case. Any other keyword may also serve as a name. */

function words(text: string): ReadonlySet<string> {
  return new Set(text.trim().split(/\s+/));
}

export const RESERVED = words(`
  add allow alter and apply asc authorize batch begin by columnfamily create delete desc describe drop entries execute
  from full grant if in index infinity insert into is keyspace limit materialized modify nan norecursive not null of on
  or order primary rename revoke schema select set table to token truncate unlogged update use using view where with
`);

export const NATIVE_TYPES = words(`
  ascii bigint blob boolean counter date decimal double duration float inet int smallint text time timestamp timeuuid
  tinyint uuid varchar varint
`);

/** These may name a column, but no function (except `count`) and no user type (except `key`). */
export const COLUMN_ONLY = words('cast count distinct json key maxwritetime ttl writetime');

/** Kept for types that CQL may gain. */
export const RESERVED_TYPE_NAMES = words('bitstring byte complex enum interval macaddr');

/** The other keywords, which alone may be a property's value without quotes. */
export const UNRESERVED = words(`
  access aggregate aggregates all ann as called cidrs cluster clustering columnfamilies compact contains custom
  datacenters default exists filtering finalfunc frozen function functions group hashed identity initcond input
  internals keys keyspaces language like list login map masked mbean mbeans nologin nosuperuser only options partition
  password per permission permissions replace returns role roles select_masked sfunc static storage stype superuser
  tables trigger tuple type types unmask unset user users values vector
`);

/** A name as CQL must write it: quoted, unless it reads the same without. */
export function quoteName(name: string): string {
  const plain = /^[a-z][a-z0-9_]*$/.test(name) && !RESERVED.has(name) && name !== 'true' && name !== 'false';
  return plain ? name : `"${name.replaceAll('"', '""')}"`;
}
