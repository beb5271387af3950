/*
 * scan.c
 *		Scans through a gateway.
 *
 * Each page is a scan of its own, which the gateway opens, reads and closes in one round trip.  So
 * nothing expires under an idle cursor, and any gateway can serve the next page.  Only a row that
 * is too wide for a page takes a scanner that stays open.
 *
 * A gateway limits a reply by neither bytes nor time, so each page says how long the next may be.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/hbase/filter.h"
#include "src/hbase/meta.h"
#include "src/hbase/thrift/greeting.h"
#include "src/hbase/thrift/read.h"
#include "src/hbase/thrift/reply.h"

#define READ_TYPE_DEFAULT 1
#define READ_TYPE_POSITIONAL 3

#define PAGE_GROWTH 16
#define MAX_PAGE_ROWS 10000

/* Where rows may come in pieces, these bound a page however wide its rows turn out to be. */
#define PIECE_CELLS 64
#define MAX_PAGE_PIECES 1000

/* More than Phoenix can send before a call times out. */
#define MAX_FILLERS 1000

typedef struct GatewayScan
{
	GatewayRead read;
	const HBaseQuery *query;
	Bytes region;
	int64 opened_at;
	Bytes filter;
	bool skips_about;
	bool backwards;

	KeyRange keys; /* those of the page, and once it has come, those that are left */
	int asked;
	bool is_stuck; /* the page did not get to the end of any row */
	int32 scanner;
} GatewayScan;

/* A filter that judges whole rows cannot be given pieces. */
static bool
can_cut_rows(const HBaseQuery *query)
{
	return query->in_pieces && query->cell_test == NULL && query->filters == NIL;
}

static bool
is_successor(Bytes key)
{
	return key.len > 0 && key.data[key.len - 1] == 0;
}

/* The greatest key below this one if there is such, or else one that is close. */
static Bytes
key_below(Bytes key)
{
	Bytes below;

	if (key.len == 0 || is_successor(key))
		return bytes_slice(key, 0, key.len - 1);
	below = bytes_padded(key, Min(key.len + 8, MAX_ROW_KEY_LENGTH), 0xFF);
	((uint8 *) below.data)[key.len - 1]--;
	return below;
}

/* The gateway refuses a bound that is longer than any key can be. */
static Bytes
short_bound(Bytes bound)
{
	return bound.len > MAX_ROW_KEY_LENGTH
			   ? bytes_past_prefix(bytes_slice(bound, 0, MAX_ROW_KEY_LENGTH))
			   : bound;
}

/* "from" is inclusive and "to" exclusive, in either direction. */
static TScanCall *
scan_call(const HBaseQuery *query, Bytes from, Bytes to, int caching)
{
	TScanCall *arguments = request_arguments(T_TYPE_SCAN_CALL);
	TScan *scan = arguments->scan;

	arguments->table = request_bytes(bytes_of_string(query->table));
	scan->start = request_bytes(from);
	scan->stop = request_bytes(to);
	scan->caching = caching;
	scan->cache_blocks = query->cache_blocks;
	scan->read_type = READ_TYPE_POSITIONAL;
	add_query_columns(scan->columns, query);
	request_add_attributes(scan->attributes, query->attributes);
	if (query->max_versions > 0)
		SET_OPTIONAL(scan, max_versions, query->max_versions);
	if (can_cut_rows(query))
		SET_OPTIONAL(scan, max_cells, PIECE_CELLS);
	scan->__isset_times = query->start_time > 0 || query->stop_time > 0;
	scan->times->start = query->start_time;
	scan->times->stop = query->stop_time > 0 ? query->stop_time : PG_INT64_MAX;
	return arguments;
}

/* With the limit, the region server closes its scanner without being asked. */
static TScanCall *
as_one_page(TScanCall *arguments)
{
	SET_OPTIONAL(arguments, max_results, arguments->scan->caching);
	SET_OPTIONAL(arguments->scan, limit, arguments->scan->caching);
	return arguments;
}

