/*
 * update.c
 *		UPDATE, DELETE and row locks: changes to rows that a scan has read.
 */
#include "postgres.h"

#include "src/pending/token.h"
#include "src/scan/table_reader.h"
#include "src/write/modify.h"

/* The scan may have found a newer layout than the statement began with, and its rows are in it. */
static void
follow_scan(ModifyState *state, RemoteTable *table)
{
	if (state->updater && state->updater->target->table == table)
		return;
	state->updater =
		modify_make_shaper(state, table, ExecGetUpdatedCols(state->result, state->estate));
	if (state->updater->target->table != table)
		report_changed_layout(table->layout);
}

static Row
scanned_row(ModifyState *state, TupleTableSlot *plan_slot)
{
	bool isnull;
	Datum token = ExecGetJunkAttribute(plan_slot, state->token_column, &isnull);
	Row stored;

	if (isnull)
		elog(ERROR, "ctid is NULL");
	follow_scan(state,
				table_reader_table(token_redeem((ItemPointer) DatumGetPointer(token), &stored)));
	return stored;
}

/* Returns false if this statement has changed the row already, as when a join matches it twice. */
static bool
find_pending_row(const ModifyState *state, Bytes key, PendingRow *row)
{
	*row = pending_latest(state->updater->target->pending, key);
	target_check_mixing(state->updater->target, row);
	modify_check_not_newer(state, row);
	return row->changed_by != state->estate->es_output_cid && !row->deleted;
}

static const Field *
field_of(const ModifyState *state, int attribute)
{
	return list_nth(state->updater->target->table->fields, attribute - 1);
}

/* Whether the new value is the stored one plus something, and nobody has relied on either. */
static bool
stays_an_addition(const ModifyState *state, const PendingRow *row, const Field *field,
				  const ColumnValue *values)
{
	const Target *target = state->updater->target;
	const LayoutColumn *column = field->column;

	if (!column_is_cell(column) || column->packed_slot != NOT_PACKED ||
		target->table->view_filter || values[column_index(target->layout, column)].stored.len == 0)
		return false;
	if (row_find_cell(&row->added, column->family, column->qualifier))
		return row->target == target->index;
	return row->expect == EXPECT_PRESENT && !row->cleared &&
		   (row->added.ncells == 0 || row->target == target->index) &&
		   row_find_cell(&row->changes, column->family, column->qualifier) == NULL;
}

/*
 * The names of the cells that COMMIT may work out anew.  Sets *on_values if the statement relies
 * on any other value in the row.
 */
static Row
find_added_cells(const ModifyState *state, const PendingRow *row, const ColumnValue *values,
				 bool *on_values)
{
	Row added = NO_ROW;
	ListCell *lc;

	*on_values = state->added == NIL;
	foreach(lc, state->seen)
		*on_values = *on_values || lfirst_int(lc) <= 0 ||
					 !column_is_key(field_of(state, lfirst_int(lc))->column);
	foreach(lc, state->added)
	{
		const Field *field = field_of(state, lfirst_int(lc));
		Cell name = {field->column->family, field->column->qualifier};

		if (stays_an_addition(state, row, field, values))
			added = row_overlay(added, (Row){NO_BYTES, &name, 1});
		else
			*on_values = true;
	}
	return added;
}

static void
update_in_place(ModifyState *state, PendingRow *row, const ColumnValue *values, Row changes)
{
	const Target *target = state->updater->target;
	bool on_values;
	Row added = find_added_cells(state, row, values, &on_values);

	/* A packed cell is written whole, from what was read. */
	for (int i = 0; i < target->layout->ncolumns; i++)
		on_values = on_values || target->layout->columns[i].packed_slot != NOT_PACKED;
	pending_row_rely_on(row, NO_ROW, on_values);
	pending_row_change(row, changes);
	row->added = row_overlay(row->added, added);
	target_keep_row(target, row, state->estate->es_output_cid);
}

static void
delete_row(ModifyState *state, PendingRow *row, bool moves)
{
	pending_rely_on_all(state->updater->target->pending, row, NO_ROW);
	pending_row_delete(row);
	row->moved = moves;
	target_keep_row(state->updater->target, row, state->estate->es_output_cid);
	references_note(state->updater->references, row);
}

