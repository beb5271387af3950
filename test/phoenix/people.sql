-- 1,000 people in two regions, with an index of each kind. Every hundredth has no city.
CREATE TABLE t_people.people (
    id INTEGER PRIMARY KEY, city VARCHAR, score INTEGER, email VARCHAR, age INTEGER, name VARCHAR)
    SPLIT ON (500);
CREATE INDEX by_city ON t_people.people (city) INCLUDE (score);
CREATE UNCOVERED INDEX by_email ON t_people.people (email);
CREATE LOCAL INDEX by_age ON t_people.people (age);

UPSERT INTO t_people.people (id) VALUES (0);
UPSERT INTO t_people.people (id) SELECT id + 1 FROM t_people.people WHERE id < 1;
UPSERT INTO t_people.people (id) SELECT id + 2 FROM t_people.people WHERE id < 2;
UPSERT INTO t_people.people (id) SELECT id + 4 FROM t_people.people WHERE id < 4;
UPSERT INTO t_people.people (id) SELECT id + 8 FROM t_people.people WHERE id < 8;
UPSERT INTO t_people.people (id) SELECT id + 16 FROM t_people.people WHERE id < 16;
UPSERT INTO t_people.people (id) SELECT id + 32 FROM t_people.people WHERE id < 32;
UPSERT INTO t_people.people (id) SELECT id + 64 FROM t_people.people WHERE id < 64;
UPSERT INTO t_people.people (id) SELECT id + 128 FROM t_people.people WHERE id < 128;
UPSERT INTO t_people.people (id) SELECT id + 256 FROM t_people.people WHERE id < 256;
UPSERT INTO t_people.people (id) SELECT id + 512 FROM t_people.people WHERE id < 488;
-- LIMIT keeps Phoenix to one thread, as in shop.sql.
UPSERT INTO t_people.people
    SELECT id, CASE WHEN id % 100 > 0 THEN 'city' || LPAD(TO_CHAR(id % 250, '0'), 3, '0') END, id * 2,
           'u' || LPAD(TO_CHAR(999 - id, '0'), 3, '0') || '@example.org', CAST(id % 200 AS INTEGER),
           'name' || TO_CHAR(id, '0')
    FROM t_people.people LIMIT 1000;
