\i sql/setup.psql

CREATE VIEW tables AS
    SELECT ftrelid::regclass::text COLLATE "C" AS name, array_to_string(ftoptions, ' ')
    FROM pg_foreign_table ORDER BY 1;
CREATE FUNCTION columns(regclass) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
                     CASE WHEN attnotnull THEN 'NOT NULL' END,
                     'DEFAULT ' || pg_get_expr(adbin, adrelid),
                     '(' || array_to_string(attfdwoptions, ' ') || ')')
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = $1 AND attnum > 0 ORDER BY attnum $$;

-- Tables and views come, the index BY_STATUS does not, and an unreadable view is skipped.
BEGIN;
IMPORT FOREIGN SCHEMA t_import FROM SERVER hbase INTO public;
TABLE tables;
SELECT columns('orders');
TABLE orders;

-- Awkward names become distinct, and each still reads its own column or view.
SELECT columns('names');
TABLE names;
SELECT name, rows_of('TABLE ' || name) FROM tables WHERE name ~* 'twin|^a_view';
ROLLBACK;

-- LIMIT TO and EXCEPT take local names and change none. A view that is left out gives no warning.
BEGIN;
IMPORT FOREIGN SCHEMA "T_IMPORT" LIMIT TO (twin_2, "Twin", by_status, absent)
    FROM SERVER hbase INTO public;
TABLE tables;
ROLLBACK;
BEGIN;
IMPORT FOREIGN SCHEMA t_import EXCEPT (twin, names, unreadable) FROM SERVER hbase INTO public;
SELECT name FROM tables;
ROLLBACK;

-- No schema, and one whose name is in lower case
IMPORT FOREIGN SCHEMA "default" LIMIT TO (t_import_bare) FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_import_lower FROM SERVER hbase INTO public;
SELECT *, rows_of('TABLE ' || name) FROM tables;

-- Where the default names fit, a definition needs no options.
DROP FOREIGN TABLE t_import_bare;
CREATE FOREIGN TABLE t_import_bare (id int) SERVER hbase;
SELECT count(id) FROM t_import_bare;
CREATE FOREIGN TABLE "Twin" (id int) SERVER hbase OPTIONS (schema_name 'T_IMPORT');
CREATE FOREIGN TABLE names ("Id" int, "two words" int, twin int) SERVER hbase
    OPTIONS (schema_name 'T_IMPORT');
TABLE names;
-- The upper-cased name is tried first, so this is TWIN.
TABLE "Twin";

-- A table that is too wide keeps its whole key, though Z is its last column.
IMPORT FOREIGN SCHEMA t_crowded FROM SERVER hbase INTO public;
SELECT count(*) FROM columns('wide');
SELECT a, z, c1, c1598 FROM wide;
CREATE FOREIGN TABLE rest (a int, z int, c1603 int) SERVER hbase
    OPTIONS (schema_name 'T_CROWDED', table_name 'WIDE');
TABLE rest;

-- A missing schema, and a name that is taken
IMPORT FOREIGN SCHEMA "T_Import_Lower" FROM SERVER hbase INTO public;
\echo :SQLSTATE
SELECT outcome('IMPORT FOREIGN SCHEMA t_import_lower FROM SERVER hbase INTO public');
