/** The parts of a node that the admin port works on. */
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { Env } from '../env/env.ts';
import type { Engine, SystemKeyspaces } from '../query/api.ts';

export interface AdminServices {
  readonly env: Env;
  readonly node: ClusterNode;
  readonly system: SystemKeyspaces;
  readonly engine: Engine;
  /** Closes the port of clients and peers, and flushes and closes the storage. */
  readonly drain: () => Promise<void>;
}
