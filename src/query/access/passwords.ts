/**
 * Makes and checks password hashes, in Cassandra's form. Each client address has one hash under way at a time, so a
 * flood of guesses delays another address's login by one hash. A password that was right is remembered by a keyed
 * digest, so the many connections of an application cost one hash between them.
 */
import { createHmac, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { InvalidRequestError, OverloadedError } from '../../base/errors.ts';
import { Serial } from '../../base/serial.ts';
import type { Hasher } from '../../env/bcrypt.ts';
import type { Random } from '../../env/random.ts';

/** bcrypt would ignore the rest. */
const MAX_PASSWORD_BYTES = 72;
/** Costs from 4 to 14. Each step doubles the time, for which other logins wait. */
const HASH = /^\$2[aby]\$(?:0[4-9]|1[0-4])\$[./A-Za-z\d]{53}$/;
const VERSION_AND_COST = '$2a$10$';
const SALT_CHARS = 29;
const SALT_BYTES = 16;
const MAX_WAITING_PER_CLIENT = 64;
const MAX_WAITING = 1024;
const MAX_REMEMBERED = 10_000;

export function checkPassword(password: string): void {
  if (Buffer.byteLength(password) <= MAX_PASSWORD_BYTES && !password.includes('\0')) return;
  throw new InvalidRequestError(`A password may have at most ${MAX_PASSWORD_BYTES} bytes, and no NUL character`);
}

export function checkHash(hash: string): void {
  if (HASH.test(hash)) return;
  throw new InvalidRequestError('Invalid hashed password value. Please use bcrypt, with a cost from 4 to 14.');
}

export class Passwords {
  private readonly queues = new Map<string, { readonly turns: Serial; waiting: number }>();
  private waiting = 0;
  /** Checks that have succeeded or are under way, by digest. */
  private readonly checks = new LRUCache<string, Promise<boolean>>({
    maxSize: MAX_REMEMBERED,
    sizeCalculation: () => 1,
  });
  private digestKey: Buffer | undefined = undefined;

  constructor(
    private readonly hasher: Hasher,
    private readonly random: Random,
  ) {}

  async hash(password: string, client: string): Promise<string> {
    checkPassword(password);
    const salt = this.random.bytes(SALT_BYTES).toString('base64').slice(0, 22).replaceAll('+', '.');
    return this.inTurn(client, password, VERSION_AND_COST + salt);
  }

  /** Without a hash it takes as long, so that the time does not tell which roles exist. */
  matches(name: string, password: string, hash: string | undefined, client: string): Promise<boolean> {
    const expected = hash ?? VERSION_AND_COST.padEnd(60, '.');
    const digest = createHmac('sha256', (this.digestKey ??= this.random.bytes(32)))
      .update(JSON.stringify([name, password, expected]))
      .digest('base64');
    const known = this.checks.get(digest);
    if (known) return known;
    const check = this.inTurn(client, password, expected.slice(0, SALT_CHARS)).then(
      (actual) => hash !== undefined && timingSafeEqual(Buffer.from(actual), Buffer.from(hash)),
    );
    this.checks.set(digest, check);
    void check.catch(() => false).then((right) => right || this.checks.delete(digest));
    return check;
  }

  private async inTurn(client: string, password: string, salt: string): Promise<string> {
    const queue = this.queues.get(client) ?? { turns: new Serial(), waiting: 0 };
    if (queue.waiting >= MAX_WAITING_PER_CLIENT || this.waiting >= MAX_WAITING) {
      throw new OverloadedError('Too many passwords are waiting to be checked: try again later');
    }
    this.queues.set(client, queue);
    queue.waiting++;
    this.waiting++;
    try {
      return await queue.turns.run(() => this.hasher.hash(password, salt));
    } finally {
      this.waiting--;
      if (--queue.waiting === 0) this.queues.delete(client);
    }
  }
}
