/*
 * cell_scan.c
 *		Asking for just the wanted cells, where each cell is a row.
 */
#include "postgres.h"

#include "src/catalog/traits.h"
#include "src/encode/ordinal.h"
#include "src/scan/cell_scan.h"

/* Past this many rows with old cells, it does not pay to list them. */
#define MAX_FOUND_ROWS 10000

/* Naming a family that is not there is an error, so only the master's list will do. */
static bool
select_families(RemoteTable *table, const KeyRanges *names, ReadPlan *plan)
{
	bool all_known = true;
	TableTraits traits;
	ListCell *lc;

	for (int i = 0; i < names->count && all_known; i++)
		all_known =
			key_range_is_one_key(names->items[i]) &&
			traits_have_family(table_traits(table, RECENT_TRAITS_MS), names->items[i].start);
	traits = table_traits(table, all_known ? RECENT_TRAITS_MS : 0);
	foreach(lc, traits.families)
	{
		if (key_ranges_contain(names, *(Bytes *) lfirst(lc)))
			query_add_family(&plan->query, bytes_copy(*(Bytes *) lfirst(lc)))->whole = true;
	}
	if (traits.families != NIL && plan->query.families == NIL)
		plan->keys->ranges.count = 0;
	return traits.families != NIL;
}

static void
select_qualifiers(const KeyRanges *names, HBaseQuery *query)
{
	List *listed = NIL;
	ListCell *lc;

	for (int i = 0; i < names->count && key_range_is_one_key(names->items[i]); i++)
		listed = lappend(listed, &names->items[i].start);
	if (list_length(listed) < names->count || query->families == NIL)
	{
		query_limit_qualifiers(query, key_ranges_hull(names));
		return;
	}
	foreach(lc, query->families)
		*(QueryFamily *) lfirst(lc) =
			(QueryFamily){((QueryFamily *) lfirst(lc))->name, false, listed};
}

/* The first time that is not below the cut, but no less than 0. */
static int64
time_at_cut(const LayoutColumn *column, Bytes cut)
{
	int width = stored_width(&column->type);
	int64 time;

	ordinal_decode(column->type.scalar,
				   bytes_padded(bytes_slice(cut, 0, Min(cut.len, width)), width, 0), false, &time);
	return Max(time, -1) + (time < PG_INT64_MAX && (cut.len > width || time < 0));
}

static void
select_times(const LayoutColumn *column, KeyRange times, ReadPlan *plan)
{
	plan->query.start_time = time_at_cut(column, times.start);
	plan->stop_time = times.stop.len > 0 ? time_at_cut(column, times.stop) : 0;
	if ((times.stop.len > 0 && plan->stop_time <= plan->query.start_time) ||
		(plan->query.stop_time > 0 && plan->query.stop_time <= plan->query.start_time))
		plan->keys->ranges.count = 0;
}

static void
select_rows(KeyPlan *keys, const KeyRanges *wanted)
{
	KeyRanges common = {0};

	key_ranges_add_common(&common, &keys->ranges, wanted);
	keys->ranges = common;
}

/* Turns the plan's filter into what a Scan can ask for, and leaves the part of it that did. */
void
cell_scan_narrow(RemoteTable *table, ReadPlan *plan)
{
	static const ColumnRole roles[] = {ROLE_ROW_KEY, ROLE_FAMILY, ROLE_QUALIFIER, ROLE_CELL_TIME};
	List *used = NIL;

	for (int i = 0; i < lengthof(roles); i++)
	{
		const LayoutColumn *column = layout_column_of_role(table->layout, roles[i]);
		ServerFilter *leaf = column ? filter_for_column(plan->filter, column) : NULL;
		KeyRanges values;

		if (leaf == NULL)
			continue;
		values = filter_passing_values(leaf);
		if (values.count == 0)
			plan->keys->ranges.count = 0;
		else if (roles[i] == ROLE_ROW_KEY)
			select_rows(plan->keys, &values);
		else if (roles[i] == ROLE_QUALIFIER)
			select_qualifiers(&values, &plan->query);
		else if (roles[i] == ROLE_CELL_TIME)
			select_times(column, key_ranges_hull(&values), plan);
		else if (!select_families(table, &values, plan))
			continue;
		used = lappend(used, leaf);
	}
	plan->filter = filter_of_all(used);
}

/*
 * The ranges, less rows that have no cell from before the plan's stop time.  A scan that ends at
 * that time would take a cell's older versions for its newest, so it serves only to find the rows.
 */
KeyRanges
cell_scan_find_rows(const RemoteTable *table, const ReadPlan *plan, const KeyRanges *ranges,
					ReadCounts *counts)
{
	HBaseQuery query = plan->query;
	KeyRanges found = {0};
	const Row *row = NULL;
	Reader *reader;

	if (ranges->count == 1 && key_range_is_one_key(ranges->items[0]))
		return *ranges;
	query.families = NIL;
	query.in_order = query.keep_every_row = true;
	query.reversed = query.in_pieces = false;
	query.wanted_rows = MAX_FOUND_ROWS;
	query.stop_time = plan->stop_time;
	reader = reader_start(table->connection->client, &query, ranges, plan->max_requests, counts);
	while (found.count < MAX_FOUND_ROWS && (row = reader_next(reader)) != NULL)
		key_ranges_add_key(&found, row->key);
	if (row)
	{
		KeyRanges rest = key_ranges_within(ranges, (KeyRange){key_successor(row->key), NO_BYTES});

		for (int i = 0; i < rest.count; i++)
			key_ranges_add(&found, rest.items[i].start, rest.items[i].stop);
	}
	reader_end(reader);
	key_ranges_normalize(&found);
	return found;
}
