/*
 * insert.c
 *		INSERT and COPY.
 *
 * Asking HBase about each key in turn would cost a round trip a row.  So a row is read first only
 * if its fate depends on that.  Otherwise a duplicate is an error whenever it is found, and keys
 * are checked in batches, the last when the statement ends.  An upsert is not checked at all.
 */
#include "postgres.h"

#include "src/hbase/row_batch.h"
#include "src/write/modify.h"

#define MAX_UNCHECKED_KEYS 8000
#define MAX_UNCHECKED_BYTES (4 * 1024 * 1024)
#define SKIPPING_BATCH_ROWS 500

/* A row on its way in. */
typedef struct Draft
{
	ColumnValue *values;
	Bytes key;
	bool read_first;
	List *spellings; /* the keys that it may have already, if that can be another */
} Draft;

static RowBatch
read_keys(Target *target, List *keys)
{
	Bytes *sorted = palloc(list_length(keys) * sizeof(Bytes));
	int count = 0;
	ListCell *lc;

	if (keys == NIL)
		return (RowBatch){0};
	foreach(lc, keys)
		sorted[count++] = *(Bytes *) lfirst(lc);
	count = bytes_sort_distinct(sorted, count);
	return (RowBatch){target_read_rows(target, sorted, count, ROWS_AS_PHOENIX_SHOWS), count};
}

void
check_new_keys(ModifyState *state)
{
	MemoryContext caller = MemoryContextSwitchTo(state->unchecked_context);
	RowBatch stored = read_keys(state->unchecked_target, state->unchecked);

	for (int i = 0; i < stored.count; i++)
	{
		if (stored.rows[i].ncells > 0)
			report_duplicate_key(state->unchecked_target, stored.rows[i].key);
	}
	state->unchecked = NIL;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(state->unchecked_context);
}

static void
check_later(ModifyState *state, Target *target, Bytes key)
{
	MemoryContext caller;
	Bytes *copy;

	if (target != state->unchecked_target || list_length(state->unchecked) >= MAX_UNCHECKED_KEYS ||
		(int64) list_length(state->unchecked) * key.len > MAX_UNCHECKED_BYTES)
		check_new_keys(state);
	caller = MemoryContextSwitchTo(state->unchecked_context);
	copy = palloc(sizeof(Bytes));
	*copy = bytes_copy(key);
	state->unchecked = lappend(state->unchecked, copy);
	state->unchecked_target = target;
	MemoryContextSwitchTo(caller);
}

/* Whether an upsert comes out the same with or without an old row, but for what it leaves out. */
static bool
can_write_blindly(const RemoteTable *table, const ColumnValue *values)
{
	const Layout *layout = table->layout;
	List *view_fields = table->view_filter ? table->view_filter->fields : NIL;
	bool has_any_cell = layout_has_empty_cell(layout);
	ListCell *lc;

	/* The key may be that of a row outside the view. */
	foreach(lc, view_fields)
	{
		if (!column_is_key(((const Field *) lfirst(lc))->column))
			return false;
	}
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const LayoutColumn *column = &layout->columns[i];

		if (column_is_key(column))
			continue;
		if (values[i].source == VALUE_IMPLIED ||
			(values[i].source == VALUE_OMITTED ? column->packed_slot != NOT_PACKED
											   : column->role == ROLE_OBJECT))
			return false;
		has_any_cell = has_any_cell || !column_value_is_null(&values[i]);
	}
	return has_any_cell;
}

static Draft
make_draft(const ModifyState *state, const Target *target, ColumnValue *values, ConflictRule rule)
{
	const Layout *layout = target->layout;
	Draft draft = {values, row_key_encode(layout, values)};

	row_key_time(layout, draft.key);
	draft.spellings = row_key_spellings(layout, values);
	draft.read_first =
		draft.spellings != NIL || rule == CONFLICT_SKIP ||
		(rule == CONFLICT_UPDATE ? state->shows_rows || !can_write_blindly(target->table, values)
								 : modify_has_row_triggers(state->result));
	return draft;
}

static List *
keys_to_read(Draft *draft)
{
	if (!draft->read_first)
		return NIL;
	return draft->spellings ? draft->spellings : list_make1(&draft->key);
}

static bool
find_at_key(const Target *target, Bytes key, RowBatch stored, PendingRow *row)
{
	if (pending_find(target->pending, key, row))
	{
		target_check_mixing(target, row);
		return !row->deleted;
	}
	*row = pending_row_start(key, EXPECT_ANYTHING);
	return row_batch_find(stored, key).ncells > 0;
}

/* Sets *row to the state to build on, and says whether a row is known to exist there. */
static bool
find_existing(const Target *target, const Draft *draft, RowBatch stored, PendingRow *row)
{
	ListCell *lc;

	foreach(lc, draft->spellings)
	{
		if (find_at_key(target, *(Bytes *) lfirst(lc), stored, row))
			return true;
	}
	return find_at_key(target, draft->key, stored, row);
}

