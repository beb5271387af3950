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

CREATE FUNCTION phx_changes(regclass, since timestamptz, until timestamptz DEFAULT now())
    RETURNS TABLE (changed_at timestamptz, operation text, key jsonb, before jsonb, after jsonb)
    AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE FUNCTION phx_regions(regclass)
    RETURNS TABLE (region text, start_key text, end_key text, server text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT PARALLEL RESTRICTED;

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
