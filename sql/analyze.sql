\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_reads FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_views LIMIT TO (between_in) FROM SERVER hbase INTO public;
CREATE FUNCTION estimate(query text) RETURNS text LANGUAGE sql RETURN explained(query) ->> 'Plan Rows';

-- A small table's size is known without ANALYZE.
SELECT estimate('TABLE orders'), estimate('TABLE numbers'), estimate('TABLE sales');
SELECT estimate($$SELECT * FROM orders WHERE customer_id = 'c07' AND order_id IN (1, 2, 3)$$);

-- ANALYZE reads it whole; of a view, only its own rows.
ALTER FOREIGN TABLE sales DROP huge;
ANALYZE orders, numbers, sales, between_in;
SELECT relname, reltuples FROM pg_class WHERE relkind = 'f' AND reltuples >= 0 ORDER BY 1;
SELECT attname, null_frac, n_distinct, most_common_vals FROM pg_stats
    WHERE tablename = 'sales' AND attname IN ('id', 'region', 'qty', 'paid') ORDER BY 1;
SELECT estimate($$SELECT * FROM orders WHERE status = 'open'$$);
SELECT estimate($$SELECT * FROM orders WHERE customer_id = 'c07'$$);
SELECT estimate($$SELECT * FROM numbers WHERE n < 100$$);
SELECT estimate($$SELECT DISTINCT customer_id FROM orders$$);
SELECT estimate('TABLE between_in');

-- A parent's sample has the rows of its foreign children.
CREATE TABLE family (d int);
INSERT INTO family VALUES (100), (101);
ALTER FOREIGN TABLE digits INHERIT family;
ANALYZE family;
SELECT histogram_bounds FROM pg_stats WHERE tablename = 'family' AND inherited;
