/** Gathers lines into statements, without their comments. It knows CQL's quoting and nothing of its grammar. */
import { UsageError } from './failures.ts';
import { MAX_CHARACTERS } from './text-input.ts';

export interface Statement {
  /** Without the semicolon. */
  readonly text: string;
  /** Where it starts. */
  readonly line: number;
}

const CLOSERS: Partial<Record<string, string>> = { "'": "'", '"': '"', $$: '$$', '/*': '*/' };
/** The shell's own commands, but for COPY, also end with their line. */
const ONE_LINE_COMMAND =
  /^(\?|(capture|clear|cls|consistency|desc|describe|exit|expand|help|history|login|paging|quit|serial|show|source|tracing)\b)/i;

export class Splitter {
  private readonly marks = /['";]|\$\$|\/\*|--|\/\//g;
  /** The statements of an unfinished batch. */
  private batch = '';
  private text = '';
  private line = 0;
  /** What ends the string or comment that is open. */
  private closer: string | undefined;

  get isIdle(): boolean {
    return this.batch === '' && this.text === '' && this.closer === undefined;
  }

  /** The statements that this line completes. */
  push(source: string, line: number): Statement[] {
    const complete: Statement[] = [];
    for (let at = 0; at < source.length;) {
      if (this.closer) {
        const found = source.indexOf(this.closer, at);
        const end = found < 0 ? source.length : found + this.closer.length;
        if (this.closer !== '*/') this.text += source.slice(at, end);
        if (found >= 0) this.closer = undefined;
        at = end;
        continue;
      }
      this.marks.lastIndex = at;
      const match = this.marks.exec(source);
      this.append(source.slice(at, match?.index), line);
      if (!match || match[0] === '--' || match[0] === '//') break;
      const [mark] = match;
      at = this.marks.lastIndex;
      this.closer = CLOSERS[mark];
      if (mark === ';') this.end(complete);
      else this.append(mark === '/*' ? ' ' : mark, line);
    }
    if (this.line === line && !this.closer && !this.batch && ONE_LINE_COMMAND.test(this.text)) this.end(complete);
    this.append('\n', line);
    if (this.batch.length + this.text.length > MAX_CHARACTERS) {
      throw new UsageError(
        `The statement from line ${this.line} has over ${MAX_CHARACTERS} characters. Is a quote open?`,
      );
    }
    return complete;
  }

  /** Removes what no semicolon has ended. */
  takeRest(): Statement | undefined {
    const text = (this.batch + this.text).trimEnd() || (this.closer ? '/*' : '');
    this.batch = this.text = '';
    this.closer = undefined;
    return text === '' ? undefined : { text, line: this.line };
  }

  private append(text: string, line: number): void {
    if (this.text !== '' || this.batch !== '') {
      this.text += text;
    } else {
      this.text = text.trimStart();
      this.line = line;
    }
  }

  private end(complete: Statement[]): void {
    if ((this.batch !== '' || /^begin\b/i.test(this.text)) && !/\bapply\s+batch\s*$/i.test(this.text)) {
      this.batch += `${this.text};`;
      this.text = '';
      return;
    }
    const statement = this.takeRest();
    if (statement) complete.push(statement);
  }
}
