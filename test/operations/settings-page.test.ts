/** Keeps the table in docs/settings.md the same as the declarations. With `-u`, it writes the table anew. */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { flagOf } from '../../src/cli/flags.ts';
import { isOnByDefault } from '../../src/cli/setting-flags.ts';
import { ALIASES, DEMANDS } from '../../src/server/config/cassandra.ts';
import { SETTING_KEYS } from '../../src/server/config/layers.ts';
import { type Setting, SETTINGS } from '../../src/server/settings.ts';

const PAGE = fileURLToPath(new URL('../../docs/settings.md', import.meta.url));
const TABLE = /^\| Flag .*\n(\|.*\n)*/m;

test('the page lists every setting as it is declared', async () => {
  const rows = [...SETTING_KEYS].map(([key, name]) => {
    const setting: Setting<unknown> = SETTINGS[name];
    const { placeholder, fallback, description } = setting;
    const flag = isOnByDefault(setting) ? flagOf(name).replace('--', '--no-') : flagOf(name);
    const aliases = [...ALIASES].flatMap(([alias, [meant]]) => (meant === name ? alias : []));
    const cells = [
      `\`${placeholder ? `${flag} ${placeholder}` : flag}\``,
      [key, ...aliases].map((each) => `\`${each}\``).join(', '),
      fallback === undefined ? '' : `\`${fallback}\``,
      description[0].toUpperCase() + description.slice(1).replaceAll(/--[a-z-]+|\w+_\w+/g, '`$&`'),
    ];
    return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`;
  });
  const table = `| Flag | Key | Default | Meaning |\n|-|-|-|-|\n${rows.join('')}`;
  const page = readFileSync(PAGE, 'utf8');
  expect(page).toMatch(TABLE);
  const options = { ...(await resolveConfig(PAGE)), filepath: PAGE };
  await expect(
    await format(
      page.replace(TABLE, () => table),
      options,
    ),
  ).toMatchFileSnapshot(PAGE);
});

test("the page names each of Cassandra's keys that can be refused", () => {
  const page = readFileSync(PAGE, 'utf8');
  expect([...DEMANDS.keys()].filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});
