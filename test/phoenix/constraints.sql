CREATE TABLE t_constraints.limits (
    id INTEGER PRIMARY KEY, tiny TINYINT, whole UNSIGNED_INT, ratio UNSIGNED_DOUBLE,
    price DECIMAL(5, 2), amount DECIMAL, code CHAR(3), name VARCHAR(5), body VARCHAR,
    digest BINARY(2), blob VARBINARY, made DATE, seen TIMESTAMP, since UNSIGNED_DATE,
    counts INTEGER ARRAY, tags VARCHAR ARRAY);
CREATE TABLE t_constraints.keyed (
    a VARCHAR NOT NULL, b VARBINARY, n INTEGER, CONSTRAINT pk PRIMARY KEY (a, b));

CREATE TABLE t_constraints.preset (
    id INTEGER NOT NULL, part INTEGER NOT NULL DEFAULT 9, n INTEGER DEFAULT 5,
    code CHAR(2) DEFAULT 'zz', CONSTRAINT pk PRIMARY KEY (id, part));
CREATE TABLE t_constraints.blanks (
    id INTEGER PRIMARY KEY, code CHAR(2), digest BINARY(2), n INTEGER) STORE_NULLS=true;
CREATE IMMUTABLE TABLE t_constraints.packed (
    id INTEGER PRIMARY KEY, needed INTEGER NOT NULL, a VARCHAR, g.b VARCHAR);
CREATE IMMUTABLE TABLE t_constraints.frozen (id INTEGER PRIMARY KEY, a VARCHAR, b VARCHAR)
    IMMUTABLE_STORAGE_SCHEME=ONE_CELL_PER_COLUMN;

CREATE TABLE t_constraints.things (
    kind CHAR(1) NOT NULL, id INTEGER NOT NULL, state VARCHAR, n INTEGER,
    CONSTRAINT pk PRIMARY KEY (kind, id));
CREATE VIEW t_constraints.cars (wheels INTEGER) AS
    SELECT * FROM t_constraints.things WHERE kind = 'c';
CREATE VIEW t_constraints.opened AS SELECT * FROM t_constraints.things WHERE state = 'open';
CREATE VIEW t_constraints.large AS SELECT * FROM t_constraints.things WHERE n > 10;
\hbase create T_CONSTRAINTS.MAPPED F
CREATE VIEW t_constraints.mapped (id VARCHAR PRIMARY KEY, f.v VARCHAR);

CREATE TABLE t_constraints.notes (
    tenant VARCHAR NOT NULL, id INTEGER NOT NULL, body VARCHAR,
    CONSTRAINT pk PRIMARY KEY (tenant, id)) MULTI_TENANT=true, SALT_BUCKETS=2;
\tenant ac
CREATE VIEW t_constraints.starred (stars INTEGER) AS SELECT * FROM t_constraints.notes;
