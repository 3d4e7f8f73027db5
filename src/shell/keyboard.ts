/** Lines from the person at the terminal, with editing, and a history of whole statements that outlasts the shell. */
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface, type Interface } from 'node:readline';
import { Writable } from 'node:stream';
import { messageOf } from '../base/errors.ts';
import { secretStart } from '../cql/secrets.ts';
import type { Streams, User } from './session.ts';

const HISTORY_SIZE = 1000;

export interface KeyboardOptions {
  readonly historyFile?: string;
  readonly complete?: (line: string) => Promise<[string[], string]>;
  /** Called on Ctrl-C. */
  readonly interrupt?: () => void;
}

export class Keyboard implements User {
  /** The latest first. */
  readonly history: string[] = [];
  private readonly readline: Interface;
  /** Lines that were typed or pasted ahead. */
  private readonly typed: string[] = [];
  private waiter: ((line: string | undefined) => void) | undefined;
  private historyFile: string | undefined;
  /** How many entries of the history are whole statements. */
  private known: number;
  private hidden = false;
  private ended = false;

  constructor(
    private readonly streams: Streams,
    { historyFile, complete, interrupt }: KeyboardOptions = {},
  ) {
    const { stdin, stdout } = streams;
    this.historyFile = historyFile;
    this.withHistoryFile((path) => this.load(path));
    const screen = new Writable({
      write: (chunk: Buffer, _, done) => {
        if (!this.hidden) stdout.write(chunk);
        done();
      },
    });
    Object.defineProperty(screen, 'columns', { get: (): unknown => Reflect.get(stdout, 'columns') });
    this.readline = createInterface({
      input: stdin,
      output: screen,
      terminal: stdin.isTTY === true,
      history: this.history,
      historySize: HISTORY_SIZE + 1,
      completer(line: string, done: (error: null, result: [string[], string]) => void) {
        const none: [string[], string] = [[], line];
        void (complete?.(line).catch(() => none) ?? Promise.resolve(none)).then((result) => done(null, result));
      },
    });
    // Readline adds each line, be it a password or half a statement.
    this.known = this.history.length;
    this.readline.on('history', (lines: string[]) => void lines.splice(0, lines.length - this.known));
    this.readline.on('line', (line) => (this.waiter ? this.answer(line) : this.typed.push(line)));
    this.readline.on('close', () => {
      this.ended = true;
      this.answer(undefined);
    });
    this.readline.on('SIGINT', () => {
      this.typed.length = 0;
      this.readline.write(null, { ctrl: true, name: 'e' });
      this.readline.write(null, { ctrl: true, name: 'u' });
      stdout.write('\n');
      interrupt?.();
      this.answer(undefined);
    });
  }

  /** Whether Ctrl-D was pressed, and every line before it has been taken. */
  get isExhausted(): boolean {
    return this.ended && this.typed.length === 0;
  }

  ask(prompt: string): Promise<string | undefined> {
    if (this.typed.length > 0 || this.ended) return Promise.resolve(this.typed.shift());
    this.readline.setPrompt(prompt);
    this.readline.prompt(true);
    return new Promise((resolve) => (this.waiter = resolve));
  }

  async askSecret(prompt: string): Promise<string | undefined> {
    this.streams.stderr.write(prompt);
    this.hidden = true;
    const secret = await this.ask('');
    this.hidden = false;
    this.streams.stderr.write('\n');
    return secret;
  }

  remember(statement: string): void {
    const entry = statement.replace(/\n\s*/g, ' ');
    if (entry === this.history[0] || /^login\b/i.test(entry) || secretStart(entry) !== undefined) return;
    this.history.unshift(entry);
    this.history.splice(HISTORY_SIZE);
    this.known = this.history.length;
    this.withHistoryFile((path) => appendFileSync(path, `${entry}\n`));
  }

  close(): void {
    this.readline.close();
  }

  private answer(line: string | undefined): void {
    const { waiter } = this;
    this.waiter = undefined;
    waiter?.(line);
  }

  private load(path: string): void {
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean).slice(-HISTORY_SIZE) : [];
    this.history.push(...lines.toReversed());
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, lines.map((line) => `${line}\n`).join(''), { mode: 0o600 });
  }

  private withHistoryFile(use: (path: string) => void): void {
    try {
      if (this.historyFile !== undefined) use(this.historyFile);
    } catch (error) {
      this.historyFile = undefined;
      this.streams.stderr.write(`Warning: history will not be saved: ${messageOf(error)}\n`);
    }
  }
}
