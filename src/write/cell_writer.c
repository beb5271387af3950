/*
 * cell_writer.c
 *		INSERT, UPDATE and DELETE where each cell is a row.
 *
 * Changing a pending row takes time in step with its width, so changes are gathered, and those to
 * one row are made together.  Only the cells that they name are ever read.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/write/modify.h"

#define MAX_GATHERED_BYTES (16 * 1024 * 1024)

typedef struct CellChange
{
	Bytes key;
	Cell cell; /* a value, or a marker */
	bool is_new;
	Bytes old_value; /* if it is not new */
	int position;
} CellChange;

struct CellWriter
{
	Target *target;
	MemoryContext context;
	List *changes;
	HTAB *changed; /* of CellDigest; NULL unless a join may match a cell twice */
};

typedef struct CellDigest
{
	uint64 halves[2];
} CellDigest;

/* The changes to one row, and the cells that they rely on. */
typedef struct RowChanges
{
	Row changes;
	Row relied;
	int inserted;
} RowChanges;

static CellWriter *
get_writer(ModifyState *state)
{
	MemoryContext query = state->estate->es_query_cxt;

	if (state->cell_writer == NULL)
	{
		state->cell_writer = MemoryContextAllocZero(query, sizeof(CellWriter));
		state->cell_writer->context =
			AllocSetContextCreate(query, "phx_fdw cells", ALLOCSET_DEFAULT_SIZES);
	}
	return state->cell_writer;
}

static void
gather(ModifyState *state, Target *target, Row row, const Cell *old)
{
	CellWriter *writer = get_writer(state);
	MemoryContext caller;
	CellChange *change;

	if (writer->target != target)
		flush_cells(state);
	writer->target = target;

	caller = MemoryContextSwitchTo(writer->context);
	change = palloc(sizeof(CellChange));
	*change = (CellChange){bytes_copy(row.key), cell_copy(row.cells), old == NULL,
						   old ? bytes_copy(old->value) : NO_BYTES, list_length(writer->changes)};
	writer->changes = lappend(writer->changes, change);
	MemoryContextSwitchTo(caller);
}

/* Whether one may look at the table before the statement ends.  The result may be NULL. */
static bool
has_triggers(const ResultRelInfo *result, CmdType operation)
{
	const TriggerDesc *triggers = result ? result->ri_TrigDesc : NULL;

	if (triggers && operation == CMD_INSERT)
		return triggers->trig_insert_before_row || triggers->trig_insert_after_row ||
			   triggers->trig_insert_after_statement;
	if (triggers && operation == CMD_UPDATE)
		return triggers->trig_update_before_row || triggers->trig_update_after_row ||
			   triggers->trig_update_after_statement;
	return triggers && (triggers->trig_delete_before_row || triggers->trig_delete_after_row ||
						triggers->trig_delete_after_statement);
}

static bool
must_flush(const ModifyState *state)
{
	CmdType operation = state->node->operation;

	return has_triggers(state->result, operation) ||
		   has_triggers(state->node->rootResultRelInfo, operation) ||
		   MemoryContextMemAllocated(state->cell_writer->context, false) > MAX_GATHERED_BYTES;
}

