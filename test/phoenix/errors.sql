-- Row ('good', 1) is sound. Each row ('bad', n) has one cell that another program spoiled.
CREATE TABLE t_errors.damaged (
    name VARCHAR NOT NULL, id INTEGER NOT NULL,
    n INTEGER, price DECIMAL, word VARCHAR, ints INTEGER ARRAY, words VARCHAR ARRAY, flag BOOLEAN,
    a.v INTEGER, b.v INTEGER, CONSTRAINT pk PRIMARY KEY (name, id)) COLUMN_ENCODED_BYTES=0;
UPSERT INTO t_errors.damaged VALUES ('good', 1, 1, 1.5, 'one', ARRAY[1], ARRAY['a'], true, 1, 2);
UPSERT INTO t_errors.damaged (name, id) VALUES ('bad', 1);
UPSERT INTO t_errors.damaged (name, id) VALUES ('bad', 2);
UPSERT INTO t_errors.damaged (name, id) VALUES ('bad', 3);
UPSERT INTO t_errors.damaged (name, id) VALUES ('bad', 4);
UPSERT INTO t_errors.damaged (name, id) VALUES ('bad', 5);
UPSERT INTO t_errors.damaged (name, id) VALUES ('bad', 6);
UPSERT INTO t_errors.damaged (name, id) VALUES ('bad', 7);
\hbase put T_ERRORS.DAMAGED 6261640080000001 0 4e 3432 now
\hbase put T_ERRORS.DAMAGED 6261640080000002 0 5052494345 c1ff now
\hbase put T_ERRORS.DAMAGED 6261640080000003 0 574f5244 61ff now
\hbase put T_ERRORS.DAMAGED 6261640080000004 0 574f5244 610062 now
\hbase put T_ERRORS.DAMAGED 6261640080000005 0 494e5453 8000000180 now
\hbase put T_ERRORS.DAMAGED 6261640080000006 0 574f524453 612c62 now
\hbase put T_ERRORS.DAMAGED 6261640080000007 0 464c4147 74727565 now
-- A key that ends in the middle of its INTEGER.
\hbase put T_ERRORS.DAMAGED 637574008000 0 5f30 78 now

-- The one cell that holds all columns is spoiled in row 2.
CREATE IMMUTABLE TABLE t_errors.packed (id INTEGER PRIMARY KEY, n INTEGER);
UPSERT INTO t_errors.packed VALUES (1, 1);
CREATE INDEX by_n ON t_errors.packed (n);
\hbase put T_ERRORS.PACKED 80000002 0 00000000 78 now 80000002 0 31 6a756e6b now
