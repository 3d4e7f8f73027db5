/** Runs statements in order. One that fails is reported with its line, and the rest still run. */
import { ConnectionError } from '../client/errors.ts';
import { Window } from '../client/window.ts';
import { runCommand } from './commands.ts';
import { failureText, UsageError } from './failures.ts';
import { printWarnings, runQuery } from './queries.ts';
import type { Session } from './session.ts';
import { Splitter } from './splitter.ts';
import { linesOf, type NextLine, openBytes, textOf } from './text-input.ts';

const MAX_SOURCE_DEPTH = 32;
const WRITES_IN_FLIGHT = 128;

export interface Script {
  readonly name: string;
  readonly lines: AsyncGenerator<string, undefined>;
  /** Set for `-e`, whose last statement needs no semicolon and whose `COPY FROM STDIN` reads from here. */
  readonly input?: NextLine;
}

export async function runStatement(session: Session, text: string, nextLine: NextLine): Promise<void> {
  try {
    const isCommand = await runCommand({ session, text, nextLine, runFile: (path) => runFile(session, path) });
    if (!isCommand) await runQuery(session, text);
  } catch (error) {
    report(session, error, session.place);
  }
}

export async function runFile(session: Session, path: string): Promise<void> {
  if (session.sourceDepth === MAX_SOURCE_DEPTH) {
    throw new UsageError(`SOURCE may nest at most ${MAX_SOURCE_DEPTH} files. Does '${path}' run itself?`);
  }
  const lines = linesOf(textOf(await openBytes(path), session.presentation.encoding, '--encoding'));
  const { user, place } = session;
  session.user = undefined;
  session.sourceDepth++;
  await runScript(session, { name: path, lines });
  session.sourceDepth--;
  Object.assign(session, { user, place });
}

export async function runScript(session: Session, { name, lines, input }: Script): Promise<void> {
  const splitter = new Splitter();
  const { signal } = session.interruption;
  const writes = new Window<() => void | Promise<void>>(WRITES_IN_FLIGHT, (print) => print());
  let lineNumber = 0;
  const nextLine = async () => {
    const { value } = await lines.next();
    lineNumber++;
    return value;
  };
  const run = async (text: string, line: number) => {
    if (session.exited || signal.aborted) return;
    const place = `${name}:${line}:`;
    if (!session.tracing && isOrderFree(text)) {
      const outcome = session.client.query(text, session.requestOptions).then(
        ({ warnings }) =>
          () =>
            printWarnings(session, warnings),
        (error: unknown) => () => report(session, error, place),
      );
      return writes.add(outcome, text.length);
    }
    await writes.drain();
    if (signal.aborted) return;
    session.place = place;
    await runStatement(session, text, input ?? nextLine);
  };
  try {
    for (let source; !session.exited && !signal.aborted && (source = await nextLine()) !== undefined;) {
      for (const { text, line } of splitter.push(source, lineNumber)) await run(text, line);
    }
    const rest = session.exited || signal.aborted ? undefined : splitter.takeRest();
    if (rest && input) await run(rest.text, rest.line);
    await writes.drain();
    // It is not run, since a file that was cut short may have lost the end of a WHERE clause.
    if (rest && !input) {
      session.fail(
        'Incomplete statement at end of file: a semicolon or a closing quote is missing',
        `${name}:${rest.line}:`,
      );
    }
  } catch (error) {
    await writes.drain();
    session.fail(failureText(error), `${name}:${lineNumber + 1}:`);
  } finally {
    await lines.return(undefined);
  }
}

/**
 * Whether the statement is a write that need not wait for those before it, because the client's timestamps alone decide
 * the outcome. A condition, the server's clock, a counter and a change within a list all depend on order of arrival.
 */
function isOrderFree(text: string): boolean {
  if (!/^(insert|update|delete)\b/i.test(text)) return false;
  const code = text.replace(/'[^']*'|"[^"]*"|\$\$.*?\$\$|\b[\da-f]{8}-[\da-f-]{27}/gis, '');
  return !/\b(if|now|current\w+)\b/i.test(code) && (/^insert/i.test(code) || !/[-+[]/.test(code));
}

function report(session: Session, error: unknown, place: string): void {
  session.fail(failureText(error), place);
  // Without a server a script would only print this for each statement left, and with one back it would leave a gap.
  if (!(error instanceof ConnectionError) || session.user || session.interruption.signal.aborted) return;
  session.interruption.abort();
  session.warn('The statement may or may not have taken effect. The script stops here.');
}
