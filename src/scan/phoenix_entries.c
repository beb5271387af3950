/*
 * phoenix_entries.c
 *		Reading the entries of a Phoenix index.
 *
 * We never let a server check them against their rows: it repairs as it reads, and can delete
 * entries that are right.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/hbase/merge.h"
#include "src/hbase/region.h"
#include "src/phoenix/attributes.h"
#include "src/pushdown/projection.h"
#include "src/scan/entry_source.h"
#include "src/scan/index_entry.h"

typedef struct PhoenixEntries
{
	EntrySource base;
	EntryRequest request;
	EntryCodec *codec;
	HBaseQuery query;
	MemoryContext merge_context;
	Merge *merge;
	StringInfoData position; /* the key of the last entry */
	Row direct;
} PhoenixEntries;

/* The first region has no start, so its entries begin with as many zeros as its end is long. */
static Lane *
lane_of_region(const Region *region, Bytes id, const KeyRanges *ranges)
{
	Bytes prefix =
		bytes_joined(region->keys.start.len > 0 ? region->keys.start
												: bytes_padded(NO_BYTES, region->keys.stop.len, 0),
					 id);
	KeyRanges prefixed = {0};
	Lane *lane;

	for (int i = 0; i < ranges->count; i++)
		key_ranges_add(&prefixed, bytes_joined(prefix, ranges->items[i].start),
					   ranges->items[i].stop.len > 0 ? bytes_joined(prefix, ranges->items[i].stop)
													 : bytes_past_prefix(prefix));
	lane = lane_create(key_ranges_within(&prefixed, region->keys), prefix.len);
	lane->only_region = region->name;
	return lane;
}

/*
 * A split or a merge gives a local index's entries new prefixes.  Since we read all regions in the
 * index's order, the last entry still tells where to go on.
 */
static List *
local_lanes(PhoenixEntries *source, bool regions_changed)
{
	Bytes last = bytes_of_buffer(&source->position);
	KeyRanges left =
		key_ranges_within(&source->request.keys->ranges,
						  (KeyRange){last.len > 0 ? key_successor(last) : last, NO_BYTES});
	List *lanes = NIL;
	ListCell *lc;

	foreach(lc, left.count == 0 ? NIL
								: hbase_table_regions(source->request.table->connection->client,
													  source->query.table, regions_changed))
		lanes = lappend(lanes, lane_of_region(lfirst(lc), source->request.index->id, &left));
	return lanes;
}

static void
start_merge(PhoenixEntries *source, bool regions_changed)
{
	MemoryContext caller;

	MemoryContextReset(source->merge_context);
	caller = MemoryContextSwitchTo(source->merge_context);
	source->merge =
		merge_start(source->request.table->connection->client, &source->query,
					source->request.index->is_local
						? local_lanes(source, regions_changed)
						: lanes_for_ranges(source->request.keys->layout,
										   &source->request.keys->ranges, source->query.in_order),
					source->request.plan->max_requests, source->request.counts);
	MemoryContextSwitchTo(caller);
}

static const Row *
next_stored_entry(PhoenixEntries *source)
{
	HBaseClient *client = source->request.table->connection->client;
	TimestampTz deadline = 0;
	const Row *entry;
	Retry retry;

	while ((entry = merge_next(source->merge)) == NULL && merge_gave_up(source->merge))
	{
		Failure failure;

		if (deadline == 0)
		{
			deadline = hbase_deadline(client);
			retry_reset(&retry);
		}
		failure_set(&failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
					"The table's regions keep changing, or Phoenix fails to read its local index.");
		retry_note_failure(&retry, &failure);
		hbase_pause_or_fail(client, source->query.table, &retry, deadline);
		start_merge(source, true);
	}
	return entry;
}

static bool
next_entry(EntrySource *base, Entry *entry)
{
	PhoenixEntries *source = (PhoenixEntries *) base;
	const EntryRequest *request = &source->request;
	const Row *found = next_stored_entry(source);
	Row stored;

	*entry = (Entry){0};
	if (found == NULL)
		return false;
	stored = *found;
	if (request->index->is_local)
	{
		stored.key = merge_suffix(source->merge);
		resetStringInfo(&source->position);
		append_bytes(&source->position, stored.key);
	}
	if (!request->keys->exact && !key_plan_admits(request->keys, stored.key))
		return true;
	entry->key = stored.key;
	if (request->trusts_entries && entry_is_verified(source->codec, &stored))
	{
		source->direct = entry_as_row(source->codec, &stored);
		entry->row = &source->direct;
	}
	else
		entry->row_key = entry_row_key(source->codec, stored.key);
	return true;
}

static bool
is_of_row(EntrySource *base, Bytes entry_key, const Row *row)
{
	return entry_is_of_row(((PhoenixEntries *) base)->codec, entry_key, row);
}

EntrySource *
phoenix_entries_start(const EntryRequest *request)
{
	PhoenixEntries *source = palloc(sizeof(PhoenixEntries));
	const HBaseQuery *wanted = &request->plan->query;
	const TableIndex *index = request->index;
	HBaseQuery *query = &source->query;

	*source = (PhoenixEntries){{next_entry, is_of_row}, *request};
	source->codec = entry_codec_create(index, request->table->layout,
									   request->trusts_entries ? request->fields : NIL);
	source->merge_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw index", ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&source->position);

	*query = *query_for_fields(index->layout, entry_codec_fields(source->codec));
	phoenix_hide_expired(query, index->layout);
	query->cache_blocks = wanted->cache_blocks;
	query->in_order = wanted->in_order || index->is_local;
	query->reversed = wanted->reversed;
	query->wanted_rows = wanted->wanted_rows;

	/* Phoenix can fail on a local index after a split, until the new regions are compacted. */
	query->may_throw = index->is_local;
	start_merge(source, false);
	return &source->base;
}
