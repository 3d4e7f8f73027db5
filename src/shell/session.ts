/** What a shell remembers between statements, and where its output goes. */
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import type { Consistency } from '../base/consistency.ts';
import type { Client, RequestOptions } from '../client/client.ts';
import { inRed } from './layout.ts';

export const DEFAULT_PAGE_SIZE = 100;

export interface Streams {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: Writable & { readonly isTTY?: boolean };
  readonly stderr: Writable & { readonly isTTY?: boolean };
}

/** The person at the keyboard. Each question gives undefined if they decline. */
export interface User {
  readonly history: readonly string[];
  ask(prompt: string): Promise<string | undefined>;
  askSecret(prompt: string): Promise<string | undefined>;
}

export interface Presentation {
  readonly color: boolean;
  readonly json: boolean;
  /** Of scripts. */
  readonly encoding: string;
}

export class Session {
  consistency: Consistency = 'ONE';
  serialConsistency: Consistency = 'SERIAL';
  paging = true;
  pageSize = DEFAULT_PAGE_SIZE;
  tracing = false;
  expand = false;
  capture: { readonly path: string; readonly file: Writable } | undefined;
  /** Absent while a script runs. */
  user: User | undefined;
  /** Ctrl-C aborts it, and long commands look at it between pages. */
  interruption = new AbortController();
  /** `file:line:` of the running statement, in a script. */
  place = '';
  sourceDepth = 0;
  failed = false;
  exited = false;

  constructor(
    public client: Client,
    readonly streams: Streams,
    readonly presentation: Presentation,
  ) {}

  get requestOptions(): RequestOptions {
    const { consistency, serialConsistency, tracing } = this;
    return { consistency, serialConsistency, tracing, pageSize: this.paging ? this.pageSize : undefined };
  }

  get colored(): boolean {
    return this.presentation.color && !this.capture;
  }

  /** Writes results, which `CAPTURE` diverts. */
  async write(text: string | Buffer): Promise<void> {
    const out = this.capture?.file ?? this.streams.stdout;
    if (out.errored) throw out.errored;
    if (!out.write(text)) await once(out, 'drain');
  }

  /** A line from the shell itself. It stays out of the way of JSON. */
  say(line: string): void {
    (this.presentation.json ? this.streams.stderr : this.streams.stdout).write(`${line}\n`);
  }

  warn(line: string): void {
    this.streams.stderr.write(`${line}\n`);
  }

  fail(message: string, place = this.place): void {
    this.failed = true;
    this.warn(this.presentation.color ? inRed(place + message) : place + message);
  }
}
