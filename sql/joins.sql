\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_keys FROM SERVER hbase INTO public;

-- One key is there twice, one is missing in HBase, and two have a NULL.
CREATE TABLE picks (id int, customer text, item int);
INSERT INTO picks VALUES
    (1, 'c01', 1), (2, 'c01', 1), (3, 'c30', 2), (4, 'c49', 20), (5, 'c99', 1), (6, NULL, 1), (7, 'c02', NULL);
CREATE TABLE many AS SELECT i FROM generate_series(0, 998, 2) i;
ANALYZE picks, many;

-- Each kind of join, on a composite key
SELECT trace($$SELECT id, amount FROM picks JOIN orders ON (customer_id, order_id) = (customer, item)$$);
SELECT trace($$SELECT id, amount FROM picks LEFT JOIN orders ON (customer_id, order_id) = (customer, item)$$);
SELECT trace($$SELECT id, amount FROM orders RIGHT JOIN picks ON (customer_id, order_id) = (customer, item)$$);
SELECT trace($$SELECT id FROM picks
    WHERE EXISTS (SELECT FROM orders WHERE customer_id = customer AND order_id = item)$$);
SELECT trace($$SELECT id FROM picks
    WHERE NOT EXISTS (SELECT FROM orders WHERE customer_id = customer AND order_id = item)$$);
SELECT trace($$SELECT amount FROM orders WHERE (customer_id, order_id) IN (SELECT customer, item FROM picks)$$);

-- A further clause decides what matches if it is in ON, and what is kept if it is in WHERE.
SELECT trace($$SELECT id, amount FROM picks
    LEFT JOIN orders ON (customer_id, order_id) = (customer, item) AND amount > 4 * id$$);
SELECT trace($$SELECT id, amount FROM picks
    LEFT JOIN orders ON (customer_id, order_id) = (customer, item) WHERE coalesce(amount, id) < 7$$);
SELECT trace($$SELECT id, amount FROM picks
    LEFT JOIN orders ON (customer_id, order_id) = (customer, item) AND status = 'open'$$);

-- A prefix of the key; a constant for one part; expressions and other types; a salted table
SELECT trace($$SELECT id, count(order_id) FROM picks LEFT JOIN orders ON customer_id = customer GROUP BY id$$);
SELECT trace($$SELECT id, amount FROM picks JOIN orders ON customer_id = 'c07' AND order_id = item$$);
SELECT trace($$SELECT id, amount FROM picks JOIN orders ON customer_id = 'c0' || id AND order_id = item + 1$$);
SELECT trace($$SELECT id, square FROM picks JOIN numbers ON n = (id - 1) * 1000000000::bigint$$);
SELECT trace($$SELECT id, square FROM picks JOIN numbers ON n = id / 2.0$$);
SELECT trace($$SELECT count(*), sum(square) FROM many JOIN numbers ON n = i$$);
SELECT trace($$SELECT id, z FROM picks JOIN cube3 ON (x, y) = (id, item) AND z > 8$$);

-- NULL equals nothing, even where a key part is NULL.
SELECT trace($$SELECT v, tag FROM (VALUES ('a'), (NULL), ('é')) l (v) LEFT JOIN words ON word = v$$);

-- NOT IN is no anti join: one NULL on either side changes the answer.
SELECT trace($$SELECT id FROM picks WHERE item NOT IN (SELECT d FROM digits)$$);
SELECT trace($$SELECT id FROM picks WHERE customer NOT IN (SELECT tag FROM words)$$);
SELECT count(*) FROM digits WHERE d NOT IN (SELECT item FROM picks);
SELECT count(*) FROM digits WHERE d NOT IN (SELECT item FROM picks WHERE id < 7);

-- On a column that is no key, the values become a filter.
SELECT trace($$SELECT id, n FROM picks JOIN numbers ON square = id$$);

-- The outer side may be a foreign table, or another such join.
SELECT trace($$SELECT order_id, square FROM orders JOIN numbers ON n = order_id
    WHERE customer_id = 'c07' AND order_id < 4$$);
SELECT trace($$SELECT id, amount, square FROM picks
    LEFT JOIN orders ON (customer_id, order_id) = (customer, item) LEFT JOIN numbers ON n = order_id + 1$$);

-- Its regions need not take turns for an order that no join uses.
SELECT trace($$SELECT order_id, square FROM orders JOIN numbers ON n = order_id WHERE amount = 7$$);

-- A subquery on the outer side is a value like any other: for a key, and for a cell beside one.
SELECT trace($$SELECT id, square FROM picks
    JOIN numbers ON n = (SELECT max(i) FROM many WHERE i < id * 10)$$);
