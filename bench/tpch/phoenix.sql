-- The questions of postgres.sql, worded for Phoenix.  It joins in the order written, and hashes
-- every table but the first.  So the largest input comes first, and the others are narrowed before
-- they are hashed.  A join uses an index only if that has every column, so in queries 17 and 19 a
-- subquery finds the keys in it.

-- 1: totals by flag and status
SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
       sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
       avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
FROM tpch.lineitem
WHERE l_shipdate <= DATE '1998-09-02'
GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus;

-- 2: the cheapest suppliers of some parts
SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
FROM tpch.partsupp
JOIN tpch.part ON ps_partkey = p_partkey
JOIN (SELECT s_suppkey, s_acctbal, s_name, n_name, s_address, s_phone, s_comment
      FROM tpch.supplier
      JOIN tpch.nation ON s_nationkey = n_nationkey
      JOIN tpch.region ON n_regionkey = r_regionkey
      WHERE r_name = 'EUROPE') s ON ps_suppkey = s_suppkey
JOIN (SELECT ps_partkey AS offered, min(ps_supplycost) AS least
      FROM tpch.partsupp
      JOIN tpch.part ON ps_partkey = p_partkey
      JOIN (SELECT s_suppkey
            FROM tpch.supplier
            JOIN tpch.nation ON s_nationkey = n_nationkey
            JOIN tpch.region ON n_regionkey = r_regionkey
            WHERE r_name = 'EUROPE') e ON ps_suppkey = s_suppkey
      WHERE p_size = 15 AND p_type LIKE '%BRASS'
      GROUP BY ps_partkey) m ON ps_partkey = offered AND ps_supplycost = least
WHERE p_size = 15 AND p_type LIKE '%BRASS'
ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100;

-- 3: the largest unshipped orders
SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority
FROM tpch.lineitem
JOIN (SELECT o_orderkey, o_orderdate, o_shippriority
      FROM tpch.orders
      JOIN tpch.customer ON o_custkey = c_custkey
      WHERE c_mktsegment = 'BUILDING' AND o_orderdate < DATE '1995-03-15') o ON l_orderkey = o_orderkey
WHERE l_shipdate > DATE '1995-03-15'
GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate, l_orderkey LIMIT 10;

-- 4: late orders by priority
SELECT o_orderpriority, count(DISTINCT l_orderkey)
FROM tpch.lineitem
JOIN tpch.orders ON l_orderkey = o_orderkey
WHERE o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-10-01' AND l_commitdate < l_receiptdate
GROUP BY o_orderpriority ORDER BY o_orderpriority;

