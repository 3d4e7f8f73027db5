/** `cenotaph copy` beside cqlsh's `COPY TO` and `COPY FROM`, out of Cassandra and back into it. */
import { join } from 'node:path';
import { startNode } from '../../src/server/node.ts';
import { format, printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import {
  type Address,
  CENOTAPH,
  checkCount,
  CREATE,
  installedCqlsh,
  KEYSPACE,
  ourShell,
  type Shell,
  TABLE,
  timed,
  withFolder,
  writeRows,
} from '../shells.ts';

/** Each side's best counts, so that the first rounds can warm Cassandra. */
const ROUNDS = 3;

export function copy(rig: Rig): Promise<void> {
  const { shellRows: rows, withCassandra } = rig.options;
  return withFolder(rig.options, (folder) =>
    rig.withCenotaph(async ({ nodes: [{ launch: ours }] }) => {
      const compare = async (name: string, other: Address, cqlsh?: Shell) => {
        await ourShell(other, '-e', `${CREATE} COPY ${TABLE} FROM '${writeRows(folder, 'csv', rows)}'`);
        printTable(`Copy: seconds for ${format(rows)} rows, best of ${ROUNDS}`, [
          await move(`${name} to Cenotaph`, { from: other, to: ours, rows, folder, cqlsh }),
          await move(`Cenotaph to ${name}`, { from: ours, to: other, rows, folder, cqlsh }),
        ]);
        await ourShell(other, '-e', `DROP KEYSPACE ${KEYSPACE}`);
      };
      if (withCassandra) {
        return rig.withWarmCassandra(({ nodes: [{ launch }] }) => compare('Cassandra', launch, installedCqlsh()));
      }
      const second = await startNode({ memory: true, port: 0, adminPort: 0 });
      return compare('a node in memory', second).finally(() => second.stop());
    }),
  );
}

interface Move {
  readonly from: Address;
  readonly to: Address;
  readonly rows: number;
  readonly folder: string;
  readonly cqlsh: Shell | undefined;
}

async function move(name: string, { from, to, rows, folder, cqlsh }: Move): Promise<Row> {
  progress(name);
  const csv = join(folder, 'moved.csv');
  const sides = ['--from', `${from.host}:${from.port}`, '--to', `${to.host}:${to.port}`];
  const command = [...CENOTAPH, 'copy', ...sides, KEYSPACE, '--state', join(folder, 'state.json')];
  const best = async (...steps: (() => Promise<{ seconds: number }>)[]) => {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      await ourShell(to, '-e', CREATE);
      let seconds = 0;
      for (const step of steps) seconds += (await step()).seconds;
      await checkCount(to, rows);
      times.push(seconds);
    }
    return Math.min(...times);
  };
  const theirs =
    cqlsh &&
    (await best(
      () => cqlsh(from, '-e', `COPY ${TABLE} TO '${csv}'`),
      () => cqlsh(to, '-e', `COPY ${TABLE} FROM '${csv}'`),
    ));
  const ours = await best(() => timed(command));
  const { seconds: verifying } = await timed([...command, '--verify-only']);
  return {
    Direction: name,
    'cenotaph copy': ours,
    'cqlsh, TO and FROM': theirs,
    Ratio: ratio(theirs, ours),
    '--verify-only': verifying,
  };
}
