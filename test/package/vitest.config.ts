/** `npm run test:package`: the package as a user installs it, which needs the npm registry. */
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/package/*.test.ts'], testTimeout: 300_000, hookTimeout: 300_000, maxConcurrency: 3 },
});
