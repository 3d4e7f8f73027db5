-- A table of every type, with ordinary and awkward values.
CREATE TYPE place (street text, zip int, since date);
CREATE TABLE every (
  k int, c int, a ascii, bi bigint, bl blob, bo boolean, da date, de decimal, dou double, du duration, f float,
  ip inet, si smallint, t text, ti time, ts timestamp, tu timeuuid, ty tinyint, u uuid, vi varint,
  l list<text>, s set<date>, m map<text, timestamp>, nested map<int, frozen<list<inet>>>, tup tuple<int, text, time>,
  p place, ps list<frozen<place>>, v vector<float, 3>, PRIMARY KEY (k, c)
);
INSERT INTO every (k, c, a, bi, bl, bo, da, de, dou, du, f, ip, si, t, ti, ts, tu, ty, u, vi)
VALUES (1, 1, 'plain', 9223372036854775807, 0xcafe, true, '2011-02-03', 1.50, 3.141592653589793, 1y2mo3d4h5m6s7ms, 0.1,
  '192.168.0.1', -32768, 'it''s "quoted", C:\dir; -- no comment', '04:05:06.789', '2011-02-03 04:05:06.789+0000',
  50554d6e-29bb-11e5-b345-feff819cdc9f, 127, 123e4567-e89b-42d3-a456-426614174000, -123456789012345678901234567890);
INSERT INTO every (k, c, bl, bo, da, de, dou, du, f, ip, t, ti, ts)
VALUES (1, 2, 0x, false, '-0044-03-15', 1E-10, -1e300, -5us, NaN, '2001:db8::1', $$two
lines	日本語 é 😀$$, '00:00:00', -1);
INSERT INTO every (k, c, l, s, m, nested, tup, p, ps, v)
VALUES (1, 3, ['b', 'it''s, [a]', ''], {'2020-01-01', '1999-12-31'}, {'x: y': 0}, {1: ['::1', '10.0.0.1'], 2: ['1.1.1.1']},
  (1, 'a', '12:00:00'), {street: 'High St', since: '2001-01-01'}, [{street: 'a', zip: 1}], [1.5, -2, 0.333333]);
