/** What the protocol needs from tracing, and how it describes a traced request. */
import { withoutSecrets } from '../cql/secrets.ts';
import type { Trace } from '../query/api.ts';
import type { QueryParameters } from './parameters.ts';

export interface TraceSession extends Trace {
  /** A timeuuid. */
  readonly id: Buffer;
  end(): void;
}

export interface Tracer {
  begin(start: { client: string; owner?: string; request: string; parameters: Record<string, string> }): TraceSession;
}

export function describeRequest(parameters: QueryParameters | undefined, query?: string): Record<string, string> {
  return {
    ...(parameters && { consistency_level: parameters.consistency }),
    ...(parameters?.pageSize && { page_size: String(parameters.pageSize) }),
    ...(query !== undefined && { query: withoutSecrets(query) }),
  };
}