static TupleTableSlot *
update_row(ModifyState *state, PendingRow *row, TupleTableSlot *slot)
{
	Shaper *shaper = state->updater;
	const Target *target = shaper->target;
	Row old = pending_row_image(row, NO_ROW);
	bool key_changed;
	ColumnValue *values = shape_update(shaper, slot, &old, &key_changed);
	Bytes key = key_changed ? row_key_encode(target->layout, values) : row->key;
	Row changes = row_encode(target->encoder, key, values, &old);
	Row image = row_apply(old, changes);

	image.key = key;
	slot = modify_check_row(state, shaper, &image, slot);
	if (!key_changed)
	{
		update_in_place(state, row, values, changes);
		return slot;
	}

	delete_row(state, row, true);
	insert_moved_row(state, values, image);
	return slot;
}

static TupleTableSlot *
change_row(ModifyState *state, CmdType operation, TupleTableSlot *slot, TupleTableSlot *plan_slot)
{
	MemoryContext caller;
	PendingRow row;
	Row stored;

	MemoryContextReset(state->row_context);
	caller = MemoryContextSwitchTo(state->row_context);
	stored = scanned_row(state, plan_slot);
	if (state->updater->target->layout->by_cell)
		slot = change_cell(state, operation, stored, slot);
	else if (!find_pending_row(state, stored.key, &row))
		slot = NULL;
	else
	{
		pending_row_rely_on(&row, stored, false);
		if (operation == CMD_UPDATE)
			slot = update_row(state, &row, slot);
		else
		{
			Row old = pending_row_image(&row, NO_ROW);

			if (state->result->ri_projectReturning)
				shaper_decode(state->updater, &old, slot);
			delete_row(state, &row, false);
		}
	}
	MemoryContextSwitchTo(caller);
	return slot;
}

TupleTableSlot *
modify_update(EState *estate, ResultRelInfo *result, TupleTableSlot *slot,
			  TupleTableSlot *plan_slot)
{
	return change_row(result->ri_FdwState, CMD_UPDATE, slot, plan_slot);
}

TupleTableSlot *
modify_delete(EState *estate, ResultRelInfo *result, TupleTableSlot *slot,
			  TupleTableSlot *plan_slot)
{
	return change_row(result->ri_FdwState, CMD_DELETE, slot, plan_slot);
}

/* FOR UPDATE and FOR SHARE make nobody wait.  COMMIT checks that the row has not changed. */
void
lock_row(EState *estate, ExecRowMark *mark, Datum token, TupleTableSlot *slot, bool *updated)
{
	MemoryContext caller;
	TableReader *reader;
	const Target *target;
	Expectation before;
	PendingRow row;
	Row stored;
	Row image;

	if (mark->ermExtra == NULL)
		mark->ermExtra =
			AllocSetContextCreate(estate->es_query_cxt, "phx_fdw row", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(mark->ermExtra);
	caller = MemoryContextSwitchTo(mark->ermExtra);
	reader = token_redeem((ItemPointer) DatumGetPointer(token), &stored);
	target = target_get(table_reader_table(reader));
	if (target->layout->why_read_only || target->layout->by_cell)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot lock rows in foreign table \"%s\"", target->table->name),
				errdetail("%s", target->layout->by_cell ? "Single cells cannot be locked."
														: target->layout->why_read_only));

	row = pending_latest(target->pending, stored.key);
	target_check_mixing(target, &row);
	before = row.expect;
	if (row.changed_by == InvalidCommandId)
		row.target = target->index;
	pending_rely_on_all(target->pending, &row, stored);
	if (row.expect != before)
		pending_put(target->pending, &row,
					row.changed_by == InvalidCommandId ? estate->es_output_cid : row.changed_by);

	image = pending_row_image(&row, NO_ROW);
	if (image.ncells > 0)
		table_reader_decode(reader, &image, slot);
	else
		ExecClearTuple(slot);
	MemoryContextSwitchTo(caller);
}
