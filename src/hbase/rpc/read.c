/*
 * read.c
 *		Get, Multi and Scan: building the requests, and turning the replies into rows.
 */
#include "postgres.h"

#include "src/hbase/filter.h"
#include "src/hbase/rpc/bootstrap.h"
#include "src/hbase/rpc/read.h"

#define FULL_REGION_NAME 1
#define META_REGION "hbase:meta,,1"
#define READ_TYPE_DEFAULT 0
#define READ_TYPE_POSITIONAL 2

static const RpcMethod get_method = {CLIENT_SERVICE, "Get", &pb__get_response__descriptor, 0};
const RpcMethod multi_method = {CLIENT_SERVICE, "Multi", &pb__multi_response__descriptor, 0};
static const RpcMethod scan_method = {CLIENT_SERVICE, "Scan", &pb__scan_response__descriptor, 0};
static const RpcMethod meta_scan = {CLIENT_SERVICE, "Scan", &pb__scan_response__descriptor,
									META_PRIORITY};

typedef struct ReadCall
{
	RpcCall rpc;
	int nkeys; /* of a Multi */

	/* A scanner belongs to the latest call of its scan. */
	bool is_continuation;
	bool was_continued;
	uint64 scanner;
	uint64 next_sequence;
} ReadCall;

Pb__RegionName *
rpc_region_name(Bytes name)
{
	Pb__RegionName *region = palloc(sizeof(Pb__RegionName));

	pb__region_name__init(region);
	region->form = FULL_REGION_NAME;
	region->name = to_binary(name);
	return region;
}

static Pb__Column **
column_messages(const HBaseQuery *query, size_t *count)
{
	Pb__Column **columns = palloc(list_length(query->families) * sizeof(Pb__Column *));
	ListCell *lc;

	foreach(lc, query_scanned_families(query))
	{
		const QueryFamily *family = lfirst(lc);
		Pb__Column *column = palloc(sizeof(Pb__Column));
		ListCell *qualifier;

		pb__column__init(column);
		column->family = to_binary(family->name);
		columns[(*count)++] = column;
		if (query_reads_whole(query, family))
			continue;
		column->qualifiers = palloc(list_length(family->qualifiers) * sizeof(ProtobufCBinaryData));
		foreach(qualifier, family->qualifiers)
			column->qualifiers[column->n_qualifiers++] = to_binary(*(Bytes *) lfirst(qualifier));
	}
	return columns;
}

Pb__NamedBytes **
rpc_attribute_messages(List *attributes, size_t *count)
{
	Pb__NamedBytes **pairs = palloc(list_length(attributes) * sizeof(Pb__NamedBytes *));
	ListCell *lc;

	foreach(lc, attributes)
	{
		const QueryAttribute *attribute = lfirst(lc);

		pairs[(*count)++] = named_bytes(attribute->name, attribute->value);
	}
	return pairs;
}

static ReadCall *
start_call(Channel *channel, const RpcMethod *method, const void *request)
{
	return (ReadCall *) rpc_call_start(channel, method, request, NO_BYTES,
									   hbase_call_timeout(&channel->client->base),
									   sizeof(ReadCall));
}

static Call *
start_multi_get(Channel *channel, const Region *region, const Pb__Get *pattern,
				const KeyRanges *keys)
{
	Pb__MultiRequest request = PB__MULTI_REQUEST__INIT;
	Pb__RegionAction batch = PB__REGION_ACTION__INIT;
	Pb__RegionAction *batches[] = {&batch};
	Pb__Action *actions = palloc(keys->count * sizeof(Pb__Action));
	Pb__Get *gets = palloc(keys->count * sizeof(Pb__Get));
	ReadCall *call;

	batch.region = rpc_region_name(region->name);
	batch.actions = palloc(keys->count * sizeof(Pb__Action *));
	for (int i = 0; i < keys->count; i++)
	{
		gets[i] = *pattern;
		gets[i].row = to_binary(keys->items[i].start);
		pb__action__init(&actions[i]);
		actions[i].index = i;
		actions[i].get = &gets[i];
		batch.actions[batch.n_actions++] = &actions[i];
	}
	request.regions = batches;
	request.n_regions = 1;

	call = start_call(channel, &multi_method, &request);
	call->nkeys = keys->count;
	return &call->rpc.base;
}

