CREATE TABLE t_writes.items (
    id INTEGER PRIMARY KEY, name VARCHAR(10), qty INTEGER, g.price DECIMAL(7, 2)) SPLIT ON (3);
CREATE TABLE t_writes.spare (
    id INTEGER PRIMARY KEY, name VARCHAR(10), qty INTEGER, g.price DECIMAL(7, 2));
CREATE TABLE t_writes.lines (
    cart VARCHAR NOT NULL, line INTEGER NOT NULL, qty INTEGER, note VARCHAR,
    CONSTRAINT pk PRIMARY KEY (cart, line DESC)) SALT_BUCKETS=2;
