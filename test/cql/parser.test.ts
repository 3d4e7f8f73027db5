import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ClientError, CqlSyntaxError } from '../../src/base/errors.ts';
import { MAX_MARKERS, MAX_NESTING, MAX_TOKENS } from '../../src/cql/cursor.ts';
import { lex } from '../../src/cql/lexer.ts';
import { parse } from '../../src/cql/parser.ts';

function tokens(text: string) {
  const found = [];
  for (let token = lex(text, 0); token.type !== 'end'; token = lex(text, token.end)) found.push(token);
  return found;
}

const STATEMENTS = [
  `SELECT JSON DISTINCT a.b[1..2], -c * (int) 2 AS d, count(*), writetime(m['k']), cast(e AS text), {f: [g]} FROM ks.t
   WHERE token(a, b) > ? AND (c, d) IN ((1, 2), (3, 4)) AND m['k'] = :v AND s CONTAINS KEY 0x0a AND e IS NOT NULL
   GROUP BY a ORDER BY c DESC, v ANN OF [1.5, -2e3] PER PARTITION LIMIT 1 LIMIT ? ALLOW FILTERING;`,
  `BEGIN UNLOGGED BATCH USING TIMESTAMP 1
   INSERT INTO t (a, "B") VALUES ({x: (1, null), y: {1h30m: P1D}}, ks.f(now(), $$s$$)) IF NOT EXISTS USING TTL ?;
   INSERT INTO t JSON '{}' DEFAULT UNSET
   UPDATE t SET l = [1] + l, m[1] = 2, u.f = true, s -= {NaN} WHERE a IN ? IF u.f != 1 AND m[2] IN (1)
   DELETE m[1], u.f FROM t USING TIMESTAMP -1 WHERE a = 01234567-89ab-cdef-0123-456789abcdef IF EXISTS APPLY BATCH`,
  `CREATE TABLE IF NOT EXISTS t (a int, b frozen<map<text, tuple<ks.u, vector<float, 3>>>> STATIC, PRIMARY KEY ((a), c))
   WITH CLUSTERING ORDER BY (c DESC) AND caching = {'keys': 'ALL'} AND comment = 'c' /* note */`,
  `CREATE CUSTOM INDEX i ON t (keys(m), v) USING 'sai' WITH options = {'a': 1}`,
  `CREATE MATERIALIZED VIEW v AS SELECT * FROM t WHERE a IS NOT NULL PRIMARY KEY (a, b) WITH comment = ''`,
  `ALTER TABLE IF EXISTS t DROP IF EXISTS (a, b) USING TIMESTAMP 1`,
  `ALTER TYPE ks.u RENAME a TO b AND c TO d`,
  `DESCRIBE ONLY KEYSPACE ks WITH INTERNALS`,
  `TRUNCATE TABLE ks.t`,
];

describe('the lexer', () => {
  it.each([
    ['1..2', ['integer 1', 'symbol ..', 'integer 2']],
    ['1...2.', ['float 1.', 'symbol ..', 'float 2.']],
    ['a-1 - 1e3', ['word a', 'integer -1', 'symbol -', 'float 1e3']],
    ['-nan -INFINITY', ['float NaN', 'float -Infinity']],
    ['1mo2m3ms4µs', ['duration 1mo2m3ms4µs']],
    ['P1D P1Dx p1d PT', ['duration P1D', 'word p1dx', 'word p1d', 'word pt']],
    [`"A""b" 'it''s' '' $$'$$`, ['quoted A"b', "string it's", 'string ', "string '"]],
    ['a/* -- */b//c\rd', ['word a', 'word b', 'word d']],
  ])('reads %s', (text, expected) => {
    expect(tokens(text).map((token) => `${token.type} ${token.text}`)).toEqual(expected);
  });
});

