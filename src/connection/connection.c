/*
 * connection.c
 *		The connection cache.
 *
 * The cache holds one pin on each client, and drops it as soon as the server, a user mapping or
 * the role changes.  Whoever uses a connection holds another, so nothing closes under a cursor.
 */
#include "postgres.h"

#include "access/reloptions.h"
#include "catalog/pg_user_mapping.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "src/connection/connection.h"
#include "src/connection/credentials.h"
#include "src/connection/options.h"

#define DEFAULT_CONNECT_TIMEOUT_MS 10000

/* Long enough for a dead region server's regions to reopen elsewhere. */
#define DEFAULT_OPERATION_TIMEOUT_MS 120000

/* All that exist, so also those that only their users keep. */
static dlist_head connections = DLIST_STATIC_INIT(connections);
static uint64 invalidations = 0;

/* May free it. */
static void
evict(Connection *connection)
{
	if (!connection->is_cached)
		return;
	connection->is_cached = false;
	hbase_client_unpin(connection->client);
}

static void
invalidate_connections(Datum unused, int cache, uint32 hash)
{
	dlist_mutable_iter iter;

	invalidations++;
	dlist_foreach_modify(iter, &connections)
	{
		Connection *connection = dlist_container(Connection, link, iter.cur);

		/* Messages were lost, as they are whenever any database sees much DDL. */
		if (hash == 0)
			connection->is_in_doubt = true;

		/* A new mapping concerns connections that had none, so any mapping may concern any. */
		else if (cache == USERMAPPINGOID ||
				 hash == (cache == AUTHOID ? connection->role_hash : connection->server_hash))
			evict(connection);
	}
}

void
connection_cache_init(void)
{
	CacheRegisterSyscacheCallback(FOREIGNSERVEROID, invalidate_connections, (Datum) 0);
	CacheRegisterSyscacheCallback(USERMAPPINGOID, invalidate_connections, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHOID, invalidate_connections, (Datum) 0);
}

/* GetUserMapping would raise an error where there is no mapping, and we need none. */
static List *
mapping_options(Oid server, Oid role)
{
	if (SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(role),
							  ObjectIdGetDatum(server)) ||
		SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(InvalidOid),
							  ObjectIdGetDatum(server)))
		return GetUserMapping(role, server)->options;
	return NIL;
}

/* All that a connection takes from the catalogs, for equal(). */
static List *
make_definition(const ForeignServer *server, char *role_name, List *mapping)
{
	return list_make4(makeString(server->servername), makeString(role_name), server->options,
					  mapping);
}

static bool
definition_holds(const Connection *connection)
{
	ForeignServer *server = GetForeignServerExtended(connection->server, FSV_MISSING_OK);
	char *role_name = GetUserNameFromId(connection->role, true);

	return server && role_name &&
		   equal(connection->definition,
				 make_definition(server, role_name,
								 mapping_options(connection->server, connection->role)));
}

static HBaseConfig
make_config(const ForeignServer *server, Oid role, List *mapping)
{
	HBaseConfig config = {0};

	config.name = server->servername;
	config.connect_timeout =
		option_number(server->options, "connect_timeout", DEFAULT_CONNECT_TIMEOUT_MS);
	config.operation_timeout =
		option_number(server->options, "operation_timeout", DEFAULT_OPERATION_TIMEOUT_MS);
	option_seeds(server->options, &config);
	credentials_read(server->options, mapping, role, &config);
	return config;
}

static void
unlink_connection(void *connection)
{
	dlist_delete(&((Connection *) connection)->link);
}

