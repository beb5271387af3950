\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_writes FROM SERVER hbase INTO public;
TRUNCATE items, lines, spare;
INSERT INTO items (id, qty) VALUES (1, 10), (2, 20), (4, 40);
CREATE VIEW stock AS SELECT string_agg(format('%s=%s', id, qty), ' ' ORDER BY id) FROM items;

-- Every kind of scan sees the transaction's writes, and ROLLBACK forgets them.
BEGIN;
INSERT INTO items (id, qty) VALUES (0, 0), (3, 30), (5, 50);
UPDATE items SET qty = qty + 1 WHERE id = 1;
DELETE FROM items WHERE id = 2;
UPDATE items SET id = 6 WHERE id = 4;
TABLE stock;
SELECT rows_of('SELECT id, qty FROM items WHERE ' || condition), condition FROM unnest(ARRAY[
    'id = 1', 'id = 2', 'id = 3', 'id = 4', 'id IN (1, 2, 3, 7)', 'id BETWEEN 2 AND 5', 'id > 5',
    'id < 1 OR id > 4', 'qty = 10', 'qty = 11', 'name IS NOT NULL']) condition;
SELECT count(*), sum(qty) FROM items;
SELECT id FROM items ORDER BY id DESC LIMIT 2;
SELECT n, (SELECT qty FROM items WHERE id = n) FROM generate_series(1, 4) n;
SET LOCAL phx_fdw.pushdown = off;
TABLE stock;
ROLLBACK;
TABLE stock;

-- So do scans of a salted table with a descending key.
INSERT INTO lines VALUES ('a', 1), ('a', 3), ('ab', 1), ('b', 1);
BEGIN;
INSERT INTO lines VALUES ('a', 2), ('a', 4), ('aa', 1), ('c', 1);
DELETE FROM lines WHERE cart = 'a' AND line = 3;
SELECT rows_of('SELECT cart, line FROM lines WHERE ' || condition), condition FROM unnest(ARRAY[
    $$cart = 'a'$$, $$cart = 'a' AND line > 1$$, $$cart LIKE 'a_'$$, $$cart > 'ab'$$]) condition;
COMMIT;

-- A plan made before the writes sees them too.
SET plan_cache_mode = force_generic_plan;
PREPARE total AS SELECT count(*), sum(qty) FROM items;
EXECUTE total;
BEGIN;
INSERT INTO items (id, qty) VALUES (3, 30);
EXECUTE total;
ROLLBACK;
RESET plan_cache_mode;

-- Two foreign tables, even of two servers, share the writes to one HBase table.
CREATE FOREIGN TABLE names (name text, id bigint) SERVER hbase
    OPTIONS (schema_name 'T_WRITES', table_name 'ITEMS');
CREATE SERVER twin FOREIGN DATA WRAPPER phx_fdw OPTIONS (zookeeper :'zookeeper');
CREATE FOREIGN TABLE twin (id int, price numeric) SERVER twin
    OPTIONS (schema_name 'T_WRITES', table_name 'ITEMS');
BEGIN;
INSERT INTO items (id, qty) VALUES (3, 30);
UPDATE names SET name = 'n' || id WHERE id IN (1, 3);
UPDATE items SET qty = qty + 1 WHERE name = 'n1';
UPDATE twin SET price = id WHERE id IN (1, 3);
DELETE FROM names WHERE id = 4;
SELECT outcome($$INSERT INTO names VALUES ('again', 3)$$);
TABLE items ORDER BY id;
COMMIT;
TABLE items ORDER BY id;

-- Several writes to one row
BEGIN;
DELETE FROM items WHERE id = 1;
INSERT INTO items (id, qty) VALUES (1, 10);
INSERT INTO items (id, qty) VALUES (7, 70);
DELETE FROM items WHERE id = 7;
UPDATE items SET qty = qty + 1 WHERE id = 2;
UPDATE items SET qty = qty + 2 WHERE id = 2;
UPDATE items SET qty = qty * 2 WHERE id = 2;
UPDATE items SET qty = qty - 26 WHERE id = 2;
UPDATE items SET id = 8 WHERE id = 3;
UPDATE items SET id = 3, name = NULL WHERE id = 8;
COMMIT;
TABLE items ORDER BY id;

