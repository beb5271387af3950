/*
 * index_reader.c
 *		Reading a table's rows in the order of a Phoenix index.
 *
 * An entry that is verified and has all the wanted columns stands in for its row.  For the others
 * the rows are fetched in batches, and each is kept only if it would produce that entry now.  We
 * never let a server do this: it repairs as it reads, and can delete entries that are right.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/hbase/merge.h"
#include "src/hbase/region.h"
#include "src/phoenix/attributes.h"
#include "src/pushdown/projection.h"
#include "src/scan/index_entry.h"
#include "src/scan/index_reader.h"

#define FIRST_BATCH_ENTRIES 100
#define MAX_BATCH_ENTRIES 8000
#define BATCH_BYTES (4 * 1024 * 1024)

typedef struct Entry
{
	Bytes key;
	const Row *row; /* NULL until it is known, and if it does not have this entry */
	Bytes row_key;	/* if the row is to be fetched */
} Entry;

struct IndexReader
{
	const RemoteTable *table;
	const ReadPlan *plan;
	const KeyPlan *keys;
	ReadCounts *counts;
	PendingTable *pending; /* whose rows are left out, or NULL */
	CommandId command;
	EntryCodec *codec;
	HBaseQuery entry_query;
	HBaseQuery row_query;

	MemoryContext merge_context;
	Merge *merge;
	StringInfoData position; /* the key of the last entry */

	MemoryContext scratch; /* for one entry */
	Row direct;			   /* the last row, if it came from no batch */
	MemoryContext batch_context;
	Entry *batch;
	int batch_size;
	int nentries;
	int next_entry;
};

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
local_lanes(IndexReader *reader, bool regions_changed)
{
	Bytes last = bytes_of_buffer(&reader->position);
	KeyRanges left = key_ranges_within(
		&reader->keys->ranges, (KeyRange){last.len > 0 ? key_successor(last) : last, NO_BYTES});
	List *lanes = NIL;
	ListCell *lc;

	foreach(lc, left.count == 0 ? NIL
								: hbase_table_regions(reader->table->connection->client,
													  reader->entry_query.table, regions_changed))
		lanes = lappend(lanes, lane_of_region(lfirst(lc), reader->plan->index->id, &left));
	return lanes;
}

static void
start_merge(IndexReader *reader, bool regions_changed)
{
	MemoryContext caller;

	MemoryContextReset(reader->merge_context);
	caller = MemoryContextSwitchTo(reader->merge_context);
	reader->merge = merge_start(reader->table->connection->client, &reader->entry_query,
								reader->plan->index->is_local
									? local_lanes(reader, regions_changed)
									: lanes_for_ranges(reader->keys->layout, &reader->keys->ranges,
													   reader->entry_query.in_order),
								reader->plan->max_requests, reader->counts);
	MemoryContextSwitchTo(caller);
}

static void
prepare_queries(IndexReader *reader)
{
	const ReadPlan *plan = reader->plan;
	const Layout *layout = plan->index->layout;
	HBaseQuery *entries = &reader->entry_query;

	*entries = *query_for_fields(layout, entry_codec_fields(reader->codec));
	phoenix_hide_expired(entries, layout);
	entries->cache_blocks = plan->query.cache_blocks;
	entries->in_order = plan->query.in_order || plan->index->is_local;

	/* Phoenix can fail on a local index after a split, until the new regions are compacted. */
	entries->may_throw = plan->index->is_local;
	entries->reversed = plan->query.reversed;
	entries->wanted_rows = plan->query.wanted_rows;

	reader->row_query = plan->query;
	reader->row_query.in_order = reader->row_query.reversed = false;
	reader->row_query.wanted_rows = 0;
	reader->row_query.reads_all = true;
}

/*
 * Queues the first requests.  The plan's query must select the fields and the indexed cells.  The
 * reader ends with the current memory context.
 */
IndexReader *
index_reader_start(const RemoteTable *table, List *fields, const ReadPlan *plan,
				   const KeyPlan *keys, ReadCounts *counts, PendingTable *pending,
				   CommandId command)
{
	IndexReader *reader = palloc(sizeof(IndexReader));

	*reader = (IndexReader){table, plan, keys, counts, pending, command};
	reader->codec =
		entry_codec_create(plan->index, table->layout, plan->trusts_entries ? fields : NIL);
	reader->merge_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw index", ALLOCSET_DEFAULT_SIZES);
	reader->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw entry", ALLOCSET_DEFAULT_SIZES);
	reader->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw entries", ALLOCSET_DEFAULT_SIZES);
	reader->batch_size = plan->query.wanted_rows > 0
							 ? (int) Min(plan->query.wanted_rows, FIRST_BATCH_ENTRIES)
							 : FIRST_BATCH_ENTRIES;
	initStringInfo(&reader->position);
	prepare_queries(reader);
	start_merge(reader, false);
	return reader;
}

static const Row *
next_stored_entry(IndexReader *reader)
{
	HBaseClient *client = reader->table->connection->client;
	TimestampTz deadline = 0;
	const Row *entry;
	Retry retry;

	while ((entry = merge_next(reader->merge)) == NULL && merge_gave_up(reader->merge))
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
		hbase_pause_or_fail(client, reader->entry_query.table, &retry, deadline);
		start_merge(reader, true);
	}
	return entry;
}

