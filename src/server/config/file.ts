/** Settings from a YAML file, whose keys are ours or those of `cassandra.yaml`. */
import { isMap, isScalar, LineCounter, parseDocument } from 'yaml';
import { messageOf } from '../../base/errors.ts';
import type { Log } from '../../env/env.ts';
import { readText } from '../../env/text-files.ts';
import { type Settings, SetupError } from '../settings.ts';
import { ALIASES, DEMANDS, withOneAddress } from './cassandra.ts';
import { IDLE_KEYS } from './idle-keys.ts';
import { nearest, parseSetting, SETTING_KEYS, snakeCase } from './layers.ts';

/** Every scalar is text, so that a name such as 007 stays as it was written. */
export type Value = string | readonly Value[] | { readonly [key: string]: Value };

export interface Entry {
  readonly key: string;
  readonly value: Value;
  /** The file, the line and the key. */
  readonly where: string;
}

export function settingsFromFile(path: string, log: Pick<Log, 'warn'>): Partial<Settings> {
  const settings: Partial<Settings> = {};
  const setBy = new Map<string, string>();
  const idle: string[] = [];
  const set = (key: string, where: string, more: Partial<Settings>): void => {
    for (const [name, value] of Object.entries(more)) {
      const earlier = settings[name as keyof Settings];
      if (earlier !== undefined && JSON.stringify(earlier) !== JSON.stringify(value)) {
        throw new SetupError(`${where} contradicts ${setBy.get(name)}, which is the same setting here`);
      }
      setBy.set(name, key);
    }
    Object.assign(settings, more);
  };

  for (const { key, value, where } of withOneAddress(entriesOf(path))) {
    const [name, unit = ''] = ALIASES.get(key) ?? [SETTING_KEYS.get(key)];
    const demand = DEMANDS.get(key);
    if (name)
      set(key, where, parseSetting(name, textOf(value, name === 'etcd' || name === 'host', where) + unit, where));
    const implied = demand?.(value);
    if (typeof implied === 'string') throw new SetupError(`${where} ${implied}`);
    if (implied) set(key, where, implied);
    else if (!name) idle.push(key);
  }
  if (idle.length > 0) log.warn(`These keys of ${path} do not apply to Cenotaph: ${idle.join(', ')}`);
  return settings;
}

/** Those that have a value. No message quotes the file, which may hold passwords. */
function entriesOf(path: string): Entry[] {
  const lines = new LineCounter();
  const at = (offset = 0): string => `${path}, line ${lines.linePos(offset).line}`;
  const document = parseDocument(contentsOf(path), { schema: 'failsafe', prettyErrors: false, lineCounter: lines });
  for (const { pos, message, code } of document.errors) {
    throw new SetupError(`${at(pos[0])}: ${code === 'MULTIPLE_DOCS' ? 'A second document begins' : message}`);
  }
  const { contents } = document;
  if (contents === null || (isScalar(contents) && !contents.value)) return [];
  if (!isMap(contents)) throw new SetupError(`${at(contents.range[0])}: Expected lines such as "port: 9042"`);
  const known = [...SETTING_KEYS.keys(), ...ALIASES.keys(), ...DEMANDS.keys(), ...IDLE_KEYS];
  return contents.items.flatMap((item) => {
    const key = String(item.key);
    const where = `${at(item.key.range[0])}: ${key}`;
    if (!known.includes(key)) {
      const meant = nearest(snakeCase(key), known);
      throw new SetupError(
        `${where} is not a setting. ${meant ? `Did you mean ${meant}?` : 'See cenotaph serve --help'}`,
      );
    }
    try {
      const value: Value | undefined = item.value?.toJS(document);
      return value === undefined || (typeof value === 'string' && /^(|~|null)$/i.test(value))
        ? []
        : { key, value, where };
    } catch (error) {
      throw new SetupError(`${where}: ${messageOf(error)}`);
    }
  });
}

function contentsOf(path: string): string {
  try {
    // YAML counts a lone carriage return as a line break, and the parser does not.
    return readText(path).replaceAll(/\r\n?/g, '\n');
  } catch (error) {
    throw new SetupError(`Cannot read the settings file ${path}: ${messageOf(error)}`);
  }
}

function textOf(value: Value, takesList: boolean, where: string): string {
  const parts: readonly unknown[] = [value].flat();
  if (parts.every((part) => typeof part === 'string') && (takesList || parts.length === 1)) return parts.join(',');
  throw new SetupError(`${where} takes ${takesList ? 'a value or a list of values' : 'one value'}`);
}
