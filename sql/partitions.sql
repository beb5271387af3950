\i sql/setup.psql

CREATE TABLE stock (id int NOT NULL, name text, qty int) PARTITION BY RANGE (id);
CREATE TABLE near PARTITION OF stock FOR VALUES FROM (0) TO (10);
CREATE FOREIGN TABLE items PARTITION OF stock FOR VALUES FROM (10) TO (20)
    SERVER hbase OPTIONS (schema_name 'T_WRITES');
CREATE FOREIGN TABLE spare (qty int, name text, id int NOT NULL)
    SERVER hbase OPTIONS (schema_name 'T_WRITES');
ALTER TABLE stock ATTACH PARTITION spare FOR VALUES FROM (20) TO (30);
CREATE VIEW placed AS SELECT tableoid::regclass AS place, * FROM stock ORDER BY id;
TRUNCATE stock;

-- Rows are routed, to a partition with another order of columns too.
INSERT INTO stock VALUES (1, 'a', 1), (11, 'b', 2), (21, 'c', 3) RETURNING tableoid::regclass, *;
COPY stock FROM stdin;
2	d	4
12	e	5
22	f	6
\.
SELECT outcome('INSERT INTO stock VALUES (23), (11)');
INSERT INTO stock VALUES (11), (21), (23) ON CONFLICT DO NOTHING RETURNING id;
UPDATE stock SET qty = qty * 10 WHERE id % 10 = 1 RETURNING *;
UPDATE stock SET qty = qty + 1 WHERE id = 22;
DELETE FROM stock WHERE id IN (12, 23) RETURNING *;
TABLE placed;

-- An upsert keeps what the statement leaves out.
SET phx_fdw.on_conflict = 'update';
INSERT INTO stock (id, name) VALUES (11, 'B'), (21, 'C');
COPY stock (id, qty) FROM stdin;
22	8
\.
RESET phx_fdw.on_conflict;
TABLE placed;

-- A row may move within its foreign partition, but not out of it.
UPDATE stock SET id = 13 WHERE id = 11;
SELECT outcome('UPDATE stock SET id = 3 WHERE id = 13');
SELECT outcome('UPDATE stock SET id = id + 10 WHERE id = 13');
SELECT outcome('UPDATE spare SET id = 30 WHERE id = 21');
SELECT outcome('INSERT INTO items VALUES (5)');

-- It may move in from a local one.
UPDATE stock SET id = 14 WHERE id = 1 RETURNING tableoid::regclass, *;
SELECT outcome('UPDATE stock SET id = 13 WHERE id = 2');
TABLE placed;

-- Local and foreign partitions roll back together.
BEGIN;
TRUNCATE stock;
INSERT INTO stock VALUES (2), (13);
TABLE placed;
ROLLBACK;
SELECT count(*) FROM stock;

-- Routing obeys "updatable".
ALTER FOREIGN TABLE spare OPTIONS (updatable 'false');
SELECT outcome('INSERT INTO stock VALUES (15)');
SELECT outcome('INSERT INTO stock VALUES (25)');

-- Inheritance
CREATE TABLE parent (id int, qty int);
CREATE FOREIGN TABLE child (name text) INHERITS (parent)
    SERVER hbase OPTIONS (schema_name 'T_WRITES', table_name 'ITEMS');
INSERT INTO parent VALUES (13, 0);
UPDATE parent SET qty = qty + 1 WHERE id = 13 RETURNING tableoid::regclass, *;
DELETE FROM parent WHERE id = 14;
TABLE child;