-- 5: revenue within each nation
SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS revenue
FROM tpch.lineitem
JOIN (SELECT o_orderkey, c_nationkey, n_name
      FROM tpch.orders
      JOIN (SELECT c_custkey, c_nationkey, n_name
            FROM tpch.customer
            JOIN tpch.nation ON c_nationkey = n_nationkey
            JOIN tpch.region ON n_regionkey = r_regionkey
            WHERE r_name = 'ASIA') c ON o_custkey = c_custkey
      WHERE o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01') o ON l_orderkey = o_orderkey
JOIN tpch.supplier ON l_suppkey = s_suppkey
WHERE s_nationkey = c_nationkey
GROUP BY n_name ORDER BY revenue DESC, n_name;

-- 6: what small discounts cost
SELECT sum(l_extendedprice * l_discount)
FROM tpch.lineitem
WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
  AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24;

-- 7: trade between two nations
SELECT seller, buyer, year(l_shipdate) AS shipped, sum(l_extendedprice * (1 - l_discount))
FROM tpch.lineitem
JOIN (SELECT s_suppkey, n_name AS seller
      FROM tpch.supplier
      JOIN tpch.nation ON s_nationkey = n_nationkey
      WHERE n_name IN ('FRANCE', 'GERMANY')) s ON l_suppkey = s_suppkey
JOIN (SELECT o_orderkey, buyer
      FROM tpch.orders
      JOIN (SELECT c_custkey, n_name AS buyer
            FROM tpch.customer
            JOIN tpch.nation ON c_nationkey = n_nationkey
            WHERE n_name IN ('FRANCE', 'GERMANY')) c ON o_custkey = c_custkey) o ON l_orderkey = o_orderkey
WHERE seller <> buyer AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
GROUP BY seller, buyer, year(l_shipdate) ORDER BY seller, buyer, shipped;

-- 8: a nation's share of a market
SELECT ordered,
       sum(CASE WHEN seller = 'BRAZIL' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
       / sum(l_extendedprice * (1 - l_discount))
FROM tpch.lineitem
JOIN tpch.part ON l_partkey = p_partkey
JOIN (SELECT s_suppkey, n_name AS seller
      FROM tpch.supplier
      JOIN tpch.nation ON s_nationkey = n_nationkey) s ON l_suppkey = s_suppkey
JOIN (SELECT o_orderkey, year(o_orderdate) AS ordered
      FROM tpch.orders
      JOIN (SELECT c_custkey
            FROM tpch.customer
            JOIN tpch.nation ON c_nationkey = n_nationkey
            JOIN tpch.region ON n_regionkey = r_regionkey
            WHERE r_name = 'AMERICA') c ON o_custkey = c_custkey
      WHERE o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31') o ON l_orderkey = o_orderkey
WHERE p_type = 'ECONOMY ANODIZED STEEL'
GROUP BY ordered ORDER BY ordered;

-- 9: profit by nation and year
SELECT n_name, ordered, sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity)
FROM tpch.lineitem
JOIN (SELECT ps_partkey, ps_suppkey, ps_supplycost
      FROM tpch.partsupp
      JOIN tpch.part ON ps_partkey = p_partkey
      WHERE p_name LIKE '%green%') ps ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey
JOIN (SELECT s_suppkey, n_name
      FROM tpch.supplier
      JOIN tpch.nation ON s_nationkey = n_nationkey) s ON l_suppkey = s_suppkey
JOIN (SELECT o_orderkey, year(o_orderdate) AS ordered FROM tpch.orders) o ON l_orderkey = o_orderkey
GROUP BY n_name, ordered ORDER BY n_name, ordered DESC;

-- 10: the customers who return most
SELECT c_custkey, c_name, revenue, c_acctbal, n_name, c_address, c_phone, c_comment
FROM tpch.customer
JOIN (SELECT o_custkey, sum(l_extendedprice * (1 - l_discount)) AS revenue
      FROM tpch.lineitem
      JOIN tpch.orders ON l_orderkey = o_orderkey
      WHERE o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1994-01-01' AND l_returnflag = 'R'
      GROUP BY o_custkey) r ON c_custkey = o_custkey
JOIN tpch.nation ON c_nationkey = n_nationkey
ORDER BY revenue DESC, c_custkey LIMIT 20;

-- 11: a nation's most valuable stock
SELECT ps_partkey, worth
FROM (SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS worth
      FROM tpch.partsupp
      JOIN (SELECT s_suppkey
            FROM tpch.supplier
            JOIN tpch.nation ON s_nationkey = n_nationkey
            WHERE n_name = 'GERMANY') s ON ps_suppkey = s_suppkey
      GROUP BY ps_partkey) stock,
     (SELECT sum(ps_supplycost * ps_availqty) AS total
      FROM tpch.partsupp
      JOIN (SELECT s_suppkey
            FROM tpch.supplier
            JOIN tpch.nation ON s_nationkey = n_nationkey
            WHERE n_name = 'GERMANY') s ON ps_suppkey = s_suppkey) whole
WHERE worth > total * 0.001
ORDER BY worth DESC, ps_partkey;

-- 12: late items by mode of shipping
SELECT l_shipmode, sum(CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END),
       sum(CASE WHEN o_orderpriority NOT IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END)
FROM tpch.orders
JOIN tpch.lineitem ON o_orderkey = l_orderkey
WHERE l_shipmode IN ('MAIL', 'SHIP') AND l_shipdate < l_commitdate AND l_commitdate < l_receiptdate
  AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1995-01-01'
GROUP BY l_shipmode ORDER BY l_shipmode;

-- 13: customers by their count of orders
SELECT coalesce(placed, 0) AS tally, count(*) AS customers
FROM tpch.customer
LEFT JOIN (SELECT o_custkey, count(*) AS placed
           FROM tpch.orders
           WHERE o_comment NOT LIKE '%special%requests%'
           GROUP BY o_custkey) o ON c_custkey = o_custkey
GROUP BY coalesce(placed, 0) ORDER BY customers DESC, tally DESC;

-- 14: the share of promotions
SELECT 100 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
       / sum(l_extendedprice * (1 - l_discount))
FROM tpch.lineitem
JOIN tpch.part ON l_partkey = p_partkey
WHERE l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-10-01';

-- 15: the top supplier of a quarter
-- Phoenix has no WITH.  No suppliers tie in this data, so the top row spares it a second pass.
SELECT s_suppkey, s_name, s_address, s_phone, revenue
FROM tpch.supplier
JOIN (SELECT l_suppkey, sum(l_extendedprice * (1 - l_discount)) AS revenue
      FROM tpch.lineitem
      WHERE l_shipdate >= DATE '1996-01-01' AND l_shipdate < DATE '1996-04-01'
      GROUP BY l_suppkey ORDER BY revenue DESC LIMIT 1) sales ON s_suppkey = l_suppkey;

-- 16: suppliers for each kind of part
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) AS suppliers
FROM tpch.partsupp
JOIN tpch.part ON ps_partkey = p_partkey
JOIN tpch.supplier ON ps_suppkey = s_suppkey
WHERE p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%' AND p_size IN (3, 9, 14, 19, 23, 36, 45, 49)
  AND s_comment NOT LIKE '%Customer%Complaints%'
GROUP BY p_brand, p_type, p_size ORDER BY suppliers DESC, p_brand, p_type, p_size;

-- 17: revenue from small quantities
SELECT sum(l_extendedprice) / 7
FROM tpch.lineitem
JOIN (SELECT l_orderkey AS orderkey, l_linenumber AS linenumber
      FROM tpch.lineitem
      JOIN tpch.part ON l_partkey = p_partkey
      WHERE p_brand = 'Brand#23' AND p_container = 'MED BOX') k
    ON l_orderkey = orderkey AND l_linenumber = linenumber
JOIN (SELECT l_partkey AS sold, avg(l_quantity) AS usual
      FROM tpch.lineitem
      JOIN tpch.part ON l_partkey = p_partkey
      WHERE p_brand = 'Brand#23' AND p_container = 'MED BOX'
      GROUP BY l_partkey) a ON l_partkey = sold
WHERE l_quantity < 0.2 * usual;

-- 18: orders of large quantities
SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, quantity
FROM tpch.orders
JOIN (SELECT l_orderkey, sum(l_quantity) AS quantity
      FROM tpch.lineitem
      GROUP BY l_orderkey HAVING sum(l_quantity) > 300) l ON o_orderkey = l_orderkey
JOIN tpch.customer ON o_custkey = c_custkey
ORDER BY o_totalprice DESC, o_orderdate, o_orderkey LIMIT 100;

-- 19: revenue from three kinds of part
SELECT sum(l_extendedprice * (1 - l_discount))
FROM tpch.lineitem
JOIN (SELECT l_orderkey AS orderkey, l_linenumber AS linenumber
      FROM tpch.lineitem
      JOIN (SELECT p_partkey, p_brand
            FROM tpch.part
            WHERE p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
                      AND p_size BETWEEN 1 AND 5
                  OR p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
                      AND p_size BETWEEN 1 AND 10
                  OR p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
                      AND p_size BETWEEN 1 AND 15) p ON l_partkey = p_partkey
      WHERE p_brand = 'Brand#12' AND l_quantity BETWEEN 1 AND 11
            OR p_brand = 'Brand#23' AND l_quantity BETWEEN 10 AND 20
            OR p_brand = 'Brand#34' AND l_quantity BETWEEN 20 AND 30) k
    ON l_orderkey = orderkey AND l_linenumber = linenumber
WHERE l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON';

-- 20: suppliers with too much stock
-- The index has the keys as DECIMALs, which Phoenix fails to look up in partsupp without the casts.
SELECT s_name, s_address
FROM tpch.supplier
JOIN tpch.nation ON s_nationkey = n_nationkey
JOIN (SELECT DISTINCT ps_suppkey
      FROM tpch.partsupp
      JOIN (SELECT CAST(l_partkey AS INTEGER) AS part, CAST(l_suppkey AS INTEGER) AS seller, sum(l_quantity) AS sold
            FROM tpch.lineitem
            JOIN tpch.part ON l_partkey = p_partkey
            WHERE p_name LIKE 'forest%' AND l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            GROUP BY l_partkey, l_suppkey) l ON ps_partkey = part AND ps_suppkey = seller
      WHERE ps_availqty > 0.5 * sold) ps ON s_suppkey = ps_suppkey
WHERE n_name = 'CANADA'
ORDER BY s_name;

-- 21: suppliers who alone kept orders waiting
-- Phoenix's EXISTS takes only equalities.  The least and greatest supplier tell the same in one pass.
SELECT s_name, waits
FROM tpch.supplier
JOIN (SELECT culprit, sum(late_items) AS waits
      FROM tpch.orders
      JOIN (SELECT l_orderkey, max(CASE WHEN l_receiptdate > l_commitdate THEN l_suppkey ELSE 0 END) AS culprit,
                   sum(CASE WHEN l_receiptdate > l_commitdate THEN 1 ELSE 0 END) AS late_items
            FROM tpch.lineitem
            GROUP BY l_orderkey
            HAVING min(l_suppkey) < max(l_suppkey)
               AND min(CASE WHEN l_receiptdate > l_commitdate THEN l_suppkey ELSE 2000000000 END)
                   = max(CASE WHEN l_receiptdate > l_commitdate THEN l_suppkey ELSE 0 END)) l
          ON o_orderkey = l_orderkey
      WHERE o_orderstatus = 'F'
      GROUP BY culprit) w ON s_suppkey = culprit
WHERE s_nationkey = (SELECT n_nationkey FROM tpch.nation WHERE n_name = 'SAUDI ARABIA')
ORDER BY waits DESC, s_name LIMIT 100;

-- 22: rich customers who never ordered
SELECT substr(c_phone, 1, 2) AS country, count(*), sum(c_acctbal)
FROM tpch.customer
WHERE substr(c_phone, 1, 2) IN ('13', '17', '18', '23', '29', '30', '31')
  AND c_acctbal > (
      SELECT avg(c_acctbal)
      FROM tpch.customer
      WHERE c_acctbal > 0 AND substr(c_phone, 1, 2) IN ('13', '17', '18', '23', '29', '30', '31'))
  AND c_custkey NOT IN (SELECT o_custkey FROM tpch.orders)
GROUP BY substr(c_phone, 1, 2) ORDER BY country;
