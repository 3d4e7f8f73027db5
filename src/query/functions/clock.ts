/** The functions that differ at every call: the current time, and new UUIDs. */
import { randomUuid } from '../../env/random.ts';
import { MS_PER_DAY } from '../../types/calendar.ts';
import type { DataType } from '../../types/data-type.ts';
import { DATE, TIME, TIMESTAMP, TIMEUUID, UUID } from '../../types/types.ts';
import { timeuuidAt } from '../../types/uuids.ts';
import type { Services } from '../context.ts';
import type { Definitions, ScalarFunction } from './function.ts';

/** Greater at every call. The host id's second half, which has a UUID's variant bits, tells nodes apart. */
function nextTimeuuid({ coordinator }: Services): Buffer {
  const hostId = coordinator.self.id;
  return timeuuidAt(BigInt(coordinator.nextStamp()) * 10n, Buffer.from(hostId.slice(19, 23) + hostId.slice(24), 'hex'));
}

function volatile(returns: DataType, next: (services: Services) => Buffer): ScalarFunction[] {
  return [{ kind: 'scalar', parameters: [], returns, volatile: true, run: (_, services) => next(services) }];
}

export const CLOCK_FUNCTIONS: Definitions = {
  now: volatile(TIMEUUID, nextTimeuuid),
  uuid: volatile(UUID, ({ env }) => randomUuid(env.random)),
  current_timeuuid: volatile(TIMEUUID, nextTimeuuid),
  current_timestamp: volatile(TIMESTAMP, ({ env }) => TIMESTAMP.encode(env.clock.nowMs())),
  current_date: volatile(DATE, ({ env }) => DATE.encode(Math.floor(env.clock.nowMs() / MS_PER_DAY))),
  current_time: volatile(TIME, ({ env }) => TIME.encode((env.clock.nowMs() % MS_PER_DAY) * 1e6)),
};
