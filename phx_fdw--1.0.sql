\echo Use "CREATE EXTENSION phx_fdw" to load this file. \quit

CREATE FUNCTION phx_fdw_handler() RETURNS fdw_handler
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION phx_fdw_handler IS
    'gives PostgreSQL the callbacks of the wrapper';

CREATE FUNCTION phx_fdw_validator(text[], oid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION phx_fdw_validator IS
    'checks the options of servers, user mappings, tables and columns';

CREATE FOREIGN DATA WRAPPER phx_fdw HANDLER phx_fdw_handler VALIDATOR phx_fdw_validator;
COMMENT ON FOREIGN DATA WRAPPER phx_fdw IS 'Apache HBase and Apache Phoenix';

CREATE FUNCTION phx_create_table(regclass, split_on text[] DEFAULT NULL,
                                 properties jsonb DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION phx_create_table IS
    'creates the HBase or Phoenix table that a foreign table describes';

CREATE FUNCTION phx_alter_table(regclass, drop_columns text[] DEFAULT NULL,
                                properties jsonb DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION phx_alter_table IS
    'adds the new columns of a foreign table remotely, drops columns and sets properties';

CREATE FUNCTION phx_drop_table(regclass) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION phx_drop_table IS
    'drops the remote table, with its rows and indexes';

CREATE FUNCTION phx_drift(regclass) RETURNS TABLE (statement text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION phx_drift IS
    'lists the statements that would bring a foreign table up to date';

CREATE FUNCTION phx_create_index(regclass, name text, columns text, include text DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION phx_create_index IS
    'builds a Phoenix index, or a co-located index on a plain table';

CREATE FUNCTION phx_drop_index(regclass, name text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION phx_drop_index IS
    'drops an index of the remote table';

CREATE FUNCTION phx_realign_index(regclass, name text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION phx_realign_index IS
    'moves the entries of a co-located index to the regions of their rows';

CREATE FUNCTION phx_indexes(regclass)
    RETURNS TABLE (name text, kind text, columns text, include text, state text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION phx_indexes IS
    'lists the indexes of the remote table';

CREATE FUNCTION phx_verify_index(regclass, name text, repair boolean DEFAULT false)
    RETURNS TABLE (entries bigint, missing bigint, stale bigint, uncertain bigint,
                   misplaced bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 1;
COMMENT ON FUNCTION phx_verify_index IS
    'compares an index with its table, and repairs it on request';

CREATE FUNCTION phx_changes(regclass, since timestamptz,
                            until timestamptz DEFAULT pg_catalog.now())
    RETURNS TABLE (changed_at timestamptz, operation text, key jsonb, before jsonb, after jsonb)
    AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION phx_changes IS
    'lists the changes to a table between two times';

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
COMMENT ON TABLE phx_page_sessions IS 'the open paging sessions; only the functions use it';
COMMENT ON INDEX phx_page_sessions_pkey IS 'finds a session by its id';
COMMENT ON INDEX phx_page_sessions_first_expiry IS 'finds the sessions that may have expired';

-- A filter runs as its session's role, so even GRANT ON ALL TABLES must not let others write one.
ALTER TABLE phx_page_sessions ENABLE ROW LEVEL SECURITY;
REVOKE ALL ON phx_page_sessions FROM PUBLIC;

CREATE FUNCTION phx_page_open(regclass, filter text DEFAULT NULL, order_by text DEFAULT NULL)
    RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION phx_page_open IS
    'opens a paging session, and returns its id';

CREATE FUNCTION phx_page(anyelement, session uuid, size integer) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C ROWS 100;
COMMENT ON FUNCTION phx_page IS
    'returns the next page of a session';

CREATE FUNCTION phx_page_close(uuid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION phx_page_close IS
    'ends a paging session';

CREATE FUNCTION phx_regions(regclass)
    RETURNS TABLE (region text, start_key text, end_key text, server text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION phx_regions IS
    'lists the regions of a table, with their keys and servers';

CREATE FUNCTION phx_check(server name) RETURNS TABLE (step text, ok boolean, detail text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 10;
COMMENT ON FUNCTION phx_check IS
    'tries each step of connecting to a server, and says what to fix';

CREATE FUNCTION phx_connections()
    RETURNS TABLE (server_name text, role_name text, hbase_user text, address text, service text,
                   requests bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION phx_connections IS
    'lists the sockets that this backend has open';

CREATE FUNCTION phx_disconnect(server name DEFAULT NULL) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;
COMMENT ON FUNCTION phx_disconnect IS
    'closes the connections of this backend to one server, or to all';

CREATE FUNCTION phx_encode(value anyelement, phoenix_type text, descending boolean DEFAULT false)
    RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION phx_encode IS
    'returns the bytes that Phoenix stores for a value';

CREATE FUNCTION phx_decode(bytes bytea, phoenix_type text, as_type anyelement,
                           descending boolean DEFAULT false)
    RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION phx_decode IS
    'returns the value in bytes that Phoenix stored';