Call *
rpc_get_rows(HBaseClient *client, const Region *region, const HBaseQuery *query,
			 const KeyRanges *keys)
{
	Channel *channel = rpc_channel((RpcClient *) client, &region->server, CLIENT_SERVICE);
	Pb__GetRequest request = PB__GET_REQUEST__INIT;
	Pb__Get get = PB__GET__INIT;

	get.columns = column_messages(query, &get.n_columns);
	get.attributes = rpc_attribute_messages(query->attributes, &get.n_attributes);
	get.filter = filter_for_query(query, NULL);
	get.cache_blocks = query->cache_blocks;
	if (keys->count > 1)
		return start_multi_get(channel, region, &get, keys);

	get.row = to_binary(keys->items[0].start);
	request.region = rpc_region_name(region->name);
	request.get = &get;
	return &start_call(channel, &get_method, &request)->rpc.base;
}

static Pb__Scan *
scan_message(const HBaseQuery *query, const KeyRanges *ranges)
{
	Pb__Scan *scan = palloc(sizeof(Pb__Scan));
	KeyRange whole = key_ranges_hull(ranges);

	pb__scan__init(scan);
	scan->columns = column_messages(query, &scan->n_columns);
	scan->attributes = rpc_attribute_messages(query->attributes, &scan->n_attributes);
	scan->filter = filter_for_query(query, ranges);
	scan->cache_blocks = query->cache_blocks;
	scan->max_reply_bytes = query->reply_bytes > 0 ? query->reply_bytes : REPLY_TARGET_BYTES;
	scan->has_max_versions = query->max_versions > 0;
	scan->max_versions = query->max_versions;
	if (query->start_time > 0 || query->stop_time > 0)
	{
		scan->times = palloc(sizeof(Pb__TimeRange));
		pb__time_range__init(scan->times);
		scan->times->start = query->start_time;
		scan->times->stop = query->stop_time > 0 ? query->stop_time : PG_INT64_MAX;
	}

	/* In this form the server knows that one row is meant, and consults its Bloom filters. */
	scan->stop_inclusive = key_range_is_one_key(whole);
	scan->start = to_binary(whole.start);
	scan->stop = to_binary(scan->stop_inclusive ? whole.start : whole.stop);

	if (query->reversed && !scan->stop_inclusive)
	{
		scan->reversed = scan->has_start_inclusive = scan->stop_inclusive = true;
		scan->start_inclusive = whole.stop.len == 0;
		scan->start = to_binary(whole.stop);
		scan->stop = to_binary(whole.start);
	}

	scan->read_type = query_skips_about(query, ranges) ? READ_TYPE_POSITIONAL : READ_TYPE_DEFAULT;
	return scan;
}

static bool
scan_goes_on(const Pb__ScanResponse *response)
{
	return response->more_in_region && (response->more || !response->has_more);
}

/* Otherwise an abandoned scanner would hold its files until its lease ran out. */
static void
close_scanner(RpcCall *rpc)
{
	ReadCall *call = (ReadCall *) rpc;
	const Pb__ScanResponse *response = rpc->response;
	Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;

	if (call->was_continued || !(response ? scan_goes_on(response) : call->is_continuation))
		return;
	request.has_scanner = true;
	request.scanner = response && !call->is_continuation ? response->scanner : call->scanner;
	request.close = true;
	rpc_notify(rpc->channel, &scan_method, &request);
}

static ReadCall *
start_scan_call(Channel *channel, Pb__ScanRequest *request, int max_rows)
{
	ReadCall *call;

	request->max_rows = max_rows;
	request->accepts_cut_rows = request->accepts_heartbeats = request->wants_metrics = true;
	call = start_call(channel, &scan_method, request);
	call->rpc.finalize = close_scanner;
	return call;
}

