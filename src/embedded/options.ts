/** What `start` takes: every setting of `serve`, checked as its flags are, and a few of its own. */
import { messageOf } from '../base/errors.ts';
import type { Log } from '../env/env.ts';
import { pathOf } from '../env/text-files.ts';
import { readScripts, type Script } from '../server/scripts.ts';
import { withoutLogin } from '../server/setting-kinds.ts';
import { type Setting, SETTINGS, type Settings, SetupError } from '../server/settings.ts';
import type { TestbedOptions } from '../server/testbed/testbed.ts';

/**
 * Text is read as the flag's is: `memoryBudget: '1GiB'`. A bare number is in bytes or seconds, or for
 * `slowQueryLogTimeout` in milliseconds.
 */
type Given<T> = T extends boolean ? T : T extends number | readonly string[] ? T | string : string;

export type ServerOptions = {
  readonly [Name in Exclude<keyof Settings, 'cores'>]?: Given<NonNullable<Settings[Name]>>;
};

export interface StartOptions extends ServerOptions {
  /** The folder for the data. Without one, the data is in memory. */
  readonly dir?: string | URL;
  /** CQL statements to run if there is no keyspace yet. They may write rows too. */
  readonly schema?: string;
  /** Files of CQL, or folders of `.cql` files, to run before `schema`. */
  readonly schemaFiles?: string | URL | readonly (string | URL)[];
  /** For unqualified names, in `execute` and in `clientOptions`. */
  readonly keyspace?: string;
  /** Takes the nodes' warnings and errors. The default is `console`. */
  readonly log?: Log;
}

const OWN_OPTIONS = ['dir', 'schema', 'schemaFiles', 'keyspace', 'log'];

export function toTestbedOptions(options: StartOptions): TestbedOptions {
  const { dir, schema, schemaFiles = [], keyspace, log, ...server } = options;
  for (const [name, value] of Object.entries({ schema, keyspace })) {
    if (value !== undefined && typeof value !== 'string') throw new SetupError(`The option ${name} must be a string`);
  }
  if (log !== undefined && (typeof log?.warn !== 'function' || typeof log.error !== 'function')) {
    throw new SetupError('The option log must have the methods warn and error');
  }
  if (dir !== undefined && server.data !== undefined) throw new SetupError('Give dir or data, not both');
  const data = dir === undefined ? server.data : pathOf(dir);
  const given = Object.entries({ ...server, data }).filter(([, value]) => value !== undefined);
  const settings: Partial<Settings> = Object.fromEntries(given.map(([name, value]) => [name, parse(name, value)]));
  const memory = settings.data === undefined;
  if (memory !== (settings.memory ?? memory)) {
    throw new SetupError(memory ? 'With memory: false, give a dir' : 'Give dir or memory, not both');
  }
  const scripts: Script[] = [schemaFiles].flat().flatMap((path) => readScripts(pathOf(path)));
  if (schema !== undefined) scripts.push({ name: 'schema', text: schema.replace(/^\uFEFF/, '') });
  return { port: 0, adminPort: 0, drainTimeout: 0, ...settings, memory, scripts, log, embedded: true };
}

function parse(name: string, value: unknown): unknown {
  if (name === 'cores') throw new SetupError('An embedded database has one process: use nodes in place of cores');
  if (!Object.hasOwn(SETTINGS, name)) {
    const known = [...OWN_OPTIONS, ...Object.keys(SETTINGS)].filter((each) => each !== 'cores');
    throw new SetupError(`There is no option ${name}: expected one of ${known.join(', ')}`);
  }
  const setting: Setting<unknown> = SETTINGS[name as keyof Settings];
  const text = String(value);
  try {
    if (
      (setting.placeholder === undefined) !== (typeof value === 'boolean') ||
      (typeof value === 'object' && !Array.isArray(value))
    ) {
      throw new SetupError(`Expected ${setting.placeholder ? `a ${setting.placeholder}` : 'true or false'}.`);
    }
    return setting.parse(typeof value === 'number' ? text + (setting.unit ?? '') : text);
  } catch (error) {
    throw new SetupError(`The option ${name} cannot be ${withoutLogin(text)}. ${messageOf(error)}`);
  }
}
