/*
 * household.c
 *		All that a transaction does to one HBase row of a table group, as one write.
 *
 * Counters are written as absolute values, worked out from what was read under the row's stamp.  If
 * that changes, all is worked out again, so changes to different children never conflict.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "src/encode/describe.h"
#include "src/group/counters.h"
#include "src/write/household.h"
#include "src/write/references.h"
#include "src/write/validate.h"

/* The default of hbase.table.max.rowsize, past which other clients cannot read a row. */
#define MAX_ROW_BYTES (INT64CONST(1) << 30)

/* In a cell's key, beside its names. */
#define CELL_KEY_OVERHEAD 20

static Relative *
add_one(Household *household, const Layout *layout, Bytes tail)
{
	Relative *relative = palloc(sizeof(Relative));

	*relative = (Relative){{layout, {household->write->pending.key, tail}}};
	household->relatives = lappend(household->relatives, relative);
	return relative;
}

/* Adds its ancestors too, unless the last that was added has brought them. */
Relative *
household_add(Household *household, const Layout *layout, Bytes tail)
{
	const Relative *last = household->relatives ? llast(household->relatives) : NULL;

	for (const Layout *ancestor = layout->parent; ancestor; ancestor = ancestor->parent)
	{
		Bytes own = member_tail_of(layout, tail, ancestor);

		if (last == NULL || last->row.layout != layout ||
			!bytes_has_prefix(last->row.place.tail, own))
			add_one(household, ancestor, own);
	}
	return add_one(household, layout, tail);
}

/* Of two that are the same row, one that is pending comes first. */
static int
compare_relatives(const ListCell *a, const ListCell *b)
{
	const Relative *left = lfirst(a);
	const Relative *right = lfirst(b);
	int order = member_rows_compare(&left, &right);

	return order != 0 ? order : (right->target != NULL) - (left->target != NULL);
}

static int
compare_with_relative(const void *wanted, const void *cell)
{
	return member_rows_compare(&wanted, &lfirst((const ListCell *) cell));
}

/* Puts the relatives in order, each once, and links them to their parents. */
void
household_sort(Household *household)
{
	List *distinct = NIL;
	ListCell *lc;

	list_sort(household->relatives, compare_relatives);
	foreach(lc, household->relatives)
	{
		Relative *relative = lfirst(lc);
		const Layout *layout = relative->row.layout;
		MemberRow parent = {layout->parent, relative->row.place};

		if (distinct != NIL && member_rows_compare(&relative, &llast(distinct)) == 0)
		{
			((Relative *) llast(distinct))->is_orphan |= relative->is_orphan;
			continue;
		}
		distinct = lappend(distinct, relative);
		if (layout->parent == NULL)
			continue;
		parent.place.tail = member_tail_of(layout, parent.place.tail, layout->parent);
		relative->parent =
			lfirst((ListCell *) bsearch(&parent, list_head(distinct), list_length(distinct),
										sizeof(ListCell), compare_with_relative));
	}
	household->relatives = distinct;
}

static Bytes
key_of(const Relative *relative)
{
	return member_key(relative->row.layout, relative->row.place);
}

/* Without its counters, and for a child without what a dropped column has left. */
static Row
own_cells(const Layout *layout, Row row, Row names)
{
	Cell counters = layout_counters_cell(layout);

	if (row.ncells == 0)
		return row;
	if (row_search_cell(&row, &counters))
		row = row_without(row, (Row){NO_BYTES, &counters, 1});
	for (int i = 0; i < row.ncells && layout->root; i++)
	{
		if (row_search_cell(&names, &row.cells[i]) == NULL)
			return row_within(row, names);
	}
	return row;
}

/* Raises the error if the row is not as the transaction expects. */
static void
apply_pending(Relative *relative, Row names)
{
	const Layout *layout = relative->row.layout;
	PendingRow pending = relative->pending;
	Cell marker = empty_cell(layout);

	relative->before = own_cells(layout, relative->row.stored, names);
	if (layout->root && row_search_cell(&relative->before, &marker) == NULL)
		relative->before.ncells = 0;
	relative->after = relative->before;
	relative->changes = NO_ROW;
	relative->counters = NIL;
	pending.base = own_cells(layout, pending.base, names);
	pending.changes = own_cells(layout, pending.changes, names);
	if (!(relative->target && validate_row(relative->target, &pending, relative->before)) &&
		!relative->is_orphan)
		return;
	relative->changes =
		pending.deleted || relative->is_orphan
			? row_difference(relative->before, NO_ROW)
			: changes_for_row(relative->target, &pending, relative->before, relative->before);
	relative->after = row_apply(relative->before, relative->changes);
}

/* A counter that we know nothing of is of a newer layout.  One of a member that was dropped is left
 * out. */
static void
read_counters(Relative *relative)
{
	const Layout *layout = relative->row.layout;
	Bytes value;
	int count = counters_length(layout, &relative->row.stored, &value);

	for (int i = 0; i < count; i++)
	{
		Counter counter = counter_at(value, i);
		const Layout *member = layout_find_member(layout, counter.member_id);

		if (member ? member->is_unfinished
				   : counter.member_id > layout_root(layout)->last_member_id)
			report_changed_layout(layout);
		if (member && member->parent)
			relative->counters = lappend(
				relative->counters, memcpy(palloc(sizeof(Counter)), &counter, sizeof(Counter)));
	}
}

static void
add_to_counter(Relative *relative, Counter change)
{
	ListCell *lc;

	foreach(lc, relative->counters)
	{
		Counter *counter = lfirst(lc);

		if (counter->member_id != change.member_id)
			continue;
		counter->rows += change.rows;
		counter->bytes += change.bytes;
		return;
	}
	relative->counters =
		lappend(relative->counters, memcpy(palloc(sizeof(Counter)), &change, sizeof(Counter)));
}

