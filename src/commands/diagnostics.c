/*
 * diagnostics.c
 *		phx_regions, phx_connections and phx_disconnect.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "utils/memutils.h"

#include "src/commands/access.h"
#include "src/commands/result.h"
#include "src/encode/describe.h"
#include "src/hbase/region.h"

PG_FUNCTION_INFO_V1(phx_regions);
PG_FUNCTION_INFO_V1(phx_connections);
PG_FUNCTION_INFO_V1(phx_disconnect);

/* A region's name ends in a hash between dots, by which HBase's tools know it. */
static char *
encoded_region_name(Bytes name)
{
	int end = name.len - 1;
	int start = end;

	while (start > 0 && name.data[start - 1] != '.')
		start--;
	return text_from_utf8(bytes_slice(name, start, end));
}

static char *
describe_bound(const RemoteTable *table, Bytes key)
{
	if (key.len == 0)
		return NULL;

	/* Phoenix fills the bounds of its buckets with zeros. */
	if (table->layout->salt_buckets > 0 && bytes_trim_end(key, 0).len <= 1)
		return psprintf("bucket %d", key.data[0]);

	/* It may be the key of a row that the view does not show. */
	return table->view_filter ? "(hidden)" : describe_row_key(layout_root(table->layout), key);
}

Datum
phx_regions(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = result_begin(fcinfo);
	RemoteTable *table = table_for_reading(PG_GETARG_OID(0));
	const Layout *layout = table->layout;
	List *regions;
	ListCell *lc;

	if (table->tenant.len > 0)
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("a tenant may not list the regions of Phoenix table \"%s\"", layout->full_name),
			errdetail("Their bounds are keys of other tenants."));
	regions = hbase_table_regions(table->connection->client, layout->hbase_table, true);
	foreach(lc, regions)
	{
		const Region *region = lfirst(lc);
		char *texts[] = {
			encoded_region_name(region->name), describe_bound(table, region->keys.start),
			describe_bound(table, region->keys.stop), address_to_string(&region->server)};

		result_add_texts(result, texts);
	}
	return (Datum) 0;
}

Datum
phx_connections(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = result_begin(fcinfo);
	List *connections = connection_list();
	ListCell *lc;

	foreach(lc, connections)
	{
		const Connection *connection = lfirst(lc);
		const HBaseConfig *config = &connection->client->config;
		const char *user = config->bootstrap == BOOTSTRAP_THRIFT ? NULL : config->user;
		ListCell *socket;

		foreach(socket, connection->client->sockets.sockets)
		{
			const Socket *sock = lfirst(socket);
			char *texts[] = {(char *) config->name,	 GetUserNameFromId(connection->role, true),
							 (char *) user,			 sock->name,
							 (char *) sock->service, psprintf(INT64_FORMAT, sock->requests)};

			if (socket_is_open(sock))
				result_add_texts(result, texts);
		}
	}
	return (Datum) 0;
}

Datum
phx_disconnect(PG_FUNCTION_ARGS)
{
	Oid server =
		PG_ARGISNULL(0) ? InvalidOid : get_foreign_server_oid(NameStr(*PG_GETARG_NAME(0)), false);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw disconnect", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	bool any = connection_close(server);

	/* This closes the sockets, unless a scan is using them. */
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	PG_RETURN_BOOL(any);
}
