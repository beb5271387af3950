/*
 * index_lookup.c
 *		Combining several co-located indexes by the row keys that they find.
 *
 * The rows are then read and tested as in any scan of the table.  So more keys are never wrong, and
 * a list that would not fit in work_mem is simply left out.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/connection/settings.h"
#include "src/pushdown/key_box.h"
#include "src/scan/index_lookup.h"

struct IndexLookup
{
	const ReadPlan *plan;
	const char *table_name;
	List *sources; /* in step with the plan's probes; NULL for those of the table's key */
	MemoryContext scratch;
	int64 room;
};

/* Queues the first requests of all probes.  It ends with the current memory context. */
IndexLookup *
index_lookup_start(const RemoteTable *table, const ReadPlan *plan, ReadCounts *counts)
{
	IndexLookup *lookup = palloc(sizeof(IndexLookup));
	ListCell *probes;
	ListCell *lc;

	*lookup = (IndexLookup){plan, table->name};
	lookup->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw entry", ALLOCSET_DEFAULT_SIZES);
	foreach(probes, plan->lookups)
	{
		List *sources = NIL;

		foreach(lc, (List *) lfirst(probes))
		{
			const Probe *probe = lfirst(lc);
			EntryRequest request = {table, probe->index, probe->keys, plan, .counts = counts};

			sources = lappend(sources, probe->index ? colocated_entries_start(&request) : NULL);
		}
		lookup->sources = lappend(lookup->sources, sources);
	}
	return lookup;
}

static void
add_key(IndexLookup *lookup, KeyRanges *found, Bytes key)
{
	key_ranges_add_key(found, key);
	lookup->room -= RANGE_OVERHEAD_BYTES + key.len;
}

static void
add_found_keys(IndexLookup *lookup, EntrySource *source, const KeyRanges *within, KeyRanges *found)
{
	for (bool more = true; more && lookup->room >= 0;)
	{
		MemoryContext caller = MemoryContextSwitchTo(lookup->scratch);
		Entry entry;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(lookup->scratch);
		more = source->next(source, &entry);
		MemoryContextSwitchTo(caller);
		if (entry.row_key.len > 0 && key_ranges_contain(within, entry.row_key))
			add_key(lookup, found, entry.row_key);
	}
	source->repair(source);
}

/* The indexes do not have the transaction's writes. */
static void
add_pending_keys(IndexLookup *lookup, PendingCursor *cursor, const KeyRanges *within,
				 KeyRanges *found)
{
	const Bytes *key;

	while (lookup->room >= 0 && (key = pending_cursor_peek(cursor)) != NULL)
	{
		Bytes next = key_successor(*key);

		if (key_ranges_contain(within, *key))
			add_key(lookup, found, *key);
		else
			lookup->room -= next.len;
		if (next.len == 0)
			break;
		pending_cursor_skip_to(cursor, next);
	}
}

/* Those of the ranges' keys that may be of wanted rows.  The pending table may be NULL. */
KeyRanges
index_lookup_finish(IndexLookup *lookup, const KeyRanges *within, PendingTable *pending,
					CommandId command)
{
	KeyRanges left = *within;
	bool is_narrowed = false;
	ListCell *probes;
	ListCell *sources;

	forboth(probes, lookup->plan->lookups, sources, lookup->sources)
	{
		KeyRanges found = {0};
		ListCell *probe;
		ListCell *source;

		lookup->room = work_mem * INT64CONST(1024);
		forboth(probe, (List *) lfirst(probes), source, (List *) lfirst(sources))
		{
			if (lfirst(source))
				add_found_keys(lookup, lfirst(source), &left, &found);
			else
				key_ranges_add_common(&found, &left,
									  &((const Probe *) lfirst(probe))->keys->ranges);
		}
		if (pending)
			add_pending_keys(lookup, pending_cursor(pending, command), &left, &found);
		key_ranges_normalize(&found);
		if (lookup->room >= 0)
			left = found;
		is_narrowed = is_narrowed || lookup->room >= 0;
	}
	if (!is_narrowed && !full_scans_allowed && key_ranges_are_all(&lookup->plan->keys->ranges))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("query would read all of foreign table \"%s\"", lookup->table_name),
				errdetail("phx_fdw.allow_full_scan is off, and the keys that its indexes find do "
						  "not fit in work_mem."),
				errhint("Raise work_mem, or SET phx_fdw.allow_full_scan = on."));
	return left;
}
