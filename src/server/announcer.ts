/** Turns changes of the schema, of the members and of who is up into events for drivers. */
import type { Local } from '../cluster/local.ts';
import type { ClusterState, Member } from '../cluster/metadata/state.ts';
import type { Dialer } from '../env/network.ts';
import type { ServerEvent } from '../protocol/events.ts';
import type { NativeServer } from '../protocol/native-server.ts';
import { schemaChanges } from '../schema/changes.ts';
import { takesClients } from './probe.ts';

const PROBE_PAUSE_MS = 200;

export function announceChanges(
  local: Local,
  dialer: Dialer,
  server: Pick<NativeServer, 'announce' | 'hasClients'>,
): void {
  const { background, env, liveness, metadata } = local;
  const awaited = new Set<string>();
  const announce = (event: ServerEvent): void => server.announce(event);

  /** A node talks to its peers before it takes clients, and a driver that is turned away waits long to try again. */
  const announceOnceOpen = (node: Member, event: ServerEvent): void => {
    const key = `${event.type} ${node.id} ${node.host} ${node.port}`;
    if (awaited.has(key) || !server.hasClients) return;
    awaited.add(key);
    background.run(async () => {
      try {
        while (isListedIn(metadata.state, node)) {
          const isUp = liveness.isUp(node);
          if (isUp && (await takesClients(node, env.clock, dialer))) return announce(event);
          if (!isUp && event.type === 'STATUS_CHANGE') return;
          await background.sleep(PROBE_PAUSE_MS);
        }
      } finally {
        awaited.delete(key);
      }
    });
  };

  metadata.watch((before, after) => {
    if (!server.hasClients) return;
    for (const change of schemaChanges(before.schema, after.schema)) announce({ type: 'SCHEMA_CHANGE', change });
    const onlyIn = (state: ClusterState, other: ClusterState): Member[] =>
      state.members.filter((node) => node.id !== local.id && node.status !== 'joining' && !isListedIn(other, node));
    for (const node of onlyIn(before, after)) announce({ type: 'TOPOLOGY_CHANGE', change: 'REMOVED_NODE', node });
    for (const node of onlyIn(after, before)) {
      announceOnceOpen(node, { type: 'TOPOLOGY_CHANGE', change: 'NEW_NODE', node });
    }
  });

  liveness.watch((node, up) => {
    if (node.status === 'joining') return;
    if (up) announceOnceOpen(node, { type: 'STATUS_CHANGE', change: 'UP', node });
    else announce({ type: 'STATUS_CHANGE', change: 'DOWN', node });
  });
}

/** Whether drivers know the node, at this address. */
function isListedIn({ members }: ClusterState, node: Member): boolean {
  return members.some(
    ({ id, host, port, status }) => id === node.id && host === node.host && port === node.port && status !== 'joining',
  );
}
