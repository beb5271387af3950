\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_keys FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_reads FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_defaults FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_errors LIMIT TO (damaged) FROM SERVER hbase INTO public;

-- Each region or salt bucket sends one row.
SELECT trace($$SELECT count(*) FROM orders$$);
SELECT trace($$SELECT count(*), sum(square), avg(n) FROM numbers$$);
SELECT trace($$SELECT count(*), count(region), count(sold) FROM sales$$);
SELECT trace($$SELECT sum(amount) FROM orders WHERE customer_id = 'c07' AND order_id > 10$$);
SELECT trace($$SELECT count(*), sum(amount) FROM orders WHERE status = 'open' AND order_id < 6$$);

-- Types and scales are PostgreSQL's, and no sum wraps around.
SELECT trace($$SELECT sum(small), sum(qty), sum(big), sum(price) FROM sales$$);
SELECT trace($$SELECT avg(small), avg(qty), avg(big), avg(price) FROM sales$$);
SELECT pg_typeof(sum(small)), pg_typeof(sum(qty)), pg_typeof(sum(big)), pg_typeof(avg(qty)) FROM sales;
SELECT trace($$SELECT sum(price), min(price), max(price) FROM sales WHERE id < 3$$);
SELECT trace($$SELECT min(region), min(sold), max(ratio), min(qty) FROM sales$$);
SELECT trace($$SELECT min(y), max(y), sum(y) FROM cube3$$);

-- The servers round a sum to 38 digits, so then the rows are read.
SELECT trace($$SELECT sum(huge) FROM sales WHERE id > 2$$);
SELECT trace($$SELECT sum(huge) FROM sales$$);

-- No rows, and no values
SELECT trace($$SELECT count(*), sum(qty), avg(price), max(region) FROM sales WHERE id > 100$$);
SELECT trace($$SELECT count(*), sum(qty), avg(price), max(region) FROM sales WHERE id > 7$$);
SELECT trace($$SELECT count(*), sum(qty) FROM sales WHERE id > 5 AND id < 3$$);
SELECT trace($$SELECT status, count(*) FROM orders WHERE amount < 0 GROUP BY status$$);

-- Groups, of cells and of key parts; NULL is one.
SELECT trace($$SELECT status, count(*), sum(amount) FROM orders GROUP BY status$$);
SELECT trace($$SELECT customer_id, max(amount) FROM orders GROUP BY customer_id$$);
SELECT trace($$SELECT y, count(*) FROM cube3 WHERE y < 3 GROUP BY y$$);
SELECT trace($$SELECT region, count(*), sum(price) FROM sales GROUP BY region$$);
SELECT trace($$SELECT qty, kind, paid, count(*) FROM sales GROUP BY qty, kind, paid$$);
SELECT trace($$SELECT word, count(tag) FROM words GROUP BY word$$);
SELECT trace($$SELECT upper(status), sum(amount) / count(*) FROM orders GROUP BY status ORDER BY 2 DESC$$);

-- HAVING
SELECT trace($$SELECT customer_id FROM orders GROUP BY customer_id HAVING sum(amount) > 4800$$);
SELECT trace($$SELECT status, count(*) FROM orders GROUP BY status HAVING status = 'open'$$);
SELECT trace($$SELECT count(*) FROM orders HAVING min(amount) > 0$$);

-- DISTINCT
SELECT trace($$SELECT DISTINCT status FROM orders$$);
SELECT trace($$SELECT DISTINCT region, paid FROM sales$$);
SELECT trace($$SELECT count(DISTINCT qty), sum(DISTINCT qty), count(*) FROM sales$$);
SELECT trace($$SELECT status, count(DISTINCT order_id) FROM orders GROUP BY status$$);

-- Defaults, in cells and packed; a view
SELECT trace($$SELECT sum(n), count(s), sum(later) FROM cells$$);
SELECT trace($$SELECT s, sum(n), count(other) FROM packed GROUP BY s$$);
SELECT trace($$SELECT count(*) FROM fives$$);

-- The top rows of each region
SELECT trace($$SELECT amount FROM orders ORDER BY amount DESC LIMIT 3$$);
SELECT trace($$SELECT n FROM numbers WHERE n < 500 ORDER BY square DESC LIMIT 2 OFFSET 1$$);
SELECT trace($$SELECT amount FROM orders WHERE order_id = 2 ORDER BY status, amount DESC LIMIT 2$$);
SELECT trace($$SELECT price FROM sales ORDER BY price LIMIT 2$$);
SELECT trace($$SELECT price FROM sales ORDER BY price DESC LIMIT 3$$);
SELECT trace($$SELECT price FROM sales ORDER BY price DESC NULLS LAST LIMIT 2$$);
SELECT trace($$SELECT id FROM sales ORDER BY qty NULLS FIRST, id DESC LIMIT 3$$);

-- Rescans
SELECT trace($$SELECT k, (SELECT sum(amount) FROM orders WHERE customer_id = 'c0' || k)
    FROM generate_series(8, 10) k$$);

-- What stays local. A float's sum depends on the order, and a bare numeric's scale on each value.
SELECT trace($$SELECT sum(ratio) FROM sales$$);
SELECT trace($$SELECT sum(exact) FROM sales$$);
SELECT trace($$SELECT max(kind) FROM sales$$);
SELECT trace($$SELECT sum(qty / 2) FROM sales$$);
SELECT trace($$SELECT count(*) FILTER (WHERE paid) FROM sales$$);
SELECT trace($$SELECT count(DISTINCT qty), count(DISTINCT region) FROM sales$$);
SELECT trace($$SELECT count(*) FROM sales WHERE qty % 2 = 1$$);
SELECT trace($$SELECT id % 2, count(*) FROM sales GROUP BY 1$$);
SELECT trace($$SELECT paid, count(*) FROM sales GROUP BY ROLLUP (paid)$$);

-- Pending writes count, under a plan from before them too.
PREPARE totals AS SELECT status, count(*), sum(amount) FROM orders GROUP BY status;
PREPARE dearest AS SELECT amount FROM orders ORDER BY amount DESC LIMIT 2;
SELECT listed('EXECUTE totals', false), listed('EXECUTE dearest', true);
BEGIN;
INSERT INTO orders VALUES ('c00', 21, 1000, 'new');
DELETE FROM orders WHERE customer_id = 'c49' AND order_id = 20;
SELECT trace('EXECUTE totals');
SELECT trace('EXECUTE dearest');
SELECT trace($$SELECT count(*) FROM orders$$);
ROLLBACK;

-- Bad bytes are an error as when the rows are read, and so is a value that the type refuses.
SELECT outcome($$SELECT sum(n) FROM damaged$$);
SELECT outcome($$SELECT avg(n) FROM damaged WHERE name = 'bad'$$);
SELECT outcome($$SELECT max(price) FROM damaged WHERE name = 'bad'$$);
SELECT outcome($$SELECT word, count(*) FROM damaged WHERE name = 'bad' GROUP BY word$$);
SELECT outcome($$SELECT DISTINCT flag FROM damaged WHERE name = 'bad'$$);
SELECT sum(n), max(price) FROM damaged WHERE name = 'good';
ALTER FOREIGN TABLE sales ALTER qty TYPE smallint;
SELECT outcome($$SELECT min(qty) FROM sales$$);
SELECT outcome($$SELECT qty FROM sales ORDER BY qty LIMIT 1$$);