Call *
rpc_open_scan(HBaseClient *client, const Region *region, const HBaseQuery *query,
			  const KeyRanges *ranges, int max_rows)
{
	Channel *channel = rpc_channel((RpcClient *) client, &region->server, CLIENT_SERVICE);
	Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;

	request.region = rpc_region_name(region->name);
	request.scan = scan_message(query, ranges);
	return &start_scan_call(channel, &request, max_rows)->rpc.base;
}

Call *
rpc_continue_scan(Call *previous_base, int max_rows)
{
	ReadCall *previous = (ReadCall *) previous_base;
	const Pb__ScanResponse *response = previous->rpc.response;
	Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
	ReadCall *call;

	request.has_scanner = request.has_sequence = true;
	request.scanner = previous->is_continuation ? previous->scanner : response->scanner;
	request.sequence = previous->next_sequence;

	call = start_scan_call(previous->rpc.channel, &request, max_rows);
	call->is_continuation = previous->was_continued = true;
	call->scanner = request.scanner;
	call->next_sequence = request.sequence + 1;
	return &call->rpc.base;
}

/* Cuts the cell block into "count" rows of the given sizes, empty ones included. */
static Row *
parse_rows(RpcCall *call, const uint32 *cell_counts, size_t count)
{
	Bytes block = call->cell_block;
	uint64 total = 0;
	Cell *cells;
	Row *rows;
	bool valid;

	for (size_t i = 0; i < count; i++)
		total += cell_counts[i];
	valid = wire_could_hold_cells(block, total);
	cells = palloc(valid ? total * sizeof(Cell) : 0);
	rows = palloc(count * sizeof(Row));
	for (size_t i = 0; valid && i < count; i++)
	{
		valid = wire_take_row(&block, cell_counts[i], cells, &rows[i]);
		cells += cell_counts[i];
	}
	if (valid && block.len == 0)
		return rows;
	if (!wire_has_cells(call->cell_block, total))
		rpc_call_reject(call, "has a malformed cell block");
	else
	{
		/* A flush can bring that about; see fears_flushes. */
		rpc_call_reject(call, "has cells of two rows in one result");
		call->base.failure.kind = FAILURE_UNCLEAR;
	}
	return NULL;
}

static void
keep_rows_with_cells(Row *rows, int count, Reply *reply)
{
	reply->rows = rows;
	for (int i = 0; i < count; i++)
	{
		if (rows[i].ncells > 0)
			rows[reply->nrows++] = rows[i];
	}
	reply->rows_examined = reply->nrows;
}

static bool
read_get_reply(RpcCall *call, Reply *reply)
{
	const Pb__Result *result = ((Pb__GetResponse *) call->response)->result;
	Row *rows;

	if (result->n_inline_cells > 0)
		return rpc_call_reject(call, "has cells outside its cell block");
	if ((rows = parse_rows(call, &result->cell_count, 1)) == NULL)
		return false;
	keep_rows_with_cells(rows, 1, reply);
	reply->keys_answered = 1;
	return true;
}

static bool
fail_with_exception(RpcCall *call, const Pb__NamedBytes *exception)
{
	failure_from_exception(&call->base.failure, exception->name, from_binary(exception->value),
						   false);
	return false;
}

/* Takes the answers up to the first key that failed.  The reader asks again from there. */
static bool
read_multi_reply(RpcCall *call, int nkeys, Reply *reply)
{
	const Pb__MultiResponse *response = call->response;
	const Pb__RegionOutcome *outcome = response->n_regions == 1 ? response->regions[0] : NULL;
	const Pb__ActionOutcome **by_key = palloc0(nkeys * sizeof(Pb__ActionOutcome *));
	uint32 *cell_counts = palloc0(nkeys * sizeof(uint32));
	Row *sorted = palloc0(nkeys * sizeof(Row));
	Row *rows;

	if (outcome && outcome->exception)
		return fail_with_exception(call, outcome->exception);
	if (outcome == NULL || outcome->n_actions != (size_t) nkeys)
		return rpc_call_reject(call, "has the wrong number of results");

	/* Results come in any order, and their cells in the same. */
	for (int i = 0; i < nkeys; i++)
	{
		const Pb__ActionOutcome *action = outcome->actions[i];

		if (action->index >= (uint32) nkeys || by_key[action->index] != NULL ||
			(action->result ? action->result->n_inline_cells > 0 : action->exception == NULL))
			return rpc_call_reject(call, "has a malformed result");
		by_key[action->index] = action;
		cell_counts[i] = action->result ? action->result->cell_count : 0;
	}
	if ((rows = parse_rows(call, cell_counts, nkeys)) == NULL)
		return false;
	for (int i = 0; i < nkeys; i++)
		sorted[outcome->actions[i]->index] = rows[i];

	for (; reply->keys_answered < nkeys; reply->keys_answered++)
	{
		const Pb__ActionOutcome *action = by_key[reply->keys_answered];

		if (action->exception && reply->keys_answered == 0)
			return fail_with_exception(call, action->exception);
		if (action->exception)
			break;
	}
	keep_rows_with_cells(sorted, reply->keys_answered, reply);
	return true;
}

