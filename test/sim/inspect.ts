/** Looks into one replica's store, past the coordinator. */
import { Writer } from '../../src/base/writer.ts';
import type { ClusterNode } from '../../src/cluster/cluster-node.ts';
import { nowSeconds } from '../../src/env/clock.ts';
import { EVERYTHING, type Span } from '../../src/rows/keys.ts';
import type { Table } from '../../src/schema/table.ts';

export function tableOf({ local }: ClusterNode, name: string): Table {
  return [...local.topology.tables.values()].find((table) => table.name === name)!;
}

/** The live rows, encoded. */
export function liveRows(node: ClusterNode, name: string, span: Span = EVERYTHING): string[] {
  const rows: string[] = [];
  const out = new Writer();
  node.store.readAtOnce(
    { table: tableOf(node, name), spans: [span], reversed: false, nowSeconds: nowSeconds(node.local.env.clock) },
    {
      accept(row) {
        row.encode(out);
        rows.push(out.cutBuffer().toString('hex'));
        return 'continue';
      },
    },
  );
  return rows;
}

/** How many deleted or expired cells and deleted ranges it stores. */
export function tombstones(node: ClusterNode, name: string): number {
  const scan = node.store.scan(tableOf(node, name), -Infinity);
  const now = nowSeconds(node.local.env.clock);
  let count = 0;
  scan.open(EVERYTHING);
  while (scan.nextEntry() > 0)
    count += scan.entry.cells.slice(0, scan.entry.count).filter(({ liveUntil }) => liveUntil <= now).length;
  while (scan.nextFragment()) count++;
  return count;
}
