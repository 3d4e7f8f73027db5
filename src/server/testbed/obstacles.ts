/** The partition and the delays that a test has put between the nodes, which it knows by their numbers. */
import { checkWhole, refuse } from './checks.ts';
import { MAX_DELAY_MS } from './faults.ts';

export class Obstacles {
  /** By node. */
  private sides: readonly number[] = [];
  private delaysMs: readonly number[] = [];

  constructor(private readonly nodes: number) {}

  get divides(): boolean {
    return this.sides.some((side) => side !== this.sides[0]);
  }

  get isEmpty(): boolean {
    return !this.divides && this.delaysMs.every((ms) => ms === 0);
  }

  between(from: number, to: number): number | 'cut' {
    return this.sides[from] === this.sides[to] ? Math.max(this.delaysMs[from] ?? 0, this.delaysMs[to] ?? 0) : 'cut';
  }

  /** The nodes of each group reach only each other. Those that are not named form one more. */
  partition(groups: readonly (readonly number[])[]): void {
    if (groups.length === 0 || !groups.every(Array.isArray)) refuse('Expected groups of nodes, such as [0], [1, 2]');
    const named = groups.flat();
    this.check(named);
    if (new Set(named).size < named.length) refuse('A node can be in only one group');
    this.sides = Array.from({ length: this.nodes }, (_, i) => groups.findIndex((group) => group.includes(i)));
  }

  /** Delays what one node sends to the others and hears from them, or without `node` what all do. */
  delay(ms: number, node: number | undefined): void {
    this.check([node ?? 0]);
    checkWhole('The delay', ms, 0, MAX_DELAY_MS);
    this.delaysMs = Array.from({ length: this.nodes }, (_, i) => (i === (node ?? i) ? ms : (this.delaysMs[i] ?? 0)));
  }

  clear(): void {
    this.sides = this.delaysMs = [];
  }

  private check(nodes: readonly number[]): void {
    if (this.nodes === 1) refuse('One node has no network: start it with nodes: 3, or give a fault delayMs');
    for (const node of nodes) checkWhole("A node's number", node, 0, this.nodes - 1);
  }
}
