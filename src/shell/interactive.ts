/** The prompt. */
import { greeting } from './commands.ts';
import { complete } from './completion.ts';
import { Keyboard } from './keyboard.ts';
import { runStatement } from './script.ts';
import type { Session } from './session.ts';
import { Splitter } from './splitter.ts';

export async function interact(session: Session, historyFile: string | undefined): Promise<void> {
  session.say([...(await greeting(session.client)), 'Use HELP for help.'].join('\n'));
  const splitter = new Splitter();
  let earlierLines = '';
  const keyboard = new Keyboard(session.streams, {
    historyFile,
    complete: (line) => complete(session.client, earlierLines, line),
    interrupt: () => session.interruption.abort(new Error('Interrupted')),
  });
  session.user = keyboard;
  try {
    while (!session.exited && !keyboard.isExhausted) {
      const line = await keyboard.ask(promptOf(session, splitter.isIdle));
      session.interruption = new AbortController();
      if (line === undefined) splitter.takeRest();
      const statements = line === undefined ? [] : splitter.push(line, 0);
      earlierLines = splitter.isIdle ? '' : `${earlierLines}${line}\n`;
      for (const { text } of statements) {
        if (session.exited || session.interruption.signal.aborted) break;
        keyboard.remember(`${text};`);
        await runStatement(session, text, () => keyboard.ask('[copy] '));
      }
    }
    if (!session.exited) session.say('');
  } finally {
    keyboard.close();
  }
}

function promptOf({ client: { endpoint, keyspace } }: Session, isFirstLine: boolean): string {
  const prompt = `${endpoint.login ? `${endpoint.login.username}@` : ''}cqlsh${keyspace ? `:${keyspace}` : ''}> `;
  return isFirstLine ? prompt : '... '.padStart(prompt.length);
}
