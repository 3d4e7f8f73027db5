/** `cenotaph shell`, with cqlsh's flags. */
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { Exit } from '../shell/failures.ts';
import { runShell } from '../shell/shell.ts';
import { addTimeouts, DEFAULT_PORT, EndpointFlags } from './endpoint-flags.ts';

interface Flags {
  readonly execute?: string;
  readonly file?: string;
  readonly keyspace?: string;
  readonly color?: boolean;
  readonly json?: boolean;
  readonly tty?: boolean;
  readonly encoding: string;
  readonly disableHistory?: boolean;
}

export function addShell(program: Command): void {
  const { env } = process;
  const command = program
    .command('shell')
    .description('run CQL against Cenotaph or Apache Cassandra, as cqlsh does')
    .argument('[host]', 'also $CQLSH_HOST', env.CQLSH_HOST ?? '127.0.0.1')
    .argument('[port]', 'also $CQLSH_PORT', env.CQLSH_PORT ?? DEFAULT_PORT)
    .option('-e, --execute <statements>', 'run these statements and exit')
    .addOption(new Option('-f, --file <file>', 'run the statements in a file and exit').conflicts('execute'))
    .option('-k, --keyspace <name>', 'start in this keyspace')
    .option('--json', 'print each row as a line of JSON')
    .option('-C, --color', 'always use colour')
    .option('--no-color', 'never use colour')
    .option('-t, --tty', 'prompt even if the input is not a terminal')
    .option('--encoding <name>', 'the encoding of scripts', 'utf-8')
    .option('--disable-history', 'keep no history file');
  const server = new EndpointFlags(command);
  addTimeouts(command, 10);
  command.action(async (host: string, port: string, flags: Flags) => {
    // A reader such as `head` may stop early, and then the rest of a script has not run.
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') console.error(`error: ${error.message}`);
      process.exit(Exit.FAILED);
    });
    const prompts = flags.execute === undefined && flags.file === undefined;
    const options = {
      ...flags,
      endpoint: await server.endpoint(host, port),
      color: flags.color ?? (process.stdout.isTTY && process.stdout.hasColors()),
      json: flags.json === true,
      interactive: prompts && (flags.tty ?? process.stdin.isTTY),
      historyFile: flags.disableHistory ? undefined : join(homedir(), '.cenotaph', 'shell_history'),
    };
    process.exitCode = await runShell(options, process);
  });
}
