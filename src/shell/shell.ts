/** `cenotaph shell`: the way in to this folder. */
import { Client } from '../client/client.ts';
import type { Endpoint } from '../client/connection.ts';
import { quoteIdentifier } from '../types/identifier.ts';
import { endCapture } from './commands.ts';
import { Exit, failureText } from './failures.ts';
import { runFile, runScript } from './script.ts';
import { type Presentation, Session, type Streams } from './session.ts';
import { linesOf, textOf } from './text-input.ts';

export interface ShellOptions extends Presentation {
  readonly endpoint: Endpoint;
  readonly keyspace?: string;
  readonly execute?: string;
  readonly file?: string;
  /** Whether to prompt, where neither of those two is given. */
  readonly interactive: boolean;
  readonly historyFile?: string;
}

/** Returns the exit code. */
export async function runShell(options: ShellOptions, streams: Streams): Promise<number> {
  let session: Session | undefined;
  try {
    session = new Session(await Client.connect(options.endpoint), streams, options);
    const { keyspace } = options;
    if (keyspace !== undefined) {
      await session.client.query(`USE ${/^(\w+|"\w+")$/.test(keyspace) ? keyspace : quoteIdentifier(keyspace)}`);
    }
    await run(session, options);
    await endCapture(session);
    return session.failed && !session.user ? Exit.FAILED : Exit.OK;
  } catch (error) {
    streams.stderr.write(`${failureText(error)}\n`);
    return Exit.NOT_STARTED;
  } finally {
    session?.client.close();
  }
}

async function run(session: Session, { execute, file, interactive, historyFile, encoding }: ShellOptions) {
  if (file !== undefined) return runFile(session, file);
  if (execute === undefined && interactive) return (await import('./interactive.ts')).interact(session, historyFile);
  // Not touched before it is needed, since opening it costs time.
  const stdin = { [Symbol.asyncIterator]: () => session.streams.stdin[Symbol.asyncIterator]() };
  const lines = linesOf(textOf(stdin, encoding, '--encoding'));
  if (execute === undefined) return runScript(session, { name: '<stdin>', lines });
  await runScript(session, {
    name: '<stdin>',
    lines: linesOf([execute]),
    input: async () => (await lines.next()).value,
  });
  await lines.return(undefined);
}
