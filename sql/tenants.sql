\i sql/setup.psql

CREATE ROLE regress_phx_tenant;
CREATE USER MAPPING FOR regress_phx_tenant SERVER hbase OPTIONS (tenant_id 'ac');

-- Without a tenant there are all rows, and no tenant's own views.
IMPORT FOREIGN SCHEMA t_tenants FROM SERVER hbase INTO public;
IMPORT FOREIGN SCHEMA system LIMIT TO (catalog) FROM SERVER hbase INTO public;
SELECT ftrelid::regclass::text FROM pg_foreign_table ORDER BY 1;
SELECT probe('TABLE notes');
GRANT SELECT ON ALL TABLES IN SCHEMA public TO regress_phx_tenant;

-- Other tenants' rows are not even fetched, though "acme" begins with "ac".
SET ROLE regress_phx_tenant;
SELECT probe('TABLE notes');
SELECT probe('SELECT * FROM notes WHERE id = 1');
SELECT probe($$SELECT * FROM notes WHERE tenant = 'acme' AND id = 1$$);
SELECT probe($$SELECT * FROM notes WHERE tenant <> 'ac' OR id = 2$$);
SELECT probe('TABLE firsts');
-- Salted, with a CHAR(4) for the tenant
SELECT probe('TABLE salted');
SELECT probe('SELECT * FROM salted WHERE id IN (2, 3)');
-- A table that has no tenants is open to all.
TABLE common;

SET phx_fdw.pushdown = off;
SELECT probe('TABLE notes');
SELECT probe($$SELECT * FROM salted WHERE tenant = 'acme'$$);
RESET phx_fdw.pushdown;

-- These would tell of other tenants.
SELECT count(*) FROM catalog;
\echo :SQLSTATE
SELECT * FROM phx_regions('notes');
\echo :SQLSTATE

-- Privileges on tables do not let a tenant shed its mapping.
DROP USER MAPPING FOR CURRENT_USER SERVER hbase;

-- A prepared statement follows the role and its mapping.
RESET ROLE;
PREPARE tenants AS SELECT array_agg(DISTINCT tenant) FROM notes;
EXECUTE tenants;
SET ROLE regress_phx_tenant;
EXECUTE tenants;
RESET ROLE;
ALTER USER MAPPING FOR regress_phx_tenant SERVER hbase OPTIONS (SET tenant_id '7');
SET ROLE regress_phx_tenant;
EXECUTE tenants;

-- The id must be a value of the tenant's column.
SELECT probe('TABLE numbered');
RESET ROLE;
ALTER USER MAPPING FOR regress_phx_tenant SERVER hbase OPTIONS (SET tenant_id 'acme2');
SET ROLE regress_phx_tenant;
TABLE numbered;
TABLE salted;
SELECT probe('TABLE notes');
RESET ROLE;
ALTER USER MAPPING FOR regress_phx_tenant SERVER hbase OPTIONS (SET tenant_id 'ac');

-- A local view reads with its owner's mapping, so one query can use two.
CREATE VIEW of_tenant AS TABLE notes;
ALTER VIEW of_tenant OWNER TO regress_phx_tenant;
CREATE VIEW of_all AS TABLE notes;
GRANT SELECT ON of_all TO regress_phx_tenant;
SELECT (SELECT count(*) FROM of_tenant), (SELECT count(*) FROM notes);
SET ROLE regress_phx_tenant;
SELECT (SELECT count(*) FROM of_all), (SELECT count(*) FROM notes);
RESET ROLE;

-- A mapping for PUBLIC serves roles that have none. IMPORT then brings the tenant's own views,
-- and hides the tenant's column as Phoenix does.
CREATE USER MAPPING FOR PUBLIC SERVER hbase OPTIONS (tenant_id 'acme');
CREATE SCHEMA acme;
IMPORT FOREIGN SCHEMA t_tenants EXCEPT (numbered) FROM SERVER hbase INTO acme;
SELECT attrelid::regclass::text, array_agg(attname ORDER BY attnum)
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE relnamespace = 'acme'::regnamespace AND attnum > 0 GROUP BY 1 ORDER BY 1;
SELECT probe('TABLE acme.mine');
SELECT probe('SELECT * FROM acme.acme_only WHERE id = 5');
SELECT probe('TABLE acme.salted');

-- For another tenant, the same name is another view, or none.
GRANT USAGE ON SCHEMA acme TO regress_phx_tenant;
GRANT SELECT ON ALL TABLES IN SCHEMA acme TO regress_phx_tenant;
SET ROLE regress_phx_tenant;
SELECT id, body FROM acme.mine;
SELECT colour FROM acme.mine;
TABLE acme.acme_only;
RESET ROLE;

DROP SCHEMA acme CASCADE;
DROP OWNED BY regress_phx_tenant;
DROP ROLE regress_phx_tenant;
