/*
 * meta.c
 *		Looking regions up in hbase:meta.
 *
 * A row of meta is named "table,start key,region id".  The region that holds a key is the first
 * live one found by scanning backwards from where a region that started at the key would be.
 */
#include "postgres.h"

#include "src/hbase/rpc/bootstrap.h"
#include "src/hbase/rpc/meta.h"
#include "src/hbase/rpc/read.h"

#define META_REGION "hbase:meta,,1"
#define META_PRIORITY 200
#define HIGHEST_REGION_ID ",99999999999999"
#define TABLE_STATE_DISABLED 1

/* Split parents linger in meta, so the first row may not be the answer. */
#define ROWS_PER_LOOKUP 8
#define ROWS_PER_LISTING 500
#define MAX_LISTINGS 200

static const RpcMethod meta_scan = {CLIENT_SERVICE, "Scan", &pb__scan_response__descriptor,
									META_PRIORITY};

/* Reads a few rows of one family, backwards from "from" to "to", in one round trip. */
static bool
scan_meta(RpcClient *client, const char *family, Bytes from, Bytes to, int max_rows, Reply *reply,
		  Failure *failure)
{
	HBaseQuery query = {.cache_blocks = true};
	KeyRange bounds = {from, to};
	Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
	RpcCall *call;

	if (!client->meta_server_known && !bootstrap_find_meta(client, failure))
		return false;

	query_add_family(&query, bytes_of_string(family))->whole = true;
	request.region = rpc_region_name(bytes_of_string(META_REGION));
	request.scan = rpc_scan_message(&query, &(KeyRanges){&bounds, 1, 1});
	request.scan->reversed = request.scan->stop_inclusive = true;
	request.max_rows = max_rows;
	request.close = true;

	call = rpc_call_start(rpc_channel(client, &client->meta_server, CLIENT_SERVICE), &meta_scan,
						  &request, NO_BYTES, rpc_call_timeout(client), sizeof(RpcCall));
	if (rpc_call_finish(call) && rpc_read_scanned_rows(call, reply))
		return true;
	*failure = call->base.failure;
	if (failure->kind != FAILURE_BUSY)
		client->meta_server_known = false;
	return false;
}

static Bytes
cell_value(const Row *row, const char *qualifier)
{
	for (int i = 0; i < row->ncells; i++)
	{
		if (bytes_equal(row->cells[i].qualifier, bytes_of_string(qualifier)))
			return row->cells[i].value;
	}
	return NO_BYTES;
}

/* The cell holds "host:port", with no brackets around an IPv6 address. */
static bool
parse_server(Bytes text, Address *server)
{
	char *host = bytes_to_string(text);
	char *colon = strrchr(host, ':');

	if (colon == NULL)
		return false;
	*colon = '\0';
	return address_parse(psprintf(host[0] == '[' ? "%s:%s" : "[%s]:%s", host, colon + 1), server) ==
		   NULL;
}

/* A disabled table's regions look like any that are between servers, so ask before waiting. */
static bool
explain_closed_region(RpcClient *client, const char *table, Failure *failure)
{
	Bytes row = bytes_of_string(table);
	Pb__TableState *state = NULL;
	Reply reply = {0};

	if (!scan_meta(client, "table", row, row, 1, &reply, failure))
		return false;
	if (reply.nrows > 0)
		state = wire_unpack(&pb__table_state__descriptor, cell_value(&reply.rows[0], "state"));
	if (state && state->state == TABLE_STATE_DISABLED)
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
					"The table is disabled.");
		failure->hint = "Enable it in HBase.";
	}
	else
		failure_set(failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
					"A region of the table is not open on any server.");
	return false;
}

/* Fills *region from a row of meta, unless it is a region that no longer serves. */
static bool
read_live_region(const Row *row, Region *region)
{
	const Pb__RegionInfo *info =
		wire_unpack_stored(&pb__region_info__descriptor, cell_value(row, "regioninfo"));

	if (info == NULL || info->split || info->offline)
		return false;
	region->name = row->key;
	region->keys = (KeyRange){from_binary(info->start_key), from_binary(info->end_key)};
	return true;
}

static bool
read_open_server(const Row *row, Region *region)
{
	return !bytes_equal(cell_value(row, "state"), bytes_of_string("CLOSED")) &&
		   parse_server(cell_value(row, "server"), &region->server);
}

bool
rpc_locate(HBaseClient *base, const char *table, Bytes key, Region *region, Failure *failure)
{
	RpcClient *client = (RpcClient *) base;
	Reply reply = {0};
	StringInfoData from;
	int room;

	/* Start keys fit in meta's row keys, so cutting a longer key does not change its region. */
	initStringInfo(&from);
	appendStringInfo(&from, "%s,", table);
	room = MAX_ROW_KEY_LENGTH - from.len - (int) strlen(HIGHEST_REGION_ID);
	append_bytes(&from, bytes_slice(key, 0, Min(key.len, room)));
	appendStringInfoString(&from, HIGHEST_REGION_ID);

	if (!scan_meta(client, "info", bytes_of_buffer(&from), bytes_of_string(psprintf("%s,,", table)),
				   ROWS_PER_LOOKUP, &reply, failure))
		return false;
	if (reply.nrows == 0)
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_UNDEFINED_TABLE, "HBase has no such table.");
		return false;
	}

	for (int i = 0; i < reply.nrows; i++)
	{
		const Row *row = &reply.rows[i];

		if (!read_live_region(row, region))
			continue;

		/* A gap means that a split or a merge is under way. */
		if (key_range_contains(region->keys, key) && read_open_server(row, region))
			return true;
		break;
	}
	return explain_closed_region(client, table, failure);
}

/* The regions that are open, from the last to the first. */
List *
rpc_list_regions(HBaseClient *base, const char *table)
{
	Bytes from = bytes_of_string(psprintf("%s,\xFF\xFF\xFF\xFF" HIGHEST_REGION_ID, table));
	Bytes to = bytes_of_string(psprintf("%s,,", table));
	List *regions = NIL;

	for (int listing = 0; listing < MAX_LISTINGS; listing++)
	{
		Reply reply = {0};
		Failure failure;

		if (!scan_meta((RpcClient *) base, "info", from, to, ROWS_PER_LISTING, &reply, &failure))
			break;
		for (int i = 0; i < reply.nrows; i++)
		{
			Region *region = palloc(sizeof(Region));

			if (read_live_region(&reply.rows[i], region) &&
				read_open_server(&reply.rows[i], region))
				regions = lappend(regions, region);
		}
		if (reply.nrows < ROWS_PER_LISTING)
			break;
		from = reply.rows[reply.nrows - 1].key;
	}
	return regions;
}