/* Whether no key is known to be the last before this one.  An empty one would mean the table's end.
 */
static bool
must_start_at(Bytes stop)
{
	return stop.len == 1 || (stop.len > 0 && !is_successor(stop));
}

static bool
may_drop_first_row(const GatewayScan *scan)
{
	return scan->backwards && must_start_at(scan->keys.stop);
}

/* Backwards, the gateway's bounds cannot say what ours do.  They are wider, and we drop rows. */
static TScanCall *
scan_call_for_keys(const GatewayScan *scan, int caching)
{
	KeyRange keys = scan->keys;
	TScanCall *arguments =
		scan->backwards
			? scan_call(scan->query, must_start_at(keys.stop) ? keys.stop : key_below(keys.stop),
						key_below(keys.start), caching)
			: scan_call(scan->query, short_bound(keys.start), short_bound(keys.stop), caching);

	arguments->scan->reversed = scan->backwards;
	if (!scan->skips_about)
		arguments->scan->read_type = READ_TYPE_DEFAULT;
	if (scan->filter.len > 0)
		SET_OPTIONAL(arguments->scan, filter, request_bytes(scan->filter));
	return arguments;
}

static GatewayRequest
scanner_request(const GatewayScan *scan, const char *method, int max_results)
{
	TScannerCall *arguments = request_arguments(T_TYPE_SCANNER_CALL);

	arguments->scanner = scan->scanner;
	if (max_results > 0)
		SET_OPTIONAL(arguments, max_results, max_results);
	return request_pack(&scan->read.call, method, arguments);
}

static bool
is_filler(const Row *row)
{
	return row->cells[0].family.len == 0;
}

/* Drops the rows that only the wider bounds let in, and fillers.  Says if there were fillers. */
static bool
keep_wanted_rows(GatewayScan *scan)
{
	Reply *reply = &scan->read.reply;
	bool any_fillers = false;
	int kept = 0;

	for (int i = 0; i < reply->nrows; i++)
	{
		const Row *row = &reply->rows[i];

		if (is_filler(row))
			any_fillers = true;
		else if (scan->backwards && bytes_compare(row->key, scan->keys.start) < 0)
			reply->more = false;
		else if (!scan->backwards || !bytes_equal(row->key, scan->keys.stop))
			reply->rows[kept++] = *row;
	}
	reply->rows_examined = reply->nrows = kept;
	return any_fillers;
}

/*
 * The next page is a new scan, which cannot show that a row came early.  So it reads that row
 * again. With no filter, a page has one row only if two would be too large.
 */
static void
drop_doubtful_row(GatewayScan *scan)
{
	Reply *reply = &scan->read.reply;
	const Row *last = reply->nrows > 0 ? &reply->rows[reply->nrows - 1] : NULL;

	if (!reply->more || reply->last_row_cut || scan->read.call.farewell.method != NULL ||
		last == NULL || !query_doubts_last_row(scan->query, last))
		return;
	if (reply->nrows > 1 ? bytes_compare(last[-1].key, last->key) < 0
						 : scan->query->cell_test != NULL)
		reply->nrows--;
	reply->last_row_is_proven = true;
}

static void
pass_rows(GatewayScan *scan)
{
	const Reply *reply = &scan->read.reply;
	Bytes last;

	scan->is_stuck = reply->nrows == 0 || reply->last_row_cut;
	if (reply->nrows == 0)
		return;
	last = reply->rows[reply->nrows - 1].key;
	if (scan->backwards)
		scan->keys.stop = reply->last_row_cut ? key_successor(last) : last;
	else
		scan->keys.start = reply->last_row_cut ? last : key_successor(last);
}

