\i sql/setup.psql

-- Every answer in this file is the one that Phoenix gives.
-- UPPER and LOWER need ICU, so test/test_locales.py has them.
IMPORT FOREIGN SCHEMA t_views EXCEPT (fn_lower, fn_upper) FROM SERVER hbase INTO public;
SELECT id, n, s, c, f, g, price, d, ts, flag, bin, "Mixed", a_v, b_v, state FROM base ORDER BY id;

-- Each view's WHERE as the catalog has it, and the rows that pass. Phoenix's times are UTC.
-- Its functions see a CHAR's padding, and it reads \b in the catalog as a backspace.
CREATE FOREIGN TABLE catalog (tenant_id text, table_schem text, table_name text, view_statement text)
    SERVER hbase OPTIONS (schema_name 'SYSTEM');
SET timezone = 'Asia/Tokyo';
SELECT lower(table_name), trim(substring(view_statement FROM 'WHERE(.*)')),
       translate(rows_of('SELECT id FROM ' || table_name)::text, '()', '')
    FROM catalog WHERE tenant_id IS NULL AND table_schem = 'T_VIEWS' AND view_statement IS NOT NULL
        AND table_name NOT IN ('FN_LOWER', 'FN_UPPER')
    ORDER BY table_name COLLATE "C";
SET timezone = UTC;

-- With no WHERE there are all rows.
SELECT count(*) FROM all_rows;

-- The filter does not depend on which columns the foreign table lists, or as what.
CREATE FOREIGN TABLE partial (id int, c bytea) SERVER hbase
    OPTIONS (schema_name 'T_VIEWS', table_name 'AND_OR');
SELECT * FROM partial ORDER BY id;

-- A view's condition on the key narrows the scan, together with the query's.
SELECT probe('SELECT id FROM key_range');
SELECT probe('SELECT id FROM key_range WHERE id < 6');
SELECT probe('SELECT id FROM key_range WHERE id = 1');

-- Nested views have their ancestors' conditions and columns.
IMPORT FOREIGN SCHEMA t_views_tree FROM SERVER hbase INTO public;
SELECT probe('TABLE things');
SELECT probe('TABLE plants');
SELECT probe('TABLE animals');
SELECT probe('TABLE birds');
SELECT probe('TABLE all_birds');
SELECT probe('TABLE singers');
SELECT probe('SELECT name FROM birds WHERE id = 3');

-- A view over a table that Phoenix did not write. A view on that view inherits no columns, so
-- Phoenix cannot read it either.
IMPORT FOREIGN SCHEMA t_views_raw FROM SERVER hbase INTO public;
SELECT probe('TABLE mapped');
SELECT probe('SELECT k, s FROM mapped');
SELECT probe('SELECT count(*) FROM mapped');
SELECT probe($$SELECT * FROM mapped WHERE k = 'b'$$);

-- What might be computed differently here is refused.
CREATE FOREIGN TABLE fn (id int) SERVER hbase OPTIONS (schema_name 'T_VIEWS_ODD');
TABLE fn;
\echo :SQLSTATE
ALTER FOREIGN TABLE fn OPTIONS (ADD table_name 'FROM_END');
TABLE fn;
ALTER FOREIGN TABLE fn OPTIONS (SET table_name 'QUOTIENT');
TABLE fn;