static void
create_connection(Oid server_id, Oid role)
{
	static uint64 last_serial = 0;
	uint64 seen = invalidations;
	ForeignServer *server = GetForeignServer(server_id);
	List *mapping = mapping_options(server_id, role);
	List *definition = make_definition(server, GetUserNameFromId(role, false), mapping);
	char *tenant_id = option_text(mapping, "tenant_id");
	HBaseConfig config = make_config(server, role, mapping);
	HBaseClient *client = hbase_client_create(&config);
	MemoryContext caller = MemoryContextSwitchTo(client->context);
	Connection *connection = palloc0(sizeof(Connection));

	connection->client = client;
	connection->serial = ++last_serial;
	connection->server = server_id;
	connection->role = role;
	connection->tenant_id = tenant_id ? pstrdup(tenant_id) : NULL;
	connection->definition = list_copy_deep(definition);
	connection->server_hash = GetSysCacheHashValue1(FOREIGNSERVEROID, ObjectIdGetDatum(server_id));
	connection->role_hash = GetSysCacheHashValue1(AUTHOID, ObjectIdGetDatum(role));
	connection->is_cached = true;

	/* Reading one catalog can bring news of a change in another that was read before. */
	connection->is_in_doubt = seen != invalidations;
	on_context_end(unlink_connection, connection);
	dlist_push_tail(&connections, &connection->link);
	MemoryContextSwitchTo(caller);
}

/* Makes the connection last as long as the current memory context. */
Connection *
connection_hold(Connection *connection)
{
	hbase_client_unpin_later(connection->client);
	hbase_client_pin(connection->client);
	return connection;
}

/* A list that stays good while reading the catalogs changes the cache. */
static List *
hold_connections(bool only_in_doubt)
{
	List *held = NIL;
	dlist_iter iter;

	dlist_foreach(iter, &connections)
	{
		Connection *connection = dlist_container(Connection, link, iter.cur);

		if (!only_in_doubt || (connection->is_cached && connection->is_in_doubt))
			held = lappend(held, connection_hold(connection));
	}
	return held;
}

/* Keeps those whose definition is as it was, to spare them a new login and the region lookups. */
static void
settle_doubts(void)
{
	List *doubtful = hold_connections(true);
	ListCell *lc;

	foreach(lc, doubtful)
	{
		Connection *connection = lfirst(lc);
		uint64 seen = invalidations;

		if (!definition_holds(connection))
			evict(connection);
		connection->is_in_doubt = seen != invalidations;
	}
}

static Connection *
find_connection(Oid server, Oid role)
{
	dlist_iter iter;

	settle_doubts();
	dlist_foreach(iter, &connections)
	{
		Connection *connection = dlist_container(Connection, link, iter.cur);

		if (connection->is_cached && connection->server == server && connection->role == role)
			return connection;
	}
	return NULL;
}

/* Opens no socket yet.  The result lasts as long as the current memory context. */
Connection *
connection_get(Oid server, Oid role)
{
	Connection *connection;

	/* A new one may be in doubt too. */
	while ((connection = find_connection(server, role)) == NULL)
		create_connection(server, role);
	return connection_hold(connection);
}

/*
 * Where HBase knows who its users are, the writes of one must not go out with another's rights. Nor
 * may any go with less protection than their server asks for.
 */
bool
connection_may_speak_for(const Connection *sender, const Connection *writer)
{
	const HBaseConfig *ours = &sender->client->config;
	const HBaseConfig *theirs = &writer->client->config;

	if (ours->tls.mode < theirs->tls.mode)
		return false;
	return theirs->kerberos.service == NULL
			   ? ours->kerberos.service == NULL || strcmp(ours->user, theirs->user) == 0
			   : ours->kerberos.service != NULL && strcmp(ours->user, theirs->user) == 0 &&
					 ours->kerberos.protection == theirs->kerberos.protection;
}

/*
 * The connections of the roles that the caller could act as, and so not those of every view's
 * owner.  They last as long as the current memory context.
 */
List *
connection_list(void)
{
	List *held;
	ListCell *lc;

	settle_doubts();
	held = hold_connections(false);
	foreach(lc, held)
	{
		Oid role = ((const Connection *) lfirst(lc))->role;

		if (!has_privs_of_role(GetUserId(), role) && !is_member_of_role(GetSessionUserId(), role))
			held = foreach_delete_current(held, lc);
	}
	return held;
}

/* Lets go of those that lead to the server, or of all for InvalidOid.  Says whether there were any.
 */
bool
connection_close(Oid server)
{
	List *listed = connection_list();
	bool any = false;
	ListCell *lc;

	foreach(lc, listed)
	{
		Connection *connection = lfirst(lc);

		if ((OidIsValid(server) && connection->server != server) || !connection->is_cached)
			continue;
		evict(connection);
		any = true;
	}
	return any;
}
