/** A node without its ports, on a file system in memory and a clock that the test moves. */
import type { ClusterNode } from '../../src/cluster/cluster-node.ts';
import { openNode } from '../../src/cluster/open.ts';
import { systemClock } from '../../src/env/clock.ts';
import { MemoryFiles } from '../../src/env/memory-files.ts';
import { systemNetwork } from '../../src/env/network.ts';
import { systemRandom } from '../../src/env/random.ts';
import { createEngine } from '../../src/query/engine.ts';
import { DEFAULT_TUNING } from '../../src/storage/tuning.ts';
import { createSystem } from '../../src/system/system.ts';
import { splitFields } from '../../src/types/packing.ts';

export const KEYSPACE = "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}";

/** A few dozen rows make deep trees, many blocks and files, and reads that pause. */
export const TINY = {
  memoryBudgetBytes: 80_000,
  tuning: { fanOut: 4, blockBytes: 60, pagesBetweenTrials: 1, sliceWork: 10, sweepBacklog: 6 },
};

const PLACE = {
  directory: '/db',
  clusterName: 'test',
  host: '127.0.0.1',
  port: 9042,
  datacenter: 'datacenter1',
  rack: 'rack1',
  repairIntervalMs: 60_000,
};
const USUAL = { memoryBudgetBytes: 2 ** 28, minGraceSeconds: 3600, tuning: DEFAULT_TUNING };

export class Database {
  nowMs = Date.UTC(2030, 0, 1);
  readonly logged: string[] = [];
  coordinator!: ClusterNode;
  private engine!: ReturnType<typeof createEngine>;

  constructor(
    readonly settings: Partial<typeof USUAL> = {},
    public files = new MemoryFiles(),
  ) {}

  get store() {
    return this.coordinator.store;
  }

  get tables() {
    return [...this.coordinator.schema.keyspaces.get('ks')!.tables.values()];
  }

  async open(...setUp: string[]) {
    const log = (message: string) => void this.logged.push(message);
    const clock = { ...systemClock, nowMs: () => this.nowMs, elapsedMs: () => this.nowMs };
    const env = { clock, random: systemRandom, files: this.files, log: { warn: log, error: log } };
    const coordinator = await openNode(env, systemNetwork, { ...USUAL, ...PLACE, ...this.settings });
    await coordinator.start();
    const system = createSystem({ coordinator, env, endpoint: () => ({ address: '127.0.0.1', port: 9042 }) });
    this.coordinator = coordinator;
    this.engine = createEngine({ coordinator, system, env });
    for (const statement of setUp) await this.execute(statement);
    return this;
  }

  /** Runs a statement to its last page. */
  async execute(statement: string, pageSize = 5000, trace?: { event(activity: string): void }) {
    const rows = [];
    let pagingState;
    do {
      const options = { consistency: 'ONE', values: [], pageSize, pagingState, trace };
      const result: any = await this.engine.plan(statement, 'ks').execute(options as any);
      if (result.kind !== 'rows') break;
      if (result.rowCount === 0 && result.pagingState) throw new Error('An empty page says that more follows');
      const cells = splitFields(result.rows.toBuffer());
      while (cells.length > 0) rows.push(cells.splice(0, result.columns.length));
      pagingState = result.pagingState;
    } while (pagingState);
    return { rows };
  }

  /** The first column, an int, of each row. */
  async ints(statement: string) {
    return (await this.execute(statement)).rows.map(([value]) => value?.readInt32BE());
  }

  flush() {
    return this.store.flush(this.tables);
  }

  compact() {
    return this.store.compact(this.tables);
  }

  close() {
    return this.coordinator.close();
  }

  async restart() {
    await this.close();
    await this.open();
  }

  /** Cuts the power, and starts again from what `choose` leaves. */
  async crash(choose = (_count: number) => 1) {
    const survivor = this.files.afterPowerCut(choose);
    await this.close();
    this.files = survivor;
    await this.open();
  }

  /** The paths of the files under `directory` whose names end in `suffix`. */
  paths(suffix: string, directory = '/db'): string[] {
    return this.files
      .list(directory)
      .flatMap((name) => (name.endsWith(suffix) ? `${directory}/${name}` : this.paths(suffix, `${directory}/${name}`)));
  }
}
