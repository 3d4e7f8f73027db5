/** The Python, Go and Java drivers, unchanged, in each version of the protocol and with each compression. */
import { describe, expect, test } from 'vitest';
import { GO_SCENARIO, javaScenario, PYTHON_SCENARIO } from './install.ts';
import { expectedFacts, play } from './scenario.ts';

/** The version that it asks for, its compression, and the version that it must end up with. */
type Mode = [version: string, compression: string, protocol: number];

const UP_TO_V4: Mode[] = [
  ['auto', 'lz4', 4],
  ['3', 'snappy', 3],
];
const UP_TO_V5: Mode[] = [
  ['auto', 'none', 5],
  ['5', 'lz4', 5],
  ['4', 'lz4', 4],
  ['3', 'snappy', 3],
];

const DRIVERS: { name: string; command: string[]; modes: Mode[]; keepsTokensPrivate?: true }[] = [
  { name: 'Python', command: PYTHON_SCENARIO, modes: [...UP_TO_V5, ['4', 'snappy', 4], ['3', 'none', 3]] },
  {
    name: 'gocql',
    command: GO_SCENARIO,
    modes: [
      ['auto', 'none', 4],
      ['3', 'snappy', 3],
    ],
    keepsTokensPrivate: true,
  },
  { name: 'Java 4.19.4', command: javaScenario('4.19.4'), modes: UP_TO_V5 },
  { name: 'Java 3.11.5', command: javaScenario('3.11.5'), modes: UP_TO_V5, keepsTokensPrivate: true },
  { name: 'Java 3.0.1', command: javaScenario('3.0.1'), modes: UP_TO_V4, keepsTokensPrivate: true },
];

describe.each(DRIVERS)('$name', ({ command, modes, keepsTokensPrivate }) => {
  test.each(modes)('asking for version %s, with compression %s', async (version, compression, protocol) => {
    const expected = { ...expectedFacts(protocol), ...(keepsTokensPrivate && { token: undefined }) };
    expect(await play(command, version, compression)).toEqual(expected);
  });
});
