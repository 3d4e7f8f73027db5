/** A job queue in one partition. A consumer holds a job under a lease, which runs out if the consumer dies. */
import { types } from 'cassandra-driver';

const LEASE_SECONDS = 60;
/** More than there are consumers, so that the head has a free job if the queue has one. */
const HEAD_LENGTH = 16;

const PUSH = 'INSERT INTO work.jobs (queue, id, payload) VALUES (?, ?, ?) IF NOT EXISTS';
const HEAD = `SELECT id, payload, owner FROM work.jobs WHERE queue = ? LIMIT ${HEAD_LENGTH}`;
// Without the condition on the payload, a claim would bring back a job that has just been finished.
const CLAIM = `UPDATE work.jobs USING TTL ${LEASE_SECONDS} SET owner = ? WHERE queue = ? AND id = ?
  IF owner = null AND payload != null`;
const FINISH = 'DELETE FROM work.jobs WHERE queue = ? AND id = ? IF owner = ?';

export class Queue {
  constructor(client, name) {
    this.name = name;
    this.run = (query, ...values) => client.execute(query, values, { prepare: true });
  }

  /** Conditional like the other writes, since plain ones are dated by another clock. */
  async push(payload) {
    await this.run(PUSH, this.name, types.TimeUuid.now(), payload);
  }

  /** The oldest job that nobody holds, if there is one. */
  async claim(owner) {
    for (;;) {
      const free = (await this.run(HEAD, this.name)).rows.filter((job) => job.owner === null);
      if (free.length === 0) return undefined;
      for (const job of free) if ((await this.run(CLAIM, owner, this.name, job.id)).wasApplied()) return job;
    }
  }

  /** False if the lease ran out first, and so the job may be done again. */
  async finish(job, owner) {
    return (await this.run(FINISH, this.name, job.id, owner)).wasApplied();
  }
}
