CREATE TABLE t_import.orders (
    customer VARCHAR(20) NOT NULL, placed DATE NOT NULL, line SMALLINT NOT NULL,
    amount DECIMAL(8,2) DEFAULT 1.5, status CHAR(4) DEFAULT 'open', x.tags VARCHAR ARRAY,
    CONSTRAINT pk PRIMARY KEY (customer, placed DESC, line)) SALT_BUCKETS=2;
UPSERT INTO t_import.orders (customer, placed, line) VALUES ('ann', '2024-02-29 12:00:00', 1);
CREATE INDEX by_status ON t_import.orders (status);

-- Only an immutable table may have NOT NULL outside its key.
CREATE IMMUTABLE TABLE t_import.names (
    "Id" INTEGER PRIMARY KEY, "select" INTEGER NOT NULL, "two words" INTEGER,
    twin INTEGER, "twin" INTEGER, twin_2 INTEGER, ctid INTEGER, xmin INTEGER, a.v INTEGER, b.v INTEGER,
    a_column_name_that_goes_on_for_longer_than_the_63_bytes_of_an_identifier_1 INTEGER,
    a_column_name_that_goes_on_for_longer_than_the_63_bytes_of_an_identifier_2 INTEGER,
    "ééééééééééééééééééééééééééééééééé" INTEGER);
UPSERT INTO t_import.names VALUES (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13);

-- Views are quicker to create than tables. Each shows one row, by which it can be told.
CREATE TABLE t_import_bare (id INTEGER PRIMARY KEY);
UPSERT INTO t_import_bare VALUES (1);
UPSERT INTO t_import_bare VALUES (2);
UPSERT INTO t_import_bare VALUES (3);
UPSERT INTO t_import_bare VALUES (4);
UPSERT INTO t_import_bare VALUES (5);
CREATE VIEW t_import.twin AS SELECT * FROM t_import_bare WHERE id = 1;
CREATE VIEW t_import."twin" AS SELECT * FROM t_import_bare WHERE id = 2;
CREATE VIEW t_import."Twin" AS SELECT * FROM t_import_bare WHERE id = 3;
CREATE VIEW t_import.a_view_name_that_goes_on_for_longer_than_the_63_bytes_of_an_identifier_1
    AS SELECT * FROM t_import_bare WHERE id = 4;
CREATE VIEW t_import.a_view_name_that_goes_on_for_longer_than_the_63_bytes_of_an_identifier_2
    AS SELECT * FROM t_import_bare WHERE id = 5;
CREATE VIEW t_import.unreadable AS SELECT * FROM t_import_bare WHERE SQRT(id) > 2;
CREATE VIEW "t_import_lower".one AS SELECT * FROM t_import_bare WHERE id = 1;
