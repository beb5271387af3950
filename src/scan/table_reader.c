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

#include "src/catalog/retention.h"
#include "src/connection/settings.h"
#include "src/pending/token.h"
#include "src/phoenix/attributes.h"
#include "src/pushdown/member_plan.h"
#include "src/pushdown/projection.h"
#include "src/scan/cell_scan.h"
#include "src/scan/index_entry.h"
#include "src/scan/index_lookup.h"
#include "src/scan/index_reader.h"
#include "src/scan/table_reader.h"
#include "src/scan/view_check.h"

struct TableReader
{
	RemoteTable *table;
	ReadPurpose purpose;
	List *fields; /* those of the view's WHERE too */
	RowDecoder *decoder;
	ViewCheck *view;
	List *seen_fields;
	int issuer;
	Retention retention; /* if it reads the past */

	/* These last from start to stop. */
	const ReadPlan *plan;
	KeyRange bounds;
	int next_pass;

	/* These last for one pass. */
	MemoryContext context;
	const KeyPlan *keys; /* that rows must have; NULL when they come through an index */
	IndexReader *index_reader;
	IndexLookup *lookup; /* until it has found the rows to read */
	StoredRows *rows;
	Overlay *overlay; /* NULL if no pending write shows */
	OverlaidRow current;
	Bytes current_key;

	/* Where each cell is a row, the rest of the current one. */
	MemoryContext row_context;
	Row cells_left;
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
	if (table->layout->by_cell)
		reader->row_context =
			AllocSetContextCreate(CurrentMemoryContext, "phx_fdw row", ALLOCSET_DEFAULT_SIZES);
	foreach(lc, purpose->attributes)
	{
		fields = lappend(fields, list_nth(table->fields, lfirst_int(lc) - 1));
		if (purpose->seen_attributes == purpose->attributes ||
			list_member_int(purpose->seen_attributes, lfirst_int(lc)))
			reader->seen_fields = lappend(reader->seen_fields, llast(fields));
	}
	reader->decoder = row_decoder_create(table->layout, fields, table->name);
	reader->view = view_check_create(table);
	reader->fields = reader->view ? list_concat(fields, table->view_filter->fields) : fields;

	/* A write relies on a cell's value, whether the foreign table shows it or not. */
	if (purpose->with_tokens && table->layout->by_cell)
		reader->fields =
			lappend(list_copy(fields),
					field_of_column(layout_column_of_role(table->layout, ROLE_CELL_VALUE)));
	if (purpose->as_of > 0 && purpose->with_tokens)
		refuse_write_to_the_past(table->name);
	if (purpose->as_of > 0)
		reader->retention = table_retention(table, &(TableDescriptor){0});
	if (purpose->with_tokens)
		reader->issuer = token_add_issuer(reader);
	return reader;
}

RemoteTable *
table_reader_table(const TableReader *reader)
{
	return reader->table;
}

/* NULL if no pending write shows. */
PendingTable *
table_reader_pending(const TableReader *reader)
{
	const RemoteTable *table = reader->table;
	PendingTable *pending =
		pending_table_find(table->connection, table->layout->hbase_table, table->layout->member_id);

	return pending && pending->first_command < reader->purpose.command && reader->purpose.as_of == 0
			   ? pending
			   : NULL;
}

/* NULL if the table is no view, or shows all rows. */
Condition *
table_reader_view_condition(const TableReader *reader)
{
	return reader->view ? view_check_condition(reader->view) : NULL;
}

/* Whether the index has all that is to be read. */
bool
table_reader_is_covered(const TableReader *reader, const TableIndex *index)
{
	return !reader->purpose.with_tokens && index_covers(index, reader->fields);
}

/* Those of the keys that belong to the table.  They are the index's, if one is given. */
KeyPlan *
table_reader_keys(TableReader *reader, const TableIndex *index, const KeySet *keys)
{
	const RemoteTable *table = reader->table;

	if (reader->view && pushdown_enabled && index == NULL)
		keys = view_check_narrow(reader->view, keys);
	if (table->tenant.len > 0)
		keys = key_set_within_first_part(keys, table->tenant);
	return key_plan_create(index ? index->layout : table->layout, keys);
}

