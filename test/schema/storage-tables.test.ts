/** The system tables whose values depend on the node, so that no recording can check them. */
import { expect, test } from 'vitest';
import { simulate } from '../sim/cluster.ts';
import { CREATE_KEYSPACE, testNode } from './node.ts';

test("the nodes' size estimates cover the ring once, and add up to about the table", () =>
  simulate({ nodes: 4, replication: "'class': 'SimpleStrategy', 'replication_factor': 2" }, async (cluster) => {
    const [first] = cluster.machines;
    await first.execute('CREATE TABLE t (k int PRIMARY KEY, v text)');
    const insert = (k: number) => first.execute(`INSERT INTO t (k, v) VALUES (${k}, 'some text')`);
    await Promise.all(Array.from({ length: 1000 }, (_, k) => insert(k)));
    await cluster.compact();
    for (const table of ['size_estimates WHERE', "table_estimates WHERE range_type = 'local_primary' AND"]) {
      const query = `SELECT range_start, range_end, partitions_count, mean_partition_size FROM system.${table}
        keyspace_name = 'ks' AND table_name = 't'`;
      const rows = (await Promise.all(cluster.machines.map((machine) => machine.execute(query)))).flat();
      const widths = rows.map(([start, end]) => BigInt.asUintN(64, BigInt(String(end)) - BigInt(String(start))));
      expect(widths.reduce((a, b) => a + b)).toBe(2n ** 64n);
      const partitions = rows.reduce((sum, row) => sum + Number(row[2]!.readBigInt64BE()), 0);
      expect(Math.abs(partitions - 1000)).toBeLessThan(100);
      expect(rows.every((row) => row[3]!.readBigInt64BE() > 0n)).toBe(true);
    }
    const usage = "SELECT mebibytes FROM system_views.disk_usage WHERE keyspace_name = 'ks' AND table_name = 't'";
    expect((await first.execute(usage))[0][0]!.readBigInt64BE()).toBe(1n);
  }));

test('system_views.settings shows what the node runs with', async () => {
  const { texts } = await testNode();
  expect(await texts("SELECT value FROM system_views.settings WHERE name = 'min_grace'", 'value')).toEqual(['3600']);
});

test('a large schema is read in slices, and whole', async () => {
  const columns = Array.from({ length: 200 }, (_, i) => `c${i} int`).join(', ');
  const tables = Array.from({ length: 10 }, (_, i) => `CREATE TABLE t${i} (k int PRIMARY KEY, ${columns})`);
  const { texts } = await testNode(CREATE_KEYSPACE, ...tables);
  const read = () => texts("SELECT column_name FROM system_schema.columns WHERE keyspace_name = 'shop'", 'column_name');
  expect((await Promise.all([read(), read()])).map((names) => names.length)).toEqual([2010, 2010]);
});
