/** `cenotaph sstablemetadata` and `cenotaph sstabledump`, which only read, and need no node. */
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { messageOf, StorageError } from '../base/errors.ts';
import { printable } from '../diagnostics/printable.ts';
import { dump } from '../diagnostics/sstables/dump.ts';
import { metadataOf } from '../diagnostics/sstables/metadata.ts';
import { withFile } from '../diagnostics/sstables/offline.ts';
import { nowSeconds, systemClock } from '../env/clock.ts';
import { readOnlyFiles } from '../env/disk-files.ts';
import type { Env } from '../env/env.ts';
import { systemRandom } from '../env/random.ts';
import { wholeNumber } from './flags.ts';
import { type Format, formatOption, serialize } from './output.ts';

const ENV: Env = { clock: systemClock, random: systemRandom, files: readOnlyFiles, log: console };
const TIMESTAMPS_PER_MS = { SECONDS: 1e-3, MILLISECONDS: 1, MICROSECONDS: 1e3, NANOSECONDS: 1e6 };
const CHUNK_CHARACTERS = 64 * 1024;

interface MetadataFlags {
  readonly gc_grace_seconds: number;
  readonly timestamp_unit: keyof typeof TIMESTAMPS_PER_MS;
  readonly format?: Format;
}

interface DumpFlags {
  readonly k?: string[];
  readonly x?: string[];
  readonly e?: true;
  readonly l?: true;
  readonly t?: true;
}

export function addSstablemetadata(program: Command): void {
  const unit = new Option('-t, --timestamp_unit <UNIT>', 'what the timestamps count');
  program
    .command('sstablemetadata <files...>')
    .description('summarize SSTables, offline')
    .option('-g, --gc_grace_seconds <SECONDS>', 'the grace after which a tombstone is droppable', wholeNumber(), 0)
    .addOption(unit.choices(Object.keys(TIMESTAMPS_PER_MS)).default('MICROSECONDS'))
    .option('-s, --scan', 'read the whole file, as it always does')
    .addOption(formatOption())
    .action(showMetadata);
}

export function addSstabledump(program: Command): void {
  program
    .command('sstabledump <file>')
    .description("print an SSTable's rows and tombstones as JSON, offline")
    .option('-k <KEYS...>', 'only these partitions, with colons between the parts of a key')
    .option('-x <KEYS...>', 'all but these partitions')
    .addOption(new Option('-e', 'only the partition keys').conflicts('l'))
    .option('-l', 'a line of JSON for each partition')
    .option('-t', 'timestamps as numbers')
    .action(showDump);
}

/** One bad file of a glob does not hide the others. */
async function showMetadata(paths: string[], flags: MetadataFlags): Promise<void> {
  const options = {
    nowMs: systemClock.nowMs(),
    graceSeconds: flags.gc_grace_seconds,
    timestampsPerMs: TIMESTAMPS_PER_MS[flags.timestamp_unit],
  };
  const all = [];
  for (const path of paths) {
    try {
      const fields = await withFile(ENV, path, (file) => metadataOf(file, options));
      if (flags.format) all.push(fields);
      else for (const [label, value] of Object.entries(fields)) console.log(printable(`${label}: ${value}`));
    } catch (error) {
      if (!(error instanceof StorageError)) throw error;
      console.error(`error: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
  if (flags.format) console.log(await serialize(all, flags.format));
}

async function showDump(path: string, { k = [], x = [], e, l, t }: DumpFlags): Promise<void> {
  const form = e ? 'keys' : l ? 'lines' : 'array';
  const options = {
    included: k,
    excluded: x,
    form,
    rawTimestamps: t ?? false,
    nowSeconds: nowSeconds(systemClock),
  } as const;
  try {
    await withFile(ENV, path, (file) => pipeline(inChunks(dump(file, options)), process.stdout, { end: false }));
  } catch (error) {
    // As after `| head`.
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
  }
}

function* inChunks(pieces: Iterable<string>): Generator<string> {
  let chunk = '';
  for (const piece of pieces) {
    if ((chunk += piece).length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}
