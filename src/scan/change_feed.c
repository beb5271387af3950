/*
 * change_feed.c
 *		What happened to a table's rows in a window of time.
 *
 * A raw scan of the window brings its values and delete markers, and lets HBase skip the files that
 * are older.  The rows that it names are then read as they were when the window began, and the
 * cells are replayed on them.  A row's cells of one millisecond are one change.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/catalog/retention.h"
#include "src/hbase/row_batch.h"
#include "src/pushdown/projection.h"
#include "src/scan/change_feed.h"

typedef struct Feed
{
	TableReader *reader;
	const RemoteTable *table;
	const KeyPlan *keys;
	int64 since;
	int64 lifetime; /* Phoenix forgets a row's cells after this long without a write */
	ChangeSink sink;
	void *argument;

	MemoryContext change_context;
} Feed;

/* Oldest first.  Within one time, markers follow the values that they hide. */
static int
compare_in_time(const void *a, const void *b)
{
	const Cell *left = *(const Cell *const *) a;
	const Cell *right = *(const Cell *const *) b;

	CHECK_FOR_INTERRUPTS();
	if (left->timestamp != right->timestamp)
		return left->timestamp < right->timestamp ? -1 : 1;
	if ((left->kind == CELL_VALUE) != (right->kind == CELL_VALUE))
		return left->kind == CELL_VALUE ? -1 : 1;
	return (left > right) - (left < right);
}

static bool
is_version_marker(const Cell *cell)
{
	return cell->kind == CELL_VERSION_DELETED || cell->kind == CELL_FAMILY_VERSION_DELETED;
}

/* The values with the marker's time are at the list's end.  Returns its new length. */
static int
without_version(const Cell **cells, int count, const Cell *marker)
{
	int kept = count;

	while (kept > 0 && cells[kept - 1]->timestamp == marker->timestamp)
		kept--;
	for (int i = kept; i < count; i++)
	{
		if (cells[i]->kind != CELL_VALUE || !bytes_equal(cells[i]->family, marker->family) ||
			(marker->kind == CELL_VERSION_DELETED &&
			 !bytes_equal(cells[i]->qualifier, marker->qualifier)))
			cells[kept++] = cells[i];
	}
	return kept;
}

/*
 * Lists the cells in time, and returns how many.  A marker for one version has that version's time,
 * and reads of the past obey it, so it is as if the version had never been written.
 */
static int
lasting_cells(const Layout *layout, const Row *window, const Cell **cells)
{
	int count = 0;

	for (int i = 0; i < window->ncells; i++)
		cells[i] = &window->cells[i];
	qsort(cells, window->ncells, sizeof(Cell *), compare_in_time);
	for (int i = 0; i < window->ncells; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_version_marker(cells[i]))
			count = without_version(cells, count, cells[i]);
		else if (!layout_is_counters(layout, cells[i]))
			cells[count++] = cells[i];
	}
	return count;
}

/* "cells" have one time, and are in the order of compare_in_time. */
static Row
row_after(Row before, const Cell **cells, int count)
{
	Row values = {before.key, palloc(count * sizeof(Cell))};
	Row markers = {before.key, palloc(count * sizeof(Cell))};
	Row after;

	for (int i = 0; i < count; i++)
	{
		const Cell *cell = cells[i];
		Row *changes = cell->kind == CELL_VALUE ? &values : &markers;

		/* Of two values with one time, HBase sends first the one that counts. */
		if (cell->kind != CELL_FAMILY_DELETED &&
			(changes->ncells == 0 || cell_compare_name(&changes->cells[changes->ncells - 1],
													   cell->family, cell->qualifier) != 0))
			changes->cells[changes->ncells++] = *cell;
	}
	after = row_without(row_overlay(before, values), markers);
	for (int i = 0; i < count; i++)
	{
		int kept = 0;

		if (cells[i]->kind != CELL_FAMILY_DELETED)
			continue;
		for (int j = 0; j < after.ncells; j++)
		{
			if (!bytes_equal(after.cells[j].family, cells[i]->family))
				after.cells[kept++] = after.cells[j];
		}
		after.ncells = kept;
	}
	return after;
}

/* NULL if a query would not show it. */
static const Row *
if_shown(const Feed *feed, const Row *row)
{
	return layout_sees_row(feed->table->layout, row) &&
				   table_reader_admits(feed->reader, feed->keys, row)
			   ? row
			   : NULL;
}

