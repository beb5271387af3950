\i sql/setup.psql

-- A missing table. Names in options are exact, and the schema has its own option.
CREATE FOREIGN TABLE absent (id int) SERVER hbase OPTIONS (schema_name 'T_ERRORS');
TABLE absent;
\echo :SQLSTATE
ALTER FOREIGN TABLE absent OPTIONS (ADD table_name 'damaged');
TABLE absent;
ALTER FOREIGN TABLE absent OPTIONS (DROP schema_name, SET table_name 'T_ERRORS.DAMAGED');
TABLE absent;

-- An index
CREATE FOREIGN TABLE by_n (n int) SERVER hbase OPTIONS (schema_name 'T_ERRORS');
TABLE by_n;
\echo :SQLSTATE

-- A column that is missing, ambiguous or of an unfit type fails only the queries that use it.
CREATE FOREIGN TABLE wrong (name text, id int, colour text, v int, n date,
                            word text OPTIONS (family 'A'))
    SERVER hbase OPTIONS (schema_name 'T_ERRORS', table_name 'DAMAGED');
SELECT colour FROM wrong;
\echo :SQLSTATE
SELECT word FROM wrong;
SELECT v FROM wrong;
\echo :SQLSTATE
SELECT id FROM wrong WHERE n IS NULL;
\echo :SQLSTATE
SELECT w FROM wrong w;
SELECT id FROM wrong WHERE name = 'good';
ALTER FOREIGN TABLE wrong ALTER v OPTIONS (family 'B');
SELECT v FROM wrong WHERE name = 'good';

-- A value that does not fit its declared type
ALTER FOREIGN TABLE wrong ALTER name TYPE varchar(3);
SELECT name FROM wrong WHERE name = 'good';
\echo :SQLSTATE

-- Undecodable cells: INTEGER, DECIMAL, two VARCHARs, two arrays and BOOLEAN
IMPORT FOREIGN SCHEMA t_errors FROM SERVER hbase INTO public;
SELECT * FROM damaged WHERE name = 'bad' AND id = 1;
\echo :SQLSTATE
SELECT * FROM damaged WHERE name = 'bad' AND id = 2;
SELECT * FROM damaged WHERE name = 'bad' AND id = 3;
\echo :SQLSTATE
SELECT * FROM damaged WHERE name = 'bad' AND id = 4;
SELECT * FROM damaged WHERE name = 'bad' AND id = 5;
SELECT * FROM damaged WHERE name = 'bad' AND id = 6;
SELECT * FROM damaged WHERE name = 'bad' AND id = 7;

-- An undecodable key, and an undecodable cell of packed columns
SELECT * FROM damaged WHERE name = 'cut';
\echo :SQLSTATE
TABLE packed;
\echo :SQLSTATE

-- The other columns and rows can be read, and text as bytea.
SELECT count(id), count(a_v) FROM damaged WHERE name = 'bad';
SELECT * FROM damaged WHERE name = 'good';
ALTER FOREIGN TABLE damaged ALTER word TYPE bytea;
SELECT id, word FROM damaged WHERE name = 'bad' AND word IS NOT NULL ORDER BY id;

-- An error in mid-scan spares a cursor on the same connection.
BEGIN;
DECLARE c CURSOR FOR SELECT id FROM damaged WHERE name = 'bad';
FETCH c;
SAVEPOINT s;
SELECT sum(n) FROM damaged;
ROLLBACK TO s;
FETCH 2 FROM c;
SELECT n FROM packed WHERE id = 1;
COMMIT;
