/** The tables that tell what a node stores: size estimates, disk usage, and which indexes and views are built. */
import type { Local } from '../cluster/local.ts';
import { Ring } from '../cluster/ring/ring.ts';
import { analysisOf, type Index } from '../schema/indexes.ts';
import type { Keyspace } from '../schema/schema.ts';
import type { Table } from '../schema/table.ts';
import { BIGINT, BLOB, BOOLEAN, subtypesOf, TEXT } from '../types/types.ts';
import type { Contents, Row, SystemTableSpec } from './system-table.ts';

type Node = Pick<Local, 'store' | 'metadata' | 'topology' | 'self'>;

const MIN_TOKEN = -(2n ** 63n);
const RING_WIDTH = 2n ** 64n;
const TABLE_KEY = { keyspace_name: TEXT, table_name: TEXT };
const RANGE_KEY = { range_start: TEXT, range_end: TEXT };
const ESTIMATE = { mean_partition_size: BIGINT, partitions_count: BIGINT };

interface TokenRange {
  readonly start: bigint;
  readonly end: bigint;
}

/** For the `system` keyspace. */
export function storageTables(node: Node): SystemTableSpec[] {
  const described = (comment: string) => ({ comment, gc_grace_seconds: 0, memtable_flush_period_in_ms: 3_600_000 });
  return [
    {
      name: 'size_estimates',
      key: { ...TABLE_KEY, ...RANGE_KEY },
      columns: ESTIMATE,
      options: described('per-table primary range size estimates, table is deprecated in favor of table_estimates'),
      contents: perTable(node, (table) => estimates(node, table, 'primary')),
    },
    {
      name: 'table_estimates',
      key: { ...TABLE_KEY, range_type: TEXT, ...RANGE_KEY },
      columns: ESTIMATE,
      options: described('per-table range size estimates'),
      contents: perTable(node, (table) => [
        ...estimates(node, table, 'primary'),
        ...estimates(node, table, 'local_primary'),
      ]),
    },
    {
      // Its `table_name` holds the keyspace, as in Cassandra.
      name: 'IndexInfo',
      key: { table_name: TEXT, index_name: TEXT },
      columns: { value: BLOB },
      options: described('built column indexes'),
      contents: perKeyspace(node, (table) =>
        table.indexes.filter((index) => isBuilt(node, table, index)).map(({ name }) => ({ index_name: name })),
      ),
    },
    {
      name: 'built_views',
      key: { keyspace_name: TEXT, view_name: TEXT },
      columns: { status_replicated: BOOLEAN },
      options: described('built views'),
      contents: perKeyspace(node, ({ name, view }) =>
        !view || node.metadata.state.views?.[view.incarnation] === undefined
          ? []
          : [{ view_name: name, status_replicated: true }],
      ),
    },
  ];
}

/** For the `system_views` keyspace. */
export function virtualTables(node: Node, settings: object): SystemTableSpec[] {
  return [
    {
      name: 'disk_usage',
      key: TABLE_KEY,
      partitionColumns: 2,
      columns: { mebibytes: BIGINT },
      options: {},
      contents: perTable(node, (table) => [{ mebibytes: Math.ceil(node.store.usage(table).diskBytes / 2 ** 20) }]),
    },
    {
      name: 'sai_column_indexes',
      key: { keyspace_name: TEXT, index_name: TEXT },
      columns: {
        analyzer: TEXT,
        column_name: TEXT,
        is_building: BOOLEAN,
        is_queryable: BOOLEAN,
        is_string: BOOLEAN,
        table_name: TEXT,
      },
      options: { comment: 'Storage-attached column index metadata' },
      contents: perKeyspace(node, (table) =>
        table.indexes.filter(({ kind }) => kind === 'sai').map((index) => indexRow(node, table, index)),
      ),
    },
    {
      name: 'settings',
      key: { name: TEXT },
      columns: { value: TEXT },
      options: { comment: 'current settings' },
      contents: settingRows(settings),
    },
  ];
}