static int64
newest_time(Row row)
{
	int64 newest = 0;

	for (int i = 0; i < row.ncells; i++)
		newest = Max(newest, row.cells[i].timestamp);
	return newest;
}

/* Passes on each change that the window's cells make to the row. */
static void
replay(Feed *feed, Row *window, Row row)
{
	const Cell **cells = palloc(window->ncells * sizeof(Cell *));
	Cell *room = palloc((row.ncells + window->ncells) * sizeof(Cell));
	MemoryContext caller = MemoryContextSwitchTo(feed->change_context);
	int count = lasting_cells(feed->table->layout, window, cells);

	row.key = window->key;
	for (int from = 0, to = 0; from < count; from = to)
	{
		int64 time = cells[from]->timestamp;
		const Row *before;
		const Row *after;
		Row next;

		CHECK_FOR_INTERRUPTS();
		while (to < count && cells[to]->timestamp == time)
			to++;
		if (time - newest_time(row) > feed->lifetime)
			row.ncells = 0;
		next = row_after(row, cells + from, to - from);
		before = if_shown(feed, &row);
		after = if_shown(feed, &next);
		if (before || after)
			feed->sink(feed->argument, time, before, after);
		row = (Row){row.key, memcpy(room, next.cells, next.ncells * sizeof(Cell)), next.ncells};
		MemoryContextReset(feed->change_context);
	}
	MemoryContextSwitchTo(caller);
	window->ncells = 0;
	pfree(cells);
	pfree(room);
}

static HBaseQuery *
query_for_all_cells(const Layout *layout, bool hide_expired)
{
	HBaseQuery *query = query_for_whole_rows(layout, hide_expired);

	query->unwanted_families =
		bytes_of_string(layout->is_plain ? HIDDEN_FAMILY_PREFIX : LOCAL_INDEX_FAMILY_PREFIX);
	query->reads_all = true;
	return query;
}

/* Each row has its cells in the window, and none once they are replayed. */
static bool
replay_batch(RowBatch batch, void *argument)
{
	Feed *feed = argument;
	HBaseQuery *query = query_for_all_cells(feed->table->layout, true);
	KeyRanges keys = {0};
	const Row *old;
	Reader *reader;

	for (int i = 0; i < batch.count && feed->since > 0; i++)
		key_ranges_add_key(&keys, batch.rows[i].key);
	key_ranges_normalize(&keys);
	query->stop_time = feed->since;
	reader = reader_start(feed->table->connection->client, query, &keys, feed->table->max_requests,
						  NULL);
	while ((old = reader_next(reader)) != NULL)
	{
		Row *window = rows_find(batch.rows, batch.count, old->key);

		if (window)
			replay(feed, window, *old);
	}
	reader_end(reader);

	/* The others were not there. */
	for (int i = 0; i < batch.count; i++)
		replay(feed, &batch.rows[i], NO_ROW);
	return true;
}

static Reader *
start_raw_scan(const Feed *feed, int64 until)
{
	HBaseQuery *query = query_for_all_cells(feed->table->layout, false);

	query_read_raw(query);
	query->start_time = feed->since;
	query->stop_time = until;
	query->max_versions = PG_INT32_MAX;
	query->cache_blocks = false;
	return reader_start(feed->table->connection->client, query, &feed->keys->ranges,
						feed->table->max_requests, NULL);
}

/* The changes from "since" to before "until".  Those of one row come oldest first. */
void
feed_changes(TableReader *reader, int64 since, int64 until, ChangeSink sink, void *argument)
{
	const RemoteTable *table = table_reader_table(reader);
	Feed *feed = palloc(sizeof(Feed));
	TableDescriptor descriptor;
	Retention retention = table_retention(table, &descriptor);
	const FamilyDescriptor *marked = descriptor_family(&descriptor, table->layout->empty_family);

	retention_require(&retention, table, since);
	if (since >= until)
		return;
	*feed = (Feed){reader,
				   table,
				   table_reader_keys(reader, NULL, &all_keys),
				   since,
				   marked && family_ttl(marked) < TTL_FOREVER ? family_ttl(marked) * 1000
															  : PG_INT64_MAX,
				   sink,
				   argument};
	feed->change_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw change", ALLOCSET_DEFAULT_SIZES);
	reader_visit_batches(start_raw_scan(feed, until), replay_batch, feed);

	/* A window of history moves on while we read. */
	retention_require(&retention, table, since);
}
