/** The commands that take snapshots, recover tables from them, and rebuild a lost etcd. */
import * as v from 'valibot';
import { InvalidRequestError, UnauthorizedError } from '../base/errors.ts';
import { reseed } from '../cluster/backup/reseed.ts';
import { command, FLAG } from './module.ts';
import { SELECTION, selectReplicated } from './selection.ts';
import type { AdminServices } from './services.ts';

const TABLE_NAME = v.strictObject({ keyspace: v.string(), name: v.string() });

export function backupCommands(services: AdminServices) {
  const { node, system, env } = services;
  const { snapshots, local } = node;
  const commands = {
    /** With nothing selected, it is of the whole node. */
    snapshot: command({
      access: 'write',
      takes: {
        name: v.optional(v.string()),
        selections: v.optional(v.array(v.strictObject(SELECTION))),
        ttlSeconds: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0))),
        cluster: FLAG,
      },
      async run({ name = String(Math.floor(env.clock.nowMs())), selections = [], ttlSeconds, cluster = false }) {
        const chosen = selections.flatMap((selection) => selectReplicated(services, selection));
        const tables = selections.length === 0 ? undefined : chosen.map((table) => local.numberOf(table));
        if (tables?.length === 0) throw new InvalidRequestError('No stored table was named');
        await snapshots.take({ name, tables, ttlSeconds }, cluster);
        return name;
      },
    }),
    listsnapshots: command({
      access: 'read',
      takes: { cluster: FLAG },
      run: ({ cluster = false }) => snapshots.list(cluster),
    }),
    clearsnapshot: command({
      access: 'write',
      takes: { name: v.optional(v.string()), all: FLAG, cluster: FLAG },
      run({ name, all = false, cluster = false }) {
        if (all === (name !== undefined)) throw new InvalidRequestError('Specify only one of snapshot name or --all');
        return snapshots.clear(name, cluster);
      },
    }),
    restore: command({
      access: 'write',
      takes: { snapshot: v.string(), table: v.optional(TABLE_NAME), target: TABLE_NAME },
      run({ snapshot, table, target }, { caller, say }) {
        // It reads a table whose grants may be gone, and writes wherever it is told.
        if (caller.user && !caller.user.rights.superuser) throw new UnauthorizedError('Only a superuser may restore');
        if (system.keyspaces.has(target.keyspace)) {
          throw new InvalidRequestError(`${target.keyspace} keyspace is not user-modifiable.`);
        }
        return node.recovery.recover(snapshot, table, target, say);
      },
    }),
    rebuildetcd: command({
      access: 'write',
      takes: { force: FLAG },
      run({ force = false }) {
        const store = node.parts.settings.metadataStore;
        if (store === undefined) throw new InvalidRequestError('This node was started without --etcd');
        return reseed(local, store, force);
      },
    }),
  };
  return { commands };
}
