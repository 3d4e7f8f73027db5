/** The keywords that may also serve as names, in lower case. The reserved ones are in `types/identifier.ts`. */

function words(text: string): ReadonlySet<string> {
  return new Set(text.trim().split(/\s+/));
}

/** These may name a column, but no function (except `count`) and no user type (except `key`). */
export const COLUMN_ONLY = words('cast count distinct json key maxwritetime ttl writetime');

/** Kept for types that CQL may gain. */
export const RESERVED_TYPE_NAMES = words('bitstring byte complex enum interval macaddr');

/** The rest, besides the native types. Only a keyword may be a property's value without quotes. */
export const UNRESERVED = words(`
  access aggregate aggregates all ann as called cidrs cluster clustering columnfamilies compact contains custom
  datacenters default exists filtering finalfunc frozen function functions group hashed identity initcond input
  internals keys keyspaces language like list login map masked mbean mbeans nologin nosuperuser only options partition
  password per permission permissions replace returns role roles select_masked sfunc static storage stype superuser
  tables trigger tuple type types unmask unset user users values vector
`);
