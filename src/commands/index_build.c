/*
 * index_build.c
 *		Having the region servers write the entries of a Phoenix index.
 *
 * A server replays each row's versions into the index, at their own times, so a build neither minds
 * writers nor being repeated.  We list the keys first and ask for a portion of them at a time: each
 * request is then short, whatever the size of a region, and we can tell the progress.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/catalog/index_definition.h"
#include "src/catalog/phoenix_table.h"
#include "src/commands/ddl.h"
#include "src/commands/index_build.h"
#include "src/encode/conversion.h"
#include "src/phoenix/expression.h"
#include "src/phoenix/summaries.h"

#define PORTION_ROWS 10000

static HBaseQuery *
query_for_building(const Layout *layout, CatalogEntry *table, const CatalogEntry *index)
{
	HBaseQuery *query = palloc(sizeof(HBaseQuery));
	Maintainer *maintainer = index_maintainer(layout, list_make1(table), index);
	ServerAggregate count = {
		expression_operation(OPERATION_COUNT, list_make1(expression_integer(1))), sizeof(int64)};

	*query = (HBaseQuery){layout->hbase_table, .reads_all = true};
	query->attributes = maintainers_attributes(
		maintainers_pack(layout, cell_format_of(table), list_make1(maintainer)));
	query_add_attribute(query, "_RebuildIndexes", bytes_of_string("\x01"));
	query_add_attribute(query, "_IndexRebuildPaging", bytes_of_string("\x01"));
	phoenix_aggregate(query, layout, NIL, list_make1(&count));
	query->may_throw = false;
	return query;
}

/* Narrows an open range to its first PORTION_ROWS keys, and returns how many it has. */
static int
find_portion(HBaseClient *client, const HBaseQuery *keys, KeyRange *range)
{
	KeyRange found = {0};
	Reader *reader = reader_start(client, keys, key_ranges_of(*range), 1, NULL);
	const Row *row;
	int count = 0;

	while (count < PORTION_ROWS && (row = reader_next(reader)) != NULL)
		found =
			(KeyRange){count++ == 0 ? bytes_copy(row->key) : found.start, key_successor(row->key)};
	reader_end(reader);
	*range = found;
	return count;
}

/*
 * For the rows that were written or deleted from this time on; with 0, for all.  The time only
 * chooses the portions: a server that saw just the recent cells would index the others as NULL.
 */
void
index_build(HBaseClient *client, CatalogEntry *table, const CatalogEntry *index, int64 since)
{
	const Layout *layout = lineage_layout(list_make1(table));
	HBaseQuery *build = query_for_building(layout, table, index);
	HBaseQuery keys = {layout->hbase_table,
					   .without_values = true,
					   .start_time = since,
					   .in_order = true,
					   .wanted_rows = PORTION_ROWS,
					   .unwanted_families = bytes_of_string(LOCAL_INDEX_FAMILY_PREFIX)};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw build", ALLOCSET_DEFAULT_SIZES);
	int64 noticed_at = hbase_time_now();
	StringInfoData next;
	int64 done = 0;

	query_read_raw(&keys);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (!column_is_key(&layout->columns[i]))
			query_add_family(build, layout->columns[i].family)->whole = true;
	}
	query_add_family(build, layout->empty_family)->whole = true;
	initStringInfo(&next);
	do
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		KeyRange range = {bytes_copy(bytes_of_buffer(&next))};
		int count = find_portion(client, &keys, &range);
		Reader *reader =
			reader_start(client, build, &(KeyRanges){&range, count > 0, 1}, DDL_MAX_REQUESTS, NULL);

		while (reader_next(reader))
			continue;
		reader_end(reader);
		MemoryContextSwitchTo(caller);
		resetStringInfo(&next);
		append_bytes(&next, count == PORTION_ROWS ? range.stop : NO_BYTES);
		MemoryContextReset(scratch);

		done += count;
		if (since == 0)
			ddl_notice_progress(text_from_utf8(index->name.table), done, next.len == 0,
								&noticed_at);
	} while (next.len > 0);
	MemoryContextDelete(scratch);
}
