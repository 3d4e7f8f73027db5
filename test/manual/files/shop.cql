-- What the manual's examples take for granted.
CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE shop;

CREATE TABLE orders (id int PRIMARY KEY, total int);
INSERT INTO orders (id, total) VALUES (7, 120);
INSERT INTO orders (id, total) VALUES (9, 80);
INSERT INTO orders (id, total) VALUES (42, 15);

CREATE TABLE users (id int PRIMARY KEY, country text, age int, email text, settings map<text, text>);
CREATE TABLE docs (id int PRIMARY KEY, language text, embedding vector<float, 3>);
CREATE TABLE jobs (queue text, id int, PRIMARY KEY (queue, id));