-- Savepoints
BEGIN;
UPDATE items SET qty = qty + 1 WHERE id = 1;
SAVEPOINT a;
UPDATE items SET qty = qty + 1 WHERE id = 1;
DELETE FROM items WHERE id = 2;
SAVEPOINT b;
INSERT INTO items (id, qty) VALUES (2, 0), (4, 40);
RELEASE b;
TABLE stock;
ROLLBACK TO a;
TABLE stock;
INSERT INTO items (id, qty) VALUES (4, 41);
SAVEPOINT c;
INSERT INTO items (id, qty) VALUES (5, 50), (6, 1 / (SELECT 0));
ROLLBACK TO c;
COMMIT;
TABLE stock;

-- After an error, COMMIT is a rollback.
BEGIN;
DELETE FROM items;
SELECT 1 / 0;
COMMIT;
TABLE stock;

-- Exception blocks, and a procedure that ends transactions
DO $$
BEGIN
    FOR n IN 3..7 LOOP
        BEGIN
            INSERT INTO items (id, qty) VALUES (n, n);
        EXCEPTION WHEN unique_violation THEN
            UPDATE items SET qty = -qty WHERE id = n;
        END;
        IF n = 6 THEN ROLLBACK; ELSE COMMIT; END IF;
    END LOOP;
END $$;
TABLE stock;

-- A statement does not see its own output, but a volatile function within it does.
CREATE FUNCTION counted() RETURNS bigint VOLATILE LANGUAGE sql AS 'SELECT count(*) FROM items';
BEGIN;
DELETE FROM items WHERE id > 2;
INSERT INTO items (id, qty) SELECT id + 2, qty FROM items;
UPDATE items SET id = id + 10;
INSERT INTO items (id, qty) SELECT n, (SELECT count(*) FROM items WHERE id >= n - 9)
    FROM generate_series(1, 2) n;
INSERT INTO items (id, qty) SELECT n, counted() FROM generate_series(3, 4) n;
WITH gone AS (DELETE FROM items WHERE id > 10) TABLE stock;
TABLE stock;
ROLLBACK;

-- A cursor keeps the writes that were pending when it was declared, and gets no later ones.
BEGIN;
DELETE FROM items WHERE id > 3;
UPDATE items SET qty = 0 WHERE id = 3;
DECLARE early CURSOR FOR SELECT id, qty FROM items;
DECLARE unread CURSOR FOR SELECT id, qty FROM items WHERE id = 3;
MOVE early;
SAVEPOINT s;
UPDATE items SET qty = 99;
INSERT INTO items (id) VALUES (9);
FETCH ALL unread;
ROLLBACK TO s;
DELETE FROM items;
MOVE ALL early;
\echo :ROW_COUNT
ROLLBACK;

-- A held cursor outlives the commit.
BEGIN;
DELETE FROM items WHERE id > 2;
DECLARE held CURSOR WITH HOLD FOR SELECT id, qty FROM items ORDER BY id;
UPDATE items SET qty = id;
COMMIT;
FETCH ALL held;
CLOSE held;

-- A loop over a table that it changes
DO $$
DECLARE
    item record;
BEGIN
    FOR item IN SELECT * FROM items FOR UPDATE LOOP
        INSERT INTO items (id, qty) VALUES (item.id + 2, item.qty);
        UPDATE items SET qty = 0 WHERE id = item.id;
    END LOOP;
END $$;
TABLE stock;

-- TRUNCATE is undone like any other write, and spares those that follow it.
BEGIN;
INSERT INTO items (id, qty) VALUES (5, 5);
SAVEPOINT s;
TRUNCATE items;
TABLE stock;
SELECT count(*) FROM items WHERE id = 1;
ROLLBACK TO s;
TABLE stock;
TRUNCATE names;
INSERT INTO items (id) VALUES (3), (6);
UPDATE items SET qty = qty + 1 WHERE id = 4;
\echo :ROW_COUNT
COMMIT;
TABLE stock;

-- Writes outlive their foreign table and their connection.
BEGIN;
DELETE FROM names WHERE id = 6;
DROP FOREIGN TABLE names;
COMMIT;
BEGIN;
UPDATE items SET qty = 3;
SELECT count(*) >= 0 FROM phx_disconnect();
COMMIT;
TABLE stock;

-- Read-only and prepared transactions
BEGIN READ ONLY;
SELECT outcome('DELETE FROM items'), outcome('TRUNCATE items');
COMMIT;
BEGIN;
DELETE FROM items;
PREPARE TRANSACTION 'phx';
\echo :SQLSTATE
TABLE stock;