static bool
is_pending(const IndexReader *reader, Bytes row_key)
{
	PendingCursor *cursor;
	const Bytes *key;

	if (reader->pending == NULL)
		return false;
	cursor = pending_cursor(reader->pending, reader->command);
	pending_cursor_skip_to(cursor, row_key);
	key = pending_cursor_peek(cursor);
	return key && bytes_equal(*key, row_key);
}

/* The entry lasts until the next call, and leaves the scratch context current. */
static bool
next_entry(IndexReader *reader, Entry *entry)
{
	const ReadPlan *plan = reader->plan;
	const Row *found;

	for (;;)
	{
		Row stored;

		CHECK_FOR_INTERRUPTS();
		*entry = (Entry){0};
		MemoryContextReset(reader->scratch);
		MemoryContextSwitchTo(reader->scratch);
		if ((found = next_stored_entry(reader)) == NULL)
			return false;
		stored = *found;
		if (plan->index->is_local)
		{
			stored.key = merge_suffix(reader->merge);
			resetStringInfo(&reader->position);
			append_bytes(&reader->position, stored.key);
		}
		if (!reader->keys->exact && !key_plan_admits(reader->keys, stored.key))
			continue;

		entry->key = stored.key;
		if (plan->trusts_entries && entry_is_verified(reader->codec, &stored))
		{
			reader->direct = entry_as_row(reader->codec, &stored);
			entry->row = &reader->direct;
		}
		else
			entry->row_key = entry_row_key(reader->codec, stored.key);
		if (!is_pending(reader, entry->row ? entry->row->key : entry->row_key))
			return true;
	}
}

static int
compare_row_keys(const void *a, const void *b)
{
	return bytes_compare((*(Entry *const *) a)->row_key, (*(Entry *const *) b)->row_key);
}

/* Several entries may lead to one row, of which at most one is its own. */
static void
fetch_rows(IndexReader *reader)
{
	Entry **waiting = palloc(reader->nentries * sizeof(Entry *));
	KeyRanges ranges = {0};
	const Row *row;
	Reader *rows;

	for (int i = 0; i < reader->nentries; i++)
	{
		waiting[i] = &reader->batch[i];
		key_ranges_add_key(&ranges, waiting[i]->row_key);
	}
	key_ranges_normalize(&ranges);
	qsort(waiting, reader->nentries, sizeof(Entry *), compare_row_keys);

	rows = reader_start(reader->table->connection->client, &reader->row_query, &ranges,
						reader->plan->max_requests, reader->counts);
	while ((row = reader_next(rows)) != NULL)
	{
		const Entry *wanted = &(Entry){.row_key = row->key};
		Entry **match =
			bsearch(&wanted, waiting, reader->nentries, sizeof(Entry *), compare_row_keys);
		Entry *own = NULL;

		MemoryContextReset(reader->scratch);
		MemoryContextSwitchTo(reader->scratch);
		while (match && match > waiting && compare_row_keys(match - 1, &wanted) == 0)
			match--;
		for (; match && match < waiting + reader->nentries && compare_row_keys(match, &wanted) == 0;
			 match++)
		{
			if (entry_is_of_row(reader->codec, (*match)->key, row))
				own = *match;
		}
		MemoryContextSwitchTo(reader->batch_context);
		if (own)
			own->row = row_copy(row);
	}
	reader_end(rows);
}

/* Starts a batch with this entry, and sizes the next by the memory that it takes. */
static void
read_batch(IndexReader *reader, Entry entry)
{
	int64 fitting;

	MemoryContextReset(reader->batch_context);
	reader->batch = MemoryContextAlloc(reader->batch_context, reader->batch_size * sizeof(Entry));
	reader->nentries = reader->next_entry = 0;
	do
	{
		MemoryContextSwitchTo(reader->batch_context);
		reader->batch[reader->nentries++] =
			(Entry){bytes_copy(entry.key), entry.row ? row_copy(entry.row) : NULL,
					bytes_copy(entry.row_key)};
	} while (reader->nentries < reader->batch_size && next_entry(reader, &entry));
	MemoryContextSwitchTo(reader->batch_context);
	fetch_rows(reader);

	fitting = (int64) BATCH_BYTES * reader->nentries /
			  (int64) MemoryContextMemAllocated(reader->batch_context, false);
	reader->batch_size = (int) Max(Min(fitting, Min(4 * reader->batch_size, MAX_BATCH_ENTRIES)), 1);
}

/* The next row and its entry's key, both valid until the next call; or NULL. */
const Row *
index_reader_next(IndexReader *reader, Bytes *entry_key)
{
	MemoryContext caller = CurrentMemoryContext;
	Entry entry = {0};

	while (entry.row == NULL)
	{
		if (reader->next_entry < reader->nentries)
			entry = reader->batch[reader->next_entry++];
		else if (!next_entry(reader, &entry))
			break;
		else if (entry.row == NULL)
			read_batch(reader, entry);
	}
	MemoryContextSwitchTo(caller);
	*entry_key = entry.key;
	return entry.row;
}
