-- For the cluster "secure". The user "reader" gets READ on as few tables as will do.
CREATE TABLE t_secured.items (id INTEGER PRIMARY KEY, name VARCHAR, price INTEGER) SPLIT ON (2, 3);
UPSERT INTO t_secured.items VALUES (1, 'anvil', 30);
UPSERT INTO t_secured.items VALUES (2, 'bell', 20);
UPSERT INTO t_secured.items VALUES (3, 'chain', 10);
CREATE INDEX by_name ON t_secured.items (name);
CREATE VIEW t_secured.cheap AS SELECT * FROM t_secured.items WHERE price = 10;
CREATE TABLE t_secured.notes (id INTEGER PRIMARY KEY, title VARCHAR, body VARCHAR);
\hbase grant SYSTEM.CATALOG reader R
\hbase grant SYSTEM.CHILD_LINK reader R
\hbase grant T_SECURED.ITEMS reader R
\hbase grant T_SECURED.BY_NAME reader R
\hbase grant T_SECURED.NOTES reader R
\hbase grant SYSTEM.CATALOG stranger R