/* The start of a plan for such keys.  It does not yet hide expired rows. */
ReadPlan *
table_reader_plan(TableReader *reader, const TableIndex *index, const KeySet *keys)
{
	const RemoteTable *table = reader->table;
	const Layout *layout = table->layout;
	ReadPlan *plan = palloc0(sizeof(ReadPlan));

	plan->index = index;
	plan->keys = table_reader_keys(reader, index, keys);
	plan->passes = list_make1(plan->keys);
	plan->max_requests = table->max_requests;

	/* Tokens are of no use on a table that cannot be written. */
	if (reader->purpose.with_tokens && layout->why_read_only == NULL && !layout->by_cell)
	{
		plan->query = *query_for_whole_rows(layout, false);
		if (!layout->is_plain || layout->has_hidden_families)
			plan->query.unwanted_families = bytes_of_string(
				layout->is_plain ? HIDDEN_FAMILY_PREFIX : LOCAL_INDEX_FAMILY_PREFIX);
	}
	else
		plan->query = *query_for_fields(
			layout, index ? list_concat(index_key_fields(index->layout, layout), reader->fields)
						  : reader->fields);

	plan->query.stop_time = reader->purpose.as_of;

	/* A scan of a whole table would push other people's blocks out of the cache. */
	plan->query.cache_blocks = table->block_caching == CACHE_IF_NARROWED
								   ? !key_ranges_are_all(&plan->keys->ranges)
								   : table->block_caching == CACHE_ALWAYS;
	return plan;
}

/* For all the table's rows. */
ReadPlan *
table_reader_plan_all(TableReader *reader)
{
	ReadPlan *plan = table_reader_plan(reader, NULL, &all_keys);

	if (layout_is_native(reader->table->layout))
		phoenix_hide_expired(&plan->query, reader->table->layout);
	return plan;
}

static void
read_from_table(TableReader *reader, const KeyPlan *keys)
{
	const ReadPlan *plan = reader->plan;
	PendingTable *pending = table_reader_pending(reader);
	HBaseQuery query = plan->query;
	KeyRanges *ranges = palloc(sizeof(KeyRanges));

	*ranges = reader->bounds.start.len == 0 && reader->bounds.stop.len == 0
				  ? keys->ranges
				  : key_ranges_within(&keys->ranges, reader->bounds);
	if (reader->lookup)
		*ranges = index_lookup_finish(reader->lookup, ranges, pending, reader->purpose.command);
	reader->lookup = NULL;
	if (plan->stop_time > 0)
		*ranges = cell_scan_find_rows(reader->table, plan, ranges, reader->purpose.counts);
	if (pending && query.max_versions > 1)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot read the versions in foreign table \"%s\" after writing to it",
					   reader->table->name),
				errdetail("A transaction's writes become versions only when it commits."));
	if (keys == plan->pending_pass)
		query.in_order = query.reversed = false;
	if (keys->of_root && !plan->has_riders && !plan->by_counters)
	{
		qualifiers_add_member(&query.qualifiers, keys->layout, keys->set);
		qualifiers_finish(&query.qualifiers);
	}
	query.in_pieces = query.in_pieces && (!pending || query.pieces_adjoin);
	reader->keys = keys;
	reader->rows = stored_rows_start(reader->table, plan, query, pending != NULL, ranges,
									 reader->purpose.counts);
	if (pending)
		reader->overlay = overlay_create(pending, reader->purpose.command, plan->pending_in_order,
										 ranges, reader->rows);
}

static void
end_pass(TableReader *reader)
{
	MemoryContextReset(reader->context);
	reader->keys = NULL;
	reader->index_reader = NULL;
	reader->lookup = NULL;
	reader->rows = NULL;
	reader->overlay = NULL;
	reader->cells_left = NO_ROW;
}

/* Queues its first requests, or returns false if there is none. */
static bool
start_next_pass(TableReader *reader)
{
	const ReadPlan *plan = reader->plan;
	int pass = reader->next_pass;
	MemoryContext caller;

	end_pass(reader);

	if (plan == NULL || pass >= list_length(plan->passes) + (plan->pending_pass != NULL))
		return false;
	reader->next_pass++;
	caller = MemoryContextSwitchTo(reader->context);
	if (pass == list_length(plan->passes))
		read_from_table(reader, plan->pending_pass);
	else if (plan->index)
		reader->index_reader = index_reader_start(
			(EntryRequest){reader->table, plan->index, list_nth(plan->passes, pass), plan,
						   reader->fields, plan->trusts_entries, reader->purpose.counts},
			table_reader_pending(reader), reader->purpose.command);
	else if (plan->lookups)
		reader->lookup = index_lookup_start(reader->table, plan, reader->purpose.counts);
	else
		read_from_table(reader, list_nth(plan->passes, pass));
	MemoryContextSwitchTo(caller);
	return true;
}

/* A window of history moves on while we read, so this follows each row, and the end. */
static void
check_history(const TableReader *reader)
{
	if (reader->purpose.as_of > 0)
		retention_require(&reader->retention, reader->table, reader->purpose.as_of);
}

/* Queues the first requests, for the plan's row keys within the bounds. */
void
table_reader_start_within(TableReader *reader, const ReadPlan *plan, KeyRange bounds)
{
	check_history(reader);
	reader->plan = plan;
	reader->bounds = bounds;
	reader->next_pass = 0;
	start_next_pass(reader);
}