static int
fitting_rows(const GatewayScan *scan, int count)
{
	const GatewayCall *call = &scan->read.call;
	int target = scan->query->reply_bytes > 0 ? scan->query->reply_bytes : REPLY_TARGET_BYTES;
	double by_size = (double) target / (double) scan->read.reply.bytes;
	double by_time =
		call->timeout / 4.0 /
		(double) (1 + TimestampDifferenceMilliseconds(call->sent_at, GetCurrentTimestamp()));
	double rows = Min(count * Min(by_size, by_time), (double) scan->asked * PAGE_GROWTH);

	return count == 0 ? 0 : (int) Max(Min(rows, MAX_PAGE_ROWS), 1);
}

/* Unless the scanner is still there to be closed, it may have expired rather than ended. */
static void
finish_page(GatewayScan *scan)
{
	GatewayCall *call = &scan->read.call;

	call->on_result = NULL;
	if (call->farewell.method == NULL || scan->read.reply.more)
		return;
	gateway_call_send(call, call->farewell);
	call->farewell.method = NULL;
}

static void
take_confirmation(GatewayCall *call)
{
	GatewayScan *scan = (GatewayScan *) call;
	Results results = take_results(&call->result, call->result_type, 1);

	if (!reply_was_sound(call))
		return;
	if (results.nrows == 1 && meta_row_confirms(&results.rows[0], scan->opened_at))
		finish_page(scan);
	else
		failure_set(&call->base.failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
					"A region has moved, split or merged.");
}

/*
 * When a region moves or splits, the gateway says nothing, and goes on after the last key that it
 * saw.  That is wrong if a coprocessor made the key up, or if the keys are those of a local index.
 */
static void
confirm_region(GatewayScan *scan)
{
	GatewayCall *call = &scan->read.call;
	HBaseQuery query = {.table = META_TABLE, .cache_blocks = true};
	KeyRange key = {scan->region};

	query_add_family(&query, bytes_of_string("info"))->whole = true;
	call->on_result = take_confirmation;
	gateway_call_send(
		call, request_pack(call, "getMultiple", gets_call(&query, &(KeyRanges){&key, 1, 1})));
}

static void
take_page(GatewayCall *call)
{
	GatewayScan *scan = (GatewayScan *) call;
	const HBaseQuery *query = scan->query;
	Reply *reply = &scan->read.reply;
	Results results;
	bool any_fillers;
	Bytes last;

	if (!take_rows(&scan->read, scan->asked, &results))
		return;
	last = results.nrows > 0 ? results.rows[results.nrows - 1].key : NO_BYTES;
	reply->more = results.count == scan->asked;
	reply->fitting_rows = query->max_summaries > 0 ? 0 : fitting_rows(scan, results.count);
	any_fillers = keep_wanted_rows(scan);
	reply->last_row_cut = reply->more && results.last_is_partial && can_cut_rows(query) &&
						  reply->nrows > 0 && bytes_equal(last, reply->rows[reply->nrows - 1].key);
	drop_doubtful_row(scan);
	pass_rows(scan);

	if (reply->more && reply->nrows <= query->max_summaries && query->max_summaries > 0)
		failure_set(&call->base.failure, FAILURE_UNCLEAR, ERRCODE_FDW_ERROR,
					"A region took too many pauses while it summed up its rows.");
	else if (any_fillers || query->only_region.len > 0 ||
			 (query->max_summaries > 0 && reply->nrows > 0))
		confirm_region(scan);
	else
		finish_page(scan);
}

static void
take_scanner(GatewayCall *call)
{
	GatewayScan *scan = (GatewayScan *) call;

	call->opens_scanner = false;
	scan->scanner = (int32) wire_number(&call->result, call->result_type);
	if (!reply_was_sound(call))
		return;
	gateway_call_own_scanner(call, scanner_request(scan, "closeScanner", 0));
	call->on_result = take_page;
	if (!call->released)
		gateway_call_send(call, scanner_request(scan, "getScannerRows", scan->asked));
}

