/**
 * Tells the observers of plain writes once they are done. What waits for a sync is copied by every garbage collection
 * meanwhile, so it is a receipt, and not the steps with their values.
 */
import { Waiters } from '../../base/waiters.ts';
import type { Clock } from '../../env/clock.ts';
import type { Result } from '../api.ts';
import type { Observer, Written } from '../observer.ts';
import { VOID } from './commit.ts';

export interface Receipt {
  readonly statements: readonly Written[];
  readonly sizeBytes: number;
  readonly startMs: number;
}

export class Receipts extends Waiters<Receipt, void, Result> {
  constructor(observers: readonly Observer[], clock: Clock) {
    super(
      (receipts) => {
        const nowMs = clock.elapsedMs();
        for (const { statements, sizeBytes, startMs } of receipts) {
          for (const observer of observers) observer.wrote('plain', statements, sizeBytes, nowMs - startMs);
        }
        return VOID;
      },
      (_, error) => {
        throw error;
      },
    );
  }
}
