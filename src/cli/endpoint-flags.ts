/** The flags with which `shell` and `copy` reach a server: its login, its TLS and how long to wait for it. */
import { Command } from 'commander';
import type { Endpoint } from '../client/connection.ts';
import {
  addCredentialFlags,
  type CredentialFlags,
  loginOf,
  missingPassword,
  PASSWORD_VARIABLE,
  secureContextOf,
} from './credentials.ts';
import { wholeNumber } from './flags.ts';

export const DEFAULT_PORT = '9042';
const MAX_PORT = 0xffff;
const MAX_SECONDS = 2_000_000;

interface Timeouts {
  readonly connectTimeout: number;
  readonly requestTimeout: number;
}

export function addTimeouts(command: Command, requestSeconds: number): void {
  const seconds = wholeNumber(1, MAX_SECONDS);
  command
    .option('--connect-timeout <seconds>', 'how long to wait for a connection', seconds, 5)
    .option('--request-timeout <seconds>', 'how long to wait for an answer', seconds, requestSeconds);
}

/** Adds one server's flags. Where a command has two, `side` goes before each: `--from-username`. */
export class EndpointFlags {
  private readonly passwordVariable: string;

  constructor(
    private readonly command: Command,
    private readonly side?: 'from' | 'to',
  ) {
    this.passwordVariable = side ? `CENOTAPH_${side.toUpperCase()}_PASSWORD` : PASSWORD_VARIABLE;
    if (!side) {
      addCredentialFlags(command).option('-p, --password <TEXT>', 'the password, which other users can see here');
      return;
    }
    for (const { flags, description } of addCredentialFlags(new Command()).options) {
      command.option(
        flags.replace(/^.*?--/, `--${side}-`),
        description.replace(PASSWORD_VARIABLE, this.passwordVariable),
      );
    }
  }

  async endpoint(host: string, port: string): Promise<Endpoint> {
    if (!/^[1-9]\d*$/.test(port) || Number(port) > MAX_PORT) this.command.error(`error: '${port}' is not a port`);
    const { connectTimeout, requestTimeout } = this.command.opts<Timeouts>();
    const flags = this.flags();
    return {
      host,
      port: Number(port),
      login: await this.login(flags),
      secureContext: secureContextOf(flags),
      connectTimeoutMs: connectTimeout * 1000,
      requestTimeoutMs: requestTimeout * 1000,
    };
  }

  /** This side's, under their plain names. */
  private flags(): CredentialFlags {
    const { command, side } = this;
    if (!side) return command.opts();
    const own = Object.entries(command.opts<Record<string, unknown>>()).filter(([name]) => name.startsWith(side));
    return Object.fromEntries(
      own.map(([name, value]) => [name.slice(side.length).replace(/^./, (first) => first.toLowerCase()), value]),
    );
  }

  /** Asks for a password that is missing, if somebody is there to type it. */
  private async login(flags: CredentialFlags): Promise<Endpoint['login']> {
    const { command, passwordVariable } = this;
    const { username } = flags;
    const known = loginOf(flags, passwordVariable);
    if (known || username === undefined) return known;
    if (!process.stdin.isTTY) throw missingPassword(username, passwordVariable);
    const keyboard = new (await import('../shell/keyboard.ts')).Keyboard(process);
    const typed = await keyboard.askSecret(`Password for ${username}: `);
    keyboard.close();
    return { username, password: typed ?? command.error('error: No password was given') };
  }
}
