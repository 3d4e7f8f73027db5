/** The command that examines the whole cluster's dead data. */
import * as v from 'valibot';
import { command } from './module.ts';
import type { AdminServices } from './services.ts';
import { visibleReport } from './visible-report.ts';

export function doctorCommands({ doctor, node }: AdminServices) {
  const takes = { keyspace: v.optional(v.string()), table: v.optional(v.string()) };
  const examine = command({
    access: 'read',
    takes,
    run: async (scope, { caller }) => visibleReport(await doctor.examine(scope), caller.user, node.schema),
  });
  return { commands: { doctor: examine } };
}
