/** Does what each page of the manual says, from top to bottom, and checks what the page says it prints. */
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MANUAL, readPage } from './pages.ts';
import { patternOf, stepsOf } from './steps.ts';
import { demandFree, Terminal } from './terminal.ts';

async function follow(markdown: string): Promise<void> {
  const steps = stepsOf(markdown);
  const terminal = new Terminal();
  await terminal.run('cenotaph serve --init shop.cql');
  for (const step of steps) {
    if (step.kind === 'run') await terminal.run(step.command, step.input);
    else if (step.kind === 'stop') await terminal.stopNode();
    else expect(terminal.takeOutput()).toMatch(patternOf(step.output));
  }
}

test.each(MANUAL.filter((page) => stepsOf(readPage(page)).length > 0))('%s', (page) => follow(readPage(page)));

describe('the check fails on', () => {
  const block = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\`\n\n`;

  test.each([
    ['a failure within a pipe', block('sh', 'true && false | cat'), /This failed:\nfalse/],
    ['a bad statement', block('sql', 'SELECT * FROM nothing;'), /This failed/],
    ['other output', block('sh', 'echo 110 rows') + block('text', '10 rows'), /to match/],
    ['a skip without a reason', `<!-- not run -->\n\n${block('sh', 'true')}`, /none of those/],
    ['a block that nothing reads', block('yaml', 'a: 1'), /Say what reads/],
    ['a path outside its folder', block('sh', 'echo /var/lib/cenotaph'), /reaches outside/],
  ])('%s', (_, markdown, message) => expect(follow(markdown)).rejects.toThrow(message));

  test('a port that is taken', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    await expect(demandFree((server.address() as AddressInfo).port)).rejects.toThrow(/stop what listens/);
  });
});
