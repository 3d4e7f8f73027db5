/** Our shell beside cqlsh against one Cenotaph node, and its memory on files far larger than that. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { format, printTable, progress, ratio, type Row } from '../report.ts';
import type { Rig } from '../rig.ts';
import {
  type Address,
  checkCount,
  CREATE,
  installedCqlsh,
  ourShell,
  type Shell,
  TABLE,
  withFolder,
  writeRows,
} from '../shells.ts';
import { median, repeat } from '../timing.ts';

const LAUNCHES = 11;
const ROWS_PER_STATEMENT = 25;
const WIDE_NOTE_BYTES = 950;

export function shell(rig: Rig): Promise<void> {
  const { shellRows, shellGigabytes, withCassandra } = rig.options;
  return withFolder(rig.options, (folder) =>
    rig.withCenotaph(async ({ nodes: [{ launch }] }) => {
      // The first round warms the node for both.
      await timeTasks(ourShell, launch, folder, shellRows);
      const ours = await timeTasks(ourShell, launch, folder, shellRows);
      const theirs = withCassandra ? await timeTasks(installedCqlsh(), launch, folder, shellRows) : undefined;
      const rows = Object.entries(ours).map(([task, seconds]) => ({
        Task: task,
        'cenotaph shell, s': seconds,
        'cqlsh, s': theirs?.[task],
        Ratio: ratio(theirs?.[task], seconds),
      }));
      printTable('Shell: seconds from launch to exit', rows);
      const sizes = [shellGigabytes / 10, shellGigabytes];
      const memory = [];
      for (const gigabytes of sizes) memory.push(...(await memoryOn(gigabytes, launch, folder)));
      printTable("Shell: the shell's memory on large files", memory);
    }),
  );
}

async function timeTasks(run: Shell, server: Address, folder: string, rows: number): Promise<Record<string, number>> {
  progress(`${run === ourShell ? 'Our shell' : 'cqlsh'}, ${format(rows)} rows`);
  const launches = await repeat(LAUNCHES, () => run(server, '-e', 'SELECT key FROM system.local'));

  const statements = Math.round(rows / ROWS_PER_STATEMENT);
  await ourShell(server, '-e', CREATE);
  const script = await run(server, '-f', writeRows(folder, 'cql', statements));
  await checkCount(server, statements);

  await ourShell(server, '-e', CREATE);
  const load = await run(server, '-e', `COPY ${TABLE} FROM '${writeRows(folder, 'csv', rows)}'`);
  await checkCount(server, rows);
  const unload = await run(server, '-e', `COPY ${TABLE} TO '${join(folder, 'out.csv')}'`);
  if (!unload.stdout.includes(`\n${rows} rows exported`)) throw new Error(`Expected ${rows} rows: ${unload.stdout}`);
  return {
    '-e, one SELECT (median)': median(launches.map(({ seconds }) => seconds)),
    [`-f, ${format(statements)} INSERTs`]: script.seconds,
    [`COPY FROM, ${format(rows)} rows`]: load.seconds,
    [`COPY TO, ${format(rows)} rows`]: unload.seconds,
  };
}

async function memoryOn(gigabytes: number, server: Address, folder: string): Promise<Row[]> {
  progress(`Our shell, ${format(gigabytes)} GB`);
  const rows = Math.round((gigabytes * 1e9) / (WIDE_NOTE_BYTES + 50));
  const measure = async (task: string, path: string, ...args: string[]) => {
    const { seconds, peakMegabytes } = await ourShell(server, ...args);
    return { Task: task, 'File, MB': statSync(path).size / 1e6, Seconds: seconds, 'Peak MB': peakMegabytes };
  };
  const [script, csv] = [
    writeRows(folder, 'cql', rows, WIDE_NOTE_BYTES),
    writeRows(folder, 'csv', rows, WIDE_NOTE_BYTES),
  ];
  await ourShell(server, '-e', CREATE);
  return [
    await measure('-f', script, '-f', script),
    await measure('COPY FROM', csv, '-e', `COPY ${TABLE} FROM '${csv}'`),
    await measure('COPY TO', csv, '-e', `COPY ${TABLE} TO '${csv}'`),
  ];
}
