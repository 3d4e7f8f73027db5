/** The traces of the latest traced requests, in memory. A trace can be read from the moment that it ends. */
import type { Env } from '../env/env.ts';
import type { Trace } from '../query/api.ts';
import { freshTimeuuid } from '../schema/ids.ts';

const MAX_TRACES = 1000;
const MAX_TOTAL_CHARS = 4 * 1024 * 1024;
const MAX_EVENTS = 1000;
const MAX_TEXT_CHARS = 2048;
/** What an event or parameter counts for beyond its text. */
const OVERHEAD_CHARS = 64;

export interface TracedRequest {
  /** The client's IP address. */
  readonly client: string;
  /** The id of the role that asked, if it had to log in. */
  readonly owner?: string;
  /** Such as `Execute CQL3 query`. */
  readonly request: string;
  readonly parameters: Readonly<Record<string, string>>;
}

export interface TraceSession extends Trace {
  /** A timeuuid, which the response carries. */
  readonly id: Buffer;
  /** Call it before the response is sent, since the client then reads the trace. */
  end(): void;
}

export interface TraceEvent {
  readonly activity: string;
  readonly elapsedMicros: number;
}

export interface EndedTrace extends TracedRequest {
  readonly id: Buffer;
  readonly durationMicros: number;
  readonly events: readonly TraceEvent[];
}

export class Traces {
  /** Oldest first, and replaced at every change. */
  ended: readonly EndedTrace[] = [];
  private totalChars = 0;

  constructor(private readonly env: Pick<Env, 'clock' | 'random'>) {}

  begin({ client, owner, request, parameters }: TracedRequest): TraceSession {
    const { clock } = this.env;
    const startedMs = clock.elapsedMs();
    const elapsedMicros = () => Math.round((clock.elapsedMs() - startedMs) * 1000);
    const id = freshTimeuuid(this.env);
    const events: TraceEvent[] = [];
    const shortened = Object.fromEntries(Object.entries(parameters).map(([name, text]) => [name, shorten(text)]));
    return {
      id,
      event(activity) {
        if (events.length < MAX_EVENTS) events.push({ activity: shorten(activity), elapsedMicros: elapsedMicros() });
      },
      end: () =>
        this.keep({
          id,
          client,
          owner,
          request,
          parameters: shortened,
          durationMicros: elapsedMicros(),
          events: [...events],
        }),
    };
  }

  private keep(trace: EndedTrace): void {
    const ended = [...this.ended, trace];
    this.totalChars += charsOf(trace);
    while (ended.length > MAX_TRACES || this.totalChars > MAX_TOTAL_CHARS) this.totalChars -= charsOf(ended.shift()!);
    this.ended = ended;
  }
}

/** Copies what it keeps, because a slice of a string holds on to the whole. */
function shorten(text: string): string {
  return text.length <= MAX_TEXT_CHARS ? text : `${Buffer.from(text.slice(0, MAX_TEXT_CHARS)).toString()}...`;
}

function charsOf({ events, parameters }: EndedTrace): number {
  const texts = [...events.map((event) => event.activity), ...Object.values(parameters)];
  return texts.reduce((sum, text) => sum + text.length + OVERHEAD_CHARS, 0);
}
