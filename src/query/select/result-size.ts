/** How much memory one response may take. */
import { InvalidRequestError } from '../../base/errors.ts';

const MIB = 1024 * 1024;
const MAX_RESULT_BYTES = 64 * MIB;

/** A page ends with the row that takes it past this size, however many rows were asked for. */
export const PAGE_BYTES = 16 * MIB;

export function checkResultBytes(bytes: number): void {
  if (bytes > MAX_RESULT_BYTES) {
    throw new InvalidRequestError(
      `The result is larger than ${MAX_RESULT_BYTES / MIB} MiB, the limit for one response: ` +
        'set a page size or a LIMIT, or select fewer columns',
    );
  }
}
