\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_keys FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_reads FROM SERVER hbase INTO public;

-- For min and max, only newer versions of PostgreSQL would drop the test for NULL.
ALTER FOREIGN TABLE codes ALTER code DROP NOT NULL;
ALTER FOREIGN TABLE orders ALTER order_id DROP NOT NULL;

-- Forward and reversed, across regions and across salt buckets
SELECT trace($$SELECT customer_id, order_id FROM orders ORDER BY customer_id, order_id$$);
SELECT trace($$SELECT customer_id, order_id FROM orders ORDER BY customer_id DESC, order_id DESC$$);
SELECT trace($$SELECT n FROM numbers ORDER BY n$$);
SELECT trace($$SELECT n FROM numbers WHERE n < 3 OR n BETWEEN 500 AND 502 ORDER BY n DESC$$);

-- Parts that a condition fixes need not be named; mixed directions need a sort.
SELECT trace($$SELECT order_id FROM orders WHERE customer_id = 'c07' ORDER BY order_id$$);
SELECT trace($$SELECT order_id FROM orders WHERE customer_id = 'c07' ORDER BY order_id DESC LIMIT 2$$);
SELECT trace($$SELECT customer_id FROM orders WHERE order_id = 3 ORDER BY customer_id DESC LIMIT 2$$);
SELECT trace($$SELECT customer_id, order_id FROM orders WHERE customer_id < 'c02'
    ORDER BY customer_id, order_id DESC$$);

-- DESC parts
SELECT trace($$SELECT * FROM cube3 ORDER BY x, y DESC, z LIMIT 3$$);
SELECT trace($$SELECT * FROM cube3 ORDER BY x DESC, y, z DESC LIMIT 3$$);
SELECT trace($$SELECT * FROM cube3 ORDER BY x, y, z LIMIT 3$$);
SELECT trace($$SELECT n FROM events WHERE site = 'ab' ORDER BY seen LIMIT 4$$);
SELECT trace($$SELECT price FROM prices WHERE sold ORDER BY price DESC LIMIT 4$$);

-- HBase has NULL first, whatever the part's direction.
SELECT trace($$SELECT word FROM words ORDER BY word DESC$$);
SELECT trace($$SELECT word FROM words ORDER BY word DESC NULLS LAST$$);
SELECT trace($$SELECT word FROM words ORDER BY word$$);
SELECT trace($$SELECT word FROM words ORDER BY word NULLS FIRST$$);
SELECT trace($$SELECT * FROM words ORDER BY word DESC, tag$$);
SELECT trace($$SELECT * FROM words ORDER BY word DESC, tag NULLS FIRST$$);
SELECT trace($$SELECT tag FROM words WHERE word = 'a' ORDER BY tag LIMIT 1$$);

-- 'a' comes before 'a' and a tab, though its padding does not.
SELECT trace($$SELECT n FROM codes ORDER BY code, n$$);
SELECT trace($$SELECT n FROM codes ORDER BY code DESC, n DESC$$);
SELECT trace($$SELECT n FROM codes ORDER BY code, n LIMIT 2$$);
SELECT trace($$SELECT min(code) FROM codes WHERE n > 1$$);

-- A merge join needs no sort.
SET phx_fdw.enable_batched_join = off;
SET enable_hashjoin = off;
SELECT trace($$SELECT count(*), sum(square) FROM numbers FULL JOIN digits ON d = n$$);
RESET phx_fdw.enable_batched_join;
RESET enable_hashjoin;

-- LIMIT and OFFSET read about that many rows: on a salted table, from each bucket.
SELECT trace($$SELECT 1 FROM orders LIMIT 3$$);
SELECT trace($$SELECT amount FROM orders ORDER BY customer_id, order_id LIMIT 3 OFFSET 5$$);
SELECT trace($$SELECT amount FROM orders ORDER BY customer_id, order_id LIMIT 3 OFFSET 199$$);
SELECT trace($$SELECT amount FROM orders ORDER BY customer_id DESC, order_id DESC LIMIT 3$$);
SELECT trace($$SELECT n FROM numbers ORDER BY n DESC LIMIT 3$$);
SELECT trace($$SELECT amount FROM orders WHERE status = 'open' ORDER BY customer_id, order_id LIMIT 3$$);
SELECT trace($$SELECT n FROM numbers ORDER BY n LIMIT 0$$);
SELECT trace($$SELECT d FROM digits ORDER BY d LIMIT NULL OFFSET 8$$);
SELECT outcome($$SELECT d FROM digits ORDER BY d LIMIT -1$$);

-- More rows follow when a local clause, ties or a window need them.
SELECT trace($$SELECT amount FROM orders WHERE amount % 10 = 0 ORDER BY customer_id, order_id LIMIT 3$$);
SELECT trace($$SELECT customer_id FROM orders ORDER BY customer_id FETCH FIRST 2 ROWS WITH TIES$$);
SELECT trace($$SELECT status FROM orders ORDER BY status FETCH FIRST 2 ROWS WITH TIES$$);
SELECT trace($$SELECT d, count(*) OVER () FROM digits ORDER BY d LIMIT 2$$);

-- A limit that is a parameter
SET plan_cache_mode = force_generic_plan;
PREPARE page(int, int) AS SELECT amount FROM orders ORDER BY customer_id, order_id LIMIT $1 OFFSET $2;
SELECT trace('EXECUTE page(2, 0)');
SELECT trace('EXECUTE page(3, 10)');
SELECT trace('EXECUTE page(NULL, 998)');
RESET plan_cache_mode;

-- min and max of a key
SELECT plan($$SELECT min(customer_id), max(customer_id) FROM orders$$);
SELECT min(customer_id), max(customer_id) FROM orders;
SELECT probe($$SELECT max(order_id) FROM orders WHERE customer_id = 'c07'$$);
SELECT probe($$SELECT max(n) FROM numbers$$);
SELECT probe($$SELECT min(word) FROM words$$);
SELECT probe($$SELECT max(n) FROM numbers WHERE n > 5000$$);

-- Keyset paging
SELECT trace($$SELECT customer_id, order_id FROM orders WHERE (customer_id, order_id) > ('c09', 18)
    ORDER BY customer_id, order_id LIMIT 4$$);
SELECT trace($$SELECT customer_id, order_id FROM orders WHERE (customer_id, order_id) < ('c10', 2)
    ORDER BY customer_id DESC, order_id DESC LIMIT 4$$);
SELECT trace($$SELECT n FROM numbers WHERE n > 500 ORDER BY n LIMIT 3$$);

-- Pending writes take their places in the order, and deleted rows do not use up the limit.
BEGIN;
INSERT INTO numbers VALUES (-1, 0), (2000, 0);
DELETE FROM numbers WHERE n IN (0, 1, 2, 999);
UPDATE numbers SET square = NULL WHERE n IN (3, 998);
SELECT trace($$SELECT * FROM numbers ORDER BY n LIMIT 3$$);
SELECT trace($$SELECT * FROM numbers ORDER BY n DESC LIMIT 3$$);
DELETE FROM orders WHERE customer_id = 'c00' AND order_id < 20;
INSERT INTO orders VALUES ('c00', 21), ('d', 1);
SELECT trace($$SELECT customer_id, order_id FROM orders ORDER BY 1, 2 LIMIT 3$$);
SELECT probe($$SELECT max(customer_id) FROM orders$$);
ROLLBACK;
