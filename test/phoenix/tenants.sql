-- One tenant's id is a prefix of another's.
CREATE TABLE t_tenants.notes (
    tenant VARCHAR NOT NULL, id INTEGER NOT NULL, body VARCHAR,
    CONSTRAINT pk PRIMARY KEY (tenant, id)) MULTI_TENANT=true;
UPSERT INTO t_tenants.notes VALUES ('ac', 1, 'ac one');
UPSERT INTO t_tenants.notes VALUES ('ac', 2, 'ac two');
UPSERT INTO t_tenants.notes VALUES ('acme', 1, 'acme one');
UPSERT INTO t_tenants.notes VALUES ('7', 3, 'seven three');
CREATE VIEW t_tenants.firsts AS SELECT * FROM t_tenants.notes WHERE id = 1;

CREATE TABLE t_tenants.salted (
    tenant CHAR(4) NOT NULL, id INTEGER NOT NULL, body VARCHAR,
    CONSTRAINT pk PRIMARY KEY (tenant, id)) MULTI_TENANT=true, SALT_BUCKETS=3;
UPSERT INTO t_tenants.salted SELECT * FROM t_tenants.notes;

CREATE TABLE t_tenants.numbered (
    tenant INTEGER NOT NULL, id INTEGER NOT NULL,
    CONSTRAINT pk PRIMARY KEY (tenant, id)) MULTI_TENANT=true;
UPSERT INTO t_tenants.numbered VALUES (7, 1);
UPSERT INTO t_tenants.numbered VALUES (8, 2);

CREATE TABLE t_tenants.common (id INTEGER PRIMARY KEY);
UPSERT INTO t_tenants.common VALUES (1);

-- Two tenants have different views of the same name.
\tenant ac
CREATE VIEW t_tenants.mine (stars INTEGER) AS SELECT * FROM t_tenants.notes WHERE id > 1;
\tenant acme
CREATE VIEW t_tenants.mine (colour VARCHAR) AS SELECT * FROM t_tenants.notes;
UPSERT INTO t_tenants.mine VALUES (5, 'acme five', 'red');
CREATE VIEW t_tenants.acme_only AS SELECT * FROM t_tenants.mine WHERE colour = 'red';