SELECT trace($$SELECT id, amount FROM picks JOIN orders ON customer_id = customer
    WHERE amount = (SELECT min(amount) FROM orders WHERE customer_id = customer)$$);

-- Under LIMIT the first batch is small; more follow if it is not enough.
SELECT trace($$SELECT square - i * i FROM many JOIN numbers ON n = i LIMIT 3$$);
SELECT trace($$SELECT square - n * n FROM many JOIN numbers ON n = 1020 - i LIMIT 3$$);

-- An outer side that outgrows work_mem takes several batches.
BEGIN;
SET LOCAL work_mem = '64kB';
SET LOCAL hash_mem_multiplier = 1;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_nestloop = off;
SELECT trace($$SELECT count(*), sum(square) FROM generate_series(1, 5000) i JOIN numbers ON n = i - 4000$$);
COMMIT;

-- Rescans, with a parameter on the outer side and on the inner
SELECT trace($$SELECT k, (SELECT sum(square) FROM picks JOIN numbers ON n = id + k) FROM generate_series(0, 2) k$$);
SELECT trace($$SELECT k, (SELECT sum(amount) FROM picks JOIN orders ON customer_id = customer AND order_id = k)
    FROM generate_series(0, 2) k$$);

-- A range for each outer row needs a parameterized scan; so does any join without batching.
SELECT trace($$SELECT id, n FROM picks JOIN numbers ON n BETWEEN id * 100 AND id * 100 + 1 WHERE id < 3$$);
SELECT trace($$SELECT id, o.* FROM picks, LATERAL (
    SELECT order_id FROM orders WHERE customer_id = customer ORDER BY order_id DESC LIMIT 1) o$$);
SET phx_fdw.enable_batched_join = off;
SELECT trace($$SELECT id, amount FROM picks LEFT JOIN orders ON (customer_id, order_id) = (customer, item)$$);
RESET phx_fdw.enable_batched_join;

-- UPDATE and DELETE, of the foreign table and of the local one; later joins see the writes.
BEGIN;
SELECT outline(explained($$UPDATE numbers SET square = -id FROM picks WHERE n = id * 10$$));
SELECT plan($$UPDATE numbers SET square = -id FROM picks WHERE n = id * 10$$);
SELECT outline(explained($$DELETE FROM numbers USING picks WHERE n = item * 10$$));
SELECT plan($$DELETE FROM numbers USING picks WHERE n = item * 10$$);
INSERT INTO numbers VALUES (1010, 0);
SELECT trace($$SELECT id, square FROM picks LEFT JOIN numbers ON n = id * 10 + id / 7 * 940$$);
SELECT count(*) FROM numbers;
SELECT plan($$UPDATE picks SET item = amount FROM orders WHERE (customer_id, order_id) = (customer, item)$$);
SELECT plan($$DELETE FROM picks USING orders WHERE (customer_id, order_id) = (customer, item)$$);
SELECT array_agg((id, item) ORDER BY id) FROM picks;
ROLLBACK;

-- A function sees no row that a security barrier hides.
CREATE FUNCTION spy(status text) RETURNS boolean LANGUAGE plpgsql COST 0.0001 AS $$
BEGIN
    ASSERT status = 'open', 'saw a hidden row';
    RETURN true;
END $$;
CREATE VIEW open_orders WITH (security_barrier) AS SELECT * FROM orders WHERE status = 'open';
SELECT trace($$SELECT id, amount FROM picks
    JOIN open_orders ON (customer_id, order_id) = (customer, item) WHERE spy(status)$$);
CREATE VIEW open_picks WITH (security_barrier) AS
    SELECT id, status FROM picks JOIN orders ON (customer_id, order_id) = (customer, item)
    WHERE lower(status) = 'open';
SELECT trace($$SELECT id FROM open_picks WHERE spy(status)$$);

-- A tenant's joins, sums and order stay among its own rows.
CREATE USER MAPPING FOR CURRENT_USER SERVER hbase OPTIONS (tenant_id 'ac');
IMPORT FOREIGN SCHEMA t_tenants LIMIT TO (notes, salted) FROM SERVER hbase INTO public;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_nestloop = off;
SELECT trace($$SELECT p.id, body FROM picks p JOIN notes USING (id)$$);
SELECT trace($$SELECT p.id, body FROM picks p JOIN salted USING (id)$$);
SELECT trace($$SELECT v, id FROM (VALUES ('ac one'), ('acme one')) l (v) JOIN notes ON body = v$$);
SELECT trace($$SELECT count(*), max(body) FROM salted$$);
SELECT trace($$SELECT * FROM notes ORDER BY id DESC LIMIT 1$$);
