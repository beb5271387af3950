\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_keys FROM SERVER hbase INTO public;

-- A whole table has no Key Ranges, and only VERBOSE gives reasons.
EXPLAIN (COSTS OFF) SELECT * FROM orders;
EXPLAIN (COSTS OFF) SELECT amount FROM orders
    WHERE customer_id = 'c07' AND status = 'open' AND order_id % 2 = 1;
EXPLAIN (COSTS OFF, VERBOSE) SELECT amount FROM orders
    WHERE customer_id = 'c07' AND status = 'open' AND order_id % 2 = 1;

-- Keys are decoded, and appear as SQL would write them.
SELECT plan($$SELECT * FROM orders WHERE customer_id = 'it''s' AND order_id > -5$$, 'VERBOSE');
SELECT plan($$SELECT * FROM events WHERE site = 'ab' AND seen < '2024-02-29 12:00:00.5'$$, 'VERBOSE');
SELECT plan($$SELECT * FROM prices WHERE NOT sold AND price = 1.50$$, 'VERBOSE');
SELECT plan($$SELECT * FROM words WHERE word IS NULL AND tag > 'é'$$, 'VERBOSE');

-- Long lists and values are summarised.
SELECT plan($$SELECT * FROM digits WHERE d IN (1, 3, 5, 7, 9)$$, 'VERBOSE');
SELECT plan(format('SELECT * FROM digits WHERE d = ANY (%L)', array_agg(2 * n)), 'VERBOSE')
    FROM generate_series(1, 10000) n;
SELECT plan($$SELECT * FROM cube3 WHERE x IN (1, 3, 5) AND y IN (2, 4, 6) AND z > 7$$, 'VERBOSE');
SELECT plan($$SELECT * FROM orders WHERE customer_id = repeat('x', 5000)$$, 'VERBOSE');
SELECT length(line), right(line, 40) FROM plan(format('SELECT * FROM numbers WHERE square + 1 = ANY (%L)',
    ARRAY(SELECT generate_series(1, 10000))), 'VERBOSE') line;
SELECT plan(format('SELECT * FROM numbers WHERE square = ANY (%L)', array_agg(n)), 'VERBOSE')
    FROM generate_series(1, 10000) n;

-- Without ANALYZE, a value that is not yet known shows as its clause.
SELECT plan($$SELECT * FROM digits WHERE d = length(current_setting('timezone'))$$, 'VERBOSE');
SELECT plan($$SELECT (SELECT square FROM numbers WHERE n = i) FROM generate_series(1, 3) i$$, 'VERBOSE');

-- Why a clause is kept local
SELECT plan($$SELECT * FROM orders WHERE upper(customer_id) = 'C07'$$, 'VERBOSE');
SELECT plan($$SELECT * FROM orders WHERE customer_id LIKE '%7'$$, 'VERBOSE');
SELECT plan($$SELECT * FROM orders WHERE customer_id = status$$, 'VERBOSE');
SELECT plan($$SELECT * FROM orders WHERE customer_id = 'c07' OR amount > order_id$$, 'VERBOSE');
SELECT plan($$SELECT * FROM digits WHERE d = random()$$, 'VERBOSE');
SELECT plan($$SELECT * FROM prices WHERE sold AND price > 0.5::float8$$, 'VERBOSE');

-- A clause that could leak must wait for a security barrier.
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM orders WHERE status = 'open';
SELECT plan($$SELECT * FROM guarded WHERE customer_id LIKE 'c0%'$$);

-- In JSON, Kept Local is an array and the totals are numbers.
CREATE FUNCTION node(options text, query text) RETURNS TABLE (key text, value jsonb)
LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT JSON, %s) %s', options, query) INTO plan;
    RETURN QUERY
        SELECT k, CASE WHEN k IN ('Requests', 'Bytes Fetched') THEN to_jsonb(v::bigint > 0) ELSE v END
        FROM jsonb_each(plan #> '{0, Plan}') e (k, v)
        WHERE k ~ '^(HBase|Key|Kept|Requests|Rows (Fetched|Examined)|Bytes)' ORDER BY k COLLATE "C";
END $$;
SELECT * FROM node('VERBOSE', $$SELECT * FROM orders WHERE customer_id = 'c07'$$);
SELECT * FROM node('ANALYZE, VERBOSE',
    $$SELECT * FROM orders WHERE customer_id = 'c07' AND amount + 1 > 37 AND lower(status) = 'open'$$);
-- An impossible condition asks for no data.
SELECT * FROM node('ANALYZE', $$SELECT * FROM digits WHERE d > 5 AND d < 3$$);
