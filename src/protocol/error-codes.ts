/** The body of an ERROR: the one place that knows which code each class of error has. */
import { CONSISTENCY_LEVELS } from '../base/consistency.ts';
import {
  AlreadyExistsError,
  ConfigurationError,
  CqlSyntaxError,
  FunctionFailureError,
  InvalidRequestError,
  messageOf,
  OverloadedError,
  ProtocolError,
  ShortfallError,
  UnauthorizedError,
  UnavailableError,
  UnpreparedError,
} from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import { AuthenticationError } from '../query/access/gate.ts';
import { TombstoneOverwhelmingError } from '../query/strict/limits.ts';
import { writeInetAddress, writeMessage, writeShortBytes, writeString, writeStringList } from './notation.ts';

/** Also a `StorageError`: drivers show its message and try another node. */
const SERVER_ERROR = 0x0000;

const CODES = [
  [ProtocolError, 0x000a],
  [AuthenticationError, 0x0100],
  [UnavailableError, 0x1000],
  [OverloadedError, 0x1001],
  [FunctionFailureError, 0x1400],
  [CqlSyntaxError, 0x2000],
  [UnauthorizedError, 0x2100],
  [InvalidRequestError, 0x2200],
  [ConfigurationError, 0x2300],
  [AlreadyExistsError, 0x2400],
  [UnpreparedError, 0x2500],
] as const;

const SHORTFALL_CODES = { write: { timeout: 0x1100, failure: 0x1500 }, read: { timeout: 0x1200, failure: 0x1300 } };
const REASONS = { unknown: 0, tooManyTombstones: 1 };

export function writeError(error: unknown, version: number, out: Writer): void {
  if (error instanceof FunctionFailureError && version < 4) error = new InvalidRequestError(error.message);
  if (error instanceof ShortfallError) return writeShortfall(error, version, out);
  out.i32(CODES.find(([kind]) => error instanceof kind)?.[1] ?? SERVER_ERROR);
  writeMessage(messageOf(error), out);
  if (error instanceof UnavailableError) {
    out.u16(CONSISTENCY_LEVELS.indexOf(error.consistency));
    out.i32(error.required);
    out.i32(error.alive);
  } else if (error instanceof FunctionFailureError) {
    writeString('system', out);
    writeString(error.functionName, out);
    writeStringList(error.argumentTypes, out);
  } else if (error instanceof AlreadyExistsError) {
    writeString(error.keyspace, out);
    writeString(error.table, out);
  } else if (error instanceof UnpreparedError) {
    writeShortBytes(error.id, out);
  }
}

/** A timeout or a failure, of a read or a write. Version 3 knows only timeouts. */
function writeShortfall(error: ShortfallError, version: number, out: Writer): void {
  const { operation, failures } = error;
  const failed = failures.length > 0 && version >= 4;
  out.i32(SHORTFALL_CODES[operation === 'read' ? 'read' : 'write'][failed ? 'failure' : 'timeout']);
  writeMessage(error.message, out);
  out.u16(CONSISTENCY_LEVELS.indexOf(error.consistency));
  out.i32(error.received);
  out.i32(error.required);
  if (failed) out.i32(failures.length);
  for (const host of failed && version >= 5 ? failures : []) {
    writeInetAddress(host, out);
    out.u16(error instanceof TombstoneOverwhelmingError ? REASONS.tooManyTombstones : REASONS.unknown);
  }
  if (operation === 'read') out.u8(Number(error.received > 0));
  else writeString(operation, out);
  // How often the proposal met another, which we do not count.
  if (operation === 'CAS' && !failed && version >= 5) out.u16(0);
}
