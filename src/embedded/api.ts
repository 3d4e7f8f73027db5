/** What `start` gives. */
import type { DoctorReport } from '../diagnostics/doctor/report.ts';
import type { Fault } from '../server/testbed/faults.ts';
import type { ExecuteOptions, Query, Row, Values } from './query.ts';

/** For `new Client(…)` of `cassandra-driver`. */
export interface ClientOptions {
  contactPoints: string[];
  localDataCenter: string;
  protocolOptions: { port: number };
  keyspace?: string;
}

export interface Snapshot {
  /** By the database's clock. */
  readonly takenAt: Date;
}

export interface DatabaseNode {
  readonly host: string;
  readonly port: number;
  readonly adminPort: number;
  readonly isUp: boolean;
  /** Resolves once the other nodes know. It keeps its data. */
  readonly stop: () => Promise<void>;
  /** Resolves once it takes clients and has its hints. It does nothing if the node is up. */
  readonly start: () => Promise<void>;
  readonly restart: () => Promise<void>;
}

export interface DatabaseClock {
  readonly now: () => Date;
  /** Moves the time by which TTLs, grace and time windows run out. Write timestamps stay on the real clock. */
  readonly advance: (ms: number) => Promise<void>;
}

/** What lies between the nodes. Clients reach every node that is up. */
export interface DatabaseNetwork {
  /** The nodes of each group reach only each other. Those that are not named form one more. */
  readonly partition: (...groups: readonly (readonly number[])[]) => Promise<void>;
  /** Delays each message between one node and the others, or without `node` between any two. */
  readonly delay: (ms: number, node?: number) => Promise<void>;
  /** Ends the partition and the delays. */
  readonly heal: () => Promise<void>;
}

export interface Database extends AsyncDisposable {
  /** Of the first node. */
  readonly host: string;
  readonly port: number;
  readonly adminPort: number;
  /** A new object each time, since the driver changes what it is given. */
  readonly clientOptions: ClientOptions;
  readonly nodes: readonly DatabaseNode[];
  readonly clock: DatabaseClock;
  readonly network: DatabaseNetwork;

  /** Await it for all the rows, or iterate it with `for await` to hold only a page of them. */
  readonly execute: <R = Row>(cql: string, values?: Values, options?: ExecuteOptions) => Query<R>;
  /** Keeps the schema, and gives each table the rows that it had at the start. It also undoes the clock and all faults. */
  readonly reset: () => Promise<void>;
  /** The schema, the rows and the clock. It needs every node, and can be restored any number of times. */
  readonly snapshot: () => Promise<Snapshot>;
  /** It also undoes all faults. */
  readonly restore: (snapshot: Snapshot) => Promise<void>;
  /** Makes the next matching read or write fail or wait, whichever client sends it. */
  readonly failNext: (fault: Fault) => void;
  readonly doctor: (only?: { readonly keyspace?: string; readonly table?: string }) => Promise<DoctorReport>;
  /** Drops the clients, and leaves no handle open. */
  readonly stop: () => Promise<void>;
}