function perTable(node: Node, rows: (table: Table) => Row[]): Contents<Table> {
  return {
    version: () => ({}),
    sources: () => node.topology.tables.values(),
    prefix: ({ keyspace, name }) => [keyspace, name],
    // A long read pauses, and the table may go meanwhile.
    rows: (table) => (table.id in node.metadata.state.numbers ? rows(table) : []),
  };
}

function perKeyspace(node: Node, rows: (table: Table) => Row[]): Contents<Keyspace> {
  const each = perTable(node, rows);
  return {
    version: () => ({}),
    sources: () => node.metadata.state.schema.keyspaces.values(),
    prefix: ({ name }) => [name],
    rows: ({ tables }) => [...tables.values()].flatMap((table) => each.rows(table)),
  };
}

function settingRows(settings: object): Contents<[string, unknown]> {
  const entries = Object.entries(settings);
  return {
    version: () => entries,
    sources: () => entries,
    prefix: ([name]) => [name.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)],
    rows: ([, value]) => [{ value: typeof value === 'string' ? value : JSON.stringify(value) }],
  };
}

function isBuilt({ store }: Node, table: Table, { id }: Index): boolean {
  return store.usage(table).readyIndexes.includes(id);
}

function indexRow(node: Node, table: Table, index: Index): Row {
  const { type } = table.columnsByName.get(index.column)!;
  const term =
    index.target === 'keys' ? subtypesOf(type)[0] : index.target === 'values' ? subtypesOf(type).at(-1)! : type;
  const { caseSensitive, normalize, ascii } = analysisOf(index);
  const analyses = !caseSensitive || normalize || ascii;
  return {
    index_name: index.name,
    table_name: table.name,
    column_name: index.column,
    analyzer: analyses
      ? `NonTokenizingAnalyzer{caseSensitive=${caseSensitive}, normalized=${normalize}, ascii=${ascii}}`
      : 'NoOpAnalyzer{}',
    is_building: !isBuilt(node, table, index),
    // Until it is built, its queries scan the table.
    is_queryable: true,
    is_string: term.cql === 'text' || term.cql === 'ascii',
  };
}

/** Tokens are hashes, so what the node holds is spread evenly over the ranges that it replicates. */
function estimates(node: Node, table: Table, type: 'primary' | 'local_primary'): Row[] {
  const { self, topology } = node;
  const { ring } = topology;
  const { replication } = node.metadata.state.schema.keyspaces.get(table.keyspace)!;
  const { partitions, diskBytes, memoryBytes } = node.store.usage(table);
  const held = rangesWhere(ring, (token) => ring.replicas(token, replication).includes(self));
  const heldWidth = held.reduce((sum, range) => sum + widthOf(range), 0);
  const home = new Ring(ring.members.filter(({ datacenter }) => datacenter === self.datacenter));
  const primary =
    type === 'primary'
      ? rangesWhere(ring, (token) => ring.replicas(token, replication)[0] === self)
      : rangesWhere(home, (token) => self.tokens.includes(String(token)));
  return primary.map((range) => ({
    range_type: type,
    range_start: String(range.start),
    range_end: String(range.end),
    mean_partition_size: partitions === 0 ? 0 : Math.ceil((diskBytes + memoryBytes) / partitions),
    partitions_count: heldWidth === 0 ? 0 : Math.round((partitions * widthOf(range)) / heldWidth),
  }));
}

/** The ranges whose last token passes. The one that wraps around is cut in two at the least token. */
function rangesWhere({ tokens }: Ring, test: (token: bigint) => boolean): TokenRange[] {
  return tokens.flatMap(({ token: end }, i) => {
    if (!test(end)) return [];
    const start = tokens.at(i - 1)!.token;
    return i > 0
      ? [{ start, end }]
      : [
          { start, end: MIN_TOKEN },
          { start: MIN_TOKEN, end },
        ];
  });
}

function widthOf({ start, end }: TokenRange): number {
  return Number((end - start + RING_WIDTH) % RING_WIDTH);
}
