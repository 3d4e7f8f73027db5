/** The UUIDs that name tables. */
import { createHash } from 'node:crypto';
import type { Env } from '../env/env.ts';
import { TICKS_PER_MS, timeuuidAt, UUID } from '../types/uuids.ts';

/** A version 1 UUID for the present moment. */
export function freshTimeuuid({ clock, random }: Pick<Env, 'clock' | 'random'>): Buffer {
  return withVariant(timeuuidAt(BigInt(Math.floor(clock.nowMs())) * TICKS_PER_MS, random.bytes(8)));
}

/** The version 3 UUID that Cassandra derives from a system table's name. */
export function systemTableId(keyspace: string, name: string): string {
  const digest = createHash('md5')
    .update(keyspace + name)
    .digest();
  digest[6] = (digest[6] & 0x0f) | 0x30;
  return UUID.decode(withVariant(digest));
}

function withVariant(uuid: Buffer): Buffer {
  uuid[8] = (uuid[8] & 0x3f) | 0x80;
  return uuid;
}