/* The rows of any successful Scan call. */
static bool
read_scanned_rows(RpcCall *call, Reply *reply)
{
	const Pb__ScanResponse *response = call->response;
	size_t count = response->n_cell_counts;
	Row *rows;

	if (response->n_inline_results > 0)
		return rpc_call_reject(call, "has cells outside its cell block");
	if ((rows = parse_rows(call, response->cell_counts, count)) == NULL)
		return false;
	keep_rows_with_cells(rows, (int) count, reply);
	reply->last_row_cut = count > 0 && response->n_cut == count && response->cut[count - 1];
	return true;
}

static bool
read_scan_reply(RpcCall *call, Reply *reply)
{
	const Pb__ScanResponse *response = call->response;

	/* This is how a scanner that was closed behind our back answers.  It is not the end. */
	if (!response->has_more_in_region && (response->more || !response->has_more))
	{
		failure_set(&call->base.failure, FAILURE_UNCLEAR, ERRCODE_PROTOCOL_VIOLATION,
					"%s did not say whether the scan goes on.", call->channel->socket.name);
		return false;
	}
	if (!read_scanned_rows(call, reply))
		return false;
	reply->more = scan_goes_on(response);

	/* Phoenix's coprocessor hides this count, and then we know only of the rows that came. */
	for (size_t i = 0; response->metrics && i < response->metrics->n_metrics; i++)
	{
		if (strcmp(response->metrics->metrics[i]->name, "ROWS_SCANNED") == 0)
			reply->rows_examined = Max(response->metrics->metrics[i]->value, reply->nrows);
	}
	return true;
}

bool
rpc_read_reply(Call *base, Reply *reply)
{
	RpcCall *call = (RpcCall *) base;

	if (call->response == NULL)
		return false;
	reply->bytes = call->frame.len;
	if (call->method == &get_method)
		return read_get_reply(call, reply);
	if (call->method == &multi_method)
		return read_multi_reply(call, ((ReadCall *) call)->nkeys, reply);
	return read_scan_reply(call, reply);
}

bool
rpc_scan_meta(HBaseClient *base, const HBaseQuery *query, Bytes from, Bytes to, int max_rows,
			  Reply *reply, Failure *failure)
{
	RpcClient *client = (RpcClient *) base;
	KeyRange bounds = {from, to};
	Pb__ScanRequest request = PB__SCAN_REQUEST__INIT;
	RpcCall *call;

	if (!client->meta_server_known && !bootstrap_find_meta(client, failure))
		return false;

	request.region = rpc_region_name(bytes_of_string(META_REGION));
	request.scan = scan_message(query, &(KeyRanges){&bounds, 1, 1});
	request.scan->reversed = request.scan->stop_inclusive = true;
	request.max_rows = max_rows;
	request.close = true;

	call = rpc_call_start(rpc_channel(client, &client->meta_server, CLIENT_SERVICE), &meta_scan,
						  &request, NO_BYTES, hbase_call_timeout(base), sizeof(RpcCall));
	if (rpc_call_finish(call) && read_scanned_rows(call, reply))
		return true;
	*failure = call->base.failure;
	if (failure->kind != FAILURE_BUSY)
		client->meta_server_known = false;
	return false;
}
