/** The Node driver, set to send every request to one node and to retry none. */
import cassandra from 'cassandra-driver';
import type { Address } from '../../src/env/network.ts';

export type Level = 'one' | 'quorum' | 'localQuorum' | 'eachQuorum' | 'all';

export function driverFor({ host, port }: Address) {
  const { loadBalancing, retry } = cassandra.policies;
  const driver = new cassandra.Client({
    contactPoints: [host],
    protocolOptions: { port },
    isMetadataSyncEnabled: false,
    socketOptions: { readTimeout: 60_000 },
    policies: {
      loadBalancing: new loadBalancing.AllowListPolicy(new loadBalancing.RoundRobinPolicy(), [`${host}:${port}`]),
      retry: new retry.FallthroughRetryPolicy(),
    },
  });
  const run = (query: string, level: Level = 'quorum') =>
    driver.execute(query, [], { consistency: cassandra.types.consistencies[level], fetchSize: 1_000_000 });
  return { driver, run };
}
