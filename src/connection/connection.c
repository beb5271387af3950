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

static List *connections = NIL;
static uint64 invalidations = 0;

static void
invalidate_connections(Datum unused, int cache, uint32 hash)
{
	ListCell *lc;

	invalidations++;
	foreach(lc, connections)
	{
		Connection *connection = lfirst(lc);

		/* A new mapping concerns connections that had none, so any mapping may concern any. */
		if (hash == 0 || cache == USERMAPPINGOID ||
			hash == (cache == AUTHOID ? connection->role_hash : connection->server_hash))
		{
			connections = foreach_delete_current(connections, lc);
			hbase_client_unpin(connection->client);
		}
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

/* Returns the tenant. */
static char *
read_config(Oid server_id, Oid role, HBaseConfig *config)
{
	ForeignServer *server = GetForeignServer(server_id);
	List *mapping = mapping_options(server_id, role);

	*config = (HBaseConfig){0};
	config->name = server->servername;
	config->connect_timeout =
		option_number(server->options, "connect_timeout", DEFAULT_CONNECT_TIMEOUT_MS);
	config->operation_timeout =
		option_number(server->options, "operation_timeout", DEFAULT_OPERATION_TIMEOUT_MS);
	option_seeds(server->options, config);
	credentials_read(server->options, mapping, role, config);
	return option_text(mapping, "tenant_id");
}

static Connection *
create_connection(Oid server, Oid role)
{
	static uint64 last_serial = 0;
	Connection *connection;
	MemoryContext caller;
	HBaseClient *client;
	HBaseConfig config;
	char *tenant_id;
	uint64 seen;

	/* Reading one catalog can bring news of a change in another that was read before. */
	do
	{
		seen = invalidations;
		tenant_id = read_config(server, role, &config);
	} while (seen != invalidations);

	client = hbase_client_create(&config);
	caller = MemoryContextSwitchTo(client->context);
	connection = palloc(sizeof(Connection));
	connection->client = client;
	connection->serial = ++last_serial;
	connection->server = server;
	connection->role = role;
	connection->tenant_id = tenant_id ? pstrdup(tenant_id) : NULL;
	connection->server_hash = GetSysCacheHashValue1(FOREIGNSERVEROID, ObjectIdGetDatum(server));
	connection->role_hash = GetSysCacheHashValue1(AUTHOID, ObjectIdGetDatum(role));
	MemoryContextSwitchTo(TopMemoryContext);
	connections = lappend(connections, connection);
	MemoryContextSwitchTo(caller);
	return connection;
}

/* Makes the connection last as long as the current memory context. */
Connection *
connection_hold(Connection *connection)
{
	hbase_client_unpin_later(connection->client);
	hbase_client_pin(connection->client);
	return connection;
}

/* Opens no socket yet.  The result lasts as long as the current memory context. */
Connection *
connection_get(Oid server, Oid role)
{
	ListCell *lc;

	foreach(lc, connections)
	{
		Connection *connection = lfirst(lc);

		if (connection->server == server && connection->role == role)
			return connection_hold(connection);
	}
	return connection_hold(create_connection(server, role));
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
 * The cached connections of the roles that the caller could act as, and so not those of every
 * view's owner.  They last as long as the current memory context.
 */
List *
connection_list(void)
{
	List *held = NIL;
	ListCell *lc;

	foreach(lc, connections)
		held = lappend(held, connection_hold(lfirst(lc)));

	/* Looking at roles can change the cache, so it comes second. */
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

		if ((OidIsValid(server) && connection->server != server) ||
			!list_member_ptr(connections, connection))
			continue;
		connections = list_delete_ptr(connections, connection);
		hbase_client_unpin(connection->client);
		any = true;
	}
	return any;
}
