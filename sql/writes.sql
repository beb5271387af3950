\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_writes FROM SERVER hbase INTO public;
TRUNCATE items, lines, spare;

-- INSERT
INSERT INTO items VALUES (1, 'bolt', 10, 0.25);
INSERT INTO items (name, id) VALUES ('nut', 2), (NULL, 3);
\echo :ROW_COUNT
INSERT INTO items VALUES (4, 'gear', 1, 9.999) RETURNING *, qty * price, tableoid::regclass;
INSERT INTO items SELECT id + 10, name, qty FROM items WHERE qty > 0 ORDER BY id RETURNING id;
TABLE items ORDER BY id;

-- A key that exists, or comes twice, fails the whole statement.
INSERT INTO items VALUES (5, 'new'), (1, 'again');
\echo :SQLSTATE
INSERT INTO items VALUES (5, 'new'), (5, 'twice');
\echo :SQLSTATE
INSERT INTO items SELECT generate_series(500, 14, -1);
INSERT INTO items VALUES (3) RETURNING id;
SELECT count(*) FROM items;

-- ON CONFLICT DO NOTHING counts and returns only the new rows.
INSERT INTO items VALUES (1, 'again'), (5, 'new'), (5, 'twice') ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO items SELECT generate_series(1, 100) ON CONFLICT DO NOTHING;
\echo :ROW_COUNT
DELETE FROM items WHERE id > 5;
\echo :ROW_COUNT
TABLE items ORDER BY id;
SELECT left(outcome('INSERT INTO items VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = 0'), 5);

-- COPY
COPY lines FROM stdin;
a	1	1	first
a	2	2	\N
b	1	3	tab\there
\.
COPY lines (line, cart) FROM stdin (FORMAT csv) WHERE line < 9;
2,b
9,b
\.
\set VERBOSITY sqlstate
COPY lines (cart, line) FROM stdin;
c	1
a	2
\.
\set VERBOSITY default
TABLE lines ORDER BY cart, line;

-- UPDATE
UPDATE items SET qty = 20, price = NULL WHERE id = 1;
\echo :ROW_COUNT
UPDATE items SET qty = 0 WHERE id = 99;
\echo :ROW_COUNT
UPDATE items SET name = upper(name), qty = coalesce(qty, 0) + id WHERE id IN (2, 4) RETURNING *;
UPDATE items SET (name, qty) = (SELECT 'max', max(qty) FROM items) WHERE name IS NULL;
UPDATE items SET name = NULL, qty = DEFAULT WHERE id = 5;
TABLE items ORDER BY id;

-- An addition to one key behaves as any other UPDATE.
UPDATE items SET qty = qty + 5 WHERE id = 1;
\echo :ROW_COUNT
UPDATE items SET qty = qty - 1, price = price + 0.005 WHERE id = 4;
UPDATE items SET qty = qty + 1 WHERE id = 5;
\echo :ROW_COUNT
UPDATE items SET qty = qty + 1 WHERE id = 99;
\echo :ROW_COUNT
UPDATE items SET qty = qty + NULL WHERE id = 2;
UPDATE items SET qty = 1 + qty, name = 'both' WHERE id = 3;
UPDATE items SET qty = qty + 2147483647 WHERE id = 1;
\echo :SQLSTATE
UPDATE items SET price = price + 99999 WHERE id = 4;
\echo :SQLSTATE
TABLE items ORDER BY id;

-- A change of key moves the row, once.
UPDATE items SET id = id + 10 WHERE id > 2;
\echo :ROW_COUNT
UPDATE items SET id = id WHERE id = 1 RETURNING *;
UPDATE items SET id = 2 WHERE id = 1;
\echo :SQLSTATE
UPDATE items SET id = 50 WHERE id > 10;
\echo :SQLSTATE
UPDATE items SET id = id - 10 WHERE id > 10;
TABLE items ORDER BY id;
UPDATE lines SET cart = 'c', line = -line WHERE note = 'first' RETURNING *;

-- A row that a join matches twice changes once.
CREATE TABLE wanted (id int, extra int);
INSERT INTO wanted VALUES (1, 100), (1, 100), (3, 300), (77, 0);
UPDATE items i SET qty = qty + extra FROM wanted w WHERE w.id = i.id;
\echo :ROW_COUNT
UPDATE items i SET price = l.qty FROM lines l WHERE l.line = i.id AND l.cart = 'a'
    RETURNING i.id, i.price, l.cart;
