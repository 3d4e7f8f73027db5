/** The commands that the shell carries out itself, each with its form and its help. */
import { open } from 'node:fs/promises';
import { finished } from 'node:stream/promises';
import { type Consistency, CONSISTENCY_LEVELS } from '../base/consistency.ts';
import { Client } from '../client/client.ts';
import { PROTOCOL_VERSION } from '../client/connection.ts';
import { formatAddress } from '../env/network.ts';
import { quoteIdentifier } from '../types/identifier.ts';
import { describe } from './describe.ts';
import { UsageError } from './failures.ts';
import { DEFAULT_PAGE_SIZE, type Session } from './session.ts';
import { expandHome, type NextLine } from './text-input.ts';
import { printTrace } from './trace.ts';

const MAX_PAGE_SIZE = 2 ** 31 - 1;
const HISTORY_SHOWN = 50;
const STRING = "'(?:[^']|'')*'";

export interface Invocation {
  readonly session: Session;
  /** The whole command. */
  readonly text: string;
  /** The lines that follow it, or standard input. */
  readonly nextLine: NextLine;
  readonly runFile: (path: string) => Promise<void>;
}

interface Command {
  /** The first is the one that help shows. */
  readonly names: readonly string[];
  readonly usage: string;
  readonly help: string;
  /** A pattern for what follows the name. Its groups are `run`'s arguments. */
  readonly form: string;
  readonly run: (invocation: Invocation, ...groups: (string | undefined)[]) => unknown;
}

