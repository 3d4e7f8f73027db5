/** `npm run test:clients`: real clients, which need Python, Go, Java and Maven, and clusters on real etcd. */
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/{clients,processes,apps,linearizability,console}/*.test.ts'],
    globalSetup: 'test/clients/install.ts',
    testTimeout: 300_000,
  },
});
