/** `npm test`: every test that needs only Node. */
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,test,bench}/**/*.test.ts'],
    exclude: ['test/{clients,processes,apps,linearizability,console,package,manual}/**', '**/node_modules/**'],
    // The default leaves a core to the runner, which needs little of it.
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
