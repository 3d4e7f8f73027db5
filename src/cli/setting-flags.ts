/** Gives a command the flags of settings, and joins what they say with the environment and the settings file. */
import type { Command } from 'commander';
import { systemLog } from '../env/log.ts';
import { settingsFromEnvironment } from '../server/config/environment.ts';
import { stack } from '../server/config/layers.ts';
import { type Setting, SETTINGS, type Settings } from '../server/settings.ts';
import { flagOf, optionFor } from './flags.ts';

/** Returns the function that reads the settings, once the command line has been parsed. */
export function settingFlags(command: Command, names: readonly (keyof Settings)[]): () => Promise<Partial<Settings>> {
  command.option('--config <FILE>', 'read settings from this YAML file, which may be a cassandra.yaml');
  for (const name of names) {
    const setting: Setting<unknown> = SETTINGS[name];
    const option = isOnByDefault(setting)
      ? optionFor(flagOf(name).replace('--', '--no-'), { ...setting, description: `do not ${setting.description}` })
      : optionFor(flagOf(name), setting);
    command.addOption(option.conflicts(name === 'memory' ? ['data'] : []));
  }
  return async () => {
    const flags = command.opts<Partial<Settings> & { config?: string }>();
    const given = names.filter((name) => command.getOptionValueSource(name) === 'cli');
    const path = flags.config ?? process.env.CENOTAPH_CONFIG;
    // Held back until the settings have said how to log.
    const warnings: string[] = [];
    const warn = (warning: string): void => void warnings.push(warning);
    const settings = stack([
      path ? (await import('../server/config/file.ts')).settingsFromFile(path, { warn }) : {},
      settingsFromEnvironment(process.env, { warn }),
      Object.fromEntries(given.map((name) => [name, flags[name]])),
    ]);
    for (const warning of warnings) systemLog(settings.logFormat).warn(warning);
    return settings;
  };
}

export function isOnByDefault({ placeholder, fallback }: Setting<unknown>): boolean {
  return placeholder === undefined && fallback === 'true';
}
