/** Asks replicas until enough of them have answered. */
import { messageOf, ShortfallError } from '../../base/errors.ts';
import type { Clock } from '../../env/clock.ts';
import type { Member } from '../metadata/state.ts';
import type { Quorum } from '../ring/owners.ts';
import { SilenceError } from './verb.ts';

export interface Gathered<T> {
  readonly members: readonly Member[];
  readonly replies: readonly T[];
}

/** Replicas that are asked too if one of the first fails, or is slow. */
export interface Reserve {
  readonly members: readonly Member[];
  readonly afterMs: number;
  readonly clock: Clock;
}

/** Resolves as soon as `quorum` is met, and rejects with a `ShortfallError` as soon as it cannot be. */
export function gather<T>(
  targets: readonly Member[],
  quorum: Quorum,
  operation: ShortfallError['operation'],
  ask: (member: Member) => Promise<T>,
  reserve?: Reserve,
): Promise<Gathered<T>> {
  return new Promise((resolve, reject) => {
    const members: Member[] = [];
    const replies: T[] = [];
    const failures = new Map<Member, unknown>();
    let spare = reserve?.members ?? [];
    let over = false;

    const askAll = (some: readonly Member[]): void => {
      for (const member of some) {
        ask(member).then(
          (reply) => onReply(member, reply),
          (error: unknown) => onFailure(member, error),
        );
      }
    };
    const askSpare = (): void => {
      const some = spare;
      spare = [];
      askAll(some);
    };
    const onReply = (member: Member, reply: T): void => {
      if (over) return;
      members.push(member);
      replies.push(reply);
      if (!(over = quorum.isMetBy(members))) return;
      cancel?.();
      resolve({ members, replies });
    };
    const onFailure = (member: Member, error: unknown): void => {
      if (over) return;
      failures.set(member, error);
      const hopeful = [...targets, ...(reserve?.members ?? [])].filter((each) => !failures.has(each));
      if (!(over = !quorum.isMetBy(hopeful))) return askSpare();
      cancel?.();
      reject(shortfall(quorum, operation, members, failures));
    };

    const cancel =
      spare.length > 0 && reserve!.afterMs < Infinity ? reserve!.clock.after(reserve!.afterMs, askSpare) : undefined;
    askAll(targets);
  });
}

function shortfall(
  quorum: Quorum,
  operation: ShortfallError['operation'],
  answered: readonly Member[],
  failures: ReadonlyMap<Member, unknown>,
): ShortfallError {
  const { received, required } = quorum.shortfall(answered)!;
  const failed = [...failures].filter(([, error]) => !(error instanceof SilenceError)).map(([{ host }]) => host);
  const summary =
    failed.length > 0
      ? `Operation failed - received ${received} responses and ${failed.length} failures`
      : `Operation timed out - received only ${received} responses`;
  const causes = [...failures.values()].map(messageOf).join('; ');
  return new ShortfallError(`${summary}: ${causes}`, operation, quorum.consistency, received, required, failed);
}
