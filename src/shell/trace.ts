/** Fetches a request's trace, and prints it as a table. */
import { setTimeout } from 'node:timers/promises';
import type { Client } from '../client/client.ts';
import { padded } from '../types/calendar.ts';
import { TEXT, UUID } from '../types/types.ts';
import { millisOfTimeuuid } from '../types/uuids.ts';
import { UsageError } from './failures.ts';
import { gridOf, jsonLines, tableText } from './layout.ts';
import type { Session } from './session.ts';
import { dateTimeText } from './values.ts';

const COLUMNS = ['activity', 'timestamp', 'source', 'source_elapsed', 'client'].map((name) => ({ name, type: TEXT }));
/** Cassandra writes a trace after it has answered. */
const WAITS_MS = [5, 20, 75, 200, 700, 2000];

interface TraceSession {
  readonly request: string;
  readonly started_at: number;
  readonly coordinator: string;
  readonly client: string | null;
  readonly duration: number | null;
}

interface TraceEvent {
  readonly event_id: string;
  readonly activity: string;
  readonly thread: string;
  readonly source: string;
  readonly source_elapsed: number | null;
}

export async function printTrace(session: Session, id: string): Promise<void> {
  const { request, started_at, coordinator, client, duration } = await finishedSession(session.client, id);
  const events = await session.client.records<TraceEvent>(
    `SELECT * FROM system_traces.events WHERE session_id = ${id}`,
  );
  const row = (activity: string, micros: number, source: string, elapsed: number | null) => {
    const time = dateTimeText(Math.floor(micros / 1000)) + padded(micros % 1000, 3);
    return [activity, time, source, String(elapsed ?? '--'), client ?? 'null'].map((text) => TEXT.encode(text));
  };
  const rows = [
    row(request, started_at * 1000, coordinator, 0),
    ...events.map(({ activity, thread, event_id, source, source_elapsed }) =>
      row(`${activity} [${thread}]`, millisOfTimeuuid(UUID.parse(event_id)) * 1000, source, source_elapsed),
    ),
    ...(duration === null ? [] : [row('Request complete', started_at * 1000 + duration, coordinator, duration)]),
  ];
  if (session.presentation.json) return session.write(jsonLines({ columns: COLUMNS, rows }));
  const table = tableText(gridOf({ columns: COLUMNS, rows }, session.colored), true);
  await session.write(`\nTracing session: ${id}\n\n${table}${session.user ? '\n' : ''}\n`);
}

/** If its end is not recorded in time, what there is of it. */
async function finishedSession(client: Client, id: string): Promise<TraceSession> {
  for (let attempt = 0; ; attempt++) {
    const found = (
      await client.records<TraceSession>(`SELECT * FROM system_traces.sessions WHERE session_id = ${id}`)
    ).find(({ request }) => request);
    if (found && (found.duration !== null || attempt === WAITS_MS.length)) return found;
    if (attempt === WAITS_MS.length) throw new UsageError(`Session ${id} wasn't found.`);
    await setTimeout(WAITS_MS[attempt]);
  }
}
