/** What a planner is given, what it returns, and what each execution of its plan is given. */
import { InvalidRequestError } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import type { Coordinator } from '../cluster/coordinator.ts';
import type { Marker, QualifiedName } from '../cql/ast.ts';
import type { Env } from '../env/env.ts';
import type { ReadCommand, ReadStats } from '../rows/read.ts';
import type { Keyspace } from '../schema/schema.ts';
import type { Column, Table } from '../schema/table.ts';
import { quoteIdentifier } from '../types/identifier.ts';
import type { BoundValue, ColumnSpec, QueryOptions, Result, SystemKeyspaces } from './api.ts';
import type { Observer, Origin, WriteKind, Written } from './observer.ts';
import type { WriterPool } from './select/writer-pool.ts';
import type { CassandraLimits } from './strict/limits.ts';
import type { Receipts } from './write/receipts.ts';

/** The parts of a node that statements work on. */
export interface Services {
  readonly coordinator: Coordinator;
  readonly system: SystemKeyspaces;
  readonly env: Env;
  readonly writers: WriterPool;
  readonly receipts: Receipts;
  readonly observers: readonly Observer[];
  readonly limits: CassandraLimits;
}

export interface Execution {
  readonly options: QueryOptions;
  /** One for each marker, in their order. Those that are bytes are valid for their variable's type. */
  readonly values: readonly BoundValue[];
  /** The one time that serves the whole statement. */
  readonly nowSeconds: number;
}

export interface Plan {
  /** Left out unless it returns rows. */
  readonly columns?: readonly ColumnSpec[];
  execute(execution: Execution): Eventually<Result>;
}

/** Serves the planning of one statement, and records what the plan depends on. */
export class PlanContext implements Services {
  readonly coordinator: Coordinator;
  readonly system: SystemKeyspaces;
  readonly env: Env;
  readonly writers: WriterPool;
  readonly receipts: Receipts;
  readonly observers: readonly Observer[];
  readonly limits: CassandraLimits;
  /** By marker. */
  readonly variables: ColumnSpec[] = [];
  /** The tables that were looked up. The plan holds only while they and their keyspaces' types stay the same. */
  readonly tables: Table[] = [];
  /** By marker: the name of the receiver, which a named marker's variable does not show. */
  readonly receivers: string[] = [];
  private origins = 0;

  /** `keyspace` is the one that unqualified names belong to. */
  constructor(
    services: Services,
    readonly keyspace: string | undefined,
    readonly text = '',
  ) {
    this.coordinator = services.coordinator;
    this.system = services.system;
    this.env = services.env;
    this.writers = services.writers;
    this.receipts = services.receipts;
    this.observers = services.observers;
    this.limits = services.limits;
  }

  /** Call it once for the statement, or for each of a batch's in turn. */
  origin(table: Table): PlannedOrigin {
    return new PlannedOrigin(this, this.origins++, table);
  }

  /** Declares what a marker stands for, and returns its place in `Execution.values`. Every marker must be declared. */
  variable(marker: Marker, receiver: ColumnSpec): number {
    this.variables[marker.index] = marker.name === undefined ? receiver : { ...receiver, name: marker.name };
    this.receivers[marker.index] = receiver.name;
    return marker.index;
  }

  /** The keyspace that a name belongs to, whether or not it exists. */
  keyspaceOf(name: QualifiedName): string {
    const keyspace = name.keyspace ?? this.keyspace;
    if (keyspace === undefined) {
      throw new InvalidRequestError(
        'No keyspace has been specified. USE a keyspace, or explicitly specify keyspace.tablename',
      );
    }
    return keyspace;
  }

  /** A user or system keyspace, as it is now. */
  findKeyspace(name: string): Keyspace | undefined {
    return this.coordinator.schema.keyspaces.get(name) ?? this.system.keyspaces.get(name);
  }

  isSystem(keyspace: string): boolean {
    return this.system.keyspaces.has(keyspace);
  }

  /** A user or system table that the plan reads or writes. */
  table(name: QualifiedName): Table {
    const keyspaceName = this.keyspaceOf(name);
    const keyspace = this.findKeyspace(keyspaceName);
    if (!keyspace) throw new InvalidRequestError(`keyspace ${keyspaceName} does not exist`);
    const table = keyspace.tables.get(name.name);
    if (!table) throw new InvalidRequestError(`table ${name.name} does not exist`);
    if (!this.tables.includes(table)) this.tables.push(table);
    return table;
  }
}

/** Times a statement's requests, and tells the observers of them. */
export class PlannedOrigin implements Origin {
  constructor(
    readonly context: PlanContext,
    readonly place: number,
    readonly table: Table,
  ) {}

  get text(): string {
    return this.context.text;
  }

  get reusable(): boolean {
    return this.context.variables.length > 0;
  }

  nowMs(): number {
    return this.context.env.clock.elapsedMs();
  }

  read(command: ReadCommand, stats: ReadStats, startMs: number): ReadStats {
    const tookMs = this.nowMs() - startMs;
    for (const observer of this.context.observers) observer.read(this, command, stats, tookMs);
    return stats;
  }

  /** Speaks for the whole of a batch. */
  wrote(kind: WriteKind, statements: readonly Written[], sizeBytes: number, startMs: number): void {
    const tookMs = this.nowMs() - startMs;
    for (const observer of this.context.observers) observer.wrote(kind, statements, sizeBytes, tookMs);
  }
}

export function columnOf(table: Table, name: string): Column {
  const column = table.columnsByName.get(name);
  if (!column) {
    throw new InvalidRequestError(
      `Undefined column name ${quoteIdentifier(name)} in table ${table.keyspace}.${table.name}`,
    );
  }
  return column;
}

/** A receiver or result column of `table`: one of its columns, or something else with a name and a type. */
export function specOf(table: Table, { name, type }: Pick<ColumnSpec, 'name' | 'type'>): ColumnSpec {
  return { keyspace: table.keyspace, table: table.name, name, type };
}
