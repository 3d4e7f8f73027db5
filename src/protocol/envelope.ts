/** The envelope that carries every message: version, flags, stream, opcode, body length, body. */
import { InvalidRequestError } from '../base/errors.ts';

const VERSIONS = [3, 4, 5] as const;

export type Version = (typeof VERSIONS)[number];

export const VERSION_NAMES = VERSIONS.map((version) => `${version}/v${version}`);

/** Set in the version byte of what a server sends. */
export const RESPONSE_BIT = 0x80;

export const HEADER_BYTES = 9;

/** The most that one request may hold, both as sent and after decompression. */
export const MAX_REQUEST_BYTES = 16 * 1024 * 1024;

export const EVENT_STREAM = -1;

export const Flag = { COMPRESSED: 0x01, TRACING: 0x02, CUSTOM_PAYLOAD: 0x04, WARNING: 0x08 } as const;

export const Opcode = {
  ERROR: 0x00,
  STARTUP: 0x01,
  READY: 0x02,
  AUTHENTICATE: 0x03,
  OPTIONS: 0x05,
  SUPPORTED: 0x06,
  QUERY: 0x07,
  RESULT: 0x08,
  PREPARE: 0x09,
  EXECUTE: 0x0a,
  REGISTER: 0x0b,
  EVENT: 0x0c,
  BATCH: 0x0d,
  AUTH_CHALLENGE: 0x0e,
  AUTH_RESPONSE: 0x0f,
  AUTH_SUCCESS: 0x10,
} as const;

/** Not a protocol error, on which drivers would drop the connection and its other requests. */
export function tooBig(sizeBytes: number): InvalidRequestError {
  return new InvalidRequestError(
    `Request is too big: length ${sizeBytes} exceeds maximum allowed length ${MAX_REQUEST_BYTES}.`,
  );
}

export function opcodeName(opcode: number): string | undefined {
  return Object.entries(Opcode).find(([, code]) => code === opcode)?.[0];
}

export function isSupported(version: number): version is Version {
  return version >= VERSIONS[0] && version <= VERSIONS[VERSIONS.length - 1];
}
