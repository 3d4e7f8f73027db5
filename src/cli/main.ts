#!/usr/bin/env node
/** The `cenotaph` command. It loads only the subcommand that was asked for. */
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf } from '../base/errors.ts';

interface Subcommand {
  add(program: Command): void;
  /** Rewrites the arguments, the subcommand's name included, before they are parsed. */
  rewrite?(args: readonly string[]): readonly string[];
}

const SUBCOMMANDS: Readonly<Record<string, () => Promise<Subcommand>>> = {
  serve: async () => ({ add: (await import('./serve.ts')).addServe }),
  core: async () => ({ add: (await import('./serve.ts')).addCore }),
  doctor: async () => ({ add: (await import('./doctor.ts')).addDoctor }),
  shell: async () => ({ add: (await import('./shell.ts')).addShell }),
  copy: async () => ({ add: (await import('./copy.ts')).addCopy }),
  sstablemetadata: async () => ({ add: (await import('./sstables.ts')).addSstablemetadata }),
  sstabledump: async () => ({ add: (await import('./sstables.ts')).addSstabledump }),
  restore: async () => ({ add: (await import('./restore.ts')).addRestore }),
  nodetool: () =>
    import('./nodetool/nodetool.ts').then((cli) => ({ add: cli.addNodetool, rewrite: cli.withLongFlags })),
};

const args = process.argv.slice(2);
const asked = Object.hasOwn(SUBCOMMANDS, args[0]) ? await SUBCOMMANDS[args[0]]() : undefined;
const program = new Command('cenotaph')
  .description(manifest.description)
  .version(manifest.version)
  .enablePositionalOptions();
// Help, and the answer to a misspelt name, need them all.
for (const subcommand of asked ? [asked] : await Promise.all(Object.values(SUBCOMMANDS).map((load) => load()))) {
  subcommand.add(program);
}

try {
  await program.parseAsync(asked?.rewrite?.(args) ?? args, { from: 'user' });
} catch (error) {
  const { isExpected } = await import('../server/settings.ts');
  if (!isExpected(error)) throw error;
  program.error(`error: ${messageOf(error)}`);
}
