/** One replica's side of a comparison: its tree of the rows in scope, and the rows under the nodes that differ. */
import type { Slice } from '../../base/slice.ts';
import { ChangeWriter } from '../../rows/changes.ts';
import { Pace, type Pacing } from '../../storage/rewrite/pace.ts';
import type { Local } from '../local.ts';
import { RefusalError } from '../net/verb.ts';
import { Hasher, MerkleTree, type Outlook } from './merkle.ts';
import type { TreeSource } from './shared-trees.ts';
import { type Scope, STEP_WORK, TableScan, type Visitor } from './table-scan.ts';

/** Some nodes of one level. The root is node 0 of level 0. */
export interface Selection {
  readonly level: number;
  readonly nodes: readonly number[];
}

export interface RowChunk {
  readonly changes: Slice;
  readonly isLast: boolean;
  /** The sender's mark before it read them. */
  readonly synced: number;
}

const CHUNK_BYTES = 256 * 1024;
/** A throttled scan rests this long after each step, and so takes about a fifth of a core. */
const REST_MS = 3;

export class Side {
  /** At most how many rows were in scope at the start. */
  readonly size: number;
  private tree: Promise<MerkleTree> | undefined = undefined;
  private sending: { readonly scan: TableScan; readonly visitor: Visitor } | undefined = undefined;
  private chunks = 0;
  private readonly pace: Pace;
  private readonly out = new ChangeWriter();

  constructor(
    private readonly local: Local,
    readonly scope: Scope,
    private readonly outlook: Outlook,
    private readonly throttled: boolean,
    private readonly treeOf: TreeSource,
    pacing: Pacing,
  ) {
    this.pace = new Pace(
      pacing,
      () => false,
      { entries: 0 },
      () => Infinity,
    );
    this.size = local.store.countStamped(local.tableOf(scope.table), scope.afterStamp, scope.upToStamp);
  }

  async digests(depth: number, { level, nodes }: Selection): Promise<Buffer> {
    this.tree ??= this.treeOf(this.scope, depth, () => this.build(depth));
    return (await this.tree).digests(level, nodes);
  }

  /** The first chunk of a selection, or a later one by its number. Each is given once. */
  async chunk(which: Selection | number): Promise<RowChunk> {
    if ((typeof which === 'number' ? which : 0) !== this.chunks) throw new RefusalError('The exchange is out of step');
    this.chunks++;
    if (typeof which !== 'number') this.select(which);
    const { scan, visitor } = this.sending!;
    const { synced } = this.local.marks.at;
    await this.walk(scan, visitor, () => this.out.length >= CHUNK_BYTES);
    return { changes: this.out.cut(), isLast: scan.isOver, synced };
  }

  private select({ level, nodes }: Selection): void {
    const { out, scope } = this;
    const hasher = new Hasher();
    const chosen = new Set(nodes);
    const isChosen = (key: Slice): boolean => level === 0 || chosen.has(hasher.nodeOf(key, level));
    this.tree = undefined;
    this.sending = {
      scan: new TableScan(this.local, scope),
      visitor: {
        entry: (entry) => isChosen(entry.key) && out.addEntry(scope.table, entry),
        fragment: (fragment) => isChosen(fragment.to) && out.addFragment(scope.table, fragment),
      },
    };
  }

  private async build(depth: number): Promise<MerkleTree> {
    const tree = new MerkleTree(depth, this.outlook);
    await this.walk(new TableScan(this.local, this.scope), tree, () => false);
    return tree;
  }

  /** Unless it is throttled somebody waits for it, so it keeps its share of a node however busy that is. */
  private async walk(scan: TableScan, visitor: Visitor, isEnough: () => boolean): Promise<void> {
    const { background } = this.local;
    const step = (): number => {
      background.checkRunning();
      scan.step(visitor);
      return scan.isOver || isEnough() ? 0 : STEP_WORK;
    };
    if (!this.throttled) return this.pace.repeat(step);
    while (step() > 0) await background.sleep(REST_MS);
  }
}