/* Notes that the row is taken to be new. */
static void
claim_key(ModifyState *state, Target *target, const Draft *draft, ConflictRule rule,
		  PendingRow *row)
{
	/* A row that this transaction deleted keeps what was expected of it, under the new rule. */
	if (row->deleted)
	{
		if (expects_new_row(row))
			row->expect = rule == CONFLICT_ERROR ? EXPECT_NEW_OR_DUPLICATE : EXPECT_NEW_OR_RETRY;
		return;
	}

	/* Once RETURNING or a trigger has told of a row, it cannot be skipped in silence. */
	if (rule == CONFLICT_ERROR)
		row->expect = EXPECT_NEW_OR_DUPLICATE;
	else if (rule == CONFLICT_SKIP && !state->tells_of_rows)
		row->expect = EXPECT_NEW_OR_SKIP;
	else
		row->expect = draft->read_first ? EXPECT_NEW_OR_RETRY : EXPECT_ANYTHING;
	if (rule == CONFLICT_ERROR && !draft->read_first)
		check_later(state, target, row->key);
}

/* Returns the row that an upsert changes, and drops the defaults, which are for new rows. */
static Row
prepare_upsert(const Target *target, Draft *draft, Row stored, PendingRow *row)
{
	if (!draft->read_first)
	{
		if (row->expect == EXPECT_NEW_OR_SKIP)
			row->expect = EXPECT_NEW_OR_RETRY;
		return pending_row_image(row, NO_ROW);
	}
	pending_rely_on_all(target->pending, row, stored);
	for (int i = 0; i < target->layout->ncolumns; i++)
	{
		if (draft->values[i].source == VALUE_IMPLIED)
			draft->values[i].source = VALUE_OMITTED;
	}
	return pending_row_image(row, stored);
}

/* Returns the row as it will be stored, or NULL if it is skipped. */
static TupleTableSlot *
insert_draft(ModifyState *state, Draft *draft, RowBatch stored, TupleTableSlot *slot)
{
	Shaper *shaper = state->inserter;
	Target *target = shaper->target;
	PendingRow row;
	bool exists = find_existing(target, draft, stored, &row);
	Row old = NO_ROW;
	Row changes;
	Row image;

	if (exists && state->on_conflict == CONFLICT_UPDATE)
	{
		old = prepare_upsert(target, draft, row_batch_find(stored, row.key), &row);

		/* Taking over another view's row would leave it in that view's indexes. */
		if (shaper->view && !view_check_admits(shaper->view, &old))
			report_duplicate_key(target, row.key);
	}
	changes = row_encode(target->encoder, row.key, draft->values, &old);
	image = row_apply(old, changes);
	image.key = row.key;

	/* As in a local table, constraints come before the key. */
	slot = modify_check_row(state, shaper, &image, slot);
	if (exists && state->on_conflict == CONFLICT_SKIP)
		return NULL;
	if (exists && state->on_conflict == CONFLICT_ERROR)
		report_duplicate_key(target, row.key);
	if (!exists)
		claim_key(state, target, draft, state->on_conflict, &row);
	pending_row_change(&row, changes);
	target_keep_row(target, &row, state->estate->es_output_cid);
	references_note(shaper->references, &row);
	return slot;
}

/* Returns how many went in, and sets *last to the last row as insert_draft returns it. */
static int
insert_rows(ModifyState *state, TupleTableSlot **slots, int count, TupleTableSlot **last)
{
	Target *target = state->inserter->target;
	MemoryContext caller;
	Draft *drafts;
	List *keys = NIL;
	RowBatch stored;
	int inserted = 0;

	MemoryContextReset(state->row_context);
	if (target->layout->by_cell)
		return insert_cells(state, slots, count, last);
	caller = MemoryContextSwitchTo(state->row_context);
	drafts = palloc(count * sizeof(Draft));
	for (int i = 0; i < count; i++)
	{
		drafts[i] =
			make_draft(state, target, shape_new_row(state->inserter, slots[i]), state->on_conflict);
		keys = list_concat(keys, keys_to_read(&drafts[i]));
	}
	stored = read_keys(target, keys);
	for (int i = 0; i < count; i++)
	{
		*last = insert_draft(state, &drafts[i], stored, slots[i]);
		inserted += *last != NULL;
	}
	MemoryContextSwitchTo(caller);
	return inserted;
}

TupleTableSlot *
modify_insert(EState *estate, ResultRelInfo *result, TupleTableSlot *slot,
			  TupleTableSlot *plan_slot)
{
	TupleTableSlot *stored = NULL;

	insert_rows(result->ri_FdwState, &slot, 1, &stored);
	return stored;
}

/* Only DO NOTHING gains from batches.  Nothing may look at the rows, or at the table meanwhile. */
int
modify_batch_size(ResultRelInfo *result)
{
	const ModifyState *state = result->ri_FdwState;

	return state && state->on_conflict == CONFLICT_SKIP && !state->shows_rows ? SKIPPING_BATCH_ROWS
																			  : 1;
}

TupleTableSlot **
modify_insert_batch(EState *estate, ResultRelInfo *result, TupleTableSlot **slots,
					TupleTableSlot **plan_slots, int *count)
{
	TupleTableSlot *unused;

	*count = insert_rows(result->ri_FdwState, slots, *count, &unused);
	return slots;
}

/* Gives a row whose key an UPDATE has changed its new place, with all its cells. */
void
insert_moved_row(ModifyState *state, ColumnValue *values, Row image)
{
	Target *target = state->updater->target;
	Draft draft = make_draft(state, target, values, CONFLICT_ERROR);
	PendingRow row;

	if (find_existing(target, &draft, read_keys(target, keys_to_read(&draft)), &row))
		report_duplicate_key(target, row.key);
	claim_key(state, target, &draft, CONFLICT_ERROR, &row);
	pending_row_change(&row, image);
	target_keep_row(target, &row, state->estate->es_output_cid);
	references_note(state->updater->references, &row);
}
