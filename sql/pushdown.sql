\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA t_keys FROM SERVER hbase INTO public;
CREATE VIEW o AS SELECT customer_id AS c, order_id AS n FROM orders;

-- Comparisons. There are 50 customers, c00 to c49, with orders 1 to 20 each.
SELECT probe($$SELECT * FROM orders WHERE customer_id = 'c07' AND order_id = 3$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c07' AND n = 21$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c07'$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c07' AND n < 3$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c07' AND n <= 3$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c07' AND n > 18$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c07' AND 18 <= n$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c07' AND n <> 2 AND n < 4$$);
-- This one crosses a border between regions.
SELECT probe($$SELECT * FROM o WHERE c BETWEEN 'c09' AND 'c10'$$);
SELECT probe($$SELECT * FROM o WHERE c > 'c20' AND c < 'c10'$$);

-- Lists
SELECT probe($$SELECT * FROM o WHERE c IN ('c45', 'c01', 'c45', 'zz') AND n IN (2, 1)$$);
SELECT probe($$SELECT * FROM o WHERE c = ANY ('{c01, NULL}') AND n > ALL ('{3, 18}')$$);
SELECT probe($$SELECT * FROM o WHERE c = ANY ('{}')$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c01' AND n NOT IN (1, 3) AND n < 5$$);
SELECT probe($$SELECT * FROM o WHERE c = 'c01' AND n NOT IN (1, NULL)$$);

-- Row comparisons
SELECT probe($$SELECT * FROM o WHERE (c, n) > ('c48', 18) AND (c, n) <= ('c49', 2)$$);
SELECT probe($$SELECT * FROM o WHERE (c, n) IN (('c01', 2), ('c30', 4))$$);
SELECT probe($$SELECT * FROM o WHERE (c, n) >= ('c48', NULL)$$);

-- AND, OR and NOT
SELECT probe($$SELECT * FROM o WHERE c = 'c01' AND (n < 2 OR n > 19) OR c = 'c30' AND n = 5$$);
SELECT probe($$SELECT * FROM o WHERE NOT (c <> 'c01' OR n BETWEEN 2 AND 19)$$);
SELECT probe($$SELECT * FROM o WHERE c < 'c02' OR c BETWEEN 'c01' AND 'c02'$$);

-- What the ranges cannot express is left to a filter.
SELECT probe($$SELECT order_id FROM orders WHERE customer_id = 'c01' AND status = 'open'$$);
SELECT probe($$SELECT * FROM o WHERE c >= 'c48' AND n = 1$$);
SELECT probe($$SELECT order_id FROM orders WHERE customer_id = 'c01' AND amount = 5
                                              OR customer_id = 'c02' AND order_id = 2$$);

-- NULL parts and prefixes, on a descending part whose values are prefixes of each other
SELECT probe($$SELECT * FROM words WHERE word IS NULL$$);
SELECT probe($$SELECT * FROM words WHERE word IS NOT NULL$$);
SELECT probe($$SELECT * FROM words WHERE word = 'a' AND tag IS NULL$$);
SELECT probe($$SELECT * FROM words WHERE word = 'a' AND tag IS NOT NULL$$);
SELECT probe($$SELECT * FROM words WHERE word = ''$$);
SELECT probe($$SELECT * FROM words WHERE word <= 'ab'$$);
SELECT probe($$SELECT * FROM words WHERE word > 'ab'$$);
SELECT probe($$SELECT * FROM words WHERE word LIKE 'ab%'$$);
SELECT probe($$SELECT * FROM words WHERE word LIKE 'a\%%'$$);
SELECT probe($$SELECT * FROM words WHERE word LIKE 'a_c'$$);
SELECT probe($$SELECT * FROM words WHERE word NOT LIKE 'a%'$$);
SELECT probe($$SELECT * FROM words WHERE starts_with(word, 'é') OR word ^@ 'b'$$);

-- A descending part in the middle
SELECT probe($$SELECT * FROM cube3 WHERE x = 1 AND y > 7$$);
SELECT probe($$SELECT * FROM cube3 WHERE (x, y, z) > (9, 8, 7)$$);

-- Salt
SELECT probe($$SELECT * FROM numbers WHERE n = 12$$);
SELECT probe($$SELECT n FROM numbers WHERE n IN (1, 2, 3, 5000)$$);
SELECT probe($$SELECT n FROM numbers WHERE n BETWEEN 10 AND 15$$);

-- Across numeric types
SELECT probe($$SELECT n FROM numbers WHERE n = 12::bigint OR n = 13::smallint$$);
SELECT probe($$SELECT n FROM numbers WHERE n > 997 AND n < 5000000000$$);
SELECT probe($$SELECT n FROM numbers WHERE n = 4294967308$$);
SELECT probe($$SELECT n FROM numbers WHERE n > 1.5 AND n <= 3.5$$);
SELECT probe($$SELECT n FROM numbers WHERE n IN (1.0, 2.5)$$);
SELECT probe($$SELECT n FROM numbers WHERE n > 997.5::float8 AND n < 'NaN'::numeric$$);
SELECT probe($$SELECT * FROM prices WHERE sold AND price BETWEEN -2 AND 0.10$$);
SELECT probe($$SELECT * FROM prices WHERE sold IS NOT TRUE$$);

-- char(n) ignores trailing spaces, but text does not.
SELECT probe($$SELECT n FROM events WHERE site = 'ab '$$);
SELECT probe($$SELECT n FROM events WHERE site = 'ab'::text$$);
SELECT probe($$SELECT n FROM events WHERE site = 'ab '::text$$);
SELECT probe($$SELECT n FROM events WHERE site > 'abcde'$$);

-- A date begins at the session's midnight, and a key holds only milliseconds.
SELECT probe($$SELECT n FROM events WHERE site = 'ab' AND seen >= date '2024-02-29'$$);
SET timezone = 'America/New_York';
SELECT probe($$SELECT n FROM events WHERE site = 'ab' AND seen >= date '2024-02-29'$$);
SET timezone = UTC;
SELECT probe($$SELECT n FROM events WHERE site = 'ab' AND seen < '2024-02-28 23:59:59.9995'$$);
SELECT probe($$SELECT n FROM events WHERE site = 'cd' AND seen > '-infinity'$$);
-- Declared as a date, one value stands for a day of keys.
ALTER FOREIGN TABLE events ALTER seen TYPE date;
SELECT probe($$SELECT n FROM events WHERE site = 'ab' AND seen = '2024-02-29'$$);
SELECT probe($$SELECT n FROM events WHERE site = 'ab' AND seen > timestamptz '2024-02-29 06:00'$$);

-- Parameters of a generic plan
SET plan_cache_mode = force_generic_plan;
PREPARE lookup(text, bigint[]) AS SELECT * FROM o WHERE c = $1 AND n = ANY ($2) ORDER BY n;
SELECT plan($$EXECUTE lookup('c03', '{4, 2}')$$);
EXECUTE lookup('c03', '{4, 2}');
EXECUTE lookup('c44', '{20, 21}');
SELECT plan($$EXECUTE lookup(NULL, '{1}')$$);
PREPARE optional(text) AS SELECT count(*) FROM o WHERE $1 IS NULL OR c LIKE $1;
SELECT plan($$EXECUTE optional('c1%')$$);
EXECUTE optional('c1%');
EXECUTE optional('%1');
EXECUTE optional(NULL);

-- Stable expressions and subqueries are computed when the scan starts.
SET regress.customer = 'c05';
SELECT probe($$SELECT * FROM o WHERE c = current_setting('regress.customer') AND n < 3$$);
SELECT probe($$SELECT n FROM numbers WHERE n = (SELECT 6 * 7)$$);
SELECT probe($$SELECT n FROM numbers WHERE n = ANY (ARRAY(SELECT generate_series(1, 3)))$$);

-- The setting applies to plans that were made before it changed, too.
SET phx_fdw.pushdown = off;
SELECT probe($$SELECT * FROM o WHERE c = 'c07' AND n = 3$$);
SELECT plan($$EXECUTE lookup('c03', '{4, 2}')$$, 'ANALYZE');
EXECUTE lookup('c03', '{4, 2}');
RESET phx_fdw.pushdown;
SELECT plan($$EXECUTE lookup('c03', '{4, 2}')$$, 'ANALYZE');
RESET plan_cache_mode;

-- Each rescan has its own ranges, also after one that was left unfinished.
CREATE TABLE wanted (id int PRIMARY KEY, customer text);
INSERT INTO wanted VALUES (1, 'c01'), (2, NULL), (3, 'c30'), (4, 'zz');
SELECT probe($$SELECT id, (SELECT n FROM o WHERE c = customer AND n = id) FROM wanted$$);
SELECT probe($$SELECT id, s FROM wanted,
               LATERAL (SELECT sum(n) FROM o WHERE c = customer AND n <= id) l (s)$$);
SELECT id, (SELECT c FROM o WHERE c = customer LIMIT 1) FROM wanted ORDER BY id;

-- A security barrier lets leakproof comparisons through, and shows a function only its own rows.
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM o WHERE c = 'c07' AND n < 4;
CREATE FUNCTION peek(text, int) RETURNS boolean LANGUAGE plpgsql COST 0.001
    AS $$BEGIN RAISE INFO 'saw %, %', $1, $2; RETURN true; END$$;
SELECT probe($$SELECT * FROM guarded WHERE n = 2$$);
SELECT count(*) FROM guarded WHERE peek(c, n);

-- A partition, with its columns in another order than its parent's
CREATE TABLE all_numbers (square bigint, n int NOT NULL) PARTITION BY RANGE (n);
CREATE TABLE recent PARTITION OF all_numbers FOR VALUES FROM (1000) TO (2000);
ALTER TABLE all_numbers ATTACH PARTITION numbers FOR VALUES FROM (0) TO (1000);
INSERT INTO all_numbers VALUES (1000000, 1000);
SELECT probe($$SELECT tableoid::regclass::text, a FROM all_numbers a WHERE n BETWEEN 998 AND 1001$$);
SELECT probe($$SELECT * FROM all_numbers WHERE n = 1000$$);

-- Locking or updating a joined local table carries whole foreign rows along.
SELECT probe($$SELECT id, amount FROM wanted JOIN orders ON customer_id = customer
               WHERE customer_id = 'c30' AND order_id = 1 FOR UPDATE OF wanted$$);
UPDATE wanted SET customer = status FROM orders
    WHERE customer_id = 'c01' AND order_id = id AND id < 2 RETURNING wanted.*, amount;
