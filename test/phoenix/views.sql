CREATE TABLE t_views.base (
    id INTEGER PRIMARY KEY, n INTEGER, s VARCHAR, c CHAR(4), f FLOAT, g DOUBLE, price DECIMAL(8,2),
    d DATE, ts TIMESTAMP, flag BOOLEAN, bin VARBINARY, "Mixed" VARCHAR, a.v INTEGER, b.v INTEGER,
    state VARCHAR DEFAULT 'new');
UPSERT INTO t_views.base VALUES (1, 1, 'apple', 'ab', 0.1, 0.1, 1.50,
    '2001-02-03 00:00:00', '2001-02-03 04:05:06.789', true, X'00ff', 'x', 1, 2, 'old');
UPSERT INTO t_views.base VALUES (2, -7, 'it''s', 'abcd', 1.5, -2.5, -0.25,
    '2001-02-03 12:00:00', '2001-02-03 04:05:06.789001', false, X'6162', 'y', 2, 1, 'new');
UPSERT INTO t_views.base (id, n, s, c, f, price, d) VALUES (3, 10, 'a\\b', 'b', -3.5, 100, '2999-01-01');
UPSERT INTO t_views.base (id, n, s, d) VALUES (4, 2147483647, 'Straße', '1969-12-31');
UPSERT INTO t_views.base (id, n, s) VALUES (5, 7, 'a%');
UPSERT INTO t_views.base (id) VALUES (6);

CREATE VIEW t_views.all_rows AS SELECT * FROM t_views.base;
CREATE VIEW t_views.eq AS SELECT * FROM t_views.base WHERE n = 10;
CREATE VIEW t_views.ne AS SELECT * FROM t_views.base WHERE n != 10;
CREATE VIEW t_views.negative AS SELECT * FROM t_views.base WHERE n < -1;
CREATE VIEW t_views.in_list AS SELECT * FROM t_views.base WHERE n IN (1, -7, 99);
CREATE VIEW t_views.in_null AS SELECT * FROM t_views.base WHERE n NOT IN (1, NULL);
CREATE VIEW t_views.in_not AS SELECT * FROM t_views.base WHERE s NOT IN ('apple', 'a%');
CREATE VIEW t_views.between_in AS SELECT * FROM t_views.base WHERE n BETWEEN 1 AND 10;
CREATE VIEW t_views.between_not AS SELECT * FROM t_views.base WHERE n NOT BETWEEN 1 AND 10;
CREATE VIEW t_views.null_is AS SELECT * FROM t_views.base WHERE c IS NULL;
CREATE VIEW t_views.null_not AS SELECT * FROM t_views.base WHERE c IS NOT NULL;
CREATE VIEW t_views.not_and AS SELECT * FROM t_views.base WHERE NOT (n > 0 AND c = 'ab');
CREATE VIEW t_views.and_or AS SELECT * FROM t_views.base WHERE (n = 1 OR n = 10) AND c = 'b' OR id = 6;
CREATE VIEW t_views.like_prefix AS SELECT * FROM t_views.base WHERE s LIKE 'a%';
CREATE VIEW t_views.like_one AS SELECT * FROM t_views.base WHERE s LIKE 'a_';
CREATE VIEW t_views.like_not AS SELECT * FROM t_views.base WHERE s NOT LIKE '%e';
CREATE VIEW t_views.like_escape AS SELECT * FROM t_views.base WHERE s LIKE '_\\%';
CREATE VIEW t_views.math_sum AS SELECT * FROM t_views.base WHERE n + 1 > 10;
CREATE VIEW t_views.math_nested AS SELECT * FROM t_views.base WHERE (n - 3) * -2 = 20;
CREATE VIEW t_views.math_divide AS SELECT * FROM t_views.base WHERE n / 2 = -3;
CREATE VIEW t_views.math_modulo AS SELECT * FROM t_views.base WHERE n % 2 = -1;
CREATE VIEW t_views.math_minus AS SELECT * FROM t_views.base WHERE n - (id - 1) = 8;
CREATE VIEW t_views.math_decimal AS SELECT * FROM t_views.base WHERE price * 2 = 3;
CREATE VIEW t_views.text_quote AS SELECT * FROM t_views.base WHERE s = 'it''s';
CREATE VIEW t_views.text_backslash AS SELECT * FROM t_views.base WHERE s = 'a\\b';
CREATE VIEW t_views.text_backslashes AS SELECT * FROM t_views.base WHERE s = 'a\\\\b';
CREATE VIEW t_views.text_order AS SELECT * FROM t_views.base WHERE s < 'a';
CREATE VIEW t_views.text_keyword AS SELECT * FROM t_views.base WHERE s != ' WHERE x OR ';
CREATE VIEW t_views.char_eq AS SELECT * FROM t_views.base WHERE c = 'ab';
CREATE VIEW t_views.char_order AS SELECT * FROM t_views.base WHERE c > 'ab';
CREATE VIEW t_views.char_in AS SELECT * FROM t_views.base WHERE c IN ('b', 'abcd');
CREATE VIEW t_views.char_like_whole AS SELECT * FROM t_views.base WHERE c LIKE 'ab';
CREATE VIEW t_views.char_like AS SELECT * FROM t_views.base WHERE c LIKE '%b';
CREATE VIEW t_views.float_eq AS SELECT * FROM t_views.base WHERE f = 0.1;
CREATE VIEW t_views.float_order AS SELECT * FROM t_views.base WHERE f > 0.1;
CREATE VIEW t_views.double_eq AS SELECT * FROM t_views.base WHERE g = 0.1;
CREATE VIEW t_views.double_negative AS SELECT * FROM t_views.base WHERE g < -1.5E0;
CREATE VIEW t_views.decimal_eq AS SELECT * FROM t_views.base WHERE price = -0.25;
CREATE VIEW t_views.date_literal AS SELECT * FROM t_views.base WHERE d = DATE '2001-02-03';
CREATE VIEW t_views.date_function AS SELECT * FROM t_views.base WHERE d > TO_DATE('2001-02-03 06:00:00');
CREATE VIEW t_views.date_recent AS SELECT * FROM t_views.base WHERE d > CURRENT_DATE() - 30;
CREATE VIEW t_views.date_sum AS SELECT * FROM t_views.base WHERE d + 0.5 = DATE '2001-02-03 12:00:00';
CREATE VIEW t_views.date_micros AS SELECT * FROM t_views.base WHERE ts > TIMESTAMP '2001-02-03 04:05:06.789';
CREATE VIEW t_views.fn_upper AS SELECT * FROM t_views.base WHERE UPPER(s) = 'STRASSE';
CREATE VIEW t_views.fn_lower AS SELECT * FROM t_views.base WHERE LOWER(s) LIKE 's%';
CREATE VIEW t_views.fn_substr AS SELECT * FROM t_views.base WHERE SUBSTR(s, 2, 2) = 'pp';
CREATE VIEW t_views.fn_substr_empty AS SELECT * FROM t_views.base WHERE SUBSTR(s, 3) IS NULL;
CREATE VIEW t_views.fn_length AS SELECT * FROM t_views.base WHERE LENGTH(s) = 6;
CREATE VIEW t_views.fn_length_char AS SELECT * FROM t_views.base WHERE LENGTH(c) = 4;
CREATE VIEW t_views.fn_substr_char AS SELECT * FROM t_views.base WHERE SUBSTR(c, 3) IS NULL;
CREATE VIEW t_views.fn_coalesce AS SELECT * FROM t_views.base WHERE COALESCE(n, 0) = 0;
CREATE VIEW t_views.fn_abs AS SELECT * FROM t_views.base WHERE ABS(n) = 7;
CREATE VIEW t_views.name_family AS SELECT * FROM t_views.base WHERE b.v = 1;
CREATE VIEW t_views.name_families AS SELECT * FROM t_views.base WHERE a.v < b.v;
CREATE VIEW t_views.name_quoted AS SELECT * FROM t_views.base WHERE "Mixed" = 'x';
CREATE VIEW t_views.bool_bare AS SELECT * FROM t_views.base WHERE flag;
CREATE VIEW t_views.bool_not AS SELECT * FROM t_views.base WHERE NOT flag;
CREATE VIEW t_views.bool_eq AS SELECT * FROM t_views.base WHERE flag = false;
CREATE VIEW t_views.binary_eq AS SELECT * FROM t_views.base WHERE bin = X'00ff';
CREATE VIEW t_views.binary_string AS SELECT * FROM t_views.base WHERE bin = 'ab';
CREATE VIEW t_views.default_eq AS SELECT * FROM t_views.base WHERE state = 'new';
CREATE VIEW t_views.key_range AS SELECT * FROM t_views.base WHERE id > 4;

