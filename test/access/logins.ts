/** Plays a script as several roles. `LOGIN role` switches to one, whose password is `pw` unless another follows. */
import { errors } from 'cassandra-driver';
import type { Target } from '../support/play.ts';
import { type WireResult, WireSession } from '../support/wire-session.ts';

export const SUPERUSER = { username: 'cassandra', password: 'cassandra' };

const NOTHING: WireResult = { columns: [], rows: [], warnings: [] };
const BAD_CREDENTIALS = 0x0100;

export class Logins implements Target {
  /** A role keeps its connection, so that a script sees what a change does to one that is open. */
  private readonly sessions = new Map<string, WireSession>();
  private current: WireSession;

  private constructor(
    private readonly address: string,
    private readonly keyspace: string,
    readonly explainsSurprises: boolean,
    readonly superuser: WireSession,
  ) {
    this.sessions.set(`LOGIN ${SUPERUSER.username}`, (this.current = superuser));
  }

  static async open(address: string, keyspace: string, explainsSurprises: boolean): Promise<Logins> {
    return new Logins(address, keyspace, explainsSurprises, await WireSession.open(address, SUPERUSER));
  }

  async execute(statement: string, pageSize?: number): Promise<WireResult> {
    const [verb, username, password = 'pw'] = statement.split(' ');
    if (verb !== 'LOGIN') return this.current.execute(statement, pageSize);
    this.current = this.sessions.get(statement) ?? (await this.logIn(username, password));
    this.sessions.set(statement, this.current);
    return NOTHING;
  }

  async flush(): Promise<void> {}

  async compact(): Promise<void> {}

  async sleep(): Promise<void> {}

  async close(): Promise<void> {
    await Promise.all([...this.sessions.values()].map((session) => session.close()));
  }

  private async logIn(username: string, password: string): Promise<WireSession> {
    const session = await WireSession.open(this.address, { username, password }).catch((error: Error) => {
      throw error instanceof errors.AuthenticationError
        ? new errors.ResponseError(BAD_CREDENTIALS, error.message)
        : error;
    });
    await session.execute(`USE ${this.keyspace}`);
    return session;
  }
}
