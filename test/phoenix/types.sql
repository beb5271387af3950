-- Row 1 has modest values, row 2 extreme ones, and row 3 none.
CREATE TABLE t_types.samples (
    id INTEGER PRIMARY KEY,
    word VARCHAR, code VARCHAR(8), padded CHAR(6), doc VARCHAR, token CHAR(36),
    tiny TINYINT, small SMALLINT, medium INTEGER, big BIGINT,
    utiny UNSIGNED_TINYINT, usmall UNSIGNED_SMALLINT, umedium UNSIGNED_INT, ubig UNSIGNED_LONG,
    single FLOAT, twice DOUBLE, price DECIMAL(8,2), exact DECIMAL,
    d DATE, t TIME, ts TIMESTAMP,
    flag BOOLEAN, fixed BINARY(3), blob VARBINARY, ints INTEGER ARRAY, words VARCHAR ARRAY);
UPSERT INTO t_types.samples VALUES (
    1, 'happy', 'abc', 'sad', '{"b": 1,  "a": [true]}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
    1, 2, 3, 4, 5, 6, 7, 8, 0.5, 0.25, 12.00, 42,
    '2024-02-29 23:30:00.123', '1970-01-01 10:20:30', '2024-02-29 23:30:00.123456',
    true, X'0102', X'00ff', ARRAY[1, 2], ARRAY['happy', 'sad']);
UPSERT INTO t_types.samples VALUES (
    2, 'größer', 'abcdefgh', 'a b', '{"cut": ', 'not a uuid',
    -128, -32768, 2147483647, -9223372036854775807,
    127, 32767, 2147483647, 9223372036854775807, 0.1, 1.5E300, -999999.99,
    12345678901234567890.123456789012345678,
    '1969-12-31 23:59:59.999', '2024-02-29 23:59:59.999', '1900-01-01 00:00:00.000001',
    false, X'ffffff', X'00', ARRAY[-1, 100000], ARRAY['a', NULL, 'c']);
UPSERT INTO t_types.samples (id) VALUES (3);
