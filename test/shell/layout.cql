-- What the shell prints for this is in layout.out, which cqlsh 6.2.2 printed against Cassandra 5.0.9.
SELECT c, a, bi, bl, bo, da, de, dou, du, f, ip FROM every;
SELECT c, si, t, ti, ts, tu, ty, u, vi FROM every;
SELECT l, s, m, nested, tup, p, ps, v FROM every WHERE k = 1 AND c = 3;
SELECT k, c FROM every WHERE k = 2;
SELECT count(*), max(c) AS "Top" FROM every WHERE k = 1;
SELECT JSON c, t FROM every WHERE k = 1 AND c = 1;
CREATE TABLE numbers (k int, c int, d double, f float, PRIMARY KEY (k, c));
BEGIN UNLOGGED BATCH
  INSERT INTO numbers (k, c, d, f) VALUES (1, 1, 0, -0.0);
  INSERT INTO numbers (k, c, d, f) VALUES (1, 2, 100000, 99999.5);
  INSERT INTO numbers (k, c, d, f) VALUES (1, 3, 1234567.891, 12345.678);
  INSERT INTO numbers (k, c, d, f) VALUES (1, 4, 0.00001234, 0.0001234);
  INSERT INTO numbers (k, c, d, f) VALUES (1, 5, 0.015625, 1.015625);
  INSERT INTO numbers (k, c, d, f) VALUES (1, 6, -Infinity, 1e-30);
  INSERT INTO numbers (k, c, d, f) VALUES (1, 7, 0.000099999999, 250000);
APPLY BATCH;
PAGING 3
SELECT c, d, f FROM numbers;
EXPAND ON
SELECT c, d FROM numbers LIMIT 4;
SELECT c FROM numbers WHERE k = 2;
EXPAND ON;
EXPAND OFF
PAGING OFF
PAGING
PAGING ON
INSERT INTO numbers (k, c) VALUES (1, 1) IF NOT EXISTS;
UPDATE numbers SET d = 1 WHERE k = 1 AND c = 1 IF d = 0;
SELECT count(*) FROM numbers;
CONSISTENCY
consistency local_quorum;
SERIAL CONSISTENCY LOCAL_SERIAL
TRACING
DESCRIBE TABLES
DESCRIBE TYPES
COPY every (c, bi, bl, bo, de, ip, ti, ts, tu, s, tup) TO STDOUT WITH HEADER = true AND NULL = '-';
