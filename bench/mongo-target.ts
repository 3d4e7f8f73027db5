/** MongoDB under measurement, with its samples in one kind of collection. */
import type { ServerProcess } from '../reference/server-process.ts';
import { type Job, Target, type Task } from './target.ts';

export type Collection = 'time-series' | 'plain';

export class MongoTarget extends Target {
  constructor(
    private readonly collection: Collection,
    server: ServerProcess,
    generator: string,
  ) {
    super(`MongoDB, ${collection}`, [server], generator);
  }

  override load<Result>(task: Task, job: Job, atStart?: () => unknown): Promise<Result> {
    return super.load(task, { ...job, collection: this.collection }, atStart);
  }

  override flush(): Promise<void> {
    return this.load('checkpoint-mongo', { name: 'checkpoint' });
  }

  override compact(table: string): Promise<number> {
    return this.load('compact-mongo', { name: 'compact', table });
  }
}
