/** `DATETIMEFORMAT`: the common directives of `strftime`, for writing and for reading. Times are in UTC. */
import { padded } from '../../types/calendar.ts';
import { UsageError } from '../failures.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const ONE_OR_TWO = '\\d\\d?';

/** Each directive's pattern, and its text for a moment. */
const DIRECTIVES: Partial<Record<string, readonly [string, (date: Date) => string]>> = {
  Y: ['\\d{4}', (date) => padded(date.getUTCFullYear(), 4)],
  y: ['\\d\\d', (date) => padded(date.getUTCFullYear() % 100, 2)],
  m: [ONE_OR_TWO, (date) => padded(date.getUTCMonth() + 1, 2)],
  b: ['[a-z]{3}', (date) => MONTHS[date.getUTCMonth()].slice(0, 3)],
  B: ['[a-z]{3,9}', (date) => MONTHS[date.getUTCMonth()]],
  d: [ONE_OR_TWO, (date) => padded(date.getUTCDate(), 2)],
  H: [ONE_OR_TWO, (date) => padded(date.getUTCHours(), 2)],
  I: [ONE_OR_TWO, (date) => padded(date.getUTCHours() % 12 || 12, 2)],
  p: ['[ap]m', (date) => (date.getUTCHours() < 12 ? 'AM' : 'PM')],
  M: [ONE_OR_TWO, (date) => padded(date.getUTCMinutes(), 2)],
  S: [ONE_OR_TWO, (date) => padded(date.getUTCSeconds(), 2)],
  f: ['\\d{1,9}', (date) => padded(date.getUTCMilliseconds(), 3)],
  z: ['Z|[+-]\\d\\d(?::?\\d\\d)?', () => '+0000'],
  '%': ['%', () => '%'],
};

export class TimeFormat {
  private readonly letters: string[] = [];
  private readonly pattern: RegExp;

  constructor(private readonly format: string) {
    const source = format.replace(/%(.?)|[^\w\s]/g, (text, letter: string | undefined) => {
      if (letter === undefined) return `\\${text}`;
      const directive = DIRECTIVES[letter];
      if (!directive) {
        throw new UsageError(`DATETIMEFORMAT has no ${text}. It knows %${Object.keys(DIRECTIVES).join(' %')}`);
      }
      this.letters.push(letter);
      return `(${directive[0]})`;
    });
    this.pattern = new RegExp(`^${source}$`, 'i');
  }

  write(millis: number): string {
    const date = new Date(millis);
    return this.format.replace(/%(.)/g, (_, letter: string) => DIRECTIVES[letter]![1](date));
  }

  /** The same moment as CQL writes it, or undefined if the text has another form. */
  read(text: string): string | undefined {
    const match = this.pattern.exec(text);
    if (!match) return undefined;
    const got: Partial<Record<string, string>> = Object.fromEntries(this.letters.map((key, i) => [key, match[i + 1]]));
    const name = (got.b ?? got.B)?.toLowerCase();
    const year = got.Y ?? (got.y ? Number(got.y) + (Number(got.y) < 69 ? 2000 : 1900) : 1900);
    const month = name ? MONTHS.findIndex((each) => each.toLowerCase().startsWith(name)) + 1 : Number(got.m ?? 1);
    const hour = got.I ? (Number(got.I) % 12) + (got.p?.toUpperCase() === 'PM' ? 12 : 0) : (got.H ?? 0);
    const day = `${year}-${padded(month, 2)}-${padded(Number(got.d ?? 1), 2)}`;
    return `${day} ${hour}:${got.M ?? 0}:${got.S ?? 0}.${got.f ?? 0}${got.z?.toUpperCase() ?? ''}`;
  }
}
