/** What the sources of settings have in common: their names, their values as text, and which source wins. */
import { closest, distance } from 'fastest-levenshtein';
import { messageOf } from '../../base/errors.ts';
import { withoutLogin } from '../setting-kinds.ts';
import { type Setting, SETTINGS, type Settings, SetupError } from '../settings.ts';

export type SettingName = keyof Settings;

/** By their keys in the settings file: `adminPort` is `admin_port`. */
export const SETTING_KEYS: ReadonlyMap<string, SettingName> = new Map(
  (Object.keys(SETTINGS) as SettingName[]).map((name) => [snakeCase(name), name]),
);

export function snakeCase(name: string): string {
  return name
    .replaceAll(/([a-z])([A-Z])/g, '$1_$2')
    .replaceAll(/[- ]/g, '_')
    .toLowerCase();
}

/** A later layer wins. */
export function stack(layers: readonly Partial<Settings>[]): Partial<Settings> {
  return layers.reduce((below, layer) => {
    if (layer.memory && layer.data !== undefined) throw new SetupError('Set data or memory, not both');
    // Whoever names a folder expects the data to be kept.
    return { ...below, ...(layer.data !== undefined && { memory: false }), ...layer };
  }, {});
}

/** `where` starts the message if the text is no value of the setting. */
export function parseSetting(name: SettingName, text: string, where: string): Partial<Settings> {
  const setting: Setting<unknown> = SETTINGS[name];
  try {
    return { [name]: setting.placeholder === undefined ? parseSwitch(text) : setting.parse(text) };
  } catch (error) {
    throw new SetupError(`${where} cannot be ${JSON.stringify(withoutLogin(text))}. ${messageOf(error)}`);
  }
}

/** Cassandra reads YAML 1.1, which has all these words. */
export function parseSwitch(text: string): boolean {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  if (/^(false|no|off|0)$/i.test(text)) return false;
  throw new SetupError('Expected true or false.');
}

/** The known name that was probably meant. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const candidate = closest(name, known);
  return distance(name, candidate) <= Math.max(2, name.length / 4) ? candidate : undefined;
}