export const COMMANDS: readonly Command[] = [
  {
    names: ['CAPTURE'],
    usage: "['file' | OFF]",
    help: 'Appends results to a file instead of showing them',
    form: `(${STRING}|off)?`,
    run: ({ session }, target) => capture(session, target),
  },
  {
    names: ['CLEAR', 'CLS'],
    usage: '',
    help: 'Clears the screen',
    form: '',
    run: ({ session }) => session.streams.stdout.write('\x1b[H\x1b[2J'),
  },
  {
    names: ['CONSISTENCY'],
    usage: `[${CONSISTENCY_LEVELS.join(' | ')}]`,
    help: 'Shows or sets the consistency level',
    form: `(${CONSISTENCY_LEVELS.join('|')})?`,
    run({ session }, level) {
      if (!level) return session.say(`Current consistency level is ${session.consistency}.`);
      session.consistency = level.toUpperCase() as Consistency;
      session.say(`Consistency level set to ${session.consistency}.`);
    },
  },
  {
    names: ['COPY'],
    usage:
      "table [(column, ...)] {TO 'file' | TO STDOUT | FROM 'file, ...' | FROM STDIN} [WITH option = value AND ...]",
    help: 'Writes a table as CSV, or loads CSV into it',
    form: '.+',
    run: async ({ session, text, nextLine }) => (await import('./csv/command.ts')).copy(session, text, nextLine),
  },
  {
    names: ['DESCRIBE', 'DESC'],
    usage: '{CLUSTER | [FULL] SCHEMA | KEYSPACES | TABLES | TYPES | [KEYSPACE | TABLE | TYPE | INDEX] name}',
    help: 'Shows the schema, or part of it',
    form: '.+',
    run: ({ session, text }) => describe(session, text),
  },
  {
    names: ['EXIT', 'QUIT'],
    usage: '',
    help: 'Ends the shell',
    form: '',
    run: ({ session }) => (session.exited = true),
  },
  {
    names: ['EXPAND'],
    usage: '[ON | OFF]',
    help: 'Shows each field of a row on a line of its own',
    form: '(on|off)?',
    run: ({ session }, state) => toggle(session, 'expand', state),
  },
  {
    names: ['HELP', '?'],
    usage: '[command]',
    help: 'Lists the commands, or explains one',
    form: '(\\w+)?',
    run: ({ session }, topic) => help(session, topic),
  },
  {
    names: ['HISTORY'],
    usage: '[count]',
    help: 'Shows the latest statements',
    form: '(\\d+)?',
    run({ session }, count) {
      for (const line of session.user?.history.slice(0, Number(count ?? HISTORY_SHOWN)).reverse() ?? [])
        session.say(line);
    },
  },
  {
    names: ['LOGIN'],
    usage: "username ['password']",
    help: 'Goes on as another role',
    form: `(${STRING}|"[^"]+"|\\w+)\\s*(${STRING})?`,
    run: ({ session }, username, password) => logIn(session, unquote(username!), password && unquote(password)),
  },
  {
    names: ['PAGING'],
    usage: '[ON | OFF | rows]',
    help: 'Shows or sets how many rows are fetched at a time',
    form: '(?:(on|off)|(\\d+))?',
    run({ session }, state, rows) {
      if (rows) session.paging = Number(rows) > 0;
      else toggle(session, 'paging', state);
      if (rows || state) session.pageSize = Math.min(Number(rows) || DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
      if (session.paging) session.say(`Page size: ${session.pageSize}`);
    },
  },
  {
    names: ['SERIAL'],
    usage: 'CONSISTENCY [SERIAL | LOCAL_SERIAL]',
    help: 'Shows or sets the consistency level of conditional writes',
    form: 'consistency(?:\\s+(serial|local_serial))?',
    run({ session }, level) {
      if (!level) return session.say(`Current serial consistency level is ${session.serialConsistency}.`);
      session.serialConsistency = level.toUpperCase() as Consistency;
      session.say(`Serial consistency level set to ${session.serialConsistency}.`);
    },
  },
  {
    names: ['SHOW'],
    usage: '{HOST | VERSION | SESSION id}',
    help: 'Shows the server, its version, or an earlier trace',
    form: '(?:(host)|version|session\\s+([\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}))',
    async run({ session }, host, traceId) {
      if (traceId) await printTrace(session, traceId);
      else session.say((await greeting(session.client))[host ? 0 : 1]);
    },
  },
  {
    names: ['SOURCE'],
    usage: "'file'",
    help: 'Runs the statements in a file',
    form: `(${STRING})`,
    run: ({ runFile }, path) => runFile(unquote(path!)),
  },
  {
    names: ['TRACING'],
    usage: '[ON | OFF]',
    help: 'Shows what the server did for each statement',
    form: '(on|off)?',
    run: ({ session }, state) => toggle(session, 'tracing', state),
  },
];

/** Returns false if the text is no command, and so is for the server. */
export async function runCommand(invocation: Invocation): Promise<boolean> {
  const name = /^\w+|^\?|/.exec(invocation.text)![0].toUpperCase();
  const command = COMMANDS.find(({ names }) => names.includes(name));
  if (!command) return false;
  const match = new RegExp(`^${command.form}$`, 'is').exec(invocation.text.slice(name.length).trim());
  if (!match) throw new UsageError(`Improper ${name} command. Use: ${name} ${command.usage}`);
  await command.run(invocation, ...match.slice(1));
  return true;
}

export async function greeting(client: Client): Promise<[host: string, version: string]> {
  const [local] = await client.records<Record<string, string>>(
    'SELECT cluster_name, release_version, cql_version FROM system.local',
  );
  return [
    `Connected to ${local.cluster_name} at ${formatAddress(client.endpoint)}`,
    `[cenotaph shell | Cassandra ${local.release_version} | CQL spec ${local.cql_version} | Native protocol v${PROTOCOL_VERSION}]`,
  ];
}

export async function endCapture(session: Session): Promise<void> {
  const file = session.capture?.file;
  session.capture = undefined;
  if (file) await finished(file.end());
}

function unquote(text: string): string {
  return /^['"]/.test(text) ? text.slice(1, -1).replaceAll("''", "'") : text;
}

function toggle(session: Session, setting: 'expand' | 'paging' | 'tracing', state: string | undefined): void {
  const wanted = state ? state.toUpperCase() === 'ON' : session[setting];
  const verb = !state ? 'is' : wanted === session[setting] ? 'is already' : 'set to';
  session[setting] = wanted;
  session.say(`${setting.toUpperCase()} ${verb} ${wanted ? 'ON' : 'OFF'}`);
}

function help(session: Session, topic: string | undefined): void {
  const command = COMMANDS.find(({ names }) => names.includes(topic?.toUpperCase() ?? ''));
  if (command) return session.say(`\n${command.names[0]} ${command.usage}\n\n  ${command.help}.\n`);
  const lines = COMMANDS.map((each) => `  ${each.names[0].padEnd(13)}${each.help}\n`);
  session.say(
    `\n${lines.join('')}\nAnything else is CQL, and ends with a semicolon. HELP COPY shows a command's form.\n`,
  );
}

async function capture(session: Session, target: string | undefined): Promise<void> {
  const current = session.capture?.path;
  if (!target) {
    session.say(
      current ? `Currently capturing query output to '${current}'.` : 'Currently not capturing query output.',
    );
  } else if (target.toUpperCase() === 'OFF') {
    if (!current) throw new UsageError('Not currently capturing output.');
    await endCapture(session);
  } else {
    if (current) throw new UsageError(`Already capturing output to ${current}. Use CAPTURE OFF to disable.`);
    const path = expandHome(unquote(target));
    // The next write reports the error.
    session.capture = { path, file: (await open(path, 'a')).createWriteStream().on('error', () => {}) };
    session.say(`Now capturing query output to '${path}'.`);
  }
}

async function logIn(session: Session, username: string, given: string | undefined): Promise<void> {
  const password = given ?? (await session.user?.askSecret('Password: '));
  if (password === undefined) throw new UsageError("LOGIN needs a password: LOGIN username 'password'");
  const { endpoint, keyspace } = session.client;
  const client = await Client.connect({ ...endpoint, login: { username, password } });
  session.client.close();
  session.client = client;
  if (keyspace !== undefined) await client.query(`USE ${quoteIdentifier(keyspace)}`);
}
