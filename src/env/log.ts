/** A node's log, on standard error. */
import { createRequire } from 'node:module';
import type { Log } from './env.ts';

export function systemLog(format: 'text' | 'json' = 'text'): Log {
  if (format === 'text')
    return { warn: (message) => console.warn(message), error: (message) => console.error(message) };
  // Required here, so that a plain start does not load it.
  const pino: typeof import('pino') = createRequire(import.meta.url)('pino');
  const logger = pino(
    { timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    pino.destination({ dest: 2, sync: true }),
  );
  return { warn: (message, facts = {}) => logger.warn(facts, message), error: (message) => logger.error(message) };
}