describe('the parser', () => {
  it('binds products tighter than sums, each from the left', () => {
    const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => ({ kind: 'column', name }));
    const left = { operator: '-', left: a, right: { operator: '*', left: b, right: c } };
    expect(parse('SELECT a - b * c - d FROM t')).toMatchObject({
      items: [{ selector: { operator: '-', left, right: d } }],
    });
  });

  it('numbers markers in the order of the text', () => {
    expect(parse('UPDATE t USING TTL ? SET m[:Key] = :"Value" WHERE k IN ?')).toMatchObject({
      using: { ttl: { index: 0, name: undefined } },
      assignments: [{ target: { key: { index: 1, name: 'key' } }, value: { index: 2, name: 'Value' } }],
      where: [{ kind: 'in', values: { index: 3 } }],
    });
  });

  it('keeps conditions, even on a column named exists', () => {
    expect(parse('DELETE FROM t WHERE k = 1 IF EXISTS')).toMatchObject({ condition: { kind: 'exists' } });
    expect(parse('DELETE FROM t WHERE k = 1 IF exists = 1 AND u.f IN ()')).toMatchObject({
      condition: {
        conditions: [
          { target: { column: 'exists' }, operator: '=' },
          { target: { kind: 'field', field: 'f' }, operator: 'IN' },
        ],
      },
    });
  });

  it('reports the line, the column and the text before an error', () => {
    expect(() => parse('SELECT *\n  FROM t\n  WHERE = 1')).toThrow(
      new CqlSyntaxError("line 3:8 no viable alternative at input '=' (SELECT * FROM t WHERE [=]...)"),
    );
  });

  it.each([
    ['parentheses', (n: number) => `SELECT ${'('.repeat(n)}a${')'.repeat(n)} FROM t`],
    ['lists', (n: number) => `INSERT INTO t (a) VALUES (${'['.repeat(n)}${']'.repeat(n)})`],
    ['sums', (n: number) => `SELECT a${' + 1'.repeat(n)} FROM t`],
    ['sums of sums', (n: number) => `SELECT (a${' + 1'.repeat(n / 2)})${' + 1'.repeat(n / 2)} FROM t`],
    ['signs', (n: number) => `SELECT ${'- '.repeat(n)}a FROM t`],
    ['hints', (n: number) => `SELECT ${'(int) '.repeat(n)}a FROM t`],
    ['fields', (n: number) => `SELECT a${'.b'.repeat(n)} FROM t`],
    ['relations', (n: number) => `SELECT a FROM t WHERE ${'('.repeat(n)}a = 1${')'.repeat(n)}`],
    ['types', (n: number) => `CREATE TYPE u (a ${'list<'.repeat(n)}int${'>'.repeat(n)})`],
  ])('limits the nesting of %s', (_, nest) => {
    expect(() => parse(nest(MAX_NESTING - 10))).not.toThrow();
    expect(() => parse(nest(MAX_NESTING + 10))).toThrow('nesting is deeper than the limit');
  });

  it('does not count width as nesting, but limits markers and tokens', () => {
    const list = (item: string, count: number) => `INSERT INTO t (a) VALUES ([${Array(count).fill(item).join()}])`;
    expect(parse(list('1 + ?', MAX_MARKERS)).kind).toBe('insert');
    expect(() => parse(list('?', MAX_MARKERS + 1))).toThrow('Too many markers');
    expect(() => parse(`USE ks${';'.repeat(MAX_TOKENS)}`)).toThrow(`at most ${MAX_TOKENS} tokens`);
  });

  it.each(STATEMENTS)('accepts sample %#', (text) => {
    expect(parse(text).kind).toContain(text.startsWith('BEGIN') ? 'batch' : text.split(' ')[0].toLowerCase());
  });

  it('gives a tree or a client error for any text', () => {
    const samples = STATEMENTS.map((text) => tokens(text).map(({ start, end }) => text.slice(start, end)));
    const piece = fc.oneof(
      fc.constantFrom(...samples.flat()),
      fc.string({ unit: 'binary', maxLength: 3 }),
      fc.string(),
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.array(piece, { maxLength: 2 })), { maxLength: 3 });
    const outcomes = { trees: 0, errors: 0 };
    const property = fc.property(fc.constantFrom(...samples), edits, (sample, changes) => {
      const pieces = [...sample];
      for (const [at, removed, added] of changes) pieces.splice(at % (pieces.length + 1), removed, ...added);
      try {
        parse(pieces.join(' '));
        outcomes.trees++;
      } catch (error) {
        if (!(error instanceof ClientError)) throw error;
        if (error instanceof CqlSyntaxError) expect(error.message).toMatch(/^line \d+:\d+ /);
        outcomes.errors++;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 10_000 });
    expect(Math.min(outcomes.trees, outcomes.errors)).toBeGreaterThan(1000);
  });
});