/* Whether the statement comes to this cell a second time, as a join may make it. */
static bool
is_repeat(ModifyState *state, Row row)
{
	CellWriter *writer = get_writer(state);
	HASHCTL control = {.keysize = sizeof(CellDigest),
					   .entrysize = sizeof(CellDigest),
					   .hcxt = state->estate->es_query_cxt};
	StringInfoData name;
	CellDigest digest;
	bool found;

	if (IsA(outerPlanState(state->node), ForeignScanState))
		return false;
	if (writer->changed == NULL)
		writer->changed = hash_create("phx_fdw changed cells", 256, &control,
									  HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	initStringInfo(&name);
	append_sized(&name, row.key);
	append_sized(&name, row.cells->family);
	append_bytes(&name, row.cells->qualifier);
	for (int i = 0; i < lengthof(digest.halves); i++)
		digest.halves[i] = hash_bytes_extended((const uint8 *) name.data, name.len, i);
	hash_search(writer->changed, &digest, HASH_ENTER, &found);
	return found;
}

/* A cell leaves its place before another takes it. */
static int
compare_changes(const ListCell *a, const ListCell *b)
{
	const CellChange *left = lfirst(a);
	const CellChange *right = lfirst(b);
	int order = bytes_compare(left->key, right->key);

	if (order == 0)
		order = cell_compare_name(&left->cell, right->cell.family, right->cell.qualifier);
	if (order == 0)
		order = left->is_new - right->is_new;
	return order != 0 ? order : left->position - right->position;
}

static bool
needs_reading(const ModifyState *state, const CellChange *change)
{
	return change->is_new && state->on_conflict != CONFLICT_UPDATE;
}

/* What HBase has where the sorted changes want to add cells.  Sets *count to the number of rows. */
static Row *
read_places(const ModifyState *state, List *changes, int *count)
{
	Row *names = palloc(list_length(changes) * sizeof(Row));
	Cell *next = palloc(list_length(changes) * sizeof(Cell));
	ListCell *lc;

	*count = 0;
	foreach(lc, changes)
	{
		const CellChange *change = lfirst(lc);

		if (!needs_reading(state, change))
			continue;
		if (*count == 0 || !bytes_equal(names[*count - 1].key, change->key))
			names[(*count)++] = (Row){change->key, next};
		else if (cell_compare_name(next - 1, change->cell.family, change->cell.qualifier) == 0)
			continue;
		*next++ = change->cell;
		names[*count - 1].ncells++;
	}
	return target_read_cells(state->cell_writer->target, names, *count);
}

static void
add_change(const ModifyState *state, const CellChange *change, const PendingRow *row,
		   const Row *stored, RowChanges *result)
{
	Row *changes = &result->changes;
	Cell *last = changes->ncells > 0 ? &changes->cells[changes->ncells - 1] : NULL;
	bool repeats =
		last && cell_compare_name(last, change->cell.family, change->cell.qualifier) == 0;
	const Cell *own = repeats ? last : row_search_cell(&row->changes, &change->cell);
	bool is_known = own != NULL || row->cleared;

	if (needs_reading(state, change) &&
		(is_known ? own && own->kind == CELL_VALUE
				  : stored && row_search_cell(stored, &change->cell)))
	{
		if (state->on_conflict == CONFLICT_ERROR)
			report_duplicate_cell(state->cell_writer->target, row->key, &change->cell);
		return;
	}

	if (!is_known && (!change->is_new || needs_reading(state, change)))
		result->relied.cells[result->relied.ncells++] =
			(Cell){change->cell.family, change->cell.qualifier, change->old_value, SERVER_TIME,
				   change->is_new ? CELL_DELETED : CELL_VALUE};
	changes->cells[changes->ncells - repeats] = change->cell;
	changes->ncells += !repeats;
	result->inserted += change->is_new;
}

/* Makes the changes from "from" to before "to", which are of one row.  Counts the new cells. */
static int
change_row(const ModifyState *state, int from, int to, const Row *stored)
{
	const CellWriter *writer = state->cell_writer;
	Bytes key = ((const CellChange *) list_nth(writer->changes, from))->key;
	PendingRow row = pending_latest(writer->target->pending, key);
	RowChanges result = {{key, palloc((to - from) * sizeof(Cell))},
						 {key, palloc((to - from) * sizeof(Cell))}};

	target_check_mixing(writer->target, &row);
	modify_check_not_newer(state, &row);
	for (int i = from; i < to; i++)
		add_change(state, list_nth(writer->changes, i), &row, stored, &result);
	if (result.changes.ncells == 0)
		return 0;

	if (result.relied.ncells > 0 && row.expect != EXPECT_CELLS_OR_RETRY)
		row.expect =
			state->on_conflict == CONFLICT_SKIP ? EXPECT_CELLS_OR_RETRY : EXPECT_CELLS_OR_DUPLICATE;
	row.base = row_overlay(result.relied, row.base);
	pending_row_change(&row, result.changes);
	target_keep_row(writer->target, &row, state->estate->es_output_cid);
	return result.inserted;
}

/* Makes the gathered changes pending.  Returns how many cells were inserted. */
int
flush_cells(ModifyState *state)
{
	CellWriter *writer = state->cell_writer;
	List *changes = writer ? writer->changes : NIL;
	MemoryContext caller;
	int inserted = 0;
	int nstored;
	Row *stored;

	if (changes == NIL)
		return 0;
	caller = MemoryContextSwitchTo(writer->context);
	list_sort(changes, compare_changes);
	stored = read_places(state, changes, &nstored);
	for (int from = 0, to = 0; from < list_length(changes); from = to)
	{
		Bytes key = ((const CellChange *) list_nth(changes, from))->key;

		CHECK_FOR_INTERRUPTS();
		while (to < list_length(changes) &&
			   bytes_equal(((const CellChange *) list_nth(changes, to))->key, key))
			to++;
		inserted += change_row(state, from, to, rows_find(stored, nstored, key));
	}
	writer->changes = NIL;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(writer->context);
	return inserted;
}

/* As insert_rows in insert.c. */
int
insert_cells(ModifyState *state, TupleTableSlot **slots, int count, TupleTableSlot **last)
{
	Shaper *shaper = state->inserter;
	MemoryContext caller = MemoryContextSwitchTo(state->row_context);

	for (int i = 0; i < count; i++)
	{
		Row row = cell_encode(shaper->target->layout, shape_new_row(shaper, slots[i]));

		*last = modify_check_row(state, shaper, &row, slots[i]);
		gather(state, shaper->target, row, NULL);
	}
	MemoryContextSwitchTo(caller);
	if (state->on_conflict == CONFLICT_SKIP || must_flush(state))
	{
		int inserted = flush_cells(state);

		count = state->on_conflict == CONFLICT_SKIP ? inserted : count;
	}
	if (count == 0)
		*last = NULL;
	return count;
}

/* "old" has the one cell that the scan showed. */
TupleTableSlot *
change_cell(ModifyState *state, CmdType operation, Row old, TupleTableSlot *slot)
{
	Shaper *shaper = state->updater;
	Row removal = row_difference(old, NO_ROW);
	bool key_changed;
	Row row;

	if (is_repeat(state, old))
		return NULL;
	if (operation == CMD_DELETE)
	{
		if (state->result->ri_projectReturning)
			shaper_decode(shaper, &old, slot);
		gather(state, shaper->target, removal, old.cells);
	}
	else
	{
		row = cell_encode(shaper->target->layout, shape_update(shaper, slot, &old, &key_changed));
		row.key = key_changed ? row.key : old.key;
		slot = modify_check_row(state, shaper, &row, slot);
		if (key_changed || row_search_cell(&old, row.cells) == NULL)
		{
			gather(state, shaper->target, removal, old.cells);
			gather(state, shaper->target, row, NULL);
		}
		else
			gather(state, shaper->target, row, old.cells);
	}
	if (must_flush(state))
		flush_cells(state);
	return slot;
}
