#!/usr/bin/env node
/** The `cenotaph` command. */
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { ClientError, messageOf } from '../base/errors.ts';
import { SetupError } from '../server/settings.ts';
import { addNodetool } from './nodetool.ts';
import { addServe } from './serve.ts';

const program = new Command('cenotaph')
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions();
addServe(program);
addNodetool(program);

try {
  await program.parseAsync();
} catch (error) {
  const fromSystem = error instanceof Error && 'syscall' in error;
  // Anything else is a bug, and worth its stack.
  if (!(error instanceof SetupError || error instanceof ClientError || fromSystem)) throw error;
  program.error(`error: ${messageOf(error)}`);
}
