/** Views against their base table, on simulated nodes. `SEEDS=n` runs more histories. */
import { expect, test } from 'vitest';
import { withStatus } from '../../src/cluster/metadata/transitions.ts';
import { EVERYTHING, Keys } from '../../src/rows/keys.ts';
import { attempt, type SimCluster, simulate } from '../sim/cluster.ts';
import type { Machine } from '../sim/machine.ts';
import { compare, creation, randomWrite, TABLE, VIEWS } from './workload.ts';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 3) }, (_, i) => i + 1);
const ALONE = { nodes: 1, replication: "'class': 'SimpleStrategy', 'replication_factor': 1" };
const [BY_V] = VIEWS;

function asOfNow({ time }: SimCluster, pageSize = 3) {
  return { pageSize, nowSeconds: Math.floor(time.nowMs / 1000) };
}

async function untilComplete(cluster: SimCluster): Promise<void> {
  const isComplete = ({ node }: Machine) =>
    Object.values(node.local.metadata.state.views ?? {}).filter((progress) => progress === true).length ===
    VIEWS.length;
  do {
    await cluster.time.sleep(3000);
    await cluster.settle();
  } while (!cluster.up.every(isComplete));
}

/** What it takes to read the whole of a view. */
function costOf(machine: Machine, { time }: SimCluster, name: string) {
  return machine.call(async (node) => {
    const table = node.schema.keyspaces.get('ks')!.tables.get(name)!;
    const command = { table, spans: [EVERYTHING], reversed: false, nowSeconds: Math.floor(time.nowMs / 1000) };
    const { liveRows, deadEntries } = await node.read(command, 'QUORUM', { accept: () => 'continue' });
    return { liveRows, deadEntries };
  });
}

test.each(SEEDS)('on one node a view equals its base after every write, flush and power cut (seed %i)', (seed) =>
  simulate({ ...ALONE, seed }, async (cluster) => {
    const { time, machines } = cluster;
    const [machine] = machines;
    await machine.execute(TABLE);
    let [created, compared] = [0, 0];
    for (let step = 0; step < 150; step++) {
      const writes = Array.from({ length: 1 + time.choose(3) }, () =>
        attempt(machine.execute(randomWrite(time, step))),
      );
      if (step % 20 === 0 && created < VIEWS.length) await machine.execute(creation(VIEWS[created++]));
      if (time.choose(25) === 0) {
        await time.sleep(time.choose(3));
        machine.crash();
        await machine.start();
      }
      await Promise.all(writes);
      if (time.choose(10) === 0) await time.sleep(1000);
      if (time.choose(25) === 0) await cluster.compact();
      if (time.choose(100) === 0) await machine.execute('TRUNCATE t');
      if (time.choose(2) === 0) compared += await compare(machine, asOfNow(cluster), VIEWS.slice(0, created));
    }
    expect(compared).toBeGreaterThan(100);
  }),
);

test.each(SEEDS)('in a cluster with faults a view equals its base once replicas agree (seed %i)', (seed) =>
  simulate({ seed, nodes: 4 }, async (cluster) => {
    const { time, network, machines } = cluster;
    await machines[0].execute(TABLE);
    for (const machine of machines) machine.skewMs = time.choose(400);
    network.duplicatesPerMille = 20;
    let step = 0;
    const write = async (until: number): Promise<void> => {
      while (step < until) {
        const consistency = time.pick(['ONE', 'QUORUM', 'ANY'] as const);
        await attempt(time.pick(machines).execute(randomWrite(time, step++), { consistency }));
        await time.sleep(time.choose(100));
      }
    };
    let compared = 0;
    for (let round = 1; round <= 3; round++) {
      const writers = [1, 2, 3].map(() => write(round * 80));
      const victim = time.pick(machines);
      await time.sleep(300);
      if (time.choose(2) === 0) victim.crash();
      else cluster.isolate(victim);
      const survivor = machines.find((machine) => machine !== victim)!;
      if (round === 1) for (const view of VIEWS) await survivor.execute(creation(view));
      writers.push(attempt(survivor.execute('SELECT * FROM by_v', { consistency: 'ONE' })).then(() => {}));
      await Promise.all(writers);
      network.heal();
      if (!victim.isUp) await victim.start();
      if (round === 3) await cluster.add().start();
      await untilComplete(cluster);
      await cluster.compact();
      for (const machine of cluster.up) compared += await compare(machine, { ...asOfNow(cluster), consistency: 'ONE' });
    }
    expect(compared).toBeGreaterThan(20);
  }),
);

test('a QUORUM write is in the view for the next QUORUM read, while a replica is down', () =>
  simulate({}, async (cluster) => {
    const [a, b, c] = cluster.machines;
    for (const statement of [TABLE, ...VIEWS.map(creation)]) await a.execute(statement);
    await untilComplete(cluster);
    c.crash();
    for (let step = 0; step < 40; step++) {
      await a.execute(randomWrite(cluster.time, step));
      await compare(b, asOfNow(cluster));
    }
    expect(await compare(a, asOfNow(cluster))).toBeGreaterThan(0);
  }));

