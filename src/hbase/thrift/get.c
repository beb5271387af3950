/*
 * get.c
 *		Gets through a gateway, and what scans share with them.
 */
#include "postgres.h"

#include "src/hbase/cell_type.h"
#include "src/hbase/filter.h"
#include "src/hbase/thrift/read.h"
#include "src/hbase/thrift/reply.h"

/* For field headers and lengths. */
#define GET_OVERHEAD 40
#define COLUMN_OVERHEAD 16

static TColumn *
add_column(GPtrArray *columns, Bytes family)
{
	TColumn *column = request_append(columns, T_TYPE_COLUMN);

	column->family = request_bytes(family);
	return column;
}

void
add_query_columns(GPtrArray *columns, const HBaseQuery *query)
{
	ListCell *lc;
	ListCell *qualifier;

	foreach(lc, query_scanned_families(query))
	{
		const QueryFamily *family = lfirst(lc);
		List *qualifiers = query_reads_whole(query, family) ? NIL : family->qualifiers;

		if (qualifiers == NIL)
			add_column(columns, family->name);
		foreach(qualifier, qualifiers)
		{
			TColumn *column = add_column(columns, family->name);

			SET_OPTIONAL(column, qualifier, request_bytes(*(Bytes *) lfirst(qualifier)));
		}
	}
}

/* The gateway takes a filter as the native RPC has it.  Empty for NULL. */
Bytes
pack_filter(const void *filter)
{
	return filter ? protobuf_pack(filter) : NO_BYTES;
}

static int64
columns_size(const GPtrArray *columns)
{
	int64 size = 0;

	for (guint i = 0; i < columns->len; i++)
	{
		const TColumn *column = g_ptr_array_index(columns, i);

		size += COLUMN_OVERHEAD + column->family->len +
				(column->qualifier ? column->qualifier->len : 0);
	}
	return size;
}

/* For as many of the keys, from the first, as fit in a request. */
TGetsCall *
gets_call(const HBaseQuery *query, const KeyRanges *keys)
{
	TGetsCall *arguments = request_arguments(T_TYPE_GETS_CALL);
	Bytes filter = pack_filter(filter_for_query(query, NULL));
	GPtrArray *columns = NULL;
	int64 size_of_each = GET_OVERHEAD + filter.len + attributes_size(query->attributes);
	int64 size = 0;

	arguments->table = request_bytes(bytes_of_string(query->table));
	for (int i = 0; i < keys->count && size < REQUEST_TARGET_BYTES; i++)
	{
		TGet *get = request_append(arguments->gets, T_TYPE_GET);

		if (columns)
		{
			g_ptr_array_unref(get->columns);
			get->columns = g_ptr_array_ref(columns);
		}
		else
		{
			add_query_columns(columns = get->columns, query);
			size_of_each += columns_size(columns);
		}
		get->row = request_bytes(keys->items[i].start);
		get->cache_blocks = query->cache_blocks;
		request_add_attributes(get->attributes, query->attributes);
		if (filter.len > 0)
			SET_OPTIONAL(get, filter, request_bytes(filter));
		size += size_of_each + keys->items[i].start.len;
	}
	return arguments;
}

/* Makes the call's result its reply.  Returns false if the call has failed. */
bool
take_rows(GatewayRead *read, int max_results, Results *results)
{
	GatewayCall *call = &read->call;

	*results = take_results(&call->result, call->result_type, max_results);
	read->reply.rows = results->rows;
	read->reply.rows_examined = read->reply.nrows = results->nrows;
	read->reply.bytes = call->frame.len;
	gateway_call_keep_frame(call);
	if (!results->has_too_many_cells)
		return reply_was_sound(call);
	failure_set(&call->base.failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
				"%s sent a reply of more than %d cells, which is the limit.",
				call->link->socket.name, MAX_REPLY_CELLS);
	call->base.failure.too_large = true;
	return false;
}

static void
take_gets(GatewayCall *call)
{
	GatewayRead *read = (GatewayRead *) call;
	Results results;

	if (take_rows(read, read->reply.keys_answered, &results) &&
		results.count < read->reply.keys_answered)
	{
		wire_reject(&call->result);
		reply_was_sound(call);
	}
}

Call *
gateway_get_rows(HBaseClient *client, const Region *region, const HBaseQuery *query,
				 const KeyRanges *keys)
{
	GatewayCall *call =
		gateway_call_create(client, hbase_call_timeout(client), sizeof(GatewayRead));
	TGetsCall *arguments = gets_call(query, keys);

	((GatewayRead *) call)->reply.keys_answered = (int) arguments->gets->len;
	call->on_result = take_gets;
	return gateway_call_start(call, request_pack(call, "getMultiple", arguments));
}

/*
 * The gateway tries again by itself, and may do so for minutes before it passes an exception on.
 * So a caller that can do without the reply is told at the first sign that there will be none.
 */
bool
gateway_read_reply(Call *call, Reply *reply)
{
	const GatewayRead *read = (GatewayRead *) call;
	Failure *failure = &call->failure;

	if (read->may_throw && (failure->timed_out || failure->sqlstate == ERRCODE_FDW_ERROR))
	{
		failure->kind = FAILURE_FATAL;
		failure->sqlstate = ERRCODE_FDW_ERROR;
	}
	if (failure->too_large && read->can_ask_for_less)
		failure->kind = FAILURE_BUSY;
	*reply = read->reply;
	return failure->kind == FAILURE_NONE;
}
