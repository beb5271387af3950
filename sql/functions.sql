\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;

-- phx_regions: decoded bounds, for a split table, a salted one, and one with a single region
SELECT start_key, end_key, region ~ '^[0-9a-f]{32}$', server ~ ':\d+$' FROM phx_regions('orders');
SELECT start_key, end_key FROM phx_regions('numbers');
SELECT start_key, end_key FROM phx_regions('digits');
SELECT outcome($$SELECT phx_regions('pg_class')$$);
CREATE FOREIGN TABLE absent (id int) SERVER hbase OPTIONS (schema_name 'T_SHOP');
SELECT phx_regions('absent');

-- phx_connections and phx_disconnect
CREATE VIEW connected AS
    SELECT DISTINCT server_name, replace(role_name, session_user, 'me') AS role_name,
                    replace(hbase_user, session_user, 'me') AS hbase_user
    FROM phx_connections() ORDER BY 1, 2;
CREATE SERVER second FOREIGN DATA WRAPPER phx_fdw OPTIONS (zookeeper :'zookeeper');
CREATE USER MAPPING FOR CURRENT_USER SERVER second OPTIONS (user 'reporter');
CREATE FOREIGN TABLE digits2 (d int) SERVER second OPTIONS (schema_name 'T_SHOP', table_name 'DIGITS');
SELECT count(*) FROM digits JOIN digits2 USING (d);
TABLE connected;
SELECT DISTINCT service, address ~ ':\d+$', requests > 0 FROM phx_connections() ORDER BY 1;
SELECT phx_disconnect('second');
SELECT phx_disconnect('second');
TABLE connected;
SELECT phx_disconnect();
SELECT phx_disconnect();
SELECT count(*) FROM phx_connections();
SELECT phx_disconnect('absent');
-- The next query connects again.
SELECT count(*) FROM digits2;
TABLE connected;

-- phx_regions needs what SELECT needs. Each role has its own connection.
CREATE ROLE regress_phx_functions;
SET ROLE regress_phx_functions;
SELECT count(*) FROM phx_regions('orders');
\echo :SQLSTATE
RESET ROLE;
GRANT SELECT ON orders, connected TO regress_phx_functions;
SET ROLE regress_phx_functions;
SELECT count(*) FROM phx_regions('orders');
TABLE connected;
SELECT phx_disconnect();
SELECT phx_decode(phx_encode(1, 'INTEGER'), 'INTEGER', 0);
RESET ROLE;
DROP OWNED BY regress_phx_functions;
DROP ROLE regress_phx_functions;

-- phx_encode and phx_decode. test/test_values.py has every type; this is about the calls.
SELECT phx_encode(1, 'INTEGER'), phx_encode(1, 'integer', descending => true),
       phx_encode(1, 'UNSIGNED_LONG'), phx_encode(1.5, 'DECIMAL(8, 2)');
SELECT phx_encode('ab'::text, 'CHAR(4)'), phx_encode(ARRAY[1, 2], 'SMALLINT ARRAY'),
       phx_encode(date '1970-01-02', 'DATE'), phx_encode(NULL::int, 'INTEGER');
SELECT phx_decode('\x80000001', 'INTEGER', NULL::numeric),
       phx_decode('\x7ffffffe', 'INTEGER', NULL::int, descending => true),
       phx_decode('\x80018002', 'SMALLINT ARRAY', NULL::bigint[]),
       phx_decode('', 'VARCHAR', NULL::text), phx_decode(NULL, 'INTEGER', 0);

-- A value that Phoenix cannot hold exactly is refused.
SELECT outcome(format('SELECT phx_encode(%s)', arguments)) FROM unnest(ARRAY[
    $$128, 'TINYINT'$$, $$-1, 'UNSIGNED_INT'$$, $$1.5, 'INTEGER'$$, $$'NaN'::numeric, 'DECIMAL'$$,
    $$1000, 'DECIMAL(4,2)'$$, $$''::text, 'VARCHAR'$$, $$'abc'::text, 'CHAR(2)'$$,
    $$'infinity'::timestamptz, 'DATE'$$, $$ARRAY[[1], [2]], 'INTEGER ARRAY'$$,
    $$ARRAY[1, NULL], 'INTEGER ARRAY'$$, $$true, 'INTEGER'$$, $$1, 'NUMBER'$$]) arguments;
SELECT outcome(format('SELECT phx_decode(%s)', arguments)) FROM unnest(ARRAY[
    $$'\x80', 'INTEGER', 0$$, $$'\xffffffff', 'INTEGER', 0::smallint$$, $$'\x80', NULL, 0$$]) arguments;
