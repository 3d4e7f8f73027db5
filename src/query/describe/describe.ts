/** Plans `DESCRIBE`. A page is an offset into the elements of one schema version. */
import { InvalidRequestError } from '../../base/errors.ts';
import { Writer } from '../../base/writer.ts';
import type { Member } from '../../cluster/metadata/state.ts';
import { Ring } from '../../cluster/ring/ring.ts';
import type { Describe, DescribeSubject } from '../../cql/ast.ts';
import { nextTurn } from '../../env/clock.ts';
import { formatAddress } from '../../env/network.ts';
import type { DataType } from '../../types/data-type.ts';
import { quoteIdentifier } from '../../types/identifier.ts';
import { listOf, mapOf, TEXT } from '../../types/types.ts';
import type { ColumnSpec } from '../api.ts';
import type { Plan, PlanContext } from '../context.ts';
import { elementsOf, keyspaceNamed } from './elements.ts';
import { rowsResult, writeRow } from './rows.ts';
import { visibleElements } from './visibility.ts';

const LISTINGS: readonly DescribeSubject['kind'][] = ['keyspaces', 'tables', 'types', 'functions', 'aggregates'];
/** Other requests get a turn after this many bytes of a page. */
const SLICE_BYTES = 32 * 1024;

export function planDescribe({ subject, withInternals }: Describe, context: PlanContext): Plan {
  if (subject.kind === 'cluster') return planCluster(context);
  const listing = LISTINGS.includes(subject.kind);
  const columns = ['keyspace_name', 'type', 'name', ...(listing ? [] : ['create_statement'])].map((name) => spec(name));
  return {
    columns,
    async execute({ options: { pageSize, pagingState, user } }) {
      const { version } = context.coordinator.schema;
      const start = pagingState ? offsetOf(pagingState, version) : 0;
      const elements = visibleElements(elementsOf(subject, context), 'name' in subject, user, context);
      const end = pageSize > 0 ? start + pageSize : Infinity;
      const page = elements.slice(start, end);
      const out = new Writer();
      let sliceBytes = 0;
      for (const element of page) {
        const names = [quoteIdentifier(element.keyspace), element.type, quoteIdentifier(element.name)];
        sliceBytes += writeRow(columns, listing ? names : [...names, element.statement(withInternals)], out);
        if (sliceBytes < SLICE_BYTES) continue;
        sliceBytes = 0;
        await nextTurn(context.env.clock);
      }
      const next = end < elements.length ? Buffer.from(`${version}/${end}`) : undefined;
      return { kind: 'rows', columns, rowCount: page.length, rows: out.cut(), pagingState: next };
    },
  };
}

function offsetOf(pagingState: Buffer, currentVersion: string): number {
  const match = /^([\w-]+)\/(\d{1,9})$/.exec(pagingState.toString());
  if (!match) throw new InvalidRequestError('Invalid paging state.');
  if (match[1] === currentVersion) return Number(match[2]);
  throw new InvalidRequestError(
    'The schema has changed since the previous page of the DESCRIBE statement result. Please retry the DESCRIBE statement.',
  );
}

/** Within a user keyspace, it also says who holds each token range. */
function planCluster(context: PlanContext): Plan {
  const ownership = context.keyspace !== undefined && !context.isSystem(context.keyspace);
  const columns = [spec('cluster'), spec('partitioner'), spec('snitch')];
  if (ownership) columns.push(spec('range_ownership', mapOf(TEXT, listOf(TEXT), true)));
  return {
    columns,
    execute() {
      const { clusterName, members } = context.coordinator;
      const row: unknown[] = [clusterName, 'Murmur3Partitioner', 'SimpleSnitch'];
      if (ownership) {
        const { replication } = keyspaceNamed(undefined, context);
        const ring = new Ring(members.filter(({ status }) => status !== 'joining'));
        row.push(ring.tokens.map(({ token }) => [String(token), ring.replicas(token, replication).map(addressOf)]));
      }
      return rowsResult(columns, [row]);
    },
  };
}

function addressOf(member: Member): string {
  return `/${formatAddress(member)}`;
}

function spec(name: string, type: DataType = TEXT): ColumnSpec {
  return { keyspace: 'system', table: 'describe', name, type };
}