-- Three levels, of which two add a column.
CREATE TABLE t_views_tree.things (
    kind CHAR(1) NOT NULL, id INTEGER NOT NULL, name VARCHAR, CONSTRAINT pk PRIMARY KEY (kind, id));
CREATE VIEW t_views_tree.animals (legs INTEGER) AS SELECT * FROM t_views_tree.things WHERE kind = 'a';
CREATE VIEW t_views_tree.birds (song VARCHAR) AS SELECT * FROM t_views_tree.animals WHERE legs = 2;
CREATE VIEW t_views_tree.singers AS SELECT * FROM t_views_tree.birds WHERE song IS NOT NULL;
CREATE VIEW t_views_tree.all_birds AS SELECT * FROM t_views_tree.birds;
CREATE VIEW t_views_tree.plants (height DOUBLE) AS SELECT * FROM t_views_tree.things WHERE kind = 'p';
UPSERT INTO t_views_tree.animals (id, name, legs) VALUES (1, 'cat', 4);
UPSERT INTO t_views_tree.birds (id, name, song) VALUES (2, 'lark', 'trill');
UPSERT INTO t_views_tree.birds (id, name) VALUES (3, 'emu');
UPSERT INTO t_views_tree.plants (id, name, height) VALUES (1, 'oak', 20.5);

-- A table that Phoenix did not write has no empty cells. Row c has no cell that the view names.
-- Phoenix allows views on a mapped view only if the table has the family 0.
\hbase create T_VIEWS_RAW.MAPPED f g 0
\hbase put T_VIEWS_RAW.MAPPED 61 f 73 6f6e65 now 61 g 6e 00000001 now
\hbase put T_VIEWS_RAW.MAPPED 62 g 6e 00000002 now
\hbase put T_VIEWS_RAW.MAPPED 63 f 78 7468726565 now
CREATE VIEW t_views_raw.mapped (k VARCHAR PRIMARY KEY, "f"."s" VARCHAR, "g"."n" UNSIGNED_INT);
-- Do not give this one a PRIMARY KEY: Phoenix 5.2.1's driver would loop for ever.
CREATE VIEW t_views_raw.filtered AS SELECT * FROM t_views_raw.mapped WHERE "g"."n" > 1;

CREATE VIEW t_views_odd.fn AS SELECT * FROM t_views.base WHERE REVERSE(s) = 'elppa';
CREATE VIEW t_views_odd.from_end AS SELECT * FROM t_views.base WHERE SUBSTR(s, -1) = 'e';
CREATE VIEW t_views_odd.quotient AS SELECT * FROM t_views.base WHERE price / 3 = 0.5;
