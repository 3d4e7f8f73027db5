/** Calls the admin port's commands, with the types that the node declares for them. */
import type { AnswerLine } from '../admin/api.ts';
import type { ConsoleCommands as Commands } from '../admin/console/module.ts';

export type Arguments<Name extends keyof Commands> = ReturnType<Commands[Name]['parse']>;
export type Answer<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]['run']>>;

export async function call<Name extends keyof Commands>(name: Name, args: Arguments<Name>): Promise<Answer<Name>> {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(args) };
  // `fetch` refuses a relative address on a page whose own has a password in it.
  const text = await fetch(new URL(name, location.origin + location.pathname), request)
    .then((response) => response.text())
    .catch(() => Promise.reject(new Error('The node does not answer')));
  const last: Exclude<AnswerLine, { progress: string }> = JSON.parse(text.trimEnd().split('\n').at(-1)!);
  if ('error' in last) throw new Error(last.error);
  return last.result as Answer<Name>;
}
