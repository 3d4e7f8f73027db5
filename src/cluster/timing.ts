/** How long the nodes of a cluster wait for each other. The request timeouts are Cassandra's defaults. */

export const WRITE_TIMEOUT_MS = 2000;
export const READ_TIMEOUT_MS = 5000;
/** For a conditional write to get its turn among others on the same partition. */
export const CONTENTION_TIMEOUT_MS = 5000;
export const PING_TIMEOUT_MS = 3000;
/** For a request that scans a table. It also fails as soon as the peer is found to be down. */
export const LONG_TIMEOUT_MS = 6 * 60 * 60 * 1000;
/** The pulse of failure detection, and of everything that waits for a peer to return. */
export const TICK_MS = 1000;
/** By now a write's own coordinator has finished it or never will. */
export const ABANDONED_AFTER_MS = 2 * WRITE_TIMEOUT_MS;
