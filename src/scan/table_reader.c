/*
 * table_reader.c
 *		Reading a remote table's rows as tuples.
 *
 * This is the one place that keeps a tenant to its own rows and a view to its WHERE clause, with
 * pushdown on or off.  Other rows are dropped before any of their values can reach the query.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "src/connection/settings.h"
#include "src/pending/token.h"
#include "src/pushdown/projection.h"
#include "src/scan/overlay.h"
#include "src/scan/table_reader.h"
#include "src/scan/view_check.h"

struct TableReader
{
	RemoteTable *table;
	ReadPurpose purpose;
	HBaseQuery *query;
	RowDecoder *decoder;
	ViewCheck *view;
	List *seen_fields;
	int issuer;

	/* These last from start to stop. */
	MemoryContext context;
	const KeyPlan *plan;
	Reader *rows;
	PendingTable *pending;
	Overlay *overlay; /* NULL if no pending write shows */
	OverlaidRow current;
};

TableReader *
table_reader_create(RemoteTable *table, const ReadPurpose *purpose)
{
	TableReader *reader = palloc0(sizeof(TableReader));
	List *fields = NIL;
	ListCell *lc;

	reader->table = table;
	reader->purpose = *purpose;
	reader->context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw scan", ALLOCSET_DEFAULT_SIZES);
	foreach(lc, purpose->attributes)
	{
		fields = lappend(fields, list_nth(table->fields, lfirst_int(lc) - 1));
		if (purpose->seen_attributes == purpose->attributes ||
			list_member_int(purpose->seen_attributes, lfirst_int(lc)))
			reader->seen_fields = lappend(reader->seen_fields, llast(fields));
	}
	reader->decoder = row_decoder_create(table->layout, fields, table->name);
	reader->view = view_check_create(table);
	if (reader->view)
		fields = list_concat(fields, table->view_filter->fields);

	/* Tokens are of no use on a table that cannot be written. */
	if (purpose->with_tokens && table->layout->why_read_only == NULL)
		reader->query = query_for_whole_rows(table->layout, true);
	else
		reader->query = query_for_fields(table->layout, fields);
	if (purpose->with_tokens)
		reader->issuer = token_add_issuer(reader);
	return reader;
}

RemoteTable *
table_reader_table(const TableReader *reader)
{
	return reader->table;
}

/* How to read those of the keys that belong to the table. */
KeyPlan *
table_reader_plan(TableReader *reader, const KeySet *keys)
{
	const RemoteTable *table = reader->table;

	if (reader->view && pushdown_enabled)
		keys = view_check_narrow(reader->view, keys);
	if (table->tenant.len > 0)
		keys = key_set_within_first_part(keys, table->tenant);
	return key_plan_create(table->layout, keys);
}

/* Queues the first requests. */
void
table_reader_start(TableReader *reader, const KeyPlan *plan)
{
	const RemoteTable *table = reader->table;
	MemoryContext caller = MemoryContextSwitchTo(reader->context);
	PendingTable *pending = pending_table_find(table->connection, table->layout->hbase_table);
	bool overlaid = pending && pending->first_command < reader->purpose.command;

	/* A scan of a whole table would push other people's blocks out of the cache. */
	reader->query->cache_blocks = table->block_caching == CACHE_IF_NARROWED
									  ? !key_ranges_are_all(&plan->ranges)
									  : table->block_caching == CACHE_ALWAYS;
	reader->plan = plan;
	reader->pending = pending;
	reader->rows = reader_start(table->connection->client, reader->query, &plan->ranges,
								overlaid ? 1 : table->max_requests, reader->purpose.counts);
	reader->overlay =
		overlaid ? overlay_create(pending, reader->purpose.command, &plan->ranges, reader->rows)
				 : NULL;
	MemoryContextSwitchTo(caller);
}

static bool
advance(TableReader *reader)
{
	const Row *row;

	if (reader->overlay)
		return overlay_next(reader->overlay, &reader->current);
	if ((row = reader_next(reader->rows)) != NULL)
		reader->current = (OverlaidRow){*row, *row};
	return row != NULL;
}

static bool
belongs_to_table(TableReader *reader, const Row *row)
{
	if (row->ncells == 0 ||
		(reader->query->families == NIL && layout_has_empty_cell(reader->table->layout) &&
		 !layout_sees_row(reader->table->layout, row)))
		return false;
	if ((reader->plan->exact || key_plan_admits(reader->plan, row->key)) &&
		(reader->view == NULL || view_check_admits(reader->view, row)))
		return true;
	if (reader->purpose.parent)
		InstrCountFiltered1(reader->purpose.parent, 1);
	return false;
}

/* The next row's cells.  The current memory context is reset after each that is passed over. */
bool
table_reader_next_row(TableReader *reader, Row *row)
{
	while (advance(reader))
	{
		*row = reader->current.image;
		if (belongs_to_table(reader, row))
			return true;
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(CurrentMemoryContext);
	}
	return false;
}

static void
note_sums_seen(const TableReader *reader, const OverlaidRow *row)
{
	ListCell *lc;

	foreach(lc, reader->seen_fields)
	{
		const LayoutColumn *column = ((const Field *) lfirst(lc))->column;

		if (row_find_cell(&row->added, column->family, column->qualifier))
			pending_note_sums_seen(reader->pending, row->image.key);
	}
}

/* The values are in the current memory context. */
void
table_reader_decode(TableReader *reader, const Row *row, TupleTableSlot *slot)
{
	ExecClearTuple(slot);
	memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts * sizeof(bool));
	row_decode(reader->decoder, row, slot->tts_values, slot->tts_isnull);
	ExecStoreVirtualTuple(slot);
}

/* As table_reader_next_row, but stores a tuple. */
bool
table_reader_next(TableReader *reader, TupleTableSlot *slot)
{
	Row row;

	if (!table_reader_next_row(reader, &row))
	{
		ExecClearTuple(slot);
		return false;
	}
	if (reader->current.added.ncells > 0)
		note_sums_seen(reader, &reader->current);
	table_reader_decode(reader, &row, slot);
	if (reader->purpose.with_tokens)
		token_issue(reader->issuer, reader->current.stored, &slot->tts_tid);
	return true;
}

void
table_reader_stop(TableReader *reader)
{
	MemoryContextReset(reader->context);
}
