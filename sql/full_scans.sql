\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_people FROM SERVER hbase INTO public;
CREATE TABLE picks AS SELECT generate_series(1, 5000) i;
ANALYZE picks;
PREPARE everything AS SELECT count(*) FROM orders;
EXECUTE everything;

SET phx_fdw.allow_full_scan = off;

-- Refused: whatever makes the servers read every row
SELECT * FROM orders;
SELECT left(outcome(statement), 5), statement FROM unnest(ARRAY[
    'EXECUTE everything',
    'SELECT * FROM numbers',
    'SELECT * FROM orders WHERE amount = 1',
    'SELECT * FROM orders WHERE order_id = 1',
    'SELECT * FROM orders ORDER BY amount LIMIT 1',
    'SELECT * FROM orders ORDER BY amount + 1 LIMIT 1',
    'SELECT * FROM orders LIMIT NULL',
    'SELECT count(*) FROM orders LIMIT 1',
    'SELECT * FROM picks JOIN numbers ON square = i',
    'UPDATE orders SET amount = 0',
    'DELETE FROM orders WHERE status = ''open''']) statement;

-- Allowed: a key range, an index, a limit, or no read at all
SELECT outcome(statement), statement FROM unnest(ARRAY[
    'SELECT * FROM orders WHERE customer_id = ''c07''',
    'SELECT count(*) FROM numbers WHERE n > 990',
    'SELECT * FROM people WHERE city = ''city007''',
    'SELECT * FROM people WHERE email > ''a''',
    'SELECT * FROM orders LIMIT 1',
    'SELECT * FROM numbers ORDER BY n DESC LIMIT 1',
    'SELECT max(n) FROM numbers',
    'SELECT * FROM picks JOIN numbers ON n = i',
    'SELECT * FROM orders WHERE false',
    'INSERT INTO numbers VALUES (1000, 0)',
    'EXPLAIN SELECT * FROM orders',
    'ANALYZE digits']) statement;

-- The values decide, each time that a statement runs.
SET plan_cache_mode = force_generic_plan;
PREPARE matching(text) AS SELECT count(*) FROM orders WHERE customer_id LIKE $1;
EXECUTE matching('c0%');
SELECT left(outcome($$EXECUTE matching('%7')$$), 5);

RESET phx_fdw.allow_full_scan;
EXECUTE everything;
