\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_constraints FROM SERVER hbase INTO public;
TRUNCATE limits, keyed, preset, blanks, packed, frozen, things, notes;

-- Phoenix's limits hold whatever the foreign table declares.
CREATE FOREIGN TABLE loose (
    id bigint, tiny int, whole numeric, ratio float8, price numeric, amount numeric, code text,
    name text, body text, digest bytea, blob bytea, made timestamptz, seen timestamptz,
    since timestamptz, counts int[], tags text[]
) SERVER hbase OPTIONS (schema_name 'T_CONSTRAINTS', table_name 'LIMITS');
INSERT INTO loose (id) VALUES (1);

-- Like outcome, for an error that must name a column.
CREATE FUNCTION blaming(name text, statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    context text;
BEGIN
    EXECUTE statement;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN
        RETURN 'ok';
    WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS context = PG_EXCEPTION_CONTEXT;
        ASSERT SQLERRM || context ~ format('column "%s"', name), SQLERRM;
        RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

-- How a value fares in INSERT, which must be how it fares in UPDATE.
CREATE FUNCTION try(name text, value text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    inserted text := blaming(name, format('INSERT INTO loose (id, %I) VALUES (2, %s)', name, value));
    updated text := blaming(name, format('UPDATE loose SET %I = %s', name, value));
BEGIN
    RETURN inserted || CASE WHEN updated = inserted THEN '' ELSE ', but UPDATE: ' || updated END;
END $$;

SELECT name, value, try(name, value) FROM (VALUES
    ('tiny', '127'), ('tiny', '128'), ('tiny', '-129'),
    ('whole', '0'), ('whole', '-1'), ('whole', '2147483648'), ('whole', '1.5'),
    ('ratio', '-0.1'),
    ('price', '999.99'), ('price', '1000'), ('price', '0.001'),
    ('amount', $$'NaN'$$), ('amount', $$'Infinity'$$), ('amount', '1e200'),
    ('amount', $$repeat('9', 38)::numeric$$), ('amount', $$repeat('9', 39)::numeric$$),
    ('code', $$'abc'$$), ('code', $$'abcd'$$), ('code', $$'é'$$), ('code', $$''$$),
    ('name', $$'ééééé'$$), ('name', $$'abcdef'$$), ('body', $$''$$),
    ('digest', $$'\x010203'$$), ('blob', $$''$$),
    ('made', $$'infinity'$$), ('since', $$'1969-12-31'$$),
    ('counts', $$'{}'$$), ('counts', $$'{1,NULL}'$$), ('counts', $$'{{1},{2}}'$$),
    ('tags', $$'{a,NULL}'$$), ('tags', $$'{a,""}'$$),
    ('body', $$repeat('x', 10485760)$$)) v (name, value);
SELECT blaming('id', 'INSERT INTO loose (id) VALUES (2147483648)');

-- Time is rounded to the column's precision.
UPDATE loose SET made = '2001-02-03 04:05:06.7896', seen = '2001-02-03 04:05:06.789612'
    RETURNING made, seen;
SELECT made, seen FROM limits;

-- An addition keeps to the limits too.
UPDATE loose SET tiny = 127, whole = 0;
UPDATE limits SET tiny = tiny + 1 WHERE id = 1;
\echo :SQLSTATE
UPDATE limits SET whole = whole - 1 WHERE id = 1;
\echo :SQLSTATE

-- COPY names the line, and writes none of the others.
COPY limits (id, whole) FROM stdin;
2	2
3	-3
4	4
\.
SELECT id, tiny, whole FROM limits;

-- Keys
SELECT outcome($$INSERT INTO keyed VALUES (NULL, 'b')$$);
SELECT outcome($$INSERT INTO loose (tiny) VALUES (1)$$);
SELECT outcome($$UPDATE loose SET id = NULL$$);
SELECT blaming('a', $$INSERT INTO keyed VALUES ('', 'b')$$);
CREATE FOREIGN TABLE raw_keyed (a bytea, b bytea) SERVER hbase
    OPTIONS (schema_name 'T_CONSTRAINTS', table_name 'KEYED');
SELECT blaming('a', $$INSERT INTO raw_keyed VALUES ('\x610062', 'b')$$);
SELECT outcome($$INSERT INTO keyed VALUES (repeat('k', 32768))$$);
SELECT outcome($$INSERT INTO keyed VALUES ('a', repeat('k', 32766)::bytea)$$);
INSERT INTO keyed VALUES (repeat('k', 32000), NULL, 1), ('a', '\x0001', 2), ('a', NULL, 3);
SELECT outcome($$INSERT INTO keyed VALUES ('a', NULL)$$);
SELECT length(a), b, n FROM keyed ORDER BY n;

-- A cell just under HBase's limit
UPDATE limits SET body = repeat('x', 10000000);
SELECT length(body) FROM limits;
DELETE FROM limits;

-- The foreign table's own constraints are enforced.
CREATE DOMAIN even AS int CHECK (VALUE % 2 = 0);
CREATE FOREIGN TABLE strict (id int, tiny int NOT NULL CHECK (tiny < 10), whole even)
    SERVER hbase OPTIONS (schema_name 'T_CONSTRAINTS', table_name 'LIMITS');
INSERT INTO strict VALUES (1, 9, 2);
SELECT left(outcome(statement), 5), statement FROM unnest(ARRAY[
    'INSERT INTO strict VALUES (2, NULL)', 'INSERT INTO strict VALUES (2, 10)',
    'UPDATE strict SET tiny = NULL', 'UPDATE strict SET tiny = tiny + 1 WHERE id = 1',
    'UPDATE strict SET whole = whole + 1 WHERE id = 1',
    $$COPY strict (id, tiny) FROM PROGRAM 'echo 2,10' (FORMAT csv)$$]) statement;

-- Defaults apply to columns left out, listed or not, and an explicit NULL stays NULL.
CREATE FOREIGN TABLE bare (id int) SERVER hbase
    OPTIONS (schema_name 'T_CONSTRAINTS', table_name 'PRESET');
CREATE FOREIGN TABLE undeclared (id int, part int, n int) SERVER hbase
    OPTIONS (schema_name 'T_CONSTRAINTS', table_name 'PRESET');
INSERT INTO preset (id) VALUES (1) RETURNING *;
INSERT INTO preset VALUES (2, 2, NULL, NULL), (3, 3, 3, 'c');
INSERT INTO bare VALUES (4);
INSERT INTO undeclared (id, part) VALUES (5, 5) RETURNING *;
UPDATE preset SET n = n + 1 WHERE id = 4 AND part = 9;
UPDATE preset SET n = NULL, code = DEFAULT WHERE id = 3;
TABLE preset ORDER BY id;
-- An upsert does not put the default in place of a value that it leaves out.
SET phx_fdw.on_conflict = 'update';
INSERT INTO preset (id, code) VALUES (4, 'up'), (6, 'up');
RESET phx_fdw.on_conflict;
SELECT * FROM preset WHERE code = 'up' ORDER BY id;

-- STORE_NULLS. Phoenix itself would turn these NULLs into padding.
INSERT INTO blanks VALUES (1, NULL, NULL, NULL), (2, 'a', '\x0102', 2);
UPDATE blanks SET code = NULL, digest = NULL WHERE id = 2;
TABLE blanks ORDER BY id;

-- Immutable tables. Phoenix itself would lose the columns left out, or ignore the NULL.
SELECT outcome('INSERT INTO packed (id) VALUES (1)');
CREATE FOREIGN TABLE packed_part (id int, a text) SERVER hbase
    OPTIONS (schema_name 'T_CONSTRAINTS', table_name 'PACKED');
SELECT outcome('INSERT INTO packed_part VALUES (1)');
INSERT INTO packed VALUES (1, 1, 'a', 'b'), (2, 2, 'a', 'b'), (3, 3, 'a', 'b');
UPDATE packed_part SET a = 'changed' WHERE id = 1;
UPDATE packed SET needed = needed + 10 WHERE id = 2;
UPDATE packed SET b = NULL WHERE id = 2;
SET phx_fdw.on_conflict = 'update';
INSERT INTO packed (id, needed) VALUES (3, 30);
RESET phx_fdw.on_conflict;
TABLE packed ORDER BY id;
INSERT INTO frozen VALUES (1, 'a', 'b');
UPDATE frozen SET a = NULL;
TABLE frozen;

-- A view of equalities fills in its columns, and keeps rows from leaving it.
INSERT INTO things VALUES ('b', 1, 'shut', 20);
INSERT INTO cars (id, wheels) VALUES (1, 4) RETURNING *;
INSERT INTO cars (kind, id, state) VALUES ('c', 2, 'open');
INSERT INTO opened (kind, id) VALUES ('d', 1) RETURNING *;
SELECT outcome($$INSERT INTO cars (kind, id) VALUES ('b', 3)$$);
SELECT outcome($$UPDATE cars SET kind = 'b' WHERE id = 2$$);
SELECT outcome($$UPDATE opened SET state = 'shut'$$);
SELECT outcome($$UPDATE opened SET state = NULL$$);
-- A row that the view hides still has its key.
SELECT outcome($$INSERT INTO opened (kind, id) VALUES ('b', 1)$$);
-- Pending writes through the table show in its views.
BEGIN;
UPDATE things SET state = CASE state WHEN 'open' THEN 'shut' ELSE 'open' END WHERE kind = 'c';
SELECT kind, id FROM opened ORDER BY kind;
ROLLBACK;
-- A change of key through the table takes the cells of its views along.
UPDATE things SET id = 3 WHERE kind = 'c' AND id = 1;
TABLE cars ORDER BY id;
-- DELETE and TRUNCATE spare the rows outside the view.
DELETE FROM cars WHERE id <> 2;
TRUNCATE opened;
TABLE things;

-- Other views, and those that map an HBase table, are read-only.
SELECT outcome(format(statement, name)) FROM unnest('{large,mapped}'::text[]) name, unnest(ARRAY[
    $$INSERT INTO %s (id) VALUES ('1')$$, 'UPDATE %s SET id = id', 'DELETE FROM %s', 'TRUNCATE %s'
]) statement ORDER BY name;

-- A tenant writes only its own rows.
INSERT INTO notes VALUES ('ac', 1, 'ac'), ('acme', 1, 'acme'), ('acme', 2, 'acme');
CREATE USER MAPPING FOR CURRENT_USER SERVER hbase OPTIONS (tenant_id 'ac');
CREATE SCHEMA ac;
IMPORT FOREIGN SCHEMA t_constraints LIMIT TO (notes, starred) FROM SERVER hbase INTO ac;
INSERT INTO ac.notes VALUES (2, 'implied');
INSERT INTO ac.starred VALUES (3, 'view', 5);
INSERT INTO notes (tenant, id) VALUES ('ac', 4);
SELECT outcome($$INSERT INTO notes VALUES ('acme', 9)$$);
SELECT outcome($$INSERT INTO notes VALUES ('acme', 1) ON CONFLICT DO NOTHING$$);
SELECT outcome($$UPDATE notes SET tenant = 'acme' WHERE id = 4$$);
UPDATE notes SET body = 'changed' WHERE id = 1;
DELETE FROM notes WHERE tenant = 'acme';
\echo :ROW_COUNT
TABLE ac.starred ORDER BY id;
TRUNCATE ac.notes;
DROP USER MAPPING FOR CURRENT_USER SERVER hbase;
TABLE notes ORDER BY tenant, id;

-- It does not see the pending writes to another's rows.
CREATE ROLE regress_phx_lodger;
CREATE USER MAPPING FOR regress_phx_lodger SERVER hbase OPTIONS (tenant_id 'ac');
GRANT ALL ON notes TO regress_phx_lodger;
BEGIN;
INSERT INTO notes VALUES ('ac', 5), ('acme', 5);
SET LOCAL ROLE regress_phx_lodger;
TABLE notes;
TRUNCATE notes;
COMMIT;
TABLE notes ORDER BY tenant, id;

DROP SCHEMA ac CASCADE;
DROP OWNED BY regress_phx_lodger;
DROP ROLE regress_phx_lodger;
