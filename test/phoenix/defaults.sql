-- Phoenix undoes backslash escapes in a default twice: here, and when it reads its catalog.
CREATE TABLE t_defaults.each_type (
    id INTEGER PRIMARY KEY,
    word VARCHAR DEFAULT 'it''s', slash VARCHAR DEFAULT 'a\\\\b', padded CHAR(4) DEFAULT 'ab',
    joined VARCHAR DEFAULT 'a' || 'b', nothing VARCHAR DEFAULT NULL,
    tiny TINYINT DEFAULT -128, small SMALLINT DEFAULT 300, medium INTEGER DEFAULT 2 * 3 + 1,
    big BIGINT DEFAULT -9223372036854775807, ubig UNSIGNED_LONG DEFAULT 9223372036854775807,
    single FLOAT DEFAULT 0.1, twice DOUBLE DEFAULT -1.5E10, price DECIMAL(8,2) DEFAULT 1.5,
    exact DECIMAL DEFAULT 12345678901234567890.5,
    d DATE DEFAULT DATE '2001-02-03 04:05:06.789', t TIME DEFAULT TIME '1970-01-01 10:20:30',
    ts TIMESTAMP DEFAULT TIMESTAMP '2001-02-03 04:05:06.789',
    parsed DATE DEFAULT TO_DATE('1969-07-20'), flag BOOLEAN DEFAULT true,
    fixed BINARY(3) DEFAULT 'ab', blob VARBINARY DEFAULT X'00ff',
    ints INTEGER ARRAY DEFAULT ARRAY[1, -2], words VARCHAR ARRAY DEFAULT ARRAY['a', 'b']);
UPSERT INTO t_defaults.each_type (id) VALUES (1);

-- In each storage scheme: a value left out, a value given, and a NULL given.
CREATE TABLE t_defaults.cells (
    id INTEGER NOT NULL, part INTEGER NOT NULL DEFAULT 9, n INTEGER DEFAULT 5, x.s VARCHAR DEFAULT 'x',
    CONSTRAINT pk PRIMARY KEY (id, part));
UPSERT INTO t_defaults.cells (id) VALUES (1);
UPSERT INTO t_defaults.cells VALUES (2, 0, 0, 'given');
UPSERT INTO t_defaults.cells VALUES (3, 0, NULL, NULL);
ALTER TABLE t_defaults.cells ADD later INTEGER DEFAULT 7;
CREATE VIEW t_defaults.fives (own VARCHAR DEFAULT 'own') AS SELECT * FROM t_defaults.cells WHERE n = 5;

CREATE IMMUTABLE TABLE t_defaults.packed (
    id INTEGER PRIMARY KEY, n INTEGER DEFAULT 5, s VARCHAR DEFAULT 'x', other INTEGER);
UPSERT INTO t_defaults.packed (id) VALUES (1);
UPSERT INTO t_defaults.packed VALUES (2, 0, 'given', 1);
UPSERT INTO t_defaults.packed VALUES (3, NULL, NULL, 1);
UPSERT INTO t_defaults.packed (id, other) VALUES (4, 1);

CREATE VIEW t_defaults_odd.reversed (odd VARCHAR DEFAULT REVERSE('abc'))
    AS SELECT * FROM t_defaults.cells;
CREATE VIEW t_defaults_fine.fraction (fine DECIMAL(8,2) DEFAULT 1.239)
    AS SELECT * FROM t_defaults.cells;
