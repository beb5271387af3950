-- 50 customers, c00 to c49, with orders 1 to 20 each, in four regions.
CREATE TABLE t_shop.orders (
    customer_id VARCHAR NOT NULL, order_id INTEGER NOT NULL, amount DECIMAL(8,2), status VARCHAR,
    CONSTRAINT pk PRIMARY KEY (customer_id, order_id)) SPLIT ON ('c10', 'c25', 'c40');

CREATE TABLE t_shop.digits (d INTEGER PRIMARY KEY);
UPSERT INTO t_shop.digits VALUES (0);
UPSERT INTO t_shop.digits VALUES (1);
UPSERT INTO t_shop.digits VALUES (2);
UPSERT INTO t_shop.digits VALUES (3);
UPSERT INTO t_shop.digits VALUES (4);
UPSERT INTO t_shop.digits SELECT d + 5 FROM t_shop.digits;

-- The numbers 0 to 999, spread over salt buckets.
CREATE TABLE t_shop.numbers (n INTEGER PRIMARY KEY, square BIGINT) SALT_BUCKETS=4;
UPSERT INTO t_shop.numbers (n)
    SELECT CAST(a.d * 100 + b.d * 10 + c.d AS INTEGER)
    FROM t_shop.digits a, t_shop.digits b, t_shop.digits c;
UPSERT INTO t_shop.numbers SELECT n, n * n FROM t_shop.numbers;

-- Without LIMIT, Phoenix's threads would share the CASE and now and then take the wrong branch.
UPSERT INTO t_shop.orders
    SELECT 'c' || LPAD(TO_CHAR(n / 20, '0'), 2, '0'), CAST(n % 20 + 1 AS INTEGER), n * 0.25,
           CASE WHEN n % 4 = 0 THEN 'open' ELSE 'paid' END
    FROM t_shop.numbers LIMIT 1000;

-- Each combination of three digits.
CREATE TABLE t_shop.cube3 (
    x INTEGER NOT NULL, y INTEGER NOT NULL, z INTEGER NOT NULL,
    CONSTRAINT pk PRIMARY KEY (x, y DESC, z));
UPSERT INTO t_shop.cube3 SELECT a.d, b.d, c.d FROM t_shop.digits a, t_shop.digits b, t_shop.digits c;

-- 100 MB in two regions: far more than a scan may hold at once.
CREATE TABLE t_shop.bulky (n INTEGER PRIMARY KEY, filler VARCHAR) SPLIT ON (500);
UPSERT INTO t_shop.bulky SELECT n, LPAD('x', 100000, 'x') FROM t_shop.numbers WHERE n < 500;
UPSERT INTO t_shop.bulky SELECT n, LPAD('x', 100000, 'x') FROM t_shop.numbers WHERE n >= 500;
