/** `npm run test:clients`: real clients, which need Python, Go, Java and Maven. */
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/clients/*.test.ts'],
    globalSetup: 'test/clients/install.ts',
    testTimeout: 300_000,
  },
});
