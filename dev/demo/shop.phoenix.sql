-- The demo's tables, in Phoenix's SQL.  Running this again changes nothing.

CREATE TABLE IF NOT EXISTS shop.products (
    sku   VARCHAR PRIMARY KEY,
    name  VARCHAR,
    price DECIMAL(8, 2),
    tags  VARCHAR ARRAY
);

CREATE TABLE IF NOT EXISTS shop.orders (
    customer_id VARCHAR NOT NULL,
    order_id    INTEGER NOT NULL,
    placed      TIMESTAMP,
    sku         VARCHAR,
    amount      DECIMAL(10, 2),
    status      VARCHAR,
    CONSTRAINT pk PRIMARY KEY (customer_id, order_id)
) SPLIT ON ('c03');

UPSERT INTO shop.products VALUES ('kettle', 'Gooseneck kettle', 49.90, ARRAY['kitchen', 'coffee']);
UPSERT INTO shop.products VALUES ('grinder', 'Burr grinder', 129.00, ARRAY['kitchen', 'coffee']);
UPSERT INTO shop.products VALUES ('lamp', 'Desk lamp', 35.50, ARRAY['office']);
UPSERT INTO shop.products VALUES ('notebook', 'Dotted notebook', 8.25, ARRAY['office', 'paper']);

UPSERT INTO shop.orders VALUES ('c01', 1, TO_TIMESTAMP('2024-03-01 09:15:00'), 'kettle', 49.90, 'delivered');
UPSERT INTO shop.orders VALUES ('c01', 2, TO_TIMESTAMP('2024-03-18 17:40:00'), 'grinder', 129.00, 'delivered');
UPSERT INTO shop.orders VALUES ('c01', 3, TO_TIMESTAMP('2024-04-02 08:05:00'), 'notebook', 24.75, 'shipped');
UPSERT INTO shop.orders VALUES ('c02', 1, TO_TIMESTAMP('2024-03-07 12:30:00'), 'lamp', 35.50, 'returned');
UPSERT INTO shop.orders VALUES ('c02', 2, TO_TIMESTAMP('2024-03-29 20:10:00'), 'lamp', 71.00, 'delivered');
UPSERT INTO shop.orders VALUES ('c03', 1, TO_TIMESTAMP('2024-02-21 10:00:00'), 'grinder', 129.00, 'delivered');
UPSERT INTO shop.orders VALUES ('c03', 2, TO_TIMESTAMP('2024-04-03 14:45:00'), 'notebook', 8.25, 'paid');
UPSERT INTO shop.orders VALUES ('c04', 1, TO_TIMESTAMP('2024-04-04 07:20:00'), 'kettle', 99.80, 'new');
