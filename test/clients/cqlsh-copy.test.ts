/** cqlsh's `COPY TO`, which reads token ranges in parallel, and `COPY FROM`, which writes batches. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run, temporaryFolder } from '../cli/processes.ts';
import { startDatabase } from './database.ts';
import { CQLSH } from './install.ts';

test('COPY FROM loads a CSV file, and COPY TO writes the same rows', async () => {
  const { host, port, keyspace } = await startDatabase();
  const [given, written] = ['given', 'written'].map((name) => join(temporaryFolder(), `${name}.csv`));
  const lines = Array.from(
    { length: 500 },
    (_, i) => `${i % 70},${i},"name, ${i}","{'a', 'b'}",${i % 5 === 0 ? '' : `${i}.5`},2024-03-01 12:00:00.000+0000`,
  );
  writeFileSync(given, lines.join('\n'));
  const columns = '(k, c, name, tags, price, at)';
  const script = `
    CREATE KEYSPACE ${keyspace} WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
    USE ${keyspace};
    CREATE TABLE t (k int, c int, name text, tags set<text>, price decimal, at timestamp, PRIMARY KEY (k, c));
    CREATE MATERIALIZED VIEW by_name AS SELECT k, c, name FROM t
      WHERE name IS NOT NULL AND k IS NOT NULL AND c IS NOT NULL PRIMARY KEY (name, k, c);
    COPY t ${columns} FROM '${given}' WITH NUMPROCESSES = 1 AND ERRFILE = '${given}.err';
    COPY t ${columns} TO '${written}' WITH NUMPROCESSES = 1;
    SELECT count(*) FROM by_name WHERE name = 'name, 7';`;
  const { code, stdout, stderr } = await run(
    CQLSH,
    host,
    port,
    '--request-timeout=60',
    '--connect-timeout=60',
    '-e',
    script,
  );
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('500 rows imported');
  expect(stdout).toMatch(/count\s+-+\s+1\s/);
  expect(readFileSync(written, 'utf8').trim().split(/\r?\n/).sort()).toEqual(lines.toSorted());
});
