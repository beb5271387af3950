-- Key shapes that the shop lacks.

-- Descending text whose values are prefixes of each other, and parts that may be NULL.
CREATE TABLE t_keys.words (word VARCHAR, tag VARCHAR, CONSTRAINT pk PRIMARY KEY (word DESC, tag));
UPSERT INTO t_keys.words VALUES (NULL, 'x');
UPSERT INTO t_keys.words VALUES ('a', NULL);
UPSERT INTO t_keys.words VALUES ('a', 'x');
UPSERT INTO t_keys.words VALUES ('a%', 'x');
UPSERT INTO t_keys.words VALUES ('ab', 'x');
UPSERT INTO t_keys.words VALUES ('abc', 'y');
UPSERT INTO t_keys.words VALUES ('b', NULL);
UPSERT INTO t_keys.words VALUES ('é', 'x');

CREATE TABLE t_keys.events (
    site CHAR(4) NOT NULL, seen DATE NOT NULL, n INTEGER,
    CONSTRAINT pk PRIMARY KEY (site, seen DESC)) SALT_BUCKETS=2;
UPSERT INTO t_keys.events VALUES ('ab', '2024-02-28 23:59:59.999', 1);
UPSERT INTO t_keys.events VALUES ('ab', '2024-02-29 00:00:00', 2);
UPSERT INTO t_keys.events VALUES ('ab', '2024-02-29 12:00:00', 3);
UPSERT INTO t_keys.events VALUES ('ab', '2024-03-01 00:00:00', 4);
UPSERT INTO t_keys.events VALUES ('abcd', '2024-02-29 00:00:00', 5);
UPSERT INTO t_keys.events VALUES ('cd', '1969-12-31 23:59:59', 6);

CREATE TABLE t_keys.prices (
    sold BOOLEAN NOT NULL, price DECIMAL NOT NULL, CONSTRAINT pk PRIMARY KEY (sold, price));
UPSERT INTO t_keys.prices VALUES (false, 1);
UPSERT INTO t_keys.prices VALUES (true, -1.5);
UPSERT INTO t_keys.prices VALUES (true, 0);
UPSERT INTO t_keys.prices VALUES (true, 0.1);
UPSERT INTO t_keys.prices VALUES (true, 100);
