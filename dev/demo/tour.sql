-- Import a Phoenix schema.
CREATE EXTENSION phx_fdw;
CREATE SERVER hbase FOREIGN DATA WRAPPER phx_fdw OPTIONS (zookeeper '@ZOOKEEPER@');
CREATE SCHEMA shop;
IMPORT FOREIGN SCHEMA shop FROM SERVER hbase INTO shop;
\d shop.orders

-- Look up a row by its key.
SELECT * FROM shop.orders WHERE customer_id = 'c01' AND order_id = 2;

-- Join Phoenix's orders with a local table.
CREATE TABLE customers (customer_id text PRIMARY KEY, name text, vip boolean);
INSERT INTO customers VALUES
    ('c01', 'Amara', true), ('c02', 'Bruno', false), ('c03', 'Chen', true), ('c04', 'Dana', false);
ANALYZE customers;
SELECT c.name, count(*) AS orders, sum(o.amount) AS spent
FROM customers c JOIN shop.orders o USING (customer_id)
WHERE c.vip
GROUP BY c.name ORDER BY c.name;

-- The plan shows which keys HBase was asked for, and what it sent.
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF)
SELECT c.name, count(*) AS orders, sum(o.amount) AS spent
FROM customers c JOIN shop.orders o USING (customer_id)
WHERE c.vip
GROUP BY c.name ORDER BY c.name;
