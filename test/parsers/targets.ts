/** Every fuzzer of our own parsers, by name. */
import { fuzzCql } from './cql.ts';
import { fuzzLog, fuzzResealedLog, fuzzResealedSSTables, fuzzSSTables } from './files.ts';
import { fuzzFrames } from './frames.ts';
import { fuzzMessages, fuzzResealedMessages } from './messages.ts';
import { fuzzPaging } from './paging.ts';
import type { Target } from './target.ts';

export const TARGETS: Record<string, Target> = {
  frames: fuzzFrames,
  cql: fuzzCql,
  paging: fuzzPaging,
  messages: fuzzMessages,
  'messages-resealed': fuzzResealedMessages,
  log: fuzzLog,
  'log-resealed': fuzzResealedLog,
  sstable: fuzzSSTables,
  'sstable-resealed': fuzzResealedSSTables,
};
