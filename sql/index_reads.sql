\i sql/setup.psql

IMPORT FOREIGN SCHEMA t_people FROM SERVER hbase INTO public;
CREATE TABLE picks (city text, email text, age int);
INSERT INTO picks VALUES
    ('city007', 'u001@example.org', 7), ('city007', 'u900@example.org', 500), ('nowhere', NULL, NULL);
ANALYZE picks;

-- A global index answers alone if it has the columns; otherwise the rows are fetched too.
SELECT trace($$SELECT id, score FROM people WHERE city = 'city007'$$);
SELECT trace($$SELECT id, name FROM people WHERE city = 'city007'$$);
SELECT trace($$SELECT id FROM people WHERE city IN ('city007', 'city249') AND score > 1000$$);
SELECT trace($$SELECT id FROM people WHERE city = 'city007' AND id > 500$$);
SELECT trace($$SELECT id FROM people WHERE city LIKE 'city24%'$$);
SELECT trace($$SELECT id FROM people WHERE city IS NULL$$);
SELECT trace($$SELECT count(*), sum(score) FROM people WHERE city = 'city007'$$);

-- An uncovered index's entries are always checked against their rows.
SELECT trace($$SELECT id FROM people WHERE email = 'u001@example.org'$$);
SELECT trace($$SELECT name FROM people WHERE email BETWEEN 'u001' AND 'u004'$$);

-- A local index is read in each region.
SELECT trace($$SELECT id FROM people WHERE age = 7$$);
SELECT trace($$SELECT name FROM people WHERE age = 7$$);
SELECT trace($$SELECT id FROM people WHERE age > 197 AND age < 199.5$$);

-- The table's own key is better.
SELECT trace($$SELECT name FROM people WHERE id = 7 AND city = 'city007'$$);

-- Order
SELECT trace($$SELECT city, id FROM people ORDER BY city, id LIMIT 3$$);
SELECT trace($$SELECT city, id FROM people ORDER BY city DESC NULLS LAST, id DESC LIMIT 3$$);
SELECT trace($$SELECT city FROM people ORDER BY city DESC LIMIT 11$$);
SELECT trace($$SELECT id FROM people WHERE city = 'city007' ORDER BY id DESC$$);
SELECT trace($$SELECT name FROM people ORDER BY email LIMIT 3$$);
SELECT trace($$SELECT age, id FROM people ORDER BY age, id LIMIT 7$$);
SELECT trace($$SELECT age, id FROM people ORDER BY age DESC, id DESC LIMIT 3$$);
SELECT probe($$SELECT max(city) FROM people$$);

-- Joins
SELECT trace($$SELECT id, score FROM picks JOIN people USING (city)$$);
SELECT trace($$SELECT p.email, name FROM picks p LEFT JOIN people USING (email)$$);
SELECT trace($$SELECT p.age FROM picks p WHERE NOT EXISTS (SELECT FROM people WHERE age = p.age)$$);
SELECT trace($$SELECT (SELECT sum(score) FROM people WHERE city = p.city) FROM picks p$$);

-- Writes find their rows through an index, which knows nothing of them until they are committed.
BEGIN;
SELECT plan($$UPDATE people SET score = NULL WHERE email = 'u992@example.org'$$);
UPDATE people SET city = 'city008', age = 8 WHERE id = 257;
UPDATE people SET city = 'city007', age = 7 WHERE id = 1;
DELETE FROM people WHERE id IN (507, 407, 999);
INSERT INTO people VALUES (2000, 'city007', 1, 'a@example.org', 7), (2001, 'aachen', 2, NULL, -1);
SELECT trace($$SELECT id, score FROM people WHERE city = 'city007'$$);
SELECT trace($$SELECT id FROM people WHERE age = 7$$);
SELECT trace($$SELECT id FROM people WHERE email < 'u002'$$);
SELECT trace($$SELECT city, id FROM people ORDER BY city, id LIMIT 3$$);
SELECT trace($$SELECT id, score FROM picks JOIN people USING (city)$$);
ROLLBACK;

-- A filter costs less than fetching most rows one by one.
ANALYZE people;
SELECT trace($$SELECT name FROM people WHERE email > 'a'$$);
