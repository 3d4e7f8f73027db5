/** `cenotaph copy`: the way in to this folder. It moves schema and data between two servers through CQL alone. */
import type { Consistency } from '../../base/consistency.ts';
import { qualified, type TableName } from '../../client/catalog.ts';
import { Client } from '../../client/client.ts';
import type { Endpoint } from '../../client/connection.ts';
import { ConnectionError } from '../../client/errors.ts';
import type { Row } from '../../client/results.ts';
import { formatAddress } from '../../env/network.ts';
import { quoteString } from '../../types/identifier.ts';
import { Exit, failureText, UsageError } from '../failures.ts';
import { Progress } from '../progress.ts';
import { Checkpoint } from './checkpoint.ts';
import { Report } from './report.ts';
import { checkFit, definitionsOf, SchemaCopier, type Scope, scopesOf, tablesIn } from './schema.ts';
import { TableCopier } from './table-copier.ts';
import { forEachRange, type Layout, layoutOf, RANGES, type Side, TableReader } from './table-reader.ts';
import { Verifier } from './verify.ts';

const DIFFERENCES_SHOWN = 10;
const NEVER_CARRIED = 'A copy never carries deletions, roles or permissions, and may miss writes made while it ran.';

export interface MigrateOptions {
  readonly from: Endpoint;
  readonly to: Endpoint;
  /** By default, every keyspace but the server's own. */
  readonly scope?: Scope;
  readonly steps: { readonly schema: boolean; readonly data: boolean; readonly verify: boolean };
  readonly consistency: Consistency;
  readonly attempts: number;
  readonly parallel: number;
  readonly replication?: string;
  readonly statePath: string;
}

/** Returns the exit code. */
export async function migrate(options: MigrateOptions, streams: Report['streams']): Promise<number> {
  const report = new Report(streams);
  const sides: Side[] = [];
  try {
    const { consistency, attempts } = options;
    for (const endpoint of [options.from, options.to]) {
      sides.push({ client: await Client.connect(endpoint), consistency, attempts });
    }
    await checkServers(sides.map(({ client }) => client));
    await new Migration(sides[0], sides[1], options, report).run();
    return report.problems > 0 ? Exit.FAILED : Exit.OK;
  } catch (error) {
    report.note(failureText(error));
    return Exit.NOT_STARTED;
  } finally {
    for (const { client } of sides) client.close();
  }
}

async function checkServers(clients: readonly Client[]): Promise<void> {
  const ids = new Set<string>();
  for (const client of clients) {
    const [local] = await client.records<Record<string, string>>(
      'SELECT host_id, partitioner, release_version FROM system.local',
    );
    const address = formatAddress(client.endpoint);
    if (!local.partitioner.endsWith('Murmur3Partitioner')) {
      throw new UsageError(`${address} has ${local.partitioner}. Only Murmur3Partitioner can be copied: use COPY TO`);
    }
    if (parseInt(local.release_version) < 4) {
      throw new UsageError(
        `${address} is Cassandra ${local.release_version}, which cannot describe its schema: use COPY TO`,
      );
    }
    ids.add(local.host_id);
  }
  if (ids.size === 1) throw new UsageError('--from and --to are the same node');
}

class Migration {
  constructor(
    private readonly from: Side,
    private readonly to: Side,
    private readonly options: MigrateOptions,
    private readonly report: Report,
  ) {}

  async run(): Promise<void> {
    const { from, to, options, report } = this;
    const { steps } = options;
    const checkpoint = steps.data ? new Checkpoint(options.statePath) : undefined;
    const schema = new SchemaCopier(from.client, to.client, options.replication, report);
    const tables: TableName[] = [];
    for (const scope of await scopesOf(from.client, options.scope)) {
      const definitions = await definitionsOf(from.client, scope);
      if (steps.schema) await schema.create(scope.keyspace, definitions);
      tables.push(...tablesIn(scope.keyspace, definitions));
    }
    if (tables.length === 0) report.note('The source has no tables to copy.');
    if (checkpoint) await this.copyAll(tables, checkpoint);
    if (steps.verify) await this.forEachTable(tables, 'Not verified', (layout) => this.verify(layout));
  }

