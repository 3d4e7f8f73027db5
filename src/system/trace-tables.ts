/** The tables of `system_traces`, which `cqlsh` and the drivers read after a traced request. */
import { MAX_INT } from '../schema/setting.ts';
import { INET, INT, mapOf, TEXT, TIMESTAMP, TIMEUUID, UUID } from '../types/types.ts';
import { millisOfTimeuuid, TICKS_PER_MS, timeuuidAt } from '../types/uuids.ts';
import type { Endpoint } from './node-tables.ts';
import type { Contents, Row, SystemTableSpec } from './system-table.ts';
import type { EndedTrace, Traces } from './traces.ts';

const TICKS_PER_MICRO = 10;

export function traceTables(traces: Pick<Traces, 'ended'>, endpoint: () => Endpoint): SystemTableSpec[] {
  const perTrace = (rows: (trace: EndedTrace, node: Endpoint) => Row[]): Contents<EndedTrace> => ({
    version: () => traces.ended,
    sources: () => traces.ended,
    prefix: (trace) => [UUID.decode(trace.id)],
    rows: (trace) => rows(trace, endpoint()),
  });
  return [
    {
      name: 'sessions',
      key: { session_id: UUID },
      columns: {
        client: INET,
        command: TEXT,
        coordinator: INET,
        coordinator_port: INT,
        duration: INT,
        parameters: mapOf(TEXT, TEXT),
        request: TEXT,
        started_at: TIMESTAMP,
      },
      options: { comment: 'tracing sessions', gc_grace_seconds: 0 },
      contents: perTrace((trace, node) => [sessionRow(trace, node)]),
    },
    {
      name: 'events',
      key: { session_id: UUID, event_id: TIMEUUID },
      columns: { activity: TEXT, source: INET, source_elapsed: INT, source_port: INT, thread: TEXT },
      options: { comment: 'tracing events', gc_grace_seconds: 0 },
      contents: perTrace(eventRows),
    },
  ];
}

function sessionRow(trace: EndedTrace, node: Endpoint): Row {
  return {
    client: trace.client,
    command: 'QUERY',
    coordinator: node.address,
    coordinator_port: node.port,
    duration: asInt(trace.durationMicros),
    parameters: Object.entries(trace.parameters),
    request: trace.request,
    started_at: millisOfTimeuuid(trace.id),
  };
}

function eventRows({ id, events }: EndedTrace, node: Endpoint): Row[] {
  const startTicks = BigInt(millisOfTimeuuid(id)) * TICKS_PER_MS;
  return events.map(({ activity, elapsedMicros }, position) => {
    // The position keeps the events of one microsecond apart, and in order.
    const ticks = startTicks + BigInt(elapsedMicros * TICKS_PER_MICRO + position);
    return {
      event_id: TIMEUUID.decode(timeuuidAt(ticks, id.subarray(8))),
      activity,
      source: node.address,
      source_elapsed: asInt(elapsedMicros),
      source_port: node.port,
      thread: 'main',
    };
  });
}

function asInt(micros: number): number {
  return Math.min(micros, MAX_INT);
}
