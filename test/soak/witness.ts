/**
 * A client that is the only writer of its partition, and so knows what each read may return: for every row, the last
 * acknowledged version or any that was sent after it. A row that was deleted for certain is never written again.
 */
import { createHash } from 'node:crypto';
import type { Consistency } from '../../src/base/consistency.ts';
import type { Client } from '../../src/client/client.ts';
import type { Prepared } from '../../src/client/results.ts';
import type { Dice } from '../fuzz/dice.ts';

export const SCHEMA = [
  "CREATE KEYSPACE soak WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}",
  'CREATE TABLE soak.rows (k int, c int, version int, body blob, PRIMARY KEY (k, c)) WITH gc_grace_seconds = 0',
];

const STATEMENTS = {
  put: 'INSERT INTO soak.rows (k, c, version, body) VALUES (?, ?, ?, ?)',
  remove: 'DELETE FROM soak.rows WHERE k = ? AND c = ?',
  removeRange: 'DELETE FROM soak.rows WHERE k = ? AND c >= ? AND c <= ?',
  read: 'SELECT c, version, body FROM soak.rows WHERE k = ?',
};

export type Statements = Record<keyof typeof STATEMENTS, Prepared>;

const ABSENT = 0;
/** The first rows are left alone, so that they have to last the whole run. */
const LASTING_ROWS = 10;
const MAX_ROWS = 60;
const BODY_BYTES = 400;

/** The database gave a wrong answer. */
export class Violation extends Error {}

export async function prepareAll(client: Client): Promise<Statements> {
  const prepared = Object.entries(STATEMENTS).map(async ([name, text]) => [name, await client.prepare(text)]);
  return Object.fromEntries(await Promise.all(prepared));
}

export class Witness {
  /** The versions that each row may have. One that is not here must be absent. */
  private readonly possible = new Map<number, number[]>();
  private nextRow = 0;
  private lastVersion = ABSENT;

  constructor(
    private readonly key: number,
    private readonly client: Client,
    private readonly statements: Statements,
    private readonly dice: Dice,
  ) {}

  /** Makes one request, and says of what kind. */
  async step(): Promise<string> {
    const changeable = [...this.possible.keys()].filter((row) => row >= LASTING_ROWS);
    const roll = this.dice.below(100);
    if (roll < 15) return this.verify(this.client, 'QUORUM').then(() => 'reads');
    if (changeable.length === 0 || (roll < 60 && this.possible.size < MAX_ROWS)) return this.put(this.nextRow++);
    const at = this.dice.below(changeable.length);
    if (roll < 80) return this.put(changeable[at]);
    const rows = changeable.slice(at, at + (roll < 96 ? 1 : 4));
    if (rows.length === 1) await this.write(rows, ABSENT, this.statements.remove, [int(rows[0])]);
    else await this.write(rows, ABSENT, this.statements.removeRange, [int(rows[0]), int(rows.at(-1)!)]);
    return 'deletes';
  }

  /** Returns the number of rows. */
  async verify(client: Client, consistency: Consistency): Promise<number> {
    const { rows } = await client.execute({ prepared: this.statements.read, values: [int(this.key)] }, { consistency });
    const fail = (row: number, problem: string): never => {
      const allowed = (this.possible.get(row) ?? [ABSENT]).map((version) => version || 'absent').join(' or ');
      throw new Violation(
        `Row (${this.key}, ${row}) at ${consistency} through ${client.endpoint.host} ${problem}; it should be ${allowed}`,
      );
    };
    const seen = new Set<number>();
    for (const [c, number, body] of rows.take()) {
      const [row, version] = [c!.readInt32BE(), number?.readInt32BE() ?? -1];
      if (seen.has(row)) fail(row, 'comes twice');
      seen.add(row);
      if (!this.possible.has(row)) fail(row, `was deleted and is back, as version ${version}`);
      if (!this.possible.get(row)!.includes(version)) fail(row, `has version ${version}`);
      if (!body?.equals(this.bodyOf(row, version))) fail(row, `has the wrong bytes for version ${version}`);
    }
    for (const [row, versions] of this.possible) if (!seen.has(row) && !versions.includes(ABSENT)) fail(row, 'is lost');
    return seen.size;
  }

  close(): void {
    this.client.close();
  }

  private async put(row: number): Promise<string> {
    const version = ++this.lastVersion;
    await this.write([row], version, this.statements.put, [int(row), int(version), this.bodyOf(row, version)]);
    return 'writes';
  }

  private async write(rows: number[], version: number, prepared: Prepared, values: Buffer[]): Promise<void> {
    for (const row of rows) this.possible.set(row, [...(this.possible.get(row) ?? [ABSENT]), version]);
    await this.client.execute({ prepared, values: [int(this.key), ...values] }, { consistency: 'QUORUM' });
    for (const row of rows) {
      if (version === ABSENT) this.possible.delete(row);
      else this.possible.set(row, [version]);
    }
  }

  private bodyOf(row: number, version: number): Buffer {
    return createHash('shake128', { outputLength: BODY_BYTES }).update(`${this.key} ${row} ${version}`).digest();
  }
}

function int(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}