void
table_reader_start(TableReader *reader, const ReadPlan *plan)
{
	table_reader_start_within(reader, plan, EVERY_KEY);
}

/* For a plan whose query has the servers aggregate: their next row as it is, or NULL. */
const Row *
table_reader_next_summary(TableReader *reader)
{
	const Row *row = merge_next(reader->rows->merge);

	check_history(reader);
	return row;
}

bool
table_reader_summaries_failed(const TableReader *reader)
{
	return merge_gave_up(reader->rows->merge);
}

static bool
advance_in_pass(TableReader *reader)
{
	const Row *row = NULL;

	/* Only now, so that the layout has been checked. */
	if (reader->lookup)
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->context);

		read_from_table(reader, list_nth(reader->plan->passes, reader->next_pass - 1));
		MemoryContextSwitchTo(caller);
	}
	if (reader->overlay)
		return overlay_next(reader->overlay, &reader->current);
	if (reader->index_reader)
		row = index_reader_next(reader->index_reader, &reader->current_key);
	else if (reader->rows)
		row = stored_rows_next(reader->rows);
	if (row)
		reader->current = (OverlaidRow){*row, *row};
	return row != NULL;
}

static bool
advance(TableReader *reader)
{
	while (!advance_in_pass(reader))
	{
		if (!start_next_pass(reader))
			return false;
	}
	if (reader->table->layout->is_plain && query_scanned_families(&reader->plan->query) == NIL)
	{
		reader->current.image = row_without_hidden(reader->current.image);
		reader->current.stored = row_without_hidden(reader->current.stored);
	}
	return true;
}

static bool
advance_by_cell(TableReader *reader)
{
	Row *left = &reader->cells_left;

	while (left->ncells == 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->row_context);
		bool found;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(reader->row_context);
		found = advance(reader);
		MemoryContextSwitchTo(caller);
		if (!found)
			return false;
		*left = reader->current.image;
	}
	reader->current.image = reader->current.stored = (Row){left->key, left->cells, 1};
	*left = (Row){left->key, left->cells + 1, left->ncells - 1};
	return true;
}

/* Those that the last row came from; NULL if it came through an index. */
StoredRows *
table_reader_stored_rows(const TableReader *reader)
{
	return reader->rows;
}

List *
table_reader_fields(const TableReader *reader)
{
	return reader->fields;
}

/* The key that the last row was found under, in the table or in the index. */
Bytes
table_reader_last_key(const TableReader *reader)
{
	return reader->index_reader ? reader->current_key : reader->current.image.key;
}

/* Whether a row with any cells is one of the table's, and has one of the keys.  They may be NULL.
 */
bool
table_reader_admits(TableReader *reader, const KeyPlan *keys, const Row *row)
{
	if ((keys == NULL || keys->exact || key_plan_admits(keys, row->key)) &&
		(reader->view == NULL || view_check_admits(reader->view, row)))
		return true;
	if (reader->purpose.parent)
		InstrCountFiltered1(reader->purpose.parent, 1);
	return false;
}

static bool
belongs_to_table(TableReader *reader, const Row *row)
{
	const Layout *layout = reader->table->layout;
	bool may_be_other =
		layout->is_plain || (reader->plan->query.families == NIL && layout_has_empty_cell(layout));

	if (row->ncells == 0 || (may_be_other && !layout_sees_row(layout, row)))
		return false;
	if (layout->only_family.len > 0 && !bytes_equal(row->cells->family, layout->only_family))
		return false;
	return table_reader_admits(reader, reader->keys, row);
}

/* The next row's cells.  The current memory context is reset after each that is passed over. */
bool
table_reader_next_row(TableReader *reader, Row *row)
{
	while (reader->table->layout->by_cell ? advance_by_cell(reader) : advance(reader))
	{
		check_history(reader);
		*row = reader->current.image;
		if (belongs_to_table(reader, row))
			return true;
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(CurrentMemoryContext);
	}
	check_history(reader);
	return false;
}

static void
note_sums_seen(const TableReader *reader, const OverlaidRow *row)
{
	ListCell *lc;

	foreach(lc, reader->seen_fields)
	{
		const LayoutColumn *column = ((const Field *) lfirst(lc))->column;

		if (column->role != ROLE_VALUE ||
			row_find_cell(&row->added, column->family, column->qualifier))
			pending_note_sums_seen(table_reader_pending(reader), row->image.key);
	}
}

/* It leaves the other attributes alone. */
void
table_reader_decode_into(TableReader *reader, const Row *row, Datum *values, bool *nulls)
{
	if (reader->current.added.ncells > 0)
		note_sums_seen(reader, &reader->current);
	row_decode(reader->decoder, row, values, nulls);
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
	end_pass(reader);
	reader->plan = NULL;
}
