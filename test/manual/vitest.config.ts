/** `npm run test:manual`: the manual's commands, which need Bash, curl and the default ports. */
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/manual/*.test.ts'], testTimeout: 300_000, hookTimeout: 300_000 },
});
