/** The package's entry: a database in one call. Importing it starts nothing. */
import { Testbed } from '../server/testbed/testbed.ts';
import type { Database } from './api.ts';
import { databaseOn } from './database.ts';
import { type StartOptions, toTestbedOptions } from './options.ts';

export type { Consistency } from '../base/consistency.ts';
export {
  AlreadyExistsError,
  ClientError,
  ConfigurationError,
  CqlSyntaxError,
  InvalidRequestError,
  OverloadedError,
  ShortfallError,
  UnavailableError,
} from '../base/errors.ts';
export type { DoctorReport, Finding } from '../diagnostics/doctor/report.ts';
export { SetupError } from '../server/settings.ts';
export type { Fault } from '../server/testbed/faults.ts';
export type { ClientOptions, Database, DatabaseClock, DatabaseNetwork, DatabaseNode, Snapshot } from './api.ts';
export type { StartOptions } from './options.ts';
export type { ExecuteOptions, Query, QueryResult, Row, Values } from './query.ts';

/** Resolves once it has its schema and takes clients: by default in memory, on a free port of 127.0.0.1. */
export async function start(options: StartOptions = {}): Promise<Database> {
  return databaseOn(await Testbed.start(toTestbedOptions(options)), options.keyspace);
}
