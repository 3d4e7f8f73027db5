/** Random histories of writes, schema changes, flushes, faults, snapshots and restores, checked against a model. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { databaseOn } from '../../src/embedded/database.ts';
import type { Snapshot, StartOptions } from '../../src/embedded/index.ts';
import { toTestbedOptions } from '../../src/embedded/options.ts';
import { Testbed } from '../../src/server/testbed/testbed.ts';

const SEEDS = Number(process.env.SEEDS ?? 1);
const HOUR_MS = 3_600_000;
const SCHEMA = `
  CREATE KEYSPACE k WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3};
  USE k;
  CREATE TABLE t (p int, c int, v int, PRIMARY KEY (p, c)) WITH gc_grace_seconds = 1;
  CREATE INDEX ON t (v) USING 'sai';
  CREATE MATERIALIZED VIEW by_v AS SELECT p, c, v FROM t WHERE p IS NOT NULL AND c IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, p, c);
  CREATE TABLE counts (p int PRIMARY KEY, n counter);
  CREATE TABLE locks (p int PRIMARY KEY, v int);
  CREATE TABLE sets (p int PRIMARY KEY, s set<int>);
  INSERT INTO t (p, c, v) VALUES (0, 0, 0);`;

class Model {
  hours = 0;
  hasExtra = false;
  rows = new Map([['0 0', { v: 0, untilHours: Infinity }]]);
  counts = new Map<number, bigint>();
  locks = new Map<number, number>();
  sets = new Map<number, Set<number>>();
}

async function play(seed: number, steps: number, options: StartOptions): Promise<void> {
  let dice = seed;
  const roll = (sides: number) =>
    Math.floor(((dice = (Math.imul(dice, 1664525) + 1013904223) >>> 0) / 2 ** 32) * sides);
  const logged: string[] = [];
  const log = { warn: (line: string) => logged.push(line), error: (line: string) => logged.push(line) };
  const testbed = await Testbed.start(toTestbedOptions({ ...options, schema: SCHEMA, log }));
  await using db = databaseOn(testbed, 'k');
  const taken: [Snapshot, Model][] = [];
  let model = new Model();

  const someNode = () => {
    const up = testbed.machines.flatMap(({ isUp }, i) => (isUp ? i : []));
    return up[roll(up.length)];
  };
  const run = (cql: string, ...values: unknown[]) => db.execute(cql, values, { node: someNode() });
  const lines = async (cql: string, ...values: unknown[]) =>
    (await run(cql, ...values)).rows.map((row) => Object.values(row).join(' ')).toSorted();
  const revive = () => Promise.all(db.nodes.flatMap((node) => (node.isUp ? [] : node.start())));
  const forget = (p: number, from: number, to: number) => {
    for (let c = from; c < to; c++) model.rows.delete(`${p} ${c}`);
  };
  const onStore = (work: 'flush' | 'compact') => {
    const { store, local } = testbed.machines[someNode()].node.coordinator;
    return store[work]([...local.topology.tables.values()]);
  };

  const actions: Record<string, (p: number, c: number, v: number) => Promise<unknown>> = {
    async insert(p, c, v) {
      const hours = [0, 0, 1, 3][roll(4)];
      const cs = Array.from({ length: [1, 5, 150][roll(3)] }, (_, i) => c + i);
      for (const each of cs) model.rows.set(`${p} ${each}`, { v, untilHours: model.hours + (hours || Infinity) });
      const inserts = cs.map(
        (each) => `INSERT INTO t (p, c, v) VALUES (${p}, ${each}, ${v}) USING TTL ${hours * 3600};`,
      );
      await run(`BEGIN UNLOGGED BATCH ${inserts.join('')} APPLY BATCH`);
    },
    deleteRow: (p, c) => (forget(p, c, c + 1), run('DELETE FROM t WHERE p = ? AND c = ?', p, c)),
    deleteRange: (p, c) => (forget(p, c, c + 90), run('DELETE FROM t WHERE p = ? AND c >= ? AND c < ?', p, c, c + 90)),
    deletePartition: (p) => (forget(p, 0, 1000), run('DELETE FROM t WHERE p = ?', p)),
    async count(p, c) {
      model.counts.set(p, (model.counts.get(p) ?? 0n) + BigInt(c));
      await run('UPDATE counts SET n = n + ? WHERE p = ?', c, p);
    },
    async lock(p, c) {
      const { rows } = await run('INSERT INTO locks (p, v) VALUES (?, ?) IF NOT EXISTS', p, c);
      expect(rows[0]['[applied]']).toBe(!model.locks.has(p));
      if (!model.locks.has(p)) model.locks.set(p, c);
    },
    unlock: (p) => (model.locks.delete(p), run('DELETE FROM locks WHERE p = ? IF EXISTS', p)),
    async fillSet(p, c, v) {
      model.sets.set(p, new Set([c, ...(v < 2 ? [] : (model.sets.get(p) ?? []))]));
      await run(`UPDATE sets SET s = ${v < 2 ? '' : 's +'} ? WHERE p = ?`, [c], p);
    },
    async alter() {
      await run(model.hasExtra ? 'DROP TABLE extra' : 'CREATE TABLE extra (p int PRIMARY KEY)');
      await run(model.hasExtra ? 'ALTER TABLE t DROP w' : 'ALTER TABLE t ADD w int').catch((error: Error) => {
        // A table with a view cannot lose a column.
        expect(error.message).toMatch(/materialized views|already exists/);
      });
      model.hasExtra = !model.hasExtra;
    },
    truncate: () => (model.locks.clear(), revive().then(() => run('TRUNCATE locks'))),
    flush: () => onStore('flush'),
    compact: () => onStore('compact'),
    advance: (_p, _c, v) => ((model.hours += v), db.clock.advance(v * HOUR_MS)),
    async stopNode() {
      await revive();
      await db.nodes[roll(db.nodes.length)][db.nodes.length > 1 ? 'stop' : 'restart']();
    },
    async snapshot() {
      await revive();
      taken.push([await db.snapshot(), structuredClone(model)]);
    },
    async restore() {
      if (taken.length === 0) return;
      const [snapshot, then] = taken[roll(taken.length)];
      await db.restore(snapshot);
      model = structuredClone(then);
    },
    async reset() {
      await db.reset();
      model = Object.assign(new Model(), { hasExtra: model.hasExtra });
    },
  };
  const names = [
    ...Object.keys(actions),
    ...'insert insert insert insert snapshot restore restore deleteRange'.split(' '),
  ];

  const history: string[] = [];
  for (let step = 0; step < steps; step++) {
    const name = names[roll(names.length)];
    history.push(name);
    await actions[name](roll(3), roll(200), roll(4));
    if (name !== 'restore' && name !== 'reset' && roll(4) > 0) continue;
    const live = [...model.rows].filter(([, row]) => row.untilHours > model.hours).map(([key, { v }]) => `${key} ${v}`);
    const v = roll(4);
    const sets = (await run('SELECT p, s FROM sets')).rows.map(({ p, s }) => [p, s] as const);
    const found = {
      rows: await lines('SELECT p, c, v FROM t'),
      view: await lines('SELECT p, c, v FROM by_v'),
      indexed: await lines('SELECT p, c, v FROM t WHERE v = ?', v),
      counts: await lines('SELECT p, n FROM counts'),
      locks: await lines('SELECT p, v FROM locks'),
      sets: new Map(sets),
      hasExtra: (await lines("SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'k'")).includes(
        'extra',
      ),
      hours: Math.round((db.clock.now().getTime() - Date.now()) / HOUR_MS) + 0,
      logged,
    };
    expect(found, `seed ${seed}, after ${history.slice(-12).join(' ')}`).toEqual({
      rows: live.toSorted(),
      view: live.toSorted(),
      indexed: live.filter((line) => line.endsWith(` ${v}`)).toSorted(),
      counts: [...model.counts].map((pair) => pair.join(' ')).toSorted(),
      locks: [...model.locks].map((pair) => pair.join(' ')).toSorted(),
      sets: model.sets,
      hasExtra: model.hasExtra,
      hours: model.hours,
      logged: [],
    });
  }
}

const seeds = Array.from({ length: SEEDS }, (_, i) => i + 1);

test.each(seeds)('one node in memory follows the model, seed %i', (seed) => play(seed, 400, {}), 120_000);

test.each(seeds)('three nodes follow the model, seed %i', (seed) => play(seed + 1000, 120, { nodes: 3 }), 120_000);

test.each(seeds)('a node with a folder follows the model, seed %i', { timeout: 120_000 }, async (seed) => {
  const dir = mkdtempSync(join(tmpdir(), 'cenotaph-'));
  try {
    await play(seed + 2000, 80, { dir });
  } finally {
    rmSync(dir, { recursive: true });
  }
});
