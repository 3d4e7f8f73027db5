/** Whether a lone node can meet a consistency level, by Cassandra's rules. */
import type { Consistency } from '../base/consistency.ts';
import { InvalidRequestError, UnavailableError } from '../base/errors.ts';
import type { Replication } from '../schema/schema.ts';

export function checkAvailable(
  replication: Replication,
  datacenter: string,
  consistency: Consistency,
  operation: 'read' | 'write',
): void {
  if (consistency === 'ANY' && operation === 'read') {
    throw new InvalidRequestError('ANY ConsistencyLevel is only supported for writes');
  }
  if (operation === 'write' && (consistency === 'SERIAL' || consistency === 'LOCAL_SERIAL')) {
    throw new InvalidRequestError('You must use conditional updates for serializable writes');
  }
  const local = localFactor(replication, datacenter);
  const required = requiredReplicas(replication, local, consistency);
  const alive = Math.min(local, 1);
  if (required > alive) {
    throw new UnavailableError(`Cannot achieve consistency level ${consistency}`, consistency, required, alive);
  }
}

function localFactor(replication: Replication, datacenter: string): number {
  if (replication.strategy === 'NetworkTopologyStrategy') return replication.factors.get(datacenter) ?? 0;
  return replication.strategy === 'SimpleStrategy' ? replication.factor : 1;
}

function requiredReplicas(replication: Replication, local: number, consistency: Consistency): number {
  switch (consistency) {
    case 'ANY':
    case 'ONE':
    case 'LOCAL_ONE':
      return 1;
    case 'TWO':
      return 2;
    case 'THREE':
      return 3;
    case 'LOCAL_QUORUM':
    case 'LOCAL_SERIAL':
      return quorumOf(local);
    case 'QUORUM':
    case 'SERIAL':
      return quorumOf(sumOverDatacenters(replication, local, (factor) => factor));
    case 'EACH_QUORUM':
      return sumOverDatacenters(replication, local, quorumOf);
    case 'ALL':
      return Math.max(
        sumOverDatacenters(replication, local, (factor) => factor),
        1,
      );
  }
}

function sumOverDatacenters(replication: Replication, local: number, count: (factor: number) => number): number {
  if (replication.strategy !== 'NetworkTopologyStrategy') return count(local);
  let sum = 0;
  for (const factor of replication.factors.values()) sum += count(factor);
  return sum;
}

function quorumOf(factor: number): number {
  return (factor >>> 1) + 1;
}
