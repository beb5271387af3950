/*
 * meta.c
 *		Looking regions up in hbase:meta.
 *
 * A row of meta is named "table,start key,region id".  The region that holds a key is the first
 * live one found by scanning backwards from where a region that started at the key would be.
 */
#include "postgres.h"

#include "src/hbase/meta.h"
#include "src/hbase/protobuf.h"

#define HIGHEST_REGION_ID ",99999999999999"
#define TABLE_STATE_DISABLED 1

/* Split parents linger in meta, so the first row may not be the answer. */
#define ROWS_PER_LOOKUP 8
#define ROWS_PER_LISTING 500
#define MAX_LISTINGS 200

static bool
scan_meta(HBaseClient *client, const char *family, Bytes from, Bytes to, int max_rows, Reply *reply,
		  Failure *failure)
{
	HBaseQuery query = {.table = META_TABLE, .cache_blocks = true};

	query_add_family(&query, bytes_of_string(family))->whole = true;
	return client->transport->scan_meta(client, &query, from, to, max_rows, reply, failure);
}

static Cell
cell_named(const Row *row, const char *qualifier)
{
	for (int i = 0; i < row->ncells; i++)
	{
		if (bytes_equal(row->cells[i].qualifier, bytes_of_string(qualifier)))
			return row->cells[i];
	}
	return (Cell){0};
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
explain_closed_region(HBaseClient *client, const char *table, Failure *failure)
{
	Bytes row = bytes_of_string(table);
	Pb__TableState *state = NULL;
	Reply reply = {0};

	if (!scan_meta(client, "table", row, row, 1, &reply, failure))
		return false;
	if (reply.nrows > 0)
		state = protobuf_unpack(&pb__table_state__descriptor,
								cell_named(&reply.rows[0], "state").value);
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
		protobuf_unpack_stored(&pb__region_info__descriptor, cell_named(row, "regioninfo").value);

	if (info == NULL || info->split || info->offline)
		return false;
	region->name = row->key;
	region->keys = (KeyRange){from_binary(info->start_key), from_binary(info->end_key)};
	return true;
}

static bool
read_open_server(const Row *row, Region *region)
{
	region->opened_at = cell_named(row, "server").timestamp;
	return !bytes_equal(cell_named(row, "state").value, bytes_of_string("CLOSED")) &&
		   parse_server(cell_named(row, "server").value, &region->server);
}

/* Whether a region's row says that it has stayed open since it was located. */
bool
meta_row_confirms(const Row *row, int64 opened_at)
{
	Region region;

	return read_live_region(row, &region) && read_open_server(row, &region) &&
		   region.opened_at == opened_at;
}

/* Blocks.  What *region points to is in the current memory context. */
bool
meta_locate(HBaseClient *client, const char *table, Bytes key, Region *region, Failure *failure)
{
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

/* The regions that are open, from the last to the first.  A failure leaves gaps. */
List *
meta_list_regions(HBaseClient *client, const char *table)
{
	Bytes from = bytes_of_string(psprintf("%s,\xFF\xFF\xFF\xFF" HIGHEST_REGION_ID, table));
	Bytes to = bytes_of_string(psprintf("%s,,", table));
	List *regions = NIL;

	for (int listing = 0; listing < MAX_LISTINGS; listing++)
	{
		Reply reply = {0};
		Failure failure;

		if (!scan_meta(client, "info", from, to, ROWS_PER_LISTING, &reply, &failure))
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

static bool
is_listed(List *servers, const Address *server)
{
	ListCell *lc;

	foreach(lc, servers)
	{
		if (address_equal(lfirst(lc), server))
			return true;
	}
	return false;
}

/* An Address for each server that has an open region of any table.  A failure leaves gaps. */
List *
meta_list_servers(HBaseClient *client)
{
	Bytes from = NO_BYTES;
	List *servers = NIL;

	for (int listing = 0; listing < MAX_LISTINGS; listing++)
	{
		Reply reply = {0};
		Failure failure;
		Region region;

		if (!scan_meta(client, "info", from, NO_BYTES, ROWS_PER_LISTING, &reply, &failure))
			break;
		for (int i = 0; i < Min(reply.nrows, ROWS_PER_LISTING); i++)
		{
			if (read_live_region(&reply.rows[i], &region) &&
				read_open_server(&reply.rows[i], &region) &&
				list_length(servers) < MAX_LISTED_SERVERS && !is_listed(servers, &region.server))
				servers = lappend(servers,
								  memcpy(palloc(sizeof(Address)), &region.server, sizeof(Address)));
		}
		if (reply.nrows < ROWS_PER_LISTING)
			break;
		from = reply.rows[reply.nrows - 1].key;
	}
	return servers;
}
