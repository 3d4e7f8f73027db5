/** The command behind the console's query box: one traced statement, and a page of its rows as text. */
import * as v from 'valibot';
import { CONSISTENCY_LEVELS } from '../../base/consistency.ts';
import { ClientError } from '../../base/errors.ts';
import { viewOf } from '../../base/slice.ts';
import { BodyReader } from '../../protocol/body-reader.ts';
import { mapInTurns } from '../../diagnostics/turns.ts';
import type { Clock } from '../../env/clock.ts';
import type { Result, RowsResult } from '../../query/api.ts';
import { type TraceEvent, Traces } from '../../system/traces.ts';
import type { DataType } from '../../types/data-type.ts';
import { isBlank } from '../../types/native.ts';
import { command } from '../module.ts';
import type { AdminServices } from '../services.ts';

const PAGE_ROWS = 100;
const MAX_VALUE_CHARS = 2000;

interface Outcome {
  /** Empty unless the statement returns rows. */
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly rows: readonly (readonly (string | null)[])[];
  /** To be given back as `page`. */
  readonly nextPage?: string;
  /** The one that a `USE` chose. */
  readonly keyspace?: string;
  readonly warnings: readonly string[];
  /** A failure is an answer, so that it comes with its trace. */
  readonly error?: string;
}

export interface QueryAnswer extends Outcome {
  readonly events: readonly TraceEvent[];
  readonly durationMicros: number;
}

const NOTHING: Outcome = { columns: [], rows: [], warnings: [] };

export function queryCommand({ engine, env }: AdminServices) {
  return command({
    // The role's own permissions decide what the statement may do.
    access: 'read',
    takes: {
      cql: v.string(),
      keyspace: v.optional(v.string()),
      consistency: v.optional(v.picklist(CONSISTENCY_LEVELS)),
      page: v.optional(v.pipe(v.string(), v.base64())),
    },
    async run({ cql, keyspace, consistency = 'ONE', page }, { caller }): Promise<QueryAnswer> {
      const traces = new Traces(env);
      const trace = traces.begin({ client: '', request: '', parameters: {} });
      let outcome: Result | ClientError;
      try {
        const statement = engine.plan(cql, keyspace);
        trace.event('Parsed and planned');
        outcome = await statement.execute({
          consistency,
          values: [],
          names: undefined,
          pageSize: PAGE_ROWS,
          pagingState: page === undefined ? undefined : Buffer.from(page, 'base64'),
          timestamp: undefined,
          nowSeconds: undefined,
          trace,
          user: caller.user,
        });
      } catch (error) {
        if (!(error instanceof ClientError)) throw error;
        outcome = error;
      }
      trace.event(outcome instanceof ClientError ? 'Request failed' : 'Request complete');
      trace.end();
      const [{ events, durationMicros }] = traces.ended;
      return { ...(await describe(outcome, env.clock)), events, durationMicros };
    },
  });
}

async function describe(result: Result | ClientError, clock: Clock): Promise<Outcome> {
  if (result instanceof ClientError) return { ...NOTHING, error: result.message };
  const { warnings = [] } = result;
  if (result.kind === 'keyspace') return { ...NOTHING, warnings, keyspace: result.keyspace };
  if (result.kind !== 'rows') return { ...NOTHING, warnings };
  return {
    columns: result.columns.map(({ name, type }) => ({ name, type: type.cql })),
    rows: await rowsOf(result, clock),
    nextPage: result.pagingState?.toString('base64'),
    warnings,
  };
}

function rowsOf({ columns, rowCount, rows }: RowsResult, clock: Clock): Promise<Outcome['rows']> {
  const bytes = rows.toBuffer();
  const reader = new BodyReader(bytes, viewOf(bytes), 0, bytes.length);
  const values = Array.from({ length: rowCount }, () => columns.map(() => reader.bytes()));
  return mapInTurns(clock, values, (row) => row.map((value, i) => textOf(columns[i].type, value)));
}

function textOf(type: DataType, value: Buffer | undefined): string | null {
  if (value === undefined) return null;
  if (isBlank(type, value)) return '';
  const text = type.kind === 'native' && type.cql !== 'blob' ? type.format(value) : type.toLiteral(value);
  return text.length > MAX_VALUE_CHARS ? `${text.slice(0, MAX_VALUE_CHARS)}… (${value.length} bytes in all)` : text;
}
