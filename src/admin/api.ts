/** What the admin port's HTTP API takes and gives, as JSON. */

/** The body of `POST /flush` and `POST /compact`. No keyspace means all, and so do no tables. */
export interface TableSelection {
  readonly keyspace?: string;
  readonly tables?: readonly string[];
}

export interface NodeStatus {
  readonly address: string;
  readonly datacenter: string;
  readonly rack: string;
  readonly hostId: string;
  readonly up: boolean;
  readonly state: 'normal';
  readonly loadBytes: number;
  readonly tokenCount: number;
  /** The fraction of the ring that it holds. */
  readonly owns: number;
}

/** The answer to `GET /status`. */
export interface ClusterStatus {
  readonly nodes: readonly NodeStatus[];
}

/** The body of any answer whose status is not 200. */
export interface Failure {
  readonly error: string;
}
