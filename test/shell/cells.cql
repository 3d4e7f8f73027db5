-- Tables whose cells differ in every way that a copy must keep.
CREATE TYPE "Pair" (a int, "B" text, c frozen<set<int>>);
CREATE TYPE point (x int, "Y" text, z int);
CREATE TABLE "Cells" (
  p text, q int, c int, d text, st text STATIC, sl list<int> STATIC, v int, w text,
  l list<text>, s set<int>, m map<text, frozen<"Pair">>, u point, fl frozen<list<int>>, vec vector<frozen<point>, 1>,
  PRIMARY KEY ((p, q), c, d)
) WITH CLUSTERING ORDER BY (c DESC, d ASC) AND default_time_to_live = 50000 AND comment = 'it''s {kept}';
CREATE INDEX ON "Cells" (v) USING 'sai';
INSERT INTO "Cells" (p, q, c, d, v, w, fl) VALUES ('a', 1, 1, '', 1, '', []) USING TIMESTAMP 10 AND TTL 0;
UPDATE "Cells" USING TIMESTAMP 9007199254740993 AND TTL 9000 SET w = 'late' WHERE p = 'a' AND q = 1 AND c = 1 AND d = '';
UPDATE "Cells" USING TIMESTAMP 30 SET l = l + ['x'], s = s + {3}, u.x = 1 WHERE p = 'a' AND q = 1 AND c = 2 AND d = 'x';
UPDATE "Cells" USING TIMESTAMP 20 AND TTL 0 SET l = l + ['y', 'x'], s = s + {1}, u."Y" = 'y', m['k'] = {a: 1, c: {2}}
  WHERE p = 'a' AND q = 1 AND c = 2 AND d = 'x';
UPDATE "Cells" USING TIMESTAMP 30 SET l = l + ['z', 'x'], vec = [{x: 1}] WHERE p = 'a' AND q = 1 AND c = 2 AND d = 'x';
UPDATE "Cells" USING TIMESTAMP -5 AND TTL 7000 SET l = ['first'] + l WHERE p = 'a' AND q = 1 AND c = 2 AND d = 'x';
UPDATE "Cells" USING TIMESTAMP 40 SET st = 'shared', sl = [1, 1, 2] WHERE p = 'a' AND q = 1;
UPDATE "Cells" USING TIMESTAMP 50 SET st = 'alone', sl = [7] WHERE p = 'no rows' AND q = 2;
UPDATE "Cells" USING TIMESTAMP 60 SET s = s + {9}, l = l + ['solo'] WHERE p = 'a' AND q = 1 AND c = 3 AND d = 'y';
INSERT INTO "Cells" (p, q, c, d) VALUES ('bare', 3, 1, 'key');
INSERT INTO "Cells" (p, q, c, d, v) VALUES ('blank', 4, 1, 'v', blobAsInt(0x));
CREATE TABLE counts (k int, c int, total counter STATIC, a counter, b counter, PRIMARY KEY (k, c));
UPDATE counts SET a = a + 5, b = b - 9007199254740993, total = total + 2 WHERE k = 1 AND c = 1;
UPDATE counts SET a = a + 0 WHERE k = 1 AND c = 2;
UPDATE counts SET total = total + 7 WHERE k = 2;
CREATE TABLE only_keys (k int, c int, PRIMARY KEY (k, c));
INSERT INTO only_keys (k, c) VALUES (1, 2);
