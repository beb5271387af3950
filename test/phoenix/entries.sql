-- The same table and covering index, under each way that Phoenix keeps one.
CREATE TABLE t_entries.mutable (id INTEGER PRIMARY KEY, v VARCHAR, c INTEGER, d INTEGER);
CREATE INDEX mutable_v ON t_entries.mutable (v) INCLUDE (c, d);
CREATE IMMUTABLE TABLE t_entries.cells (id INTEGER PRIMARY KEY, v VARCHAR, c INTEGER, d INTEGER)
    IMMUTABLE_STORAGE_SCHEME=ONE_CELL_PER_COLUMN;
CREATE INDEX cells_v ON t_entries.cells (v) INCLUDE (c, d);
CREATE IMMUTABLE TABLE t_entries.packed (id INTEGER PRIMARY KEY, v VARCHAR, c INTEGER, d INTEGER);
CREATE INDEX packed_v ON t_entries.packed (v) INCLUDE (c, d);

CREATE TABLE t_entries.others (id INTEGER PRIMARY KEY, v VARCHAR, c INTEGER, d INTEGER);
CREATE UNCOVERED INDEX others_v ON t_entries.others (v);
CREATE LOCAL INDEX others_d ON t_entries.others (d) INCLUDE (c);
