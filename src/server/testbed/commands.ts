/** The test controls, as commands of the admin port. */
import * as v from 'valibot';
import { type AdminModule, command } from '../../admin/module.ts';
import { refuse } from './checks.ts';
import { FAULT_ERRORS } from './faults.ts';
import type { Testbed } from './testbed.ts';

const MAX_SNAPSHOTS = 1000;

export function testCommands(testbed: Testbed): AdminModule {
  const { named } = testbed;
  const control = <Takes extends v.ObjectEntries, Result>(
    takes: Takes,
    run: Parameters<typeof command<Takes, Result>>[0]['run'],
  ) => command({ access: 'write', whileDrained: true, takes, run });
  const node = v.number();
  const name = v.optional(v.string(), 'default');
  const find = (key: string) => named.get(key) ?? refuse(`There is no snapshot named ${key}`);

  return {
    commands: {
      'test/reset': control({}, () => testbed.reset()),
      'test/snapshot': control({ name }, async (args) => {
        if (named.size >= MAX_SNAPSHOTS && !named.has(args.name)) {
          refuse(`There are ${MAX_SNAPSHOTS} snapshots already: use one of their names again`);
        }
        named.set(args.name, await testbed.snapshot());
      }),
      'test/restore': control({ name }, (args) => testbed.restore(find(args.name))),
      'test/advance': control({ ms: v.number() }, ({ ms }) => testbed.advance(ms)),
      'test/stop-node': control({ node }, (args) => testbed.stopNode(args.node)),
      'test/start-node': control({ node }, (args) => testbed.startNode(args.node)),
      'test/partition': control({ groups: v.array(v.array(node)) }, ({ groups }) => testbed.partition(groups)),
      'test/delay': control({ ms: v.number(), node: v.optional(node) }, (args) => testbed.delay(args.ms, args.node)),
      'test/heal': control({}, () => testbed.heal()),
      'test/fail-next': control(
        {
          match: v.optional(v.string()),
          error: v.optional(v.picklist(FAULT_ERRORS)),
          delayMs: v.optional(v.number()),
          applied: v.optional(v.boolean()),
          times: v.optional(v.number()),
        },
        (fault) => testbed.gate.faults.add(fault),
      ),
    },
  };
}
