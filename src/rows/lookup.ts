/**
 * What a read asks of a table's indexes, and what they answer. Terms and keys are latin1 strings of their ordered
 * forms, so `<` compares them and they travel as JSON.
 */
import type { Slice } from '../base/slice.ts';
import type { Writer } from '../base/writer.ts';

/** `index` is an index's id. */
export type Probe = { readonly index: string } & (
  | { readonly kind: 'term'; readonly term: string }
  /** The terms from `from` up to, but not including, `to`. */
  | { readonly kind: 'range'; readonly from: string; readonly to: string }
);

export interface Nearest {
  readonly kind: 'nearest';
  readonly index: string;
  readonly vector: string;
  readonly count: number;
}

/** Lets a read pass over rows. It may still be given any row of its spans, so its filters have the last word. */
export type Lookup = { readonly kind: 'match'; readonly probes: readonly Probe[] } | Nearest;

export type TextSpan = readonly [from: string, to: string];

/** Every row before `through` that a lookup wants is in one of the `spans`. */
export interface Candidates {
  readonly spans: readonly TextSpan[];
  readonly through: string;
  /** How many postings turned out to be stale. */
  readonly stale?: number;
  /** Why the spans are not narrowed, if they are not. */
  readonly unaided?: string;
}

/** Appended to a term or a key, it bounds all that starts with it. */
export const PAST = '\xff';

export function textOf(bytes: Slice): string {
  return bytes.toBuffer().toString('latin1');
}

export function writeText(text: string, out: Writer): void {
  const at = out.reserve(text.length);
  const { bytes } = out;
  for (let i = 0; i < text.length; i++) bytes[at + i] = text.charCodeAt(i);
}

export function cutText(text: string, out: Writer): Slice {
  writeText(text, out);
  return out.cut();
}
