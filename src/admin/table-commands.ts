/** The commands that show what this node holds and has served of each table. */
import { basename } from 'node:path';
import * as v from 'valibot';
import { OverloadedError } from '../base/errors.ts';
import { percentilesOf } from '../diagnostics/metrics/histogram.ts';
import { Sampler, SAMPLERS } from '../diagnostics/metrics/sampler.ts';
import { tableStats } from '../diagnostics/metrics/table-stats.ts';
import { Tally } from '../diagnostics/sstables/tally.ts';
import { mapTables } from '../diagnostics/turns.ts';
import { nowSeconds } from '../env/clock.ts';
import type { Table } from '../schema/table.ts';
import { Memtable } from '../storage/memtable.ts';
import { SSTable } from '../storage/sstable/sstable.ts';
import type { SourceSummary, TableFiles } from './api.ts';
import { command, FLAG } from './module.ts';
import { mayQuote, SELECTION, selectNamed, selectReplicated } from './selection.ts';
import type { AdminServices } from './services.ts';

/** About how many entries one `tablehistograms` reads, over all its tables, to learn the sizes of partitions. */
const SAMPLE_WORK = 10_000;
const MIN_SAMPLE_WORK = 500;
const MAX_SAMPLINGS = 4;
const MAX_SAMPLING_MS = 3_600_000;
const MAX_CAPACITY = 1024;

const upTo = (most: number) => v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(most));

export function tableCommands(services: AdminServices) {
  const { node, requests, env } = services;
  const commands = {
    tablestats: command({
      access: 'read',
      takes: { names: v.array(v.string()), ignore: FLAG },
      run: ({ names, ignore = false }) =>
        mapTables(node, selectNamed(services, names, ignore), (table) => ({
          ...nameOf(table),
          stats: tableStats(node, requests, table),
        })),
    }),
    tablehistograms: command({
      access: 'read',
      takes: SELECTION,
      run(selection) {
        const tables = selectReplicated(services, selection);
        return mapTables(node, tables, (table) => histogramsOf(services, table, SAMPLE_WORK / tables.length));
      },
    }),
    tablefiles: command({
      access: 'read',
      takes: SELECTION,
      run: (selection): Promise<TableFiles[]> =>
        mapTables(node, selectReplicated(services, selection), (table) => ({
          ...nameOf(table),
          sources: sourcesOf(services, table),
        })),
    }),
    toppartitions: command({
      access: 'read',
      takes: {
        ...SELECTION,
        durationMs: upTo(MAX_SAMPLING_MS),
        capacity: upTo(MAX_CAPACITY),
        top: upTo(MAX_CAPACITY),
        samplers: v.optional(v.array(v.picklist(SAMPLERS))),
      },
      async run({ durationMs, capacity, top, samplers = SAMPLERS, ...selection }, { caller }) {
        const { guests } = requests;
        if (guests.length >= MAX_SAMPLINGS) throw new OverloadedError(`${MAX_SAMPLINGS} samplings are running already`);
        const tables = selectReplicated(services, selection).filter((table) => mayQuote(caller.user, table));
        const sampler = new Sampler(new Set(tables.map(({ id }) => id)), Math.max(capacity, top));
        guests.push(sampler);
        await new Promise<void>((resolve) => env.clock.after(durationMs, resolve));
        guests.splice(guests.indexOf(sampler), 1);
        return samplers.map((name) => ({ sampler: name, samples: sampler.top(name, top) }));
      },
    }),
  };
  return { commands };
}

function nameOf({ keyspace, name }: Table) {
  return { keyspace, table: name };
}

function histogramsOf({ node, requests, env }: AdminServices, table: Table, work: number) {
  const { readMicros, writeMicros, sstables } = requests.of(table);
  const tally =
    work < MIN_SAMPLE_WORK
      ? undefined
      : new Tally(nowSeconds(env.clock)).add(() => node.store.scan(table, -Infinity), work);
  return {
    ...nameOf(table),
    readMicros: percentilesOf(readMicros.recent),
    writeMicros: percentilesOf(writeMicros.recent),
    sstables: percentilesOf(sstables.recent),
    partitionBytes: tally && percentilesOf(tally.partitionBytes),
    partitionCells: tally && percentilesOf(tally.partitionCells),
  };
}

function sourcesOf({ node, env }: AdminServices, table: Table): SourceSummary[] {
  const now = nowSeconds(env.clock);
  return node.store
    .storeOf(table)
    .sources.filter((source) => source instanceof SSTable || source instanceof Memtable)
    .map((source) => {
      const { entries, deadEntries, liveUntil, deletions } = source.stats;
      const isFile = source instanceof SSTable;
      const known = liveUntil <= now ? entries : Math.max(deadEntries, isFile ? source.entries.deadEntries(now) : 0);
      return {
        name: isFile ? basename(source.path) : 'memtable',
        sizeBytes: source.sizeBytes,
        liveEntries: entries - known,
        deadEntries: entries === 0 ? deletions : known,
      };
    });
}
