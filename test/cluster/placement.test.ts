/** Drivers work out a token's replicas for themselves, so ours must be theirs. */
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import type { Member } from '../../src/cluster/metadata/state.ts';
import { Ring } from '../../src/cluster/ring/ring.ts';
import { Placement } from '../../src/cluster/ring/topology.ts';
import { beforeToken } from '../../src/rows/keys.ts';
import type { Replication } from '../../src/schema/schema.ts';
import { chooser } from '../model/generator.ts';
import { range } from './scenes.ts';

const require = createRequire(import.meta.url);
const Metadata = require('cassandra-driver/lib/metadata');
const { defaultOptions } = require('cassandra-driver/lib/client-options.js');

function randomMembers(choose: (count: number) => number): Member[] {
  const [datacenters, racks, tokens] = [1 + choose(3), 1 + choose(4), 1 + choose(16)];
  const token = (): string => String(BigInt.asIntN(64, (BigInt(choose(2 ** 32)) << 32n) + BigInt(choose(2 ** 32))));
  return range(1 + choose(12)).map((i) => ({
    id: String(i),
    host: `10.0.0.${i}`,
    port: 9042,
    datacenter: `dc${choose(datacenters)}`,
    rack: `rack${choose(racks)}`,
    tokens: range(tokens).map(token),
    status: 'normal',
  }));
}

/** The ids of a token's replicas, by the Node driver's computation. */
function driverPlacement(members: Member[], strategy: string, options: object): (token: bigint) => string[] {
  const metadata = new Metadata(defaultOptions(), null);
  metadata.setCassandraVersion([3, 0]);
  metadata.setPartitioner('Murmur3Partitioner');
  metadata.buildTokens({ values: () => members });
  const replication = { class: strategy, ...options };
  metadata.keyspaces.ks = metadata._schemaParser._parseKeyspace({ keyspace_name: 'ks', replication });
  return (token) => metadata.getReplicas('ks', metadata.tokenizer.parse(String(token))).map(({ id }: Member) => id);
}

test('random rings with racks and data centres have the replicas that the Node driver expects', () => {
  let compared = 0;
  for (const seed of range(300, 1)) {
    const choose = chooser(seed);
    const members = randomMembers(choose);
    const factors = new Map(members.map(({ datacenter }) => [datacenter, 1 + choose(4)]));
    const factor = 1 + choose(members.length);
    const replication: Replication =
      seed % 3 === 0 ? { strategy: 'SimpleStrategy', factor } : { strategy: 'NetworkTopologyStrategy', factors };
    // The driver mixes up the nodes that it has skipped in different data centres, so it is asked about one at a time.
    const parts = seed % 3 === 0 ? [{ replication_factor: factor }] : [...factors].map(([name, n]) => ({ [name]: n }));
    const drivers = parts.map((options) => driverPlacement(members, replication.strategy, options));
    const ring = new Ring(members);
    const placement = new Placement(ring, replication, ring, replication);
    for (const token of [...ring.tokens.flatMap((each) => [each.token, each.token + 1n]), 2n ** 63n - 1n]) {
      const expected = drivers.flatMap((replicasOf) => replicasOf(token));
      // It also counts a node twice if it skips two of its tokens.
      if (new Set(expected).size < expected.length) continue;
      const ours = placement.ownersOf(beforeToken(token)).all.map(({ id }) => id);
      expect(ours.toSorted().join(), `seed ${seed}, token ${token}`).toBe(expected.toSorted().join());
      compared++;
    }
  }
  expect(compared).toBeGreaterThan(25_000);
});
