/** How every command of the CLI reaches a node's admin port. */
import type { Command as CliCommand } from 'commander';
import type { AnswerLine, Failure } from '../admin/api.ts';
import type { Command, Say } from '../admin/module.ts';
import { messageOf } from '../base/errors.ts';
import { systemClock } from '../env/clock.ts';
import { type Address, formatAddress, systemNetwork } from '../env/network.ts';
import { SETTINGS, SetupError } from '../server/settings.ts';
import { addCredentialFlags, type CredentialFlags, httpAccess } from './credentials.ts';
import { optionFor } from './flags.ts';

/** Runs a command on the node. Without `onProgress`, its progress is printed. */
export type AdminClient<Commands extends Record<string, Command>> = <Name extends keyof Commands & string>(
  name: Name,
  args: ReturnType<Commands[Name]['parse']>,
  onProgress?: Say,
) => Promise<Awaited<ReturnType<Commands[Name]['run']>>>;

/** Gives `cli` the flags that name a node, and returns a client for that node. */
export function adminClient<Commands extends Record<string, Command>>(cli: CliCommand): AdminClient<Commands> {
  addCredentialFlags(cli)
    .helpOption('--help')
    .option('--password <TEXT>', 'the password, which other users can see as the command starts')
    .addOption(optionFor('-h, --host', { ...SETTINGS.host, description: "the node's address" }))
    .addOption(optionFor('-p, --port', { ...SETTINGS.adminPort, description: "the node's admin port" }));
  return (name, args, onProgress = printProgress) => call(cli.opts(), name, args, onProgress);
}

function printProgress(progress: string): void {
  console.log(`[${new Date(systemClock.nowMs()).toISOString()}] ${progress}`);
}

async function call<Result>(
  address: Address & CredentialFlags,
  name: string,
  json: unknown,
  onProgress: Say,
): Promise<Result> {
  const where = formatAddress(address);
  const { scheme, ...access } = httpAccess(address);
  const unanswered = { error: `The node on ${where} stopped before it had answered` };
  let last = unanswered as Exclude<AnswerLine, { progress: string }>;
  const onLine = (text: string): void => {
    const line: AnswerLine = JSON.parse(text);
    if ('progress' in line) onProgress(line.progress);
    else last = line;
  };
  try {
    const { status, body } = await systemNetwork.callHttp(`${scheme}://${where}/${name}`, { json, onLine, ...access });
    if (status !== 200) last = JSON.parse(body) as Failure;
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    throw new SetupError(
      `No node answers on ${where} (${cause}): check that it runs, that -p names its admin port, and that --tls-ca is given if it uses TLS`,
    );
  }
  if ('error' in last) throw new SetupError(last.error);
  return last.result as Result;
}
