/** The commands that flush, compact and check this node's files. */
import * as v from 'valibot';
import { StorageError } from '../base/errors.ts';
import { verifyFile } from '../diagnostics/sstables/alone.ts';
import { mapTables } from '../diagnostics/turns.ts';
import type { Table } from '../schema/table.ts';
import type { Compaction, Compactor } from '../storage/compactor.ts';
import { DamageError } from '../storage/failures.ts';
import { command, FLAG } from './module.ts';
import { SELECTION, type Selection, selectStored } from './selection.ts';
import type { AdminServices } from './services.ts';

const MIB = 2 ** 20;

export function storageCommands(services: AdminServices) {
  const { node } = services;
  const { store } = node;
  const { compactor } = store;
  const onTables = (work: (tables: Table[]) => unknown) =>
    command({
      access: 'write',
      takes: SELECTION,
      async run(selection) {
        await work(selectStored(services, selection));
      },
    });
  const flush = (tables: Table[]) => mapTables(node, tables, (table) => store.flush([table]));
  const commands = {
    flush: onTables(flush),
    compact: onTables((tables) => mapTables(node, tables, (table) => store.compact([table]))),
    garbagecollect: onTables(async (tables) => {
      await flush(tables);
      await store.sweeper.drain();
      await mapTables(node, tables, (table) => compactor.compactEach(store.storeOf(table)));
    }),
    disableautocompaction: onTables((tables) => compactor.setPaused(tables, true)),
    enableautocompaction: onTables((tables) => compactor.setPaused(tables, false)),
    statusautocompaction: command({
      access: 'read',
      takes: SELECTION,
      run: (selection) =>
        selectStored(services, selection).map((table) => ({
          keyspace: table.keyspace,
          table: table.name,
          running: compactor.isAutomatic(table),
        })),
    }),
    setcompactionthroughput: command({
      access: 'write',
      takes: { mibPerSecond: v.pipe(v.number(), v.minValue(0)) },
      run: ({ mibPerSecond }) => void (compactor.rewriter.throughputBytesPerSecond = mibPerSecond * MIB || Infinity),
    }),
    compactionstats: command({ access: 'read', takes: {}, run: () => statsOf(compactor) }),
    compactionhistory: command({
      access: 'read',
      whileDrained: true,
      takes: {},
      run: () => compactor.history.toReversed(),
    }),
    verify: command({
      access: 'write',
      takes: { ...SELECTION, quick: FLAG },
      run: ({ quick = false, ...selection }) => verify(services, selection, quick),
    }),
  };
  return { commands };
}

function statsOf(compactor: Compactor) {
  const { throughputBytesPerSecond } = compactor.rewriter;
  const progressOf = ({ progress, entries, ...known }: Compaction) => ({
    ...known,
    bytesDone: Math.round(known.bytesIn * Math.min(progress.entries / Math.max(entries, 1), 1)),
  });
  return {
    concurrency: compactor.concurrency,
    pending: compactor.waiting().map(({ table }) => ({ keyspace: table.keyspace, table: table.name })),
    ...compactor.totals,
    mibPerSecond: throughputBytesPerSecond === Infinity ? 0 : throughputBytesPerSecond / MIB,
    active: [...compactor.active].map(progressOf),
  };
}

/** Damage is handled as if a read had met it. */
async function verify(services: AdminServices, selection: Selection, quick: boolean): Promise<{ verified: number }> {
  const { node, env } = services;
  const problems = new Set<string>();
  let verified = 0;
  await mapTables(node, selectStored(services, selection), async (table) => {
    const store = node.store.storeOf(table);
    for (const { message } of store.damage.values()) problems.add(message);
    for (const sstable of store.sstables) {
      // A compaction may have replaced it meanwhile.
      if (!store.sstables.includes(sstable)) continue;
      try {
        await verifyFile(env, sstable.path, store.layout, quick);
        verified++;
      } catch (error) {
        if (!(error instanceof DamageError)) throw error;
        problems.add(error.message);
        node.store.onDamage(sstable.generation, error);
      }
    }
  });
  if (problems.size > 0) throw new StorageError([...problems].join('\n'));
  return { verified };
}