/* Copies what the model points to, apart from the query. */
static GatewayScan *
create_scan(HBaseClient *client, const GatewayScan *model, int max_rows)
{
	GatewayScan *scan = (GatewayScan *) gateway_call_create(client, hbase_call_timeout(client),
															sizeof(GatewayScan));
	MemoryContext caller = MemoryContextSwitchTo(scan->read.call.context);
	const HBaseQuery *query = model->query;

	scan->query = query;
	scan->region = bytes_copy(model->region);
	scan->opened_at = model->opened_at;
	scan->filter = bytes_copy(model->filter);
	scan->skips_about = model->skips_about;
	scan->backwards = model->backwards;
	scan->keys = (KeyRange){bytes_copy(model->keys.start), bytes_copy(model->keys.stop)};
	scan->scanner = model->scanner;
	scan->read.call.on_result = take_page;
	scan->read.may_throw = query->may_throw;
	MemoryContextSwitchTo(caller);

	/* Summaries cannot be resumed, so all must come at once. */
	if (query->max_summaries > 0)
		scan->asked = query->max_summaries + 1 + MAX_FILLERS;
	else
		scan->asked = Min(max_rows, can_cut_rows(query) ? MAX_PAGE_PIECES : MAX_PAGE_ROWS) +
					  may_drop_first_row(scan);
	scan->read.can_ask_for_less = max_rows > 1 && query->max_summaries == 0;
	return scan;
}

static Call *
start_page(GatewayScan *scan)
{
	GatewayCall *call = &scan->read.call;

	return gateway_call_start(call,
							  request_pack(call, "getScannerResults",
										   as_one_page(scan_call_for_keys(scan, scan->asked))));
}

Call *
gateway_open_scan(HBaseClient *client, const Region *region, const HBaseQuery *query,
				  const KeyRanges *ranges, int max_rows)
{
	GatewayScan model = {.query = query,
						 .region = region->name,
						 .opened_at = region->opened_at,
						 .filter = pack_filter(filter_for_query(query, ranges)),
						 .skips_about = query_skips_about(query, ranges),
						 .keys = key_ranges_hull(ranges)};

	model.backwards = query->reversed && !key_range_is_one_key(model.keys);
	return start_page(create_scan(client, &model, max_rows));
}

Call *
gateway_continue_scan(Call *previous_base, int max_rows)
{
	GatewayScan *previous = (GatewayScan *) previous_base;
	bool has_scanner = previous->read.call.farewell.method != NULL;
	bool must_grow = previous->is_stuck && !can_cut_rows(previous->query);
	GatewayScan *scan = create_scan(previous_base->client, previous,
									must_grow ? previous->asked * PAGE_GROWTH : max_rows);
	GatewayCall *call = &scan->read.call;
	GatewayRequest request;

	if (has_scanner)
	{
		request = scanner_request(scan, "getScannerRows", scan->asked);
		gateway_call_take_scanner(call, &previous->read.call);
		return gateway_call_start(call, request);
	}
	if (!previous->is_stuck || must_grow)
		return start_page(scan);

	/* The scanner starts the row again, and the reader drops the cells that it has had. */
	scan->read.reply.starts_over = true;
	call->on_result = take_scanner;
	call->opens_scanner = true;
	return gateway_call_start(
		call, request_pack(call, "openScanner", scan_call_for_keys(scan, MAX_PAGE_PIECES)));
}

bool
gateway_scan_meta(HBaseClient *client, const HBaseQuery *query, Bytes from, Bytes to, int max_rows,
				  Reply *reply, Failure *failure)
{
	int timeout = hbase_call_timeout(client);
	KeyRange key = {from};
	GatewayCall *call;
	Results results;

	if (bytes_equal(from, to))
		call = gateway_ask(client, "getMultiple", gets_call(query, &(KeyRanges){&key, 1, 1}),
						   timeout, failure);
	else
	{
		TScanCall *arguments = as_one_page(scan_call(query, from, to, max_rows));

		arguments->scan->reversed = true;
		call = gateway_ask(client, "getScannerResults", arguments, timeout, failure);
	}
	if (call == NULL)
		return false;
	results = take_results(&call->result, call->result_type, max_rows);
	*reply = (Reply){results.rows, results.nrows};
	return gateway_answer_was_sound(call, failure);
}
