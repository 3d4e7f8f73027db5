/** How a request fails: the server says no, or no answer comes. */

export const ErrorCode = {
  SERVER: 0x0000,
  BAD_CREDENTIALS: 0x0100,
  UNAVAILABLE: 0x1000,
  OVERLOADED: 0x1001,
  BOOTSTRAPPING: 0x1002,
  WRITE_TIMEOUT: 0x1100,
  READ_TIMEOUT: 0x1200,
  READ_FAILURE: 0x1300,
  FUNCTION_FAILURE: 0x1400,
  WRITE_FAILURE: 0x1500,
  SYNTAX: 0x2000,
  UNAUTHORIZED: 0x2100,
  INVALID: 0x2200,
  CONFIGURATION: 0x2300,
  ALREADY_EXISTS: 0x2400,
  UNPREPARED: 0x2500,
} as const;

export class ServerError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** The connection failed or the answer came too late. A write may still take effect. */
export class ConnectionError extends Error {}

export function hasCode(error: unknown, ...codes: readonly number[]): error is ServerError {
  return error instanceof ServerError && codes.includes(error.code);
}

/** Whether the same request may well succeed a little later. */
export function isTransient(error: unknown): boolean {
  const { UNAVAILABLE, OVERLOADED, BOOTSTRAPPING, WRITE_TIMEOUT, READ_TIMEOUT } = ErrorCode;
  return (
    error instanceof ConnectionError ||
    hasCode(error, UNAVAILABLE, OVERLOADED, BOOTSTRAPPING, WRITE_TIMEOUT, READ_TIMEOUT)
  );
}
