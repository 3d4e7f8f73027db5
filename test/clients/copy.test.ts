/** `cenotaph copy` out of real Cassandra and back into it, and the shell's output against it. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cellsIn, copy, endpointAt, fixture, newFolder, newKeyspace, newNode, rows, shell } from '../shell/harness.ts';
import { withCassandra } from '../support/cassandra.ts';

const ours = await newNode();
const statePath = newFolder()('state.json');

test('every cell survives the way in and the way out', () =>
  withCassandra(async (address) => {
    const [host, port] = address.split(':');
    const theirs = endpointAt(host, Number(port));
    const scope = await newKeyspace(theirs, `SOURCE '${fixture('types.cql')}'`);
    const drop = () => rows({ endpoint: theirs }, `DROP KEYSPACE IF EXISTS ${scope.keyspace}`);
    try {
      const { stdout } = await shell({ ...scope, file: fixture('layout.cql') });
      expect(stdout).toBe(readFileSync(fixture('layout.out'), 'utf8'));
      await rows(scope, `SOURCE '${fixture('cells.cql')}'`);
      const original = await cellsIn(scope);

      const inward = await copy({ from: theirs, to: ours, statePath, scope });
      expect(inward.code, inward.stderr).toBe(0);
      expect(await cellsIn({ ...scope, endpoint: ours })).toBe(original);

      await drop();
      for (let run = 0; run < 2; run++) {
        const outward = await copy({ from: ours, to: theirs, statePath, scope });
        expect(outward.code, outward.stderr).toBe(0);
        expect(await cellsIn(scope)).toBe(original);
      }
    } finally {
      await drop();
    }
  }));
