/** Turns a setting into a command-line flag, and a flag's text into a number or a table's name. */
import { InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../base/errors.ts';
import { withoutLogin } from '../server/setting-kinds.ts';
import { defaultOf, type Setting, SetupError } from '../server/settings.ts';

/** `adminPort` is `--admin-port`. */
export function flagOf(name: string): string {
  return `--${name.replaceAll(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

export function optionFor(flags: string, setting: Setting<unknown>): Option {
  const { placeholder, description, fallback } = setting;
  if (placeholder === undefined) return new Option(flags, description);
  return new Option(`${flags} <${placeholder}>`, description)
    .default(defaultOf(setting), fallback)
    .argParser((text) => {
      try {
        return setting.parse(text);
      } catch (error) {
        // Commander would quote the whole argument.
        if (withoutLogin(text) !== text)
          throw new SetupError(`${flags} cannot be ${withoutLogin(text)}. ${messageOf(error)}`);
        throw new InvalidArgumentError(messageOf(error));
      }
    });
}

export function wholeNumber(min = 0, max = 2 ** 31 - 1): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

export function parseTableName(text: string): { keyspace: string; name: string } {
  const [, keyspace, name] = /^"?(\w+)"?\."?(\w+)"?$/.exec(text.trim()) ?? [];
  if (name === undefined) throw new SetupError(`Expected keyspace.table, not ${text}`);
  return { keyspace, name };
}
