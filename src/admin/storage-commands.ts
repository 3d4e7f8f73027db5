/** The commands that flush, compact and check this node's files. */
import * as v from 'valibot';
import { StorageError } from '../base/errors.ts';
import { verifyFile } from '../diagnostics/sstables/alone.ts';
import type { Table } from '../schema/table.ts';
import type { Compaction, Compactor } from '../storage/compactor.ts';
import { DamageError } from '../storage/failures.ts';
import { command } from './module.ts';
import { SELECTION, type Selection, selectStored } from './selection.ts';
import type { AdminServices } from './services.ts';

const MIB = 2 ** 20;

export function storageCommands(services: AdminServices) {
  const { store } = services.node;
  const { compactor } = store;
  const onTables = <Result>(work: (tables: Table[]) => Result | Promise<Result>) =>
    command({ access: 'write', takes: SELECTION, run: (selection) => work(selectStored(services, selection)) });
  const commands = {
    flush: onTables((tables) => store.flush(tables)),
    compact: onTables((tables) => store.compact(tables)),
    garbagecollect: onTables(async (tables) => {
      await store.flush(tables);
      await store.sweeper.drain();
      for (const table of tables) await compactor.compactEach(store.storeOf(table));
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
      takes: { ...SELECTION, quick: v.optional(v.boolean()) },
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
  const { store } = services.node;
  const stores = selectStored(services, selection).map((table) => store.storeOf(table));
  const problems = new Set(stores.flatMap(({ damage }) => [...damage.values()].map(({ message }) => message)));
  let verified = 0;
  for (const table of stores) {
    for (const sstable of table.sstables) {
      // A compaction may have replaced it meanwhile.
      if (!table.sstables.includes(sstable)) continue;
      try {
        await verifyFile(services.env, sstable.path, table.layout, quick);
        verified++;
      } catch (error) {
        if (!(error instanceof DamageError)) throw error;
        problems.add(error.message);
        store.onDamage(sstable.generation, error);
      }
    }
  }
  if (problems.size > 0) throw new StorageError([...problems].join('\n'));
  return { verified };
}
