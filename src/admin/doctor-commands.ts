/** The command that examines the whole cluster's dead data. */
import * as v from 'valibot';
import { command } from './module.ts';
import type { AdminServices } from './services.ts';

export function doctorCommands({ doctor }: AdminServices) {
  const takes = { keyspace: v.optional(v.string()), table: v.optional(v.string()) };
  return { commands: { doctor: command({ access: 'read', takes, run: (scope) => doctor.examine(scope) }) } };
}
