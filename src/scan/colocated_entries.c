/*
 * colocated_entries.c
 *		Reading the entries of a co-located index: the same ranges under each of its anchors.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/catalog/plain_table.h"
#include "src/connection/options.h"
#include "src/pushdown/key_box.h"
#include "src/pushdown/key_pattern.h"
#include "src/scan/entry_source.h"
#include "src/upkeep/repair.h"

/* Past this, neighbouring ranges are joined. */
#define MAX_RANGE_BYTES (16 * 1024 * 1024)

#define MAX_WAITING_SUSPECTS 8000

typedef struct ColocatedEntries
{
	EntrySource base;
	EntryRequest request;
	IndexSite site;
	Merge *merge;
	bool is_exact;
	TimestampTz checked_at;
	Row direct;

	MemoryContext repair_context;
	List *suspects;
} ColocatedEntries;

static void
add_ranges_under(Bytes prefix, const KeyRanges *ranges, int group, KeyRanges *out)
{
	for (int i = 0; i < ranges->count; i += group)
	{
		Bytes stop = ranges->items[Min(i + group, ranges->count) - 1].stop;

		key_ranges_add(out, bytes_joined(prefix, ranges->items[i].start),
					   stop.len > 0 ? bytes_joined(prefix, stop) : bytes_past_prefix(prefix));
	}
}

/* Unless the order matters, the anchors of one region share a request. */
static List *
lanes_of_anchors(ColocatedEntries *source, bool in_order)
{
	const KeyRanges *ranges = &source->request.keys->ranges;
	List *lanes = NIL;
	Lane *lane = NULL;
	int64 bytes = 0;
	int group;
	ListCell *lc;

	for (int i = 0; i < ranges->count; i++)
		bytes += RANGE_OVERHEAD_BYTES + ranges->items[i].start.len + ranges->items[i].stop.len;
	group = (int) (bytes * list_length(source->site.index->prefixes) / MAX_RANGE_BYTES + 1);
	source->is_exact = source->request.keys->exact && group == 1;
	foreach(lc, source->site.index->prefixes)
	{
		const Bytes *prefix = lfirst(lc);

		if (lane == NULL || in_order)
			lanes = lappend(lanes, lane = lane_create((KeyRanges){0}, prefix->len));
		add_ranges_under(*prefix, ranges, group, &lane->ranges);
	}
	return lanes;
}

/* An index that is dropped or realigned loses its entries, and we must not take that for an answer.
 */
static void
renew_lease(ColocatedEntries *source)
{
	const RemoteTable *table = source->request.table;
	TimestampTz now = GetCurrentTimestamp();
	const ColocatedIndex *index;

	if (!witness_is_older(linitial(table->witnesses), READER_LEASE_MS) ||
		!TimestampDifferenceExceeds(source->checked_at, now, READER_LEASE_MS) ||
		witnesses_agree(table->witnesses, source->site.client, true))
		return;
	index = index_set_find(definition_read(source->site.client, table->layout->hbase_table).indexes,
						   source->site.index->id);
	if (index == NULL || index->state != INDEX_ACTIVE)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("index \"%s\" was dropped or realigned while the query read it",
					   source->site.index->name),
				errhint("The query will succeed if retried."));
	source->checked_at = now;
}

static void
repair(EntrySource *base)
{
	ColocatedEntries *source = (ColocatedEntries *) base;
	MemoryContext caller = MemoryContextSwitchTo(source->repair_context);

	if (source->suspects != NIL && !XactReadOnly &&
		option_bool(options_of_table(source->request.table->relid), "updatable", true))
		source->request.counts->entries_repaired += repair_marks(&source->site, source->suspects);
	source->suspects = NIL;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(source->repair_context);
}

static void
note_uncertain(ColocatedEntries *source, Bytes row_key, Bytes entry_key, int64 time)
{
	MemoryContext caller = MemoryContextSwitchTo(source->repair_context);

	source->suspects = lappend(source->suspects, make_suspect(row_key, entry_key, time));
	MemoryContextSwitchTo(caller);
	if (list_length(source->suspects) == MAX_WAITING_SUSPECTS)
		repair(&source->base);
}

static bool
next_entry(EntrySource *base, Entry *entry)
{
	ColocatedEntries *source = (ColocatedEntries *) base;
	const ColocatedIndex *index = source->site.index;
	const Row *stored = merge_next(source->merge);
	const Cell *cell = stored ? colocated_cell(index, stored) : NULL;
	Bytes key = cell ? colocated_suffix(index, stored->key) : NO_BYTES;

	*entry = (Entry){0};
	renew_lease(source);
	if (cell == NULL || (!source->is_exact && !key_plan_admits(source->request.keys, key)))
		return stored != NULL;
	entry->key = key;
	if (source->request.trusts_entries && colocated_is_committed(cell))
	{
		source->direct = colocated_as_row(index, key, cell);
		entry->row = &source->direct;
		return true;
	}
	entry->row_key = colocated_row_key(index, key);
	if (!colocated_is_committed(cell))
		note_uncertain(source, entry->row_key, stored->key, cell->timestamp);
	return true;
}

static bool
is_of_row(EntrySource *base, Bytes entry_key, const Row *row)
{
	const ColocatedIndex *index = ((ColocatedEntries *) base)->site.index;
	Row shown = row_without_hidden(*row);

	return shown.ncells > 0 &&
		   bytes_equal(colocated_suffix(index, colocated_entry(index, &shown).key), entry_key);
}

EntrySource *
colocated_entries_start(const EntryRequest *request)
{
	ColocatedEntries *source = palloc(sizeof(ColocatedEntries));
	const RemoteTable *table = request->table;
	const HBaseQuery *wanted = &request->plan->query;
	HBaseQuery *query;

	*source = (ColocatedEntries){{next_entry, is_of_row, repair},
								 *request,
								 {table->connection->client, request->plan->max_requests,
								  table->colocated, request->index->colocated}};
	source->repair_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw repair", ALLOCSET_DEFAULT_SIZES);
	query = site_entry_query(&source->site);
	query->key_pattern = key_pattern(request->keys, source->site.index->prefixes);

	/* No flush can fool the filter of a raw scan.  But it would show expired entries. */
	if ((query->key_pattern || request->keys->ranges.count > 1) &&
		table->colocated->expiring_families == NIL)
		query_read_raw(query);
	query->cache_blocks = table->block_caching != CACHE_NEVER &&
						  (wanted->cache_blocks || !key_ranges_are_all(&request->keys->ranges));

	/* In a lookup, the plan's order and limit are those of the rows. */
	if (request->index == request->plan->index)
	{
		query->in_order = wanted->in_order;
		query->reversed = wanted->reversed;
		query->wanted_rows = wanted->wanted_rows;
	}
	query->reads_all = wanted->reads_all || request->index != request->plan->index;
	source->merge =
		merge_start(source->site.client, query, lanes_of_anchors(source, query->in_order),
					source->site.max_requests, request->counts);
	return &source->base;
}
