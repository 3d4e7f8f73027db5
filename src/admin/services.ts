/** The parts of a node that the admin port works on. */
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { Doctor } from '../diagnostics/doctor/doctor.ts';
import type { Requests } from '../diagnostics/metrics/requests.ts';
import type { SlowQueries } from '../diagnostics/metrics/slow-queries.ts';
import type { Env } from '../env/env.ts';
import type { Gate } from '../query/access/gate.ts';
import type { Engine, SystemKeyspaces } from '../query/api.ts';

export interface AdminServices {
  readonly env: Env;
  readonly gate: Gate;
  readonly node: ClusterNode;
  readonly system: SystemKeyspaces;
  readonly engine: Engine;
  readonly doctor: Doctor;
  readonly requests: Requests;
  readonly slowQueries: SlowQueries;
  readonly takesClients: () => boolean;
  /** Closes the port of clients and peers, and flushes and closes the storage. */
  readonly drain: () => Promise<void>;
}
