\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_keys FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_reads FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_defaults FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_views LIMIT TO (between_in, fn_abs) FROM SERVER hbase INTO public;

-- Cells of each kind, in either family. A NULL passes no comparison.
SELECT probe($$SELECT id FROM sales WHERE qty = 3$$);
SELECT probe($$SELECT id FROM sales WHERE qty < 5$$);
SELECT probe($$SELECT id FROM sales WHERE qty <> 3$$);
SELECT probe($$SELECT id FROM sales WHERE small > 5000000000$$);
SELECT probe($$SELECT id FROM sales WHERE price BETWEEN -1 AND 2.499$$);
SELECT probe($$SELECT id FROM sales WHERE ratio < 0.5$$);
SELECT probe($$SELECT id FROM sales WHERE region IN ('east', 'South', NULL)$$);
SELECT probe($$SELECT id FROM sales WHERE region NOT IN ('east', NULL)$$);
SELECT probe($$SELECT id FROM sales WHERE kind = 'a '$$);
SELECT probe($$SELECT id FROM sales WHERE sold < '2024-01-02'$$);
SELECT probe($$SELECT id FROM sales WHERE NOT paid$$);

-- Missing cells
SELECT probe($$SELECT id FROM sales WHERE region IS NULL$$);
SELECT probe($$SELECT id FROM sales WHERE sold IS NULL$$);
SELECT probe($$SELECT id FROM sales WHERE price IS NOT NULL$$);
SELECT probe($$SELECT id FROM sales WHERE paid IS NOT TRUE$$);
SELECT probe($$SELECT id FROM sales WHERE qty IS DISTINCT FROM 3$$);

-- AND, OR and NOT, with the key among the cells
SELECT probe($$SELECT id FROM sales WHERE id > 2 AND region = 'north'$$);
SELECT probe($$SELECT id FROM sales WHERE id = 8 OR qty = 3$$);
SELECT probe($$SELECT id FROM sales WHERE NOT (region = 'north' AND paid)$$);
SELECT probe($$SELECT id FROM sales WHERE qty = 3 AND id % 2 = 0$$);
SELECT probe($$SELECT id FROM sales WHERE qty = 3 OR id % 4 = 0$$);

-- Patterns
SELECT probe($$SELECT id FROM sales WHERE region LIKE 'no%'$$);
SELECT probe($$SELECT id FROM sales WHERE region LIKE '%ou%'$$);
SELECT probe($$SELECT id FROM sales WHERE region NOT LIKE '%th'$$);
SELECT probe($$SELECT id FROM sales WHERE region LIKE '_a_t'$$);
SELECT probe($$SELECT id FROM sales WHERE region LIKE '%.%'$$);
SELECT probe($$SELECT id FROM sales WHERE region ILIKE 's%'$$);
SELECT probe($$SELECT * FROM words WHERE word LIKE '%\%'$$);
SELECT probe($$SELECT * FROM words WHERE word LIKE '%b%'$$);

-- A value left out is the default, and a NULL given is NULL; in cells and packed.
SELECT probe($$SELECT id FROM cells WHERE n = 5$$);
SELECT probe($$SELECT id FROM cells WHERE n <> 5$$);
SELECT probe($$SELECT id FROM cells WHERE s IS NULL$$);
SELECT probe($$SELECT id FROM cells WHERE later = 7$$);
SELECT probe($$SELECT id FROM packed WHERE n = 5$$);
SELECT probe($$SELECT id FROM packed WHERE s IS NULL$$);
SELECT probe($$SELECT id FROM packed WHERE other = 1 AND s LIKE '%ive%'$$);

-- Later key parts
SELECT probe($$SELECT * FROM cube3 WHERE y = 3 AND z = 4 AND x > 7$$);
SELECT probe($$SELECT * FROM cube3 WHERE x = 1 AND z = 4$$);
SELECT probe($$SELECT * FROM words WHERE tag = 'y'$$);
SELECT probe($$SELECT * FROM words WHERE tag IS NULL$$);
SELECT probe($$SELECT n FROM events WHERE seen = '2024-02-29'$$);
SELECT probe($$SELECT * FROM prices WHERE price > 0$$);

-- A skip scan seeks past the rest of each leading value.
CREATE FUNCTION examined(query text) RETURNS bigint LANGUAGE sql
    RETURN (explained(query, 'ANALYZE') ->> 'Rows Examined')::bigint;
SELECT probe($$SELECT amount FROM orders WHERE order_id = 7$$);
SELECT examined($$SELECT amount FROM orders WHERE order_id = 7$$) BETWEEN 50 AND 200;
SELECT probe($$SELECT * FROM cube3 WHERE y IN (2, 7) AND z > 8$$);
SELECT examined($$SELECT * FROM cube3 WHERE y IN (2, 7) AND z > 8$$) BETWEEN 20 AND 100;
SELECT probe($$SELECT amount FROM orders WHERE order_id BETWEEN 4 AND 5 AND status = 'open'$$);
SELECT examined($$SELECT amount FROM orders WHERE status = 'open'$$);

-- A view's own condition joins the filter, if the servers can check it.
SELECT probe($$SELECT id FROM between_in$$);
SELECT probe($$SELECT id FROM between_in WHERE s LIKE 'a%' AND n > 1$$);
SELECT probe($$SELECT id FROM fn_abs WHERE n > 5$$);
SELECT probe($$SELECT id FROM fives$$);

-- Parameters
SET plan_cache_mode = force_generic_plan;
PREPARE by_cells(int, text) AS SELECT id FROM sales WHERE qty >= $1 AND region LIKE $2;
SELECT trace($$EXECUTE by_cells(4, '%th')$$);
SELECT trace($$EXECUTE by_cells(0, 'S%')$$);
SELECT trace($$EXECUTE by_cells(NULL, '%')$$);
RESET plan_cache_mode;

-- The servers cannot judge a row that the transaction has changed.
BEGIN;
UPDATE sales SET qty = 3 WHERE id = 8;
UPDATE sales SET qty = NULL WHERE id = 3;
INSERT INTO sales (id, qty) VALUES (9, 3), (10, 4);
SELECT probe($$SELECT id FROM sales WHERE qty = 3$$);
ROLLBACK;