static int64
stored_bytes(const Relative *relative, Row row)
{
	int64 bytes = 0;

	for (int i = 0; i < row.ncells; i++)
		bytes += CELL_KEY_OVERHEAD + relative->row.place.row_key.len +
				 relative->row.place.tail.len + row.cells[i].family.len +
				 row.cells[i].qualifier.len + row.cells[i].value.len;
	return bytes;
}

/* Returns by how many bytes it grows. */
static int64
count_child(Relative *root, const Relative *child)
{
	Counter change = {child->row.layout->member_id,
					  (child->after.ncells > 0) - (child->before.ncells > 0),
					  stored_bytes(child, child->after) - stored_bytes(child, child->before)};

	if (child->changes.ncells == 0)
		return 0;
	if (child->after.ncells > 0 && child->parent->after.ncells == 0)
		report_missing_parent(child->row.layout, key_of(child->parent));
	add_to_counter(root, change);
	if (child->parent != root)
		add_to_counter(child->parent, (Counter){change.member_id, change.rows});
	return change.bytes;
}

static void
check_row_size(const Relative *root)
{
	int64 bytes = stored_bytes(root, root->after);
	ListCell *lc;

	foreach(lc, root->counters)
		bytes += ((const Counter *) lfirst(lc))->bytes;
	if (bytes > MAX_ROW_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("row %s of HBase table \"%s\" has no room for more children",
					   describe_row_key(root->row.layout, root->row.place.row_key),
					   root->row.layout->full_name),
				errdetail("It would have " INT64_FORMAT " bytes, and the limit is " INT64_FORMAT
						  ".",
						  bytes, MAX_ROW_BYTES));
}

/* Adds a MemberRow for each member of which the deleted row has children that must go with it. */
static List *
add_orphans(List *orphans, const Relative *relative)
{
	ListCell *lc;

	foreach(lc,
			relative->after.ncells == 0 && relative->before.ncells > 0 ? relative->counters : NIL)
	{
		const Counter *counter = lfirst(lc);
		const Layout *child = layout_find_member(relative->row.layout, counter->member_id);
		MemberRow *left;

		if (counter->rows <= 0 || child->parent->member_id != relative->row.layout->member_id)
			continue;
		if (!child->cascades || relative->pending.moved)
			report_remaining_child(child, key_of(relative));
		left = palloc(sizeof(MemberRow));
		*left = (MemberRow){child, relative->row.place};
		orphans = lappend(orphans, left);
	}
	return orphans;
}

static void
write_counters(Relative *relative, StringInfo buffer)
{
	Cell cell = layout_counters_cell(relative->row.layout);
	const Cell *old = row_search_cell(&relative->row.stored, &cell);
	ListCell *lc;

	resetStringInfo(buffer);
	foreach(lc, relative->after.ncells > 0 ? relative->counters : NIL)
		counter_append(buffer, *(const Counter *) lfirst(lc));
	if (bytes_equal(old ? old->value : NO_BYTES, bytes_of_buffer(buffer)))
		return;
	cell.value = bytes_copy(bytes_of_buffer(buffer));
	cell.kind = buffer->len > 0 ? CELL_VALUE : CELL_DELETED;
	relative->changes = row_overlay(relative->changes, (Row){NO_BYTES, &cell, 1});
}

/* The relatives' changes, or else what they have stored, as HBase names the cells. */
static Row
as_one_row(const Household *household, bool of_changes)
{
	Row whole = {household->write->pending.key};
	Size count = 0;
	ListCell *lc;

	foreach(lc, household->relatives)
		count += of_changes ? ((const Relative *) lfirst(lc))->changes.ncells
							: ((const Relative *) lfirst(lc))->row.stored.ncells;
	whole.cells = palloc(count * sizeof(Cell));
	foreach(lc, household->relatives)
	{
		const Relative *relative = lfirst(lc);
		const Row *row = of_changes ? &relative->changes : &relative->row.stored;

		for (int i = 0; i < row->ncells; i++)
		{
			Cell *cell = &whole.cells[whole.ncells++];

			*cell = row->cells[i];
			if (relative->row.place.tail.len > 0)
				cell->qualifier = bytes_joined(relative->row.place.tail, cell->qualifier);
		}
	}
	row_sort_cells(&whole);
	return whole;
}

/*
 * For sorted relatives that have been read.  Sets the write's stored row, stamp and pending
 * changes. But if others have added children to a row that is deleted, and those cascade, it
 * returns a MemberRow for the place of each such row and member.  "names" has member_cell_names by
 * member id.
 */
List *
household_work_out(Household *household, Row *names)
{
	RowWrite *write = household->write;
	Relative *root = linitial(household->relatives);
	StringInfoData buffer;
	List *orphans = NIL;
	int64 growth = 0;
	ListCell *lc;

	write->stamp = row_take_stamp(&root->row.stored);
	foreach(lc, household->relatives)
	{
		Relative *relative = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		apply_pending(relative, names[relative->row.layout->member_id]);
		read_counters(relative);
		growth += relative->parent ? count_child(root, relative) : 0;
		write->stamp.time = Max(write->stamp.time, row_take_stamp(&relative->row.stored).time);
	}
	if (growth > 0)
		check_row_size(root);
	initStringInfo(&buffer);
	foreach(lc, household->relatives)
	{
		orphans = add_orphans(orphans, lfirst(lc));
		write_counters(lfirst(lc), &buffer);
	}
	pfree(buffer.data);
	write->before = write->stored = as_one_row(household, false);
	write->pending.changes = as_one_row(household, true);
	return orphans;
}
