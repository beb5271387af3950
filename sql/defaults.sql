\i sql/setup.psql

-- Every value in this file is the one that Phoenix shows. No session setting may change one.
SET timezone = 'Asia/Tokyo';
SET datestyle = 'SQL, DMY';
SET extra_float_digits = -10;
IMPORT FOREIGN SCHEMA t_defaults FROM SERVER hbase INTO public;
CREATE TABLE as_read AS TABLE each_type;
SET timezone = UTC;
SET datestyle = ISO;
RESET extra_float_digits;
\x on
TABLE as_read;
\x off

-- The DEFAULT clauses that IMPORT wrote give the same row.
CREATE TABLE as_declared (LIKE each_type INCLUDING DEFAULTS);
INSERT INTO as_declared (id) VALUES (1);
TABLE as_declared EXCEPT TABLE as_read;

-- A value left out, a value given, and a NULL given. LATER was added after the rows.
SELECT * FROM cells ORDER BY id;
SELECT * FROM packed ORDER BY id;

-- Conditions see defaults, a view's too.
SELECT probe('SELECT id FROM cells WHERE n = 5');
SELECT probe('SELECT id FROM cells WHERE s IS NULL');
SELECT probe('SELECT s FROM cells WHERE id = 1 AND part = 9');
SELECT * FROM fives ORDER BY id;

-- Phoenix's default is read, in the declared type, whatever the foreign table's is.
CREATE FOREIGN TABLE own (id int, n numeric(3,1) DEFAULT 99, s bytea) SERVER hbase
    OPTIONS (schema_name 'T_DEFAULTS', table_name 'CELLS');
SELECT * FROM own WHERE id = 1;

-- Phoenix does not cut a default to its column's scale, which is 2 here.
CREATE FOREIGN TABLE fraction (id int, fine numeric) SERVER hbase
    OPTIONS (schema_name 'T_DEFAULTS_FINE');
SELECT * FROM fraction WHERE id = 1;

-- A default that cannot be computed here spoils only its own column.
IMPORT FOREIGN SCHEMA t_defaults_odd FROM SERVER hbase INTO public;
SELECT odd FROM reversed;
\echo :SQLSTATE
SELECT id, n FROM reversed ORDER BY id;
