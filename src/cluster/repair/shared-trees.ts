/**
 * The latest trees of a round of settlement. Any tree built after the round's close covers all that the round must sync,
 * so one scan serves every peer that shares the same ranges, in both directions. Rows that came since merely travel.
 */
import { LRUCache } from 'lru-cache';
import type { Marks } from '../marks.ts';
import { spansToJson } from '../net/verb.ts';
import type { MerkleTree } from './merkle.ts';
import type { Scope } from './table-scan.ts';

const MAX_TREES = 4;

export type TreeSource = (scope: Scope, depth: number, build: () => Promise<MerkleTree>) => Promise<MerkleTree>;

export class SharedTrees {
  private readonly trees = new LRUCache<string, Promise<MerkleTree>>({ max: MAX_TREES });
  /** Replaced whenever the node loses or discards data. */
  private cleared: unknown = undefined;

  constructor(private readonly marks: Marks) {}

  /** Outside a round, nothing is shared. */
  of(closed: number | undefined): TreeSource {
    return (scope, depth, build) => (closed === undefined ? build() : this.get(closed, scope, depth, build));
  }

  private get(closed: number, scope: Scope, depth: number, build: () => Promise<MerkleTree>): Promise<MerkleTree> {
    const { trees, marks } = this;
    if (this.cleared !== marks.at.cleared) trees.clear();
    this.cleared = marks.at.cleared;
    const name = JSON.stringify([scope.table, scope.afterStamp, closed, depth, spansToJson(scope.spans)]);
    let tree = trees.get(name);
    if (tree === undefined) {
      trees.set(name, (tree = build()));
      tree.catch(() => trees.delete(name));
    }
    return tree;
  }
}