  private async copyAll(tables: readonly TableName[], checkpoint: Checkpoint): Promise<void> {
    let isWhole = false;
    checkpoint.save();
    try {
      isWhole = await this.forEachTable(tables, 'Not copied', (layout) => this.copy(layout, checkpoint));
    } finally {
      if (isWhole) checkpoint.remove();
      else checkpoint.save();
      this.report.note(
        isWhole ? NEVER_CARRIED : `The copy is incomplete. Run it again to resume from ${checkpoint.path}.`,
      );
    }
  }

  /** A table that fails does not stop the others. Returns whether none did. */
  private async forEachTable(tables: readonly TableName[], failure: string, task: (layout: Layout) => Promise<void>) {
    const { problems } = this.report;
    for (const table of tables) {
      try {
        const layout = await layoutOf(this.from.client, table);
        await checkFit(this.to.client, layout);
        await task(layout);
      } catch (error) {
        if (error instanceof ConnectionError) throw error;
        this.report.problem(`${failure}: ${qualified(table)}: ${failureText(error)}`);
      }
    }
    return this.report.problems === problems;
  }

  private async copy(layout: Layout, checkpoint: Checkpoint): Promise<void> {
    const { from, to, report } = this;
    const name = qualified(layout.table);
    const [source, copier] = [await TableReader.open(from, layout), await TableCopier.open(to, layout)];
    const state = checkpoint.of(`${name} ${await idOf(from, layout.table)} ${await idOf(to, layout.table)}`);
    if (state.rows > 0) report.note(`${name}: resuming after ${state.rows} rows`);
    const progress = new Progress(report.streams.stderr);
    let rangesDone = 0;
    await forEachRange(this.options.parallel, async (range) => {
      const saved = state.ranges[range];
      let last: Row | undefined;
      for await (const page of saved === true
        ? []
        : source.pages(range, saved ? Buffer.from(saved, 'base64') : undefined)) {
        last = await copier.write(page, last);
        state.ranges[range] = page.pagingState?.toString('base64') ?? true;
        state.rows += page.rows.count;
        checkpoint.saveIfDue();
        progress.add(page.rows.count, rangesDone / RANGES, name);
      }
      rangesDone++;
    }).finally(() => progress.clear());
    report.result(`${name}: ${state.rows} rows copied in ${progress.elapsed}`);
    if (copier.bareRows > 0) {
      report.note(
        `${name}: ${copier.bareRows} rows are only a key, so CQL shows no write time or TTL for them to keep`,
      );
    }
  }

  private async verify(layout: Layout): Promise<void> {
    const { report } = this;
    const name = qualified(layout.table);
    const [source, destination] = [await TableReader.open(this.from, layout), await TableReader.open(this.to, layout)];
    const progress = new Progress(report.streams.stderr);
    let [differences, rangesDone] = [0, 0];
    const verifier = new Verifier(layout, (difference) => {
      progress.add(1, rangesDone / RANGES, `${name}, verifying`);
      if (difference === undefined || ++differences > DIFFERENCES_SHOWN) return;
      progress.clear();
      report.note(`${name}: ${difference}`);
    });
    await forEachRange(this.options.parallel, async (range) => {
      await verifier.compare(source.pages(range), destination.pages(range));
      rangesDone++;
    }).finally(() => progress.clear());
    if (differences > 0) report.problem(`${name}: ${differences} of ${progress.rows} rows differ`);
    else report.result(`${name}: ${progress.rows} rows verified in ${progress.elapsed}`);
  }
}

async function idOf({ client }: Side, { keyspace, name }: TableName): Promise<string> {
  const [{ id }] = await client.records<{ id: string }>(
    `SELECT id FROM system_schema.tables WHERE keyspace_name = ${quoteString(keyspace)} AND table_name = ${quoteString(name)}`,
  );
  return id;
}