test('a row is back in the view when the only copy of the write that moved it is lost', () =>
  simulate({ nodes: 4 }, async (cluster) => {
    const [a] = cluster.machines;
    for (const statement of [TABLE, ...VIEWS.map(creation)]) await a.execute(statement);
    for (let k = 0; k < 20; k++) await a.execute(`INSERT INTO t (k, c, v) VALUES (${k}, 1, ${k})`);
    await untilComplete(cluster);
    // Deletes pointers as a write would that then vanished with its only replica.
    await a.call((node) => {
      const table = node.schema.keyspaces.get('ks')!.tables.get('by_v')!;
      const builder = node.beginMutation(0);
      builder.using(table, node.nextTimestamp(), 0);
      const keys = new Keys(table);
      for (let v = 0; v < 20; v++) builder.deleteSpan(keys.under(keys.partition([Buffer.of(0, 0, 0, v)])));
      return node.write(builder.finish(), 'ALL');
    });
    expect(await a.execute('SELECT k FROM by_v')).toEqual([]);
    const lost = cluster.machines[3];
    const { id } = lost.node.self;
    cluster.retire(lost);
    await a.call((node) => node.local.metadata.update((state) => withStatus(state, id, 'removing')));
    await cluster.calm();
    await untilComplete(cluster);
    expect(await compare(a, asOfNow(cluster), [BY_V])).toBe(20);
  }));

test.each([
  ['deleted', (c: number) => `DELETE FROM t WHERE k = 1 AND c = ${c}`],
  ['deleted in ranges', (c: number) => `DELETE FROM t WHERE k = 1 AND c <= ${c}`],
  ['deleted on condition', (c: number) => `DELETE FROM t WHERE k = 1 AND c = ${c} IF EXISTS`],
  ['left to expire', (c: number) => `INSERT INTO t (k, c, v) VALUES (1, ${c}, 1) USING TTL 1`],
])('the first read of a view does not step over rows that were %s', (_, removal) =>
  simulate(ALONE, async (cluster) => {
    const [machine] = cluster.machines;
    for (const statement of [TABLE, ...VIEWS.map(creation)]) await machine.execute(statement);
    const rows = Array.from({ length: 310 }, (_row, i) => i + 1);
    await Promise.all(rows.map((c) => machine.execute(`INSERT INTO t (k, c, v) VALUES (1, ${c}, 1)`)));
    await cluster.compact();
    for (const c of rows.slice(0, 300)) await machine.execute(removal(c));
    await cluster.time.sleep(2000);
    for (const { name } of VIEWS) {
      const { liveRows, deadEntries } = await costOf(machine, cluster, name);
      expect(liveRows).toBe(10);
      expect(deadEntries).toBeLessThan(5);
    }
  }),
);

test('a read clears away the pointers of writes that arrived dead', () =>
  simulate(ALONE, async (cluster) => {
    const [machine] = cluster.machines;
    for (const statement of [TABLE, creation(BY_V), 'DELETE FROM t WHERE k = 1']) await machine.execute(statement);
    await machine.execute('SELECT * FROM by_v');
    for (let c = 0; c < 50; c++) await machine.execute(`INSERT INTO t (k, c, v) VALUES (1, ${c}, 1) USING TIMESTAMP 1`);
    expect(await costOf(machine, cluster, 'by_v')).toEqual({ liveRows: 0, deadEntries: 50 });
    await cluster.time.sleep(100);
    expect(await costOf(machine, cluster, 'by_v')).toEqual({ liveRows: 0, deadEntries: 0 });
  }));

test('a value too long for a key is refused, or left out if it is older than the view', () =>
  simulate(ALONE, async ({ machines: [machine] }) => {
    const insert = (k: number, length: number) =>
      machine.execute(`INSERT INTO t (k, v) VALUES (${k}, '${'x'.repeat(length)}')`);
    await machine.execute('CREATE TABLE t (k int PRIMARY KEY, v text)');
    await insert(1, 70_000);
    await machine.execute(
      'CREATE MATERIALIZED VIEW m AS SELECT * FROM t WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)',
    );
    await expect(insert(2, 70_000)).rejects.toThrow('Key length of 70000');
    expect(await machine.execute('SELECT k FROM m')).toEqual([]);
    await insert(1, 5);
    expect(await machine.execute('SELECT k FROM m')).toEqual([[Buffer.of(0, 0, 0, 1)]]);
  }));

test('a view that is created again under its old id is built again', () =>
  simulate(ALONE, async ({ machines: [machine] }) => {
    const create = `${creation(BY_V)} WITH ID = 5a1c395e-b41f-11e5-9f22-ba0be0483c18`;
    const insert = 'INSERT INTO t (k, c, v) VALUES (1, 1, 1)';
    for (const statement of [TABLE, insert, create, 'SELECT * FROM by_v', 'DROP MATERIALIZED VIEW by_v', create]) {
      await machine.execute(statement);
    }
    expect(await machine.execute('SELECT * FROM by_v')).toHaveLength(1);
  }));

test('in a cluster, orders and limits hold across the chunks of a read', () =>
  simulate({ nodes: 4 }, async ({ machines: [machine] }) => {
    for (const statement of [TABLE, creation(BY_V)]) await machine.execute(statement);
    const all = Array.from({ length: 600 }, (_, c) => c);
    await Promise.all(all.map((c) => machine.execute(`INSERT INTO t (k, c, v) VALUES (${c % 50}, ${c}, ${c % 2})`)));
    const read = async (rest: string) =>
      (await machine.execute(`SELECT c FROM by_v ${rest}`, { pageSize: 5000 })).map(([c]) => c!.readInt32BE());
    expect(await read('WHERE v = 1 ORDER BY c DESC')).toEqual(all.filter((c) => c % 2 === 1).reverse());
    expect(await read('WHERE v IN (0, 1) PER PARTITION LIMIT 2')).toEqual([0, 2, 1, 3]);
    expect(await read('')).toHaveLength(600);
  }));
