/** The failures that a client can be told about. `protocol` maps each to its error code; any other is a server error. */
import type { Consistency } from './consistency.ts';

export class ClientError extends Error {}

export class ProtocolError extends ClientError {}

export class CqlSyntaxError extends ClientError {}

export class InvalidRequestError extends ClientError {}

export class ConfigurationError extends ClientError {}

export class UnauthorizedError extends ClientError {}

export class OverloadedError extends ClientError {}

export class AlreadyExistsError extends ClientError {
  /** `table` is empty when the keyspace itself exists. */
  constructor(
    message: string,
    readonly keyspace: string,
    readonly table = '',
  ) {
    super(message);
  }
}

export class UnpreparedError extends ClientError {
  constructor(readonly id: Buffer) {
    super(`Prepared query with ID ${id.toString('hex')} not found: prepare it again`);
  }
}

export class UnavailableError extends ClientError {
  constructor(
    message: string,
    readonly consistency: Consistency,
    readonly required: number,
    readonly alive: number,
  ) {
    super(message);
  }
}

/** The disk is full, failing or damaged. The message names the file or folder and the way out. */
export class StorageError extends ClientError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A native function or operator failed on its arguments, as in a division by zero. */
export class FunctionFailureError extends ClientError {
  constructor(
    message: string,
    readonly functionName: string,
    readonly argumentTypes: readonly string[],
  ) {
    super(message);
  }
}

export type WriteType = 'SIMPLE' | 'BATCH' | 'UNLOGGED_BATCH' | 'BATCH_LOG' | 'COUNTER' | 'CAS';

/** Too few replicas did as asked. A write may still take effect. */
export class ShortfallError extends ClientError {
  /** Without `failures`, which are the hosts that answered with an error, it is a timeout. */
  constructor(
    message: string,
    readonly operation: WriteType | 'read',
    readonly consistency: Consistency,
    readonly received: number,
    readonly required: number,
    readonly failures: readonly string[] = [],
  ) {
    super(message);
  }
}

/** The cluster's shared metadata cannot be reached, or does not allow what was asked. */
export class ClusterError extends ClientError {}
