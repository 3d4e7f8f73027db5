/** A table that lives only in memory, for rows that a node makes up about itself. */
import type { Eventually } from '../base/eventually.ts';
import type { Clock } from '../env/clock.ts';
import { Fragment } from '../rows/fragment.ts';
import { Layout } from '../rows/layout.ts';
import { Changes } from '../rows/changes.ts';
import type { Mutation } from '../rows/mutation.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import type { Table } from '../schema/table.ts';
import { Memtable } from './memtable.ts';
import { Read, Reader } from './read/reader.ts';
import { DEFAULT_TUNING } from './tuning.ts';

export class ScratchTable {
  readonly reader: Reader;
  private readonly memtable = new Memtable(DEFAULT_TUNING.fanOut);
  private readonly layout: Layout;

  constructor(
    table: Table,
    private readonly clock: Clock,
  ) {
    this.layout = new Layout(table);
    this.reader = new Reader([this.memtable], this.layout, DEFAULT_TUNING.sliceWork);
  }

  apply(mutation: Pick<Mutation, 'changes'>): void {
    for (const changes = new Changes(mutation.changes); changes.next();) {
      if (changes.deletesSpan) this.memtable.deleteSpan(new Fragment(changes.entry));
      else this.memtable.put(changes.entry, this.layout, []);
    }
  }

  read(command: ReadCommand, sink: RowSink): Eventually<ReadStats> {
    return new Read(command, sink).run(this, this.clock);
  }
}
