/** Settings from environment variables, such as `CENOTAPH_ADMIN_PORT`. */
import type { Log } from '../../env/env.ts';
import type { Settings } from '../settings.ts';
import { nearest, parseSetting, SETTING_KEYS } from './layers.ts';

const PREFIX = 'CENOTAPH_';

export function variableOf(key: string): string {
  return PREFIX + key.toUpperCase();
}

/** Other programs share the environment, so a name that is merely like a setting's is a warning and no error. */
export function settingsFromEnvironment(
  variables: Readonly<Record<string, string | undefined>>,
  log: Pick<Log, 'warn'>,
) {
  const settings: Partial<Settings> = {};
  for (const [variable, text] of Object.entries(variables)) {
    // Kubernetes sets CENOTAPH_PORT=tcp://… in every pod, if a service is called cenotaph.
    if (!variable.startsWith(PREFIX) || !text || text.startsWith('tcp://')) continue;
    const key = variable.slice(PREFIX.length).toLowerCase();
    const name = SETTING_KEYS.get(key);
    const meant = name ? undefined : nearest(key, [...SETTING_KEYS.keys()]);
    if (name) Object.assign(settings, parseSetting(name, text.trim(), variable));
    if (meant) log.warn(`${variable} is not a setting. Did you mean ${variableOf(meant)}?`);
  }
  return settings;
}
