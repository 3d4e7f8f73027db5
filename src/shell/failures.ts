/** Words a failure as cqlsh does, since scripts match on it. */
import { messageOf } from '../base/errors.ts';
import { ConnectionError, ErrorCode, ServerError } from '../client/errors.ts';

/** As cqlsh's. */
export const Exit = { OK: 0, NOT_STARTED: 1, FAILED: 2 } as const;

/** A command cannot be carried out as written. */
export class UsageError extends Error {}

/** Each code's name, and the summary that goes with most. */
const LABELS: Partial<Record<number, readonly [name: string, summary?: string]>> = {
  [ErrorCode.BAD_CREDENTIALS]: ['AuthenticationFailed', 'Bad credentials'],
  [ErrorCode.UNAVAILABLE]: ['Unavailable', 'Unavailable exception'],
  [ErrorCode.OVERLOADED]: ['Overloaded', 'Coordinator node overloaded'],
  [ErrorCode.WRITE_TIMEOUT]: ['WriteTimeout', "Coordinator node timed out waiting for replica nodes' responses"],
  [ErrorCode.READ_TIMEOUT]: ['ReadTimeout', "Coordinator node timed out waiting for replica nodes' responses"],
  [ErrorCode.READ_FAILURE]: ['ReadFailure', 'Replica(s) failed to execute read'],
  [ErrorCode.WRITE_FAILURE]: ['WriteFailure', 'Replica(s) failed to execute write'],
  [ErrorCode.FUNCTION_FAILURE]: ['FunctionFailure', 'User Defined Function failure'],
  [ErrorCode.SYNTAX]: ['SyntaxException'],
  [ErrorCode.UNAUTHORIZED]: ['Unauthorized', 'Unauthorized'],
  [ErrorCode.INVALID]: ['InvalidRequest', 'Invalid query'],
  [ErrorCode.CONFIGURATION]: ['ConfigurationException'],
  [ErrorCode.ALREADY_EXISTS]: ['AlreadyExists'],
};

export function failureText(error: unknown): string {
  if (error instanceof ConnectionError) return `Connection error: ${error.message}`;
  if (!(error instanceof ServerError)) return messageOf(error);
  const [name, summary] = LABELS[error.code] ?? ['ServerError'];
  if (summary) {
    const code = error.code.toString(16).padStart(4, '0');
    return `${name}: Error from server: code=${code} [${summary}] message="${error.message}"`;
  }
  const message = error.message
    .replace(/^Cannot add already existing table "(.*)" to keyspace "(.*)"$/, "Table '$2.$1' already exists")
    .replace(/^Cannot add existing keyspace "(.*)"$/, "Keyspace '$1' already exists");
  return `${name}: ${message}`;
}
