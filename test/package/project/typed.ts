// Checked twice, as an ES module and as CommonJS.
import { type Database, start } from 'cenotaph';

export async function keys(): Promise<number[]> {
  await using db: Database = await start({ schema: '', nodes: 3, memoryBudget: '1GiB' });
  // @ts-expect-error: a misspelt option
  await start({ shema: '' });
  const { rows } = await db.execute<{ ck: number }>('SELECT ck FROM lab.queue');
  return rows.map(({ ck }) => ck);
}
