/*
 * member_rows.c
 *		Reading given rows of a group's members, and none of their siblings.
 *
 * One scan reads all that is wanted of an HBase row, so that it is of one moment.
 */
#include "postgres.h"

#include "src/index/stamp.h"
#include "src/pushdown/member_plan.h"
#include "src/pushdown/projection.h"
#include "src/write/member_rows.h"

/* A server looks in each row for every name.  Past this, it is quicker to send whole families. */
#define MAX_NAMES 5000

/* For pointers to them: by HBase row, with parents before their children. */
int
member_rows_compare(const void *a, const void *b)
{
	const MemberRow *left = *(MemberRow *const *) a;
	const MemberRow *right = *(MemberRow *const *) b;
	int order = bytes_compare(left->place.row_key, right->place.row_key);

	if (order == 0)
		order = left->layout->member_id - right->layout->member_id;
	return order != 0 ? order : bytes_compare(left->place.tail, right->place.tail);
}

/* The cells that a child's row can have. */
Row
member_cell_names(const Layout *layout)
{
	Cell counters = layout_counters_cell(layout);

	return row_expectation(row_encoder_create(layout), NO_ROW, (Row){NO_BYTES, &counters, 1});
}

/* Returns whether it has asked for a child's families whole. */
static bool
select_member(HBaseQuery *query, const Layout *layout, MemberRow **rows, int count)
{
	Bytes *tails = palloc(count * sizeof(Bytes));
	int ntails = 0;
	Row names;

	for (int i = 0; i < count; i++)
	{
		if (rows[i]->layout->member_id == layout->member_id)
			tails[ntails++] = rows[i]->place.tail;
	}
	ntails = bytes_sort_distinct(tails, ntails);
	names = ntails > 0 && layout->root ? member_cell_names(layout) : NO_ROW;
	for (const Cell *name = names.cells; name < names.cells + names.ncells; name++)
	{
		QueryFamily *family = query_add_family(query, name->family);

		family->whole = (int64) ntails * names.ncells > MAX_NAMES;
		for (int i = 0; i < ntails && !family->whole; i++)
			family->qualifiers =
				lappend(family->qualifiers, bytes_boxed(bytes_joined(tails[i], name->qualifier)));
	}
	if (ntails > 0 && layout->root == NULL)
		query->families =
			list_concat(query->families, query_for_whole_rows(layout, false)->families);
	for (int i = 0; i < ntails && layout->root; i++)
		key_ranges_add_prefix(&query->qualifiers, tails[i]);
	pfree(tails);
	return (int64) ntails * names.ncells > MAX_NAMES;
}

/* The root has the stamp, and whatever belongs to no child. */
static const Layout *
owner_of_family(const Layout *root, Bytes family)
{
	for (int i = 0; i < root->nmembers; i++)
	{
		if (layout_has_family(root->members[i], family))
			return root->members[i];
	}
	return root;
}

static void
add_cell(Row *row, Cell cell)
{
	if (row->ncells == 0)
		row->cells = palloc(sizeof(Cell));
	else if ((row->ncells & (row->ncells - 1)) == 0)
		row->cells = repalloc(row->cells, 2 * (Size) row->ncells * sizeof(Cell));
	row->cells[row->ncells++] = cell_copy(&cell);
}

static void
deal_out(const Layout *root, const Row *piece, MemberRow **rows, int count)
{
	MemberRow wanted = {NULL, {piece->key}};
	const MemberRow *key = &wanted;

	for (const Cell *cell = piece->cells; cell < piece->cells + piece->ncells; cell++)
	{
		MemberRow **found;
		bool is_root;

		if (cell == piece->cells || !bytes_equal(cell->family, cell[-1].family))
			wanted.layout = owner_of_family(root, cell->family);
		is_root = wanted.layout == root;
		wanted.place.tail = is_root ? NO_BYTES : qualifier_tail(cell->qualifier);
		found = bsearch(&key, rows, count, sizeof(MemberRow *), member_rows_compare);
		if (found)
			add_cell(&(*found)->stored,
					 (Cell){cell->family,
							is_root ? cell->qualifier : qualifier_number(cell->qualifier),
							cell->value, cell->timestamp});
	}
}

/* Returns how many cells there were. */
static int64
read_all(Target *target, HBaseQuery *query, const KeyRanges *keys, MemberRow **rows, int count)
{
	for (;;)
	{
		Reader *reader = target_start_reading(target, query, keys);
		const Row *piece;
		int64 ncells = 0;
		bool is_torn;

		for (int i = 0; i < count; i++)
			rows[i]->stored.ncells = 0;
		while ((piece = reader_next(reader)) != NULL)
		{
			deal_out(layout_root(target->layout), piece, rows, count);
			ncells += piece->ncells;
		}
		is_torn = reader_has_torn_row(reader);
		reader_end(reader);
		if (!is_torn)
			return ncells;
		query->in_pieces = false; /* which takes more memory, but cannot tear */
	}
}

/* Fills in the cells of rows that are distinct and in order.  The target is any of the group's. */
void
member_rows_read(Target *target, MemberRow **rows, int count, MemberExtent extent)
{
	const Layout *root = layout_root(target->layout);
	HBaseQuery query = {root->hbase_table,	.in_pieces = true,	  .reads_all = true,
						.scans_only = true, .cache_blocks = true, .fears_flushes = true};
	bool has_siblings = select_member(&query, root, rows, count);
	KeyRanges keys = {0};
	int64 ncells;

	for (int i = 0; i < root->nmembers; i++)
		has_siblings |= select_member(&query, root->members[i], rows, count);
	if (extent != ONLY_MEMBERS)
		query_add_family(&query, bytes_of_string(STAMP_FAMILY))->whole = true;
	if (has_siblings && extent != WITH_WHOLE_ROOTS)
	{
		qualifiers_add_member(&query.qualifiers, root, NULL);
		key_ranges_add_key(&query.qualifiers, layout_counters_cell(root).qualifier);
		key_ranges_add_key(&query.qualifiers, stamp_cell(NO_BYTES).qualifier);
		qualifiers_finish(&query.qualifiers);
	}
	else
		query.qualifiers = (KeyRanges){0};
	for (int i = 0; i < count; i++)
	{
		if (i == 0 || !bytes_equal(rows[i]->place.row_key, rows[i - 1]->place.row_key))
			key_ranges_add_key(&keys, rows[i]->place.row_key);
	}
	key_ranges_normalize(&keys);
	ncells = read_all(target, &query, &keys, rows, count);

	/*
	 * The reader asks for this many keys one by one.  More share a scan, from which a flush can
	 * hide cells, but hardly from two in a row.
	 */
	if (keys.count > target->table->max_requests &&
		read_all(target, &query, &keys, rows, count) < ncells)
		read_all(target, &query, &keys, rows, count);
}