UPDATE items i SET name = o.name FROM items o WHERE o.id = 3 - i.id;
TABLE items ORDER BY id;
DELETE FROM items i USING wanted w WHERE w.id = i.id;
\echo :ROW_COUNT

-- DELETE, and writes in WITH
DELETE FROM items WHERE id = 99 RETURNING *;
DELETE FROM items WHERE price > 10 RETURNING *;
WITH moved AS (DELETE FROM items WHERE id = 2 RETURNING *) INSERT INTO spare TABLE moved;
WITH a AS (UPDATE items SET qty = 1 RETURNING id), b AS (UPDATE items SET qty = 1 RETURNING id)
    SELECT count(*) FROM (TABLE a UNION ALL TABLE b) changed;
TABLE items;
TABLE spare;

-- A table that omits columns, even of the key, changes the right rows and keeps the rest of them.
CREATE FOREIGN TABLE carts (qty int, cart text) SERVER hbase
    OPTIONS (schema_name 'T_WRITES', table_name 'LINES');
UPDATE carts SET qty = 7 WHERE cart = 'b' AND qty IS NULL;
UPDATE carts SET cart = 'd' WHERE qty = 3;
DELETE FROM carts WHERE qty = 2;
SELECT outcome($$INSERT INTO carts VALUES (1, 'e')$$);
TABLE lines ORDER BY cart, line;

-- Dropped columns, and another order
CREATE FOREIGN TABLE shuffled (gone int, name text, id bigint) SERVER hbase
    OPTIONS (schema_name 'T_WRITES', table_name 'SPARE');
ALTER FOREIGN TABLE shuffled DROP gone;
INSERT INTO shuffled VALUES ('odd', 7) RETURNING shuffled;
UPDATE shuffled SET id = 8 WHERE id = 2 RETURNING shuffled;
TABLE spare ORDER BY id;

-- Prepared statements
SET plan_cache_mode = force_generic_plan;
PREPARE put(int, int) AS INSERT INTO items (id, qty) VALUES ($1, $2);
PREPARE bump(int, int) AS UPDATE items SET qty = qty + $2 WHERE id = $1;
PREPARE remove(int) AS DELETE FROM items WHERE id = $1;
EXECUTE put(1, 1);
EXECUTE put(2, 2);
EXECUTE bump(1, 10);
EXECUTE bump(2, 20);
EXECUTE bump(NULL, 30);
EXECUTE remove(5);
RESET plan_cache_mode;
TABLE items ORDER BY id;

-- Only EXPLAIN ANALYZE writes.
SELECT count(*) >= 0 FROM plan('DELETE FROM items', 'VERBOSE');
SELECT count(*) >= 0 FROM plan('UPDATE items SET qty = qty + 1 WHERE id = 1', 'VERBOSE');
SELECT count(*) >= 0 FROM plan('INSERT INTO items VALUES (3)', 'VERBOSE');
SELECT count(*) >= 0 FROM plan('UPDATE items SET qty = qty + 1 WHERE id = 2', 'ANALYZE');
TABLE items ORDER BY id;

-- Locking clauses
SELECT * FROM items WHERE id = 1 FOR UPDATE;
SELECT i.id, s.id FROM items i JOIN spare s ON s.id = i.id + 6 ORDER BY 1 FOR SHARE OF i;
UPDATE wanted w SET extra = i.qty FROM items i WHERE i.id = w.id RETURNING w.*;

-- Switching writes off. A table's option wins over its server's.
ALTER SERVER hbase OPTIONS (updatable 'false', truncatable 'false');
ALTER FOREIGN TABLE spare OPTIONS (updatable 'true', truncatable 'true');
SELECT outcome('INSERT INTO items VALUES (9)');
SELECT outcome('UPDATE items SET qty = qty + 1 WHERE id = 1');
SELECT outcome('DELETE FROM items');
SELECT outcome('TRUNCATE spare, items');
COPY items (id) FROM PROGRAM 'echo 9';
SELECT outcome('DELETE FROM spare'), outcome('TRUNCATE spare');
SELECT pg_relation_is_updatable('items', false), pg_relation_is_updatable('spare', false);
ALTER SERVER hbase OPTIONS (DROP updatable, DROP truncatable);

-- TRUNCATE
TRUNCATE items, carts, wanted;
SELECT (SELECT count(*) FROM items), (SELECT count(*) FROM lines), (SELECT count(*) FROM spare);
INSERT INTO items VALUES (1) RETURNING *;
TABLE items;
