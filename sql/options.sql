\i sql/setup.psql

-- Creating a server opens no connection, so these hosts need not exist.
CREATE FUNCTION server(options text) RETURNS text LANGUAGE sql
    RETURN outcome(format('CREATE SERVER s FOREIGN DATA WRAPPER phx_fdw OPTIONS (%s)', options));
CREATE FUNCTION server(option text, value text) RETURNS text LANGUAGE sql
    RETURN server(format($$masters 'm', %I %L$$, option, value));

-- An unknown name gets the nearest one, its right place, or the whole list.
SELECT server($$zookeper 'zk'$$);
SELECT server($$"ZooKeeper" 'zk'$$);
SELECT server($$zookeeper_quorum 'zk'$$);
SELECT server('tenant_id', 'acme');
CREATE FOREIGN TABLE t (a int) SERVER hbase OPTIONS (schema 'S');
CREATE FOREIGN TABLE t (a int) SERVER hbase OPTIONS (family 'F');
CREATE FOREIGN TABLE t (a int OPTIONS (famly 'F')) SERVER hbase;
CREATE FOREIGN TABLE t (a int OPTIONS (xyzzy 'F')) SERVER hbase;
CREATE USER MAPPING FOR PUBLIC SERVER hbase OPTIONS (tenant 'acme');
IMPORT FOREIGN SCHEMA t_shop FROM SERVER hbase INTO public OPTIONS (import_colate 'false');
ALTER FOREIGN DATA WRAPPER phx_fdw OPTIONS (xyzzy '1');

-- There is exactly one way to find the cluster, after ALTER too.
CREATE SERVER s FOREIGN DATA WRAPPER phx_fdw;
ALTER SERVER hbase OPTIONS (ADD masters 'm');
ALTER SERVER hbase OPTIONS (DROP zookeeper);

-- Host lists
SELECT server(format('zookeeper %L', v)), v FROM unnest(ARRAY[
    'zk1,zk2:2181', 'zk1:2181,zk2:2181/hbase', 'jdbc:phoenix:zk1,zk2:2181:/hbase',
    'jdbc:phoenix+zk:zk1\:2181,zk2\:2182::/hbase', ' zk1 , zk2 ,', '[::1]:2181,[::1]']) v;
SELECT server(format('zookeeper %L', v)) FROM unnest(ARRAY[
    '', ',', 'zk1 zk2', 'zk:0', 'zk:65536', 'zk:port', '::1', '[::1',
    'jdbc:phoenix:thin:url=http://localhost:8765', 'jdbc:phoenix:zk:2181:/hbase:me:/my.keytab']) v;
SELECT server(format('masters %L', v)) FROM unnest(ARRAY[
    'm1, m2:16000, [::1]:16000,', 'm1/hbase', ':16000']) v;

-- Durations, counts and booleans
SELECT server('connect_timeout', v), v FROM unnest('{500ms, 30s, 2 min, 1.5s, 10, 24d}'::text[]) v;
SELECT server('operation_timeout', v) FROM unnest('{"", 0, -1s, 25d, soon, 5 weeks}'::text[]) v;
SELECT server('max_requests', v) FROM unnest('{1, 256, 0, 257, 1.5, 8s}'::text[]) v;
SELECT server('cache_blocks', v) FROM unnest('{true, OFF, maybe}'::text[]) v;

-- Table and column options
CREATE FOREIGN TABLE t (a int) SERVER hbase OPTIONS (table_name '');
CREATE FOREIGN TABLE t (a int OPTIONS (column_name '')) SERVER hbase;
CREATE FOREIGN TABLE t (a int) SERVER hbase OPTIONS (salt_buckets '257');
SELECT outcome(format('CREATE FOREIGN TABLE t (a int) SERVER hbase OPTIONS (primary_key %L)', v))
    FROM unnest(ARRAY['a ASC, "b ""c" desc', '', 'a b', 'a,,b', '"a']) v;

-- HBase believes whatever name it is given, so only a superuser may choose it.
CREATE ROLE regress_phx_options;
GRANT USAGE ON FOREIGN SERVER hbase TO regress_phx_options;
SET ROLE regress_phx_options;
CREATE USER MAPPING FOR CURRENT_USER SERVER hbase OPTIONS (user 'hbase');
\echo :SQLSTATE
CREATE USER MAPPING FOR CURRENT_USER SERVER hbase;
RESET ROLE;
CREATE USER MAPPING FOR regress_phx_options SERVER hbase OPTIONS (tenant_id 'acme');
SET ROLE regress_phx_options;
ALTER USER MAPPING FOR CURRENT_USER SERVER hbase OPTIONS (SET tenant_id 'other');
RESET ROLE;
DROP OWNED BY regress_phx_options;
DROP ROLE regress_phx_options;

-- primary_key and salt_buckets are checked against the catalog when the table is used.
CREATE FOREIGN TABLE cube3 (x int, height int OPTIONS (column_name 'Y'), z int) SERVER hbase
    OPTIONS (schema_name 'T_SHOP', primary_key 'x, height DESC, z', salt_buckets '0');
SELECT count(*) FROM cube3;
-- Phoenix can add parts at the end.
ALTER FOREIGN TABLE cube3 OPTIONS (SET primary_key 'x, height DESC');
SELECT count(*) FROM cube3;
ALTER FOREIGN TABLE cube3 OPTIONS (SET primary_key 'x, height, z');
SELECT count(*) FROM cube3;
\echo :SQLSTATE
ALTER FOREIGN TABLE cube3 OPTIONS (SET primary_key 'z, height DESC, x');
SELECT count(*) FROM cube3;
ALTER FOREIGN TABLE cube3 OPTIONS (SET primary_key 'x, height DESC, z, w');
SELECT count(*) FROM cube3;
ALTER FOREIGN TABLE cube3 OPTIONS (DROP primary_key, SET salt_buckets '4');
SELECT count(*) FROM cube3;
ALTER FOREIGN TABLE cube3 OPTIONS (DROP salt_buckets);
SELECT count(*) FROM cube3;
