/** Plays one case of a script against a server, and returns the case with that server's answers. */
import { randomBytes } from 'node:crypto';
import { errors } from 'cassandra-driver';
import { answerLines, type Case, type Step } from './script.ts';
import type { WireResult } from './wire-session.ts';
import { printValue } from './wire-text.ts';
import { nameOf, shapeOf } from './wire-type.ts';

export interface Target {
  /** Whether an error that the script did not expect shows its message, to explain a failed test. */
  readonly explainsSurprises: boolean;
  execute(statement: string, pageSize?: number): Promise<WireResult>;
  flush(keyspace: string): Promise<void>;
  compact(keyspace: string): Promise<void>;
  sleep(seconds: number): Promise<void>;
}

const KEYSPACE_MARK = '$ks';

const ERROR_NAMES: Readonly<Record<number, string>> = {
  0x0000: 'ServerError',
  0x000a: 'ProtocolError',
  0x1000: 'Unavailable',
  0x1300: 'ReadFailure',
  0x1400: 'FunctionFailure',
  0x1500: 'WriteFailure',
  0x2000: 'SyntaxError',
  0x2100: 'Unauthorized',
  0x2200: 'InvalidRequest',
  0x2300: 'ConfigurationError',
  0x2400: 'AlreadyExists',
};

export function errorName(code: number): string {
  return ERROR_NAMES[code] ?? `0x${code.toString(16)}`;
}

/** Every name has the same length, so that positions in syntax errors do not vary. */
export function freshKeyspaceName(): string {
  return `script_${randomBytes(5).toString('hex')}`;
}

export function play(target: Target, keyspace: string, script: Case): Promise<Case> {
  return new Player(target, keyspace).play(script);
}

class Player {
  private pageSize: number | undefined;
  private readonly shown = { wording: false, columns: false, warnings: false };

  constructor(
    private readonly target: Target,
    private readonly keyspace: string,
  ) {}

  async play({ title, steps }: Case): Promise<Case> {
    const replication = `{'class': 'SimpleStrategy', 'replication_factor': 1}`;
    await this.target.execute(`CREATE KEYSPACE ${this.keyspace} WITH replication = ${replication}`);
    await this.target.execute(`USE ${this.keyspace}`);
    const played: Step[] = [];
    for (const step of steps) {
      if (step.kind === 'directive') await this.obey(step.source);
      played.push(step.kind === 'statement' ? { ...step, answer: await this.ask(step.source, step.answer) } : step);
    }
    return { title, steps: played };
  }

  private async obey(directive: string): Promise<void> {
    const [, name, argument] = directive.split(' ');
    switch (name) {
      case 'flush':
      case 'compact':
        await this.target[name](this.keyspace);
        break;
      case 'sleep':
        await this.target.sleep(Number(argument));
        break;
      case 'page':
        this.pageSize = Number(argument);
        break;
      case 'wording':
      case 'columns':
      case 'warnings':
        this.shown[name] = argument !== 'off';
        break;
      case 'ours':
        break;
      default:
        throw new Error(`Unknown directive: ${directive}`);
    }
  }

  private async ask(source: string, expected: readonly string[]): Promise<string[]> {
    const statement = source.replace(/^[> ] /gm, '').replaceAll(KEYSPACE_MARK, this.keyspace);
    try {
      return this.describe(await this.target.execute(statement, this.pageSize)).flatMap((text) => this.lines(text));
    } catch (error) {
      if (!(error instanceof errors.ResponseError)) throw error;
      return this.describeError(error, expected);
    }
  }

  private describe({ columns, rows, warnings }: WireResult): string[] {
    const shapes = columns.map((column) => shapeOf(column.type));
    const header = columns.map((column, i) => `${column.name} ${nameOf(shapes[i])}`).join(' | ');
    return [
      ...(this.shown.columns && header ? [`columns ${header}`] : []),
      ...rows.map((row) => row.map((cell, i) => printValue(cell, shapes[i])).join(' | ')),
      ...(this.shown.warnings ? warnings.map((warning) => `warning ${warning}`) : []),
    ];
  }

  /** An expected error stands if its name is right and the message contains its wording. */
  private describeError(error: errors.ResponseError, expected: readonly string[]): string[] {
    const label = `error ${errorName(error.code)}`;
    const whole = this.lines(`${label}: ${error.message}`);
    const [, expectedLabel, wording] = /^(error \w+)(?:: (.*))?$/s.exec(expected.join('\n')) ?? [];
    if (expectedLabel === label && wording && whole.join('\n').includes(wording, label.length)) return [...expected];
    const surprising = expectedLabel !== label && this.target.explainsSurprises;
    return wording || this.shown.wording || surprising ? whole : [label];
  }

  private lines(text: string): string[] {
    return answerLines(text.replaceAll(this.keyspace, () => KEYSPACE_MARK));
  }
}
