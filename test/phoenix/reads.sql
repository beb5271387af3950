-- Two regions. Row 8 has no values, and the sums of "big" and "huge" outgrow their types.
CREATE TABLE t_reads.sales (
    id INTEGER PRIMARY KEY, region VARCHAR, kind CHAR(4), small SMALLINT, qty INTEGER, big BIGINT,
    price DECIMAL(8,2), huge DECIMAL(38,0), exact DECIMAL, ratio DOUBLE, g.sold DATE, g.paid BOOLEAN)
    SPLIT ON (5);
UPSERT INTO t_reads.sales VALUES (1, 'north', 'a', 32767, 2147483647, 9223372036854775807,
    1.50, 99999999999999999999999999999999999999, 1.5, 0.5, '2024-01-01', true);
UPSERT INTO t_reads.sales VALUES (2, 'north', 'b', 32767, 2147483647, 9223372036854775807,
    2.50, 99999999999999999999999999999999999999, 0.25, 0.25, '2024-01-02', false);
UPSERT INTO t_reads.sales VALUES (3, 'South', 'a', 1, 3, 3, 10.00, 3, 3, -1.5, '1969-12-31', true);
UPSERT INTO t_reads.sales VALUES (4, NULL, 'b', -4, -4, -4, -0.25, 4, 4, 4, '2024-01-04', NULL);
UPSERT INTO t_reads.sales VALUES (5, 'north', NULL, 5, 5, 5, 6.00, 5, 5, 8, NULL, true);
UPSERT INTO t_reads.sales VALUES (6, 'South', 'a', 6, 3, 6, NULL, 6, 6, 16, '2024-01-06', false);
UPSERT INTO t_reads.sales VALUES (7, 'east', 'abcd', NULL, NULL, 7, 7.75, 7, 7, 32, '2024-01-07', true);
UPSERT INTO t_reads.sales (id) VALUES (8);

-- HBase has a tab before the spaces that pad a CHAR; PostgreSQL ignores those.
CREATE TABLE t_reads.codes (code CHAR(3) NOT NULL, n INTEGER NOT NULL, CONSTRAINT pk PRIMARY KEY (code, n));
UPSERT INTO t_reads.codes VALUES ('B', 1);
UPSERT INTO t_reads.codes VALUES ('a', 2);
UPSERT INTO t_reads.codes VALUES ('a', 3);
UPSERT INTO t_reads.codes VALUES ('a\t', 4);
UPSERT INTO t_reads.codes VALUES ('a b', 5);
UPSERT INTO t_reads.codes VALUES ('b', 6);
