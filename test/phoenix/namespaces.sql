CREATE SCHEMA IF NOT EXISTS t_namespaces;
CREATE SCHEMA IF NOT EXISTS t_namespaces_empty;

CREATE TABLE t_namespaces.items (id INTEGER PRIMARY KEY, name VARCHAR) SPLIT ON (2);
UPSERT INTO t_namespaces.items VALUES (1, 'one');
UPSERT INTO t_namespaces.items VALUES (2, 'two');
UPSERT INTO t_namespaces.items VALUES (3, 'three');
CREATE VIEW t_namespaces.later AS SELECT * FROM t_namespaces.items WHERE id > 1;

CREATE TABLE t_namespaces_bare (id INTEGER PRIMARY KEY);
UPSERT INTO t_namespaces_bare VALUES (7);

\hbase create T_NAMESPACES:RAW F
\hbase put T_NAMESPACES:RAW 61 F 56 62 now
CREATE VIEW t_namespaces.raw (k VARCHAR PRIMARY KEY, f.v VARCHAR);
