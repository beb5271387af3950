/*
 * validate.c
 *		Whether a pending row may be written over what HBase holds now, and with which changes.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "src/encode/describe.h"
#include "src/write/validate.h"

RowPlan
plan_of_row(const Target *target, const PendingRow *row)
{
	if (expects_new_row(row) && row->deleted)
		return PLAN_NOTHING;
	if (pending_row_relies(row) || (!row->deleted && target->layout->row_timestamp))
		return PLAN_CHECKED;
	return PLAN_BLIND;
}

void
report_concurrent_change(const Target *target, Bytes key, bool deleted)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			deleted ? errmsg("could not serialize access due to concurrent delete")
					: errmsg("could not serialize access due to concurrent update"),
			errdetail("Row %s of foreign table \"%s\" has changed since this transaction read it.",
					  describe_row_key(target->layout, key), target->table->name),
			errhint("The transaction might succeed if retried."));
}

static Row
open_additions(const Target *target, const PendingRow *row)
{
	return row->added.ncells == 0 || pending_sums_seen(target->pending, row->key) ? NO_ROW
																				  : row->added;
}

static void
validate_cells(const Target *target, const PendingRow *row, Row current)
{
	for (int i = 0; i < row->base.ncells; i++)
	{
		const Cell *expected = &row->base.cells[i];
		const Cell *cell = row_search_cell(&current, expected);

		if (cell && expected->kind != CELL_VALUE && row->expect == EXPECT_CELLS_OR_DUPLICATE)
			report_duplicate_cell(target, row->key, cell);
		if (cell ? expected->kind != CELL_VALUE || !bytes_equal(cell->value, expected->value)
				 : expected->kind == CELL_VALUE)
			report_concurrent_change(target, row->key, cell == NULL);
	}
}

/* Raises the error if the row is not as expected.  Returns whether there is anything to write. */
bool
validate_row(const Target *target, const PendingRow *row, Row current)
{
	Row additions = open_additions(target, row);

	if (expects_cells(row))
		validate_cells(target, row, current);
	if (expects_new_row(row) && current.ncells > 0)
	{
		if (row->expect == EXPECT_NEW_OR_DUPLICATE)
			report_duplicate_key(target, row->key);
		if (row->expect == EXPECT_NEW_OR_RETRY)
			report_concurrent_change(target, row->key, false);
		return false;
	}
	if ((row->expect == EXPECT_PRESENT || row->expect == EXPECT_BASE) && current.ncells == 0)
		report_concurrent_change(target, row->key, true);
	if ((row->expect == EXPECT_BASE || additions.ncells < row->added.ncells) &&
		row_without(row_difference(row->base, current), additions).ncells > 0)
		report_concurrent_change(target, row->key, false);
	return row->changed_by != InvalidCommandId;
}

/* The cells of a ROW_TIMESTAMP table always get the same time, so a marker hides them for good. */
void
validate_markers(const Target *target, const PendingRow *row, Row raw)
{
	int64 time = row_key_time(target->layout, row->key);

	for (int i = 0; i < raw.ncells && !row->deleted; i++)
	{
		const Cell *marker = &raw.cells[i];
		const Cell *change = row_find_cell(&row->changes, marker->family, marker->qualifier);

		if (marker->kind == CELL_VALUE || marker->timestamp < time ||
			(marker->kind == CELL_DELETED && (change == NULL || change->kind != CELL_VALUE)))
			continue;
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("HBase would hide the new values of row %s in foreign table \"%s\"",
					   describe_row_key(target->layout, row->key), target->table->name),
				errdetail("The table has a ROW_TIMESTAMP, and the row or one of these columns was "
						  "deleted before."),
				errhint("A major compaction of the table removes the delete markers."));
	}
}

static const Field *
field_of_cell(const Target *target, const Cell *name)
{
	ListCell *lc;

	foreach(lc, target->table->fields)
	{
		const Field *field = lfirst(lc);

		if (field && column_is_cell(field->column) &&
			cell_compare_name(name, field->column->family, field->column->qualifier) == 0 &&
			bms_is_member(field->position + 1, target->table->ready))
			return field;
	}
	return NULL;
}

static void
adding_context(void *argument)
{
	errcontext("adding to column \"%s\" at commit", ((const Field *) argument)->name);
}

/* The current value, changed by as much as the transaction changed the one that it read. */
static Bytes
add_anew(const Field *field, Bytes base, Bytes changed, Bytes current)
{
	ErrorContextCallback context = {error_context_stack, adding_context, (void *) field};
	Conversion *number = conversion_to_numeric(field->conversion);
	StringInfoData sum;
	Datum change;
	bool isnull;

	error_context_stack = &context;
	initStringInfo(&sum);
	change = DirectFunctionCall2(numeric_sub, value_decode(number, changed, &isnull),
								 value_decode(number, base, &isnull));
	value_encode(number,
				 DirectFunctionCall2(numeric_add, value_decode(number, current, &isnull), change),
				 &sum);

	/* It must fit the declared type, too. */
	value_decode(field->conversion, bytes_of_buffer(&sum), &isnull);
	error_context_stack = context.previous;
	return bytes_of_buffer(&sum);
}

static Row
with_additions_redone(const Target *target, const PendingRow *row, Row current)
{
	Row additions = open_additions(target, row);
	Row changes = row->changes;

	for (int i = 0; i < additions.ncells; i++)
	{
		const Field *field = field_of_cell(target, &additions.cells[i]);
		Cell cell = additions.cells[i];
		Bytes now = field ? field_stored_bytes(field, &current) : NO_BYTES;

		if (field == NULL)
			report_concurrent_change(target, row->key, false);
		else if (now.len == 0)
			changes = row_without(changes, (Row){NO_BYTES, &cell, 1}); /* NULL stays NULL */
		else
		{
			cell.value = add_anew(field, field_stored_bytes(field, &row->base),
								  field_stored_bytes(field, &row->changes), now);
			changes = row_overlay(changes, (Row){NO_BYTES, &cell, 1});
		}
	}
	return changes;
}

/* For a row that passed validation against "current", or is written blindly. */
Row
changes_for_row(const Target *target, const PendingRow *row, Row current, Row stored)
{
	static Cell every_family = {.kind = CELL_FAMILY_DELETED};
	Row values;

	/* An unread row may have families that only some view knows. */
	if (row->deleted)
		return stored.ncells > 0 ? row_deletion(target->layout, stored)
								 : (Row){row->key, &every_family, 1};
	if (!row->cleared && !expects_new_row(row))
		return with_additions_redone(target, row, current);

	/* A new row needs markers only for the cells of one that it replaces. */
	values = row_count_markers(&row->changes) > 0 ? row_apply(NO_ROW, row->changes) : row->changes;
	return stored.ncells > 0 ? row_overlay(row_difference(stored, NO_ROW), values) : values;
}
