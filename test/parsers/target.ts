/** What a fuzzer is, and what they all expect of a failure. */
import { ClientError } from '../../src/base/errors.ts';
import type { Dice } from '../fuzz/dice.ts';

/** One round. It yields a word on what became of each input, and throws if that was wrong. */
export type Target = (dice: Dice) => AsyncGenerator<string>;

/** For `catch`: a refusal becomes the result, and any other error is a finding. */
export function refusal(error: unknown): ClientError {
  if (error instanceof ClientError) return error;
  throw error;
}
