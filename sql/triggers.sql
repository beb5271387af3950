\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_writes LIMIT TO (items) FROM SERVER hbase INTO public;
TRUNCATE items;
SET client_min_messages = notice;

CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% % %: % -> %, % rows', TG_WHEN, TG_OP, TG_LEVEL, OLD, NEW,
        (SELECT count(*) FROM items);
    RETURN coalesce(NEW, OLD);
END $$;

-- As on a local table, a BEFORE trigger sees the statement's earlier rows, and an AFTER trigger all.
CREATE TRIGGER before_row BEFORE INSERT OR UPDATE OR DELETE ON items
    FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER after_row AFTER INSERT OR UPDATE OR DELETE ON items
    FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER after_all AFTER INSERT OR UPDATE OR DELETE ON items EXECUTE FUNCTION tell();
INSERT INTO items VALUES (1, 'bolt', 10, 0.25), (2, 'nut', 20, NULL);
INSERT INTO items VALUES (1) ON CONFLICT DO NOTHING;
COPY items (id) FROM stdin;
3
\.
UPDATE items SET qty = qty + 1 WHERE id = 1;
UPDATE items SET id = 4 WHERE id = 2;
DELETE FROM items WHERE id = 3;
DROP TRIGGER before_row ON items;
DELETE FROM items WHERE id = 4;
DROP TRIGGER after_row ON items;
DROP TRIGGER after_all ON items;

-- A BEFORE trigger may skip a row, or change columns that the statement does not name.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.qty < 0 THEN
        RETURN NULL;
    END IF;
    NEW.price := NEW.qty * 2;
    NEW.id := NEW.id + CASE NEW.name WHEN 'move' THEN 100 ELSE 0 END;
    RETURN NEW;
END $$;
CREATE TRIGGER meddle BEFORE INSERT OR UPDATE ON items FOR EACH ROW EXECUTE FUNCTION meddle();
INSERT INTO items (id, qty) VALUES (2, 2), (3, -3), (4, 4);
\echo :ROW_COUNT
UPDATE items SET qty = qty + 1 WHERE id = 1;
UPDATE items SET qty = qty - 5 WHERE id = 2;
\echo :ROW_COUNT
UPDATE items SET name = 'move' WHERE id = 4 RETURNING *;
SET phx_fdw.on_conflict = 'update';
INSERT INTO items (id, qty) VALUES (2, 3);
RESET phx_fdw.on_conflict;
TABLE items ORDER BY id;
DROP TRIGGER meddle ON items;

-- A trigger may write to its own table, and its error undoes all of the statement.
CREATE FUNCTION keep_total() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE items SET qty = qty + 100 / NEW.qty WHERE id = 1;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_total AFTER INSERT ON items FOR EACH ROW EXECUTE FUNCTION keep_total();
INSERT INTO items (id, qty) VALUES (5, 1), (6, 10);
SELECT outcome('INSERT INTO items (id, qty) VALUES (7, 1), (8, 0)');
SELECT id, qty FROM items ORDER BY id;
DROP TRIGGER keep_total ON items;

-- A deferred trigger on a local table writes as the transaction commits.
CREATE TABLE requests (qty int);
CREATE CONSTRAINT TRIGGER keep_total AFTER INSERT ON requests INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION keep_total();
INSERT INTO requests VALUES (100);
SELECT qty FROM items WHERE id = 1;

-- Generated columns
CREATE FOREIGN TABLE doubled (id int, qty int, price numeric GENERATED ALWAYS AS (qty * 2) STORED)
    SERVER hbase OPTIONS (schema_name 'T_WRITES', table_name 'ITEMS');
INSERT INTO doubled VALUES (7, 7);
UPDATE doubled SET qty = qty + 1 WHERE id = 6;
SELECT * FROM items WHERE id IN (6, 7) ORDER BY id;

-- A local view's check option
CREATE VIEW few AS SELECT * FROM items WHERE qty < 10 WITH CHECK OPTION;
SELECT outcome('INSERT INTO few (id, qty) VALUES (8, 10)');
SELECT outcome('UPDATE few SET qty = qty + 3 WHERE id = 7');
UPDATE few SET qty = qty + 2 WHERE id = 7 RETURNING *;
