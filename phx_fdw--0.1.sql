\echo Use "CREATE EXTENSION phx_fdw" to load this file. \quit

CREATE FUNCTION phx_fdw_handler() RETURNS fdw_handler
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION phx_fdw_validator(text[], oid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FOREIGN DATA WRAPPER phx_fdw HANDLER phx_fdw_handler VALIDATOR phx_fdw_validator;

CREATE FUNCTION phx_create_table(regclass, split_on text[] DEFAULT NULL,
                                 properties jsonb DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION phx_alter_table(regclass, drop_columns text[] DEFAULT NULL,
                                properties jsonb DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION phx_drop_table(regclass) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION phx_drift(regclass) RETURNS TABLE (statement text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION phx_create_index(regclass, name text, columns text, include text DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION phx_drop_index(regclass, name text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION phx_realign_index(regclass, name text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION phx_indexes(regclass)
    RETURNS TABLE (name text, kind text, columns text, include text, state text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION phx_verify_index(regclass, name text, repair boolean DEFAULT false)
    RETURNS TABLE (entries bigint, missing bigint, stale bigint, uncertain bigint,
                   misplaced bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 1;

CREATE FUNCTION phx_changes(regclass, since timestamptz,
                            until timestamptz DEFAULT pg_catalog.now())
    RETURNS TABLE (changed_at timestamptz, operation text, key jsonb, before jsonb, after jsonb)
    AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

-- The library reads and writes this table directly, and knows its columns by their order.
CREATE UNLOGGED TABLE phx_page_sessions (
    id uuid CONSTRAINT phx_page_sessions_pkey PRIMARY KEY,
    owner oid NOT NULL,
    relation regclass NOT NULL,
    timeout_ms integer NOT NULL,
    first_expiry timestamptz NOT NULL,
    expiry timestamptz NOT NULL,
    group_length integer NOT NULL,
    follows_key boolean NOT NULL,
    has_ended boolean NOT NULL,
    columns text NOT NULL,
    filter text NOT NULL,
    order_by text NOT NULL,
    settings text[] NOT NULL,
    last_row text[] NOT NULL
) USING heap;
CREATE INDEX phx_page_sessions_first_expiry ON phx_page_sessions (first_expiry);

-- A filter runs as its session's role, so even GRANT ON ALL TABLES must not let others write one.
ALTER TABLE phx_page_sessions ENABLE ROW LEVEL SECURITY;
REVOKE ALL ON phx_page_sessions FROM PUBLIC;

CREATE FUNCTION phx_page_open(regclass, filter text DEFAULT NULL, order_by text DEFAULT NULL)
    RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION phx_page(anyelement, session uuid, size integer) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C ROWS 100;

CREATE FUNCTION phx_page_close(uuid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION phx_regions(regclass)
    RETURNS TABLE (region text, start_key text, end_key text, server text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION phx_check(server name) RETURNS TABLE (step text, ok boolean, detail text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 10;

CREATE FUNCTION phx_connections()
    RETURNS TABLE (server_name text, role_name text, hbase_user text, address text, service text,
                   requests bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

CREATE FUNCTION phx_disconnect(server name DEFAULT NULL) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE FUNCTION phx_encode(value anyelement, phoenix_type text, descending boolean DEFAULT false)
    RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;

CREATE FUNCTION phx_decode(bytes bytea, phoenix_type text, as_type anyelement,
                           descending boolean DEFAULT false)
    RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
