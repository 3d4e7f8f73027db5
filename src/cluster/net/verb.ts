/** The kinds of request that nodes make of each other. Each is declared beside the code that handles it. */
import { ClusterError } from '../../base/errors.ts';
import type { Eventually } from '../../base/eventually.ts';
import { Slice } from '../../base/slice.ts';
import type { Span } from '../../rows/keys.ts';

/** Arguments travel as JSON, and rows as the bytes beside them. */
export interface Message<T> {
  readonly value: T;
  readonly bytes: Slice;
}

/** `from` is a member's id. */
export type Handler<A, R> = (args: A, bytes: Slice, from: string) => Eventually<Message<R>>;

export interface Verb<A, R> {
  readonly name: string;
  readonly timeoutMs: number;
  /** Refused from a node that has missed a change of placement. */
  readonly fenced: boolean;
  /** Only carries the types. */
  readonly handler?: Handler<A, R>;
}

export const NOTHING = new Slice();
export const DONE: Message<null> = { value: null, bytes: NOTHING };

export function answer<T>(value: T, bytes = NOTHING): Message<T> {
  return { value, bytes };
}

/** A request that got no answer, or none in time. */
export class SilenceError extends ClusterError {}

/** A replica that cannot serve a request just now. Like silence, it tells a client to try again. */
export class RefusalError extends SilenceError {}

export type SpanJson = readonly [from: string, to: string];

export function spansToJson(spans: readonly Span[]): SpanJson[] {
  return spans.map(({ from, to }) => [from.toBuffer().toString('base64'), to.toBuffer().toString('base64')]);
}

export function spansFromJson(spans: readonly SpanJson[]): Span[] {
  return spans.map(([from, to]) => ({
    from: Slice.of(Buffer.from(from, 'base64')),
    to: Slice.of(Buffer.from(to, 'base64')),
  }));
}
