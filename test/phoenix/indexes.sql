CREATE TABLE t_indexes.packed (id INTEGER PRIMARY KEY, v VARCHAR, b.n INTEGER) IMMUTABLE_ROWS=true;
CREATE INDEX large ON t_indexes.packed (UPPER(v)) WHERE n > 2;

-- Indexes whose text we cannot send exactly.
CREATE TABLE t_indexes.reversed (id INTEGER PRIMARY KEY, v VARCHAR);
CREATE LOCAL INDEX backwards ON t_indexes.reversed (REVERSE(v));
CREATE TABLE t_indexes.rounded (id INTEGER PRIMARY KEY, n INTEGER);
CREATE INDEX halves ON t_indexes.rounded (n) WHERE n > 1.5;

CREATE TABLE t_indexes.stamped (
    at DATE NOT NULL, id INTEGER NOT NULL, v VARCHAR,
    CONSTRAINT pk PRIMARY KEY (at ROW_TIMESTAMP, id)) IMMUTABLE_ROWS=true;
CREATE LOCAL INDEX by_stamp ON t_indexes.stamped (v);

CREATE TABLE t_indexes.transformed (id INTEGER PRIMARY KEY, v VARCHAR) COLUMN_ENCODED_BYTES=0;
ALTER TABLE t_indexes.transformed SET COLUMN_ENCODED_BYTES=2;

-- Only a grandchild has an index.
CREATE TABLE t_indexes.animals (
    kind INTEGER NOT NULL, id INTEGER NOT NULL, v VARCHAR, CONSTRAINT pk PRIMARY KEY (kind, id));
CREATE VIEW t_indexes.cats AS SELECT * FROM t_indexes.animals WHERE kind = 1;
CREATE VIEW t_indexes.kittens (toy VARCHAR) AS SELECT * FROM t_indexes.cats;
CREATE LOCAL INDEX by_toy ON t_indexes.kittens (toy);
CREATE VIEW t_indexes.dogs AS SELECT * FROM t_indexes.animals WHERE kind = 2;
CREATE VIEW t_indexes.named AS SELECT * FROM t_indexes.animals WHERE v = 'named';

CREATE TABLE t_indexes.notes (
    tenant VARCHAR NOT NULL, id INTEGER NOT NULL, v VARCHAR,
    CONSTRAINT pk PRIMARY KEY (tenant, id)) MULTI_TENANT=true;
\tenant acme
CREATE VIEW t_indexes.mine AS SELECT * FROM t_indexes.notes;
CREATE LOCAL INDEX by_note ON t_indexes.mine (v);
