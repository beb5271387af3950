\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_writes LIMIT TO (items) FROM SERVER hbase INTO public;
TRUNCATE items;
INSERT INTO items VALUES (1, 'bolt', 10, 0.25), (2, 'nut', 20, 0.10);
ALTER FOREIGN TABLE items OPTIONS (on_conflict 'update');

-- Columns that the statement leaves out are kept, and an explicit NULL is written.
INSERT INTO items (id, qty) VALUES (1, 11), (3, 30);
\echo :ROW_COUNT
INSERT INTO items (id, name) VALUES (2, NULL);
INSERT INTO items (id) VALUES (1), (4);
COPY items (id, price) FROM stdin;
3	3.33
5	5.55
\.
TABLE items ORDER BY id;

-- The last of several rows with one key wins.
INSERT INTO items (id, qty) VALUES (4, 1), (4, 2), (4, 3);
\echo :ROW_COUNT
SELECT * FROM items WHERE id = 4;

-- RETURNING shows the row as it will be.
INSERT INTO items (id, name) VALUES (1, 'screw'), (6, 'pin') RETURNING *;

-- DO NOTHING means what it says.
INSERT INTO items (id, name) VALUES (1, 'ignored'), (7, 'new') ON CONFLICT DO NOTHING RETURNING id;

-- UPDATE still may not take another row's key.
SELECT left(outcome('UPDATE items SET id = 2 WHERE id = 1'), 5);

-- An upsert joins the transaction's other writes to its row.
BEGIN;
INSERT INTO items (id, qty) VALUES (1, 100);
SELECT * FROM items WHERE id = 1;
UPDATE items SET qty = qty + 1 WHERE id = 1;
DELETE FROM items WHERE id IN (2, 3);
INSERT INTO items (id, name) VALUES (3, 'reborn');
UPDATE items SET name = 'updated' WHERE id = 4;
INSERT INTO items (id, price) VALUES (4, 4.44), (8, 8.88);
DELETE FROM items WHERE id > 4;
SAVEPOINT s;
INSERT INTO items (id, name) VALUES (1, 'undone'), (9, 'undone');
ROLLBACK TO s;
TABLE items ORDER BY id;
COMMIT;
TABLE items ORDER BY id;

-- The setting overrides the option, even for a statement that is already prepared.
SET plan_cache_mode = force_generic_plan;
PREPARE put(int) AS INSERT INTO items (id, qty) VALUES (1, $1);
EXECUTE put(1);
SET phx_fdw.on_conflict = error;
EXECUTE put(2);
ALTER FOREIGN TABLE items OPTIONS (DROP on_conflict);
RESET phx_fdw.on_conflict;
EXECUTE put(3);
SET phx_fdw.on_conflict = 'update';
EXECUTE put(4);
SELECT qty FROM items WHERE id = 1;
SELECT left(outcome('SET phx_fdw.on_conflict = replace'), 5);

-- A key that was upserted is a duplicate for a plain INSERT.
BEGIN;
INSERT INTO items (id) VALUES (20);
SET LOCAL phx_fdw.on_conflict = error;
SELECT outcome('INSERT INTO items (id) VALUES (20)');
ROLLBACK;

-- Overwriting takes the UPDATE privilege, on the table or on the columns written.
CREATE ROLE regress_phx_writer;
GRANT INSERT ON items TO regress_phx_writer;
SET ROLE regress_phx_writer;
SELECT outcome('INSERT INTO items (id, qty) VALUES (1, 0)');
COPY items (id, qty) FROM stdin;
\.
SELECT outcome('INSERT INTO items (id, qty) VALUES (1, 0) ON CONFLICT DO NOTHING');
RESET ROLE;
GRANT UPDATE (id, qty) ON items TO regress_phx_writer;
SET ROLE regress_phx_writer;
SELECT outcome('INSERT INTO items (id, qty) VALUES (1, 0)');
SELECT outcome($$INSERT INTO items (id, name) VALUES (1, 'mine')$$);
RESET ROLE;
GRANT UPDATE ON items TO regress_phx_writer;
SET ROLE regress_phx_writer;
SELECT outcome($$INSERT INTO items (id, name) VALUES (1, 'mine')$$);

-- Through a view, its owner's privileges count.
RESET ROLE;
REVOKE ALL ON items FROM regress_phx_writer;
CREATE VIEW front AS TABLE items;
GRANT INSERT, UPDATE ON front TO regress_phx_writer;
SET ROLE regress_phx_writer;
SELECT outcome('INSERT INTO front (id, qty) VALUES (1, 0)');
-- A role that may only insert into the view cannot overwrite through it.
RESET ROLE;
REVOKE UPDATE ON front FROM regress_phx_writer;
SET ROLE regress_phx_writer;
SELECT left(outcome('INSERT INTO front (id, qty) VALUES (1, 0)'), 5);
RESET ROLE;

DROP OWNED BY regress_phx_writer;
DROP ROLE regress_phx_writer;
