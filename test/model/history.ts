/** Plays one seed's history against a database and the model, and fails at the first answer in which they differ. */
import { deepStrictEqual } from 'node:assert';
import type { Generator, Query } from './generator.ts';
import { Model, printRow } from './model.ts';

export interface Executor {
  execute(statement: string, pageSize?: number): Promise<{ rows: readonly (Buffer | null)[][] }>;
}

export interface Subject extends Executor {
  /** Runs `action` within one second of the database's clock, and returns that second. */
  timed(action: () => Promise<unknown>): Promise<number>;
  /** Does something that must not change what was written: a flush, a restart, the passing of time. */
  disturb(generator: Generator): Promise<string>;
}

export async function answerTo(executor: Executor, query: Query): Promise<string[]> {
  const rows = (await executor.execute(query.cql, query.pageSize)).rows.map(printRow);
  return query.scans ? rows.toSorted((a, b) => parseInt(a) - parseInt(b)) : rows;
}

/** Returns how many rows were compared. */
export async function playHistory(generator: Generator, subject: Subject, steps: number): Promise<number> {
  const model = new Model(generator.shape);
  const history: string[] = [];
  let compared = 0;
  for (let step = 1; step <= steps; step++) {
    const dice = step === steps ? 99 : generator.choose(100);
    if (dice < 60) {
      const write = generator.write();
      history.push(write.cql);
      write.apply(model, await subject.timed(() => subject.execute(write.cql)));
    } else if (dice < 70) {
      history.push(`! ${await subject.disturb(generator)}`);
    } else {
      const query = step === steps ? generator.everything() : generator.query();
      let answer: string[] = [];
      const now = await subject.timed(async () => (answer = await answerTo(subject, query)));
      try {
        deepStrictEqual(answer, query.expected(model, now));
      } catch (error) {
        console.error([...history, `${query.cql} -- in pages of ${query.pageSize}`].join('\n'));
        throw error;
      }
      compared += answer.length;
    }
  }
  return compared;
}
