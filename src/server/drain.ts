/** Takes a node out of service so that no request which it has begun is lost, and no other node's fails for it. */
import type { ClusterNode } from '../cluster/cluster-node.ts';
import type { NativeServer } from '../protocol/native-server.ts';
import type { Switchboard } from './switchboard.ts';

const POLL_MS = 10;
/** For a client to read its last answers and hang up. */
const HANG_UP_MS = 1500;

export async function withdraw(node: ClusterNode, server: NativeServer, switchboard: Switchboard, timeoutMs: number) {
  const { background, env } = node.local;
  const until = async (isDone: () => boolean, deadlineMs: number): Promise<void> => {
    while (!isDone() && env.clock.elapsedMs() < deadlineMs) await background.sleep(POLL_MS);
  };
  const deadlineMs = env.clock.elapsedMs() + timeoutMs;
  switchboard.clients = undefined;
  server.dismissAll();
  await until(() => !server.isBusy, deadlineMs);
  await node.farewell.bid(deadlineMs);
  await until(() => !server.hasClients, Math.min(deadlineMs, env.clock.elapsedMs() + HANG_UP_MS));
}
