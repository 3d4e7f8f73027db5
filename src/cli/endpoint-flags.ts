/** The flags with which `shell` and `copy` reach a server: its login, its TLS and how long to wait for it. */
import { Command, InvalidArgumentError } from 'commander';
import type { Endpoint } from '../client/connection.ts';
import { readPasswordFile } from '../env/password-file.ts';
import { addCredentialFlags, type CredentialFlags, secureContextOf } from './credentials.ts';

export const DEFAULT_PORT = '9042';
const MAX_PORT = 0xffff;
const MAX_SECONDS = 2_000_000;

interface Flags extends CredentialFlags {
  readonly password?: string;
}

interface Timeouts {
  readonly connectTimeout: number;
  readonly requestTimeout: number;
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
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
    this.passwordVariable = `CENOTAPH_${side ? `${side.toUpperCase()}_` : ''}PASSWORD`;
    if (!side) {
      addCredentialFlags(command).option('-p, --password <TEXT>', 'the password, which other users can see here');
      return;
    }
    for (const { flags, description } of addCredentialFlags(new Command()).options) {
      command.option(
        flags.replace(/^.*?--/, `--${side}-`),
        description.replace('CENOTAPH_PASSWORD', this.passwordVariable),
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
  private flags(): Flags {
    const { command, side } = this;
    if (!side) return command.opts();
    const own = Object.entries(command.opts<Record<string, unknown>>()).filter(([name]) => name.startsWith(side));
    return Object.fromEntries(
      own.map(([name, value]) => [name.slice(side.length).replace(/^./, (first) => first.toLowerCase()), value]),
    );
  }

  /** With a password and no name, it is the first superuser. */
  private async login({ username, password, passwordFile }: Flags): Promise<Endpoint['login']> {
    const { command, passwordVariable } = this;
    const known = password ?? (passwordFile ? readPasswordFile(passwordFile) : process.env[passwordVariable]);
    if (known) return { username: username ?? 'cassandra', password: known };
    if (username === undefined) return undefined;
    if (!process.stdin.isTTY)
      command.error(`error: There is no password for ${username}: put it in ${passwordVariable}`);
    const keyboard = new (await import('../shell/keyboard.ts')).Keyboard(process);
    const typed = await keyboard.askSecret(`Password for ${username}: `);
    keyboard.close();
    return { username, password: typed ?? command.error('error: No password was given') };
  }
}
