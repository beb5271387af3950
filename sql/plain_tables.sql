\i sql/setup.psql
-- What reaches HBase from a plain table: only what the bytes order rightly.
CREATE FOREIGN TABLE hive (name text COLLATE "C", n int, qty int, note text, day date) SERVER hbase
    OPTIONS (hbase_table 'regress_hive', primary_key 'name, n', key_separator '|', encoding 'text');
CREATE FOREIGN TABLE java (id int, at bigint, x float8) SERVER hbase
    OPTIONS (hbase_table 'regress_java', primary_key 'id, at DESC', encoding 'java');
CREATE FOREIGN TABLE padded (day date, id int OPTIONS (width '4'), v text) SERVER hbase
    OPTIONS (hbase_table 'regress_padded', primary_key 'day, id', key_separator '#', encoding 'text');
\set ECHO none
SELECT format(CASE outcome('TABLE ' || name) WHEN 'ok' THEN 'TRUNCATE %I' ELSE 'SELECT FROM phx_create_table(%L)' END, name)
FROM unnest('{hive,java,padded}'::text[]) name \gexec
\set ECHO all
INSERT INTO hive SELECT name, n, n, nullif(repeat('x', n % 3), 'xx'), '2024-01-01'::date + n
    FROM unnest('{an,ann,anna,ann~,bob}'::text[]) name, unnest('{-1,9,10,11}'::int[]) n;
INSERT INTO java SELECT id, at, id * at / 2.0 FROM generate_series(-2, 2) id, generate_series(-1, 1) at;
INSERT INTO padded SELECT '2024-01-01'::date + d, id, 'v' FROM generate_series(0, 2) d, unnest('{-10,-9,0,9,10}'::int[]) id;

-- '10' sorts before '9', and "ann|" after "anna|".
SELECT trace($$SELECT name, n FROM hive WHERE name = 'ann' AND n IN (9, 10)$$);
SELECT trace($$SELECT name, n FROM hive WHERE name = 'ann' AND n > 9$$);
SELECT trace($$SELECT name, n FROM hive WHERE name <= 'anna' AND qty = 9 ORDER BY name$$);
SELECT trace($$SELECT name, n FROM hive WHERE name LIKE 'ann%' AND n = 9$$);
SELECT trace($$SELECT name, n FROM hive WHERE name = 'a|b'$$);

-- Text in cells has many spellings, and an empty cell is not NULL.
SELECT trace($$SELECT name, n FROM hive WHERE qty = 10$$);
SELECT trace($$SELECT name, n FROM hive WHERE qty > 10 AND day = '2024-01-12'$$);
SELECT trace($$SELECT name, n FROM hive WHERE note = ''$$);
SELECT trace($$SELECT name, n FROM hive WHERE note IS NULL$$);
SELECT trace($$SELECT name, n FROM hive WHERE note IS NOT NULL$$);

-- Java's negative numbers lie after its positive ones, unless they descend.
SELECT trace($$SELECT id, at FROM java WHERE id BETWEEN -1 AND 0$$);
SELECT trace($$SELECT id, at FROM java WHERE id >= 2$$);
SELECT trace($$SELECT id, at FROM java ORDER BY id, at DESC LIMIT 4$$);
SELECT trace($$SELECT max(at) FROM java WHERE id = -2$$);
SELECT trace($$SELECT id, at FROM java WHERE x < -0.5$$);

-- Dates, and numbers that are filled with zeros, do sort as text.
SELECT trace($$SELECT * FROM padded WHERE day > '2024-01-02'$$);
SELECT trace($$SELECT id FROM padded WHERE day = '2024-01-01' AND id BETWEEN -9 AND 9$$);
SELECT trace($$SELECT * FROM padded ORDER BY day, id LIMIT 3$$);

CREATE TABLE wanted AS SELECT 'bob' AS name, 10 AS n;
ANALYZE wanted;
SET enable_nestloop = off;
SELECT trace($$SELECT qty FROM wanted JOIN hive USING (name, n)$$);

-- Definitions that cannot work
CREATE FUNCTION mapping(columns text, options text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
    hint text;
BEGIN
    EXECUTE format('CREATE FOREIGN TABLE bad (%s) SERVER hbase OPTIONS (%s)', columns, options);
    PERFORM phx_create_table('bad', properties => '[]');
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(' -- ', SQLERRM, nullif(detail, ''), nullif(hint, ''));
END $$;
SELECT mapping('k int', options) FROM (VALUES
    ($$hbase_table 'a,b'$$), ($$hbase_table ':t'$$), ($$hbase_table 't', table_name 'T'$$),
    ($$encoding 'text'$$), ($$hbase_table 't'$$),
    ($$hbase_table 't', encoding 'utf8'$$), ($$hbase_table 't', key_separator '\x7'$$),
    ($$hbase_table 't', primary_key 'id'$$), ($$hbase_table 't', primary_key 'k, k'$$),
    ($$hbase_table 't', primary_key 'k DESC', encoding 'text'$$),
    ($$hbase_table 't', primary_key 'k', versions '2'$$), ($$hbase_table 't', layout 'cells'$$)) t (options);
SELECT mapping(columns, $$hbase_table 't', primary_key 'k, l', key_separator '', encoding 'java'$$) FROM (VALUES
    ($$k text, l int$$), ($$k int, l numeric$$), ($$k int OPTIONS (width '8'), l int$$),
    ($$k int OPTIONS (pad ' '), l int$$), ($$k int OPTIONS (qualifier 'q'), l int$$),
    ($$k int, l int, v interval$$), ($$k int, l int, v int OPTIONS (family 'f:q')$$),
    ($$k int, l int, v text OPTIONS (qualifier_prefix '')$$),
    ($$k int, l int, v timestamptz OPTIONS (timestamp_of 'k')$$),
    ($$k int, l int, v int, w int OPTIONS (qualifier 'v')$$), ($$k int, l int, _0 int$$)) t (columns);
