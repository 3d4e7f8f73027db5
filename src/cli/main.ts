#!/usr/bin/env node
/** The `cenotaph` command. */
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf } from '../base/errors.ts';
import { isExpected } from '../server/settings.ts';
import { addNodetool, withLongFlags } from './nodetool.ts';
import { addServe } from './serve.ts';

const program = new Command('cenotaph')
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions();
addServe(program);
addNodetool(program);

try {
  await program.parseAsync(withLongFlags(process.argv.slice(2)), { from: 'user' });
} catch (error) {
  if (!isExpected(error)) throw error;
  program.error(`error: ${messageOf(error)}`);
}
