/*
 * member_plan.c
 *		What HBase can be spared in reading a child of a table group.
 */
#include "postgres.h"

#include "nodes/bitmapset.h"

#include "src/encode/index_value.h"
#include "src/pushdown/member_plan.h"

/* The server tries each in turn, on each cell. */
#define MAX_QUALIFIER_RANGES 16

static void
add_root_cells(KeyRanges *qualifiers, const Layout *layout)
{
	key_ranges_add(qualifiers, NO_BYTES, ABOVE_NULL); /* see query_limit_qualifiers */
	key_ranges_add_key(qualifiers, layout->empty_qualifier);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (layout->columns[i].role == ROLE_OBJECT)
			key_ranges_add_prefix(qualifiers, layout->columns[i].qualifier);
		else if (column_is_cell(&layout->columns[i]))
			key_ranges_add_key(qualifiers, layout->columns[i].qualifier);
	}
}

/* Adds those that a member's rows with these keys can have, under any row key. */
void
qualifiers_add_member(KeyRanges *qualifiers, const Layout *layout, const KeySet *keys)
{
	const KeySet *tails = &all_keys;
	KeyAlgebra algebra = key_algebra_start();

	if (layout->root == NULL)
	{
		add_root_cells(qualifiers, layout);
		return;
	}
	for (int i = 0; i < layout->tail->key_length - 1; i++)
	{
		KeyRanges values = key_set_values(keys, layout->root->key_length + i);
		KeyRanges stored = index_part_ranges(layout->tail->key[i], &values);

		if (!key_ranges_are_all(&values))
			tails = key_set_narrow(tails, key_set_of_values(&algebra, i, &stored));
	}
	key_ranges_add_common(qualifiers, key_ranges_of(EVERY_KEY),
						  &key_plan_create(layout->tail, tails)->ranges);
}

/* The fewer bytes two neighbours share, the more may lie between them. */
static int
shared_at_gap(const KeyRanges *ranges, int after)
{
	Bytes a = ranges->items[after].stop;
	Bytes b = ranges->items[after + 1].start;
	int length = 0;

	while (length < Min(a.len, b.len) && a.data[length] == b.data[length])
		length++;
	return length;
}

/* Makes them fit for a query, by closing all gaps but the widest. */
void
qualifiers_finish(KeyRanges *qualifiers)
{
	Bitmapset *open = NULL;
	int count = 0;

	key_ranges_normalize(qualifiers);
	for (int kept = 1; kept < Min(qualifiers->count, MAX_QUALIFIER_RANGES); kept++)
	{
		int widest = -1;

		for (int i = 0; i < qualifiers->count - 1; i++)
		{
			if (!bms_is_member(i, open) &&
				(widest < 0 || shared_at_gap(qualifiers, i) < shared_at_gap(qualifiers, widest)))
				widest = i;
		}
		open = bms_add_member(open, widest);
	}
	for (int i = 0; i < qualifiers->count; i++)
	{
		if (i == 0 || bms_is_member(i - 1, open))
			qualifiers->items[count++] = qualifiers->items[i];
		else
			qualifiers->items[count - 1].stop = qualifiers->items[i].stop;
	}
	qualifiers->count = count;
}

/* Whether a child's attributes are all of its parent's key, so that the parent's counters can stand
 * for its rows. */
bool
counters_have_fields(const Layout *layout, List *fields, List *attributes)
{
	ListCell *lc;

	foreach(lc, layout->parent ? attributes : NIL)
	{
		const Field *field = lfirst_int(lc) > 0 ? list_nth(fields, lfirst_int(lc) - 1) : NULL;

		if (field == NULL || !column_is_key(field->column) ||
			field->column->key_position >= layout->parent->key_length)
			return false;
	}
	return layout->parent != NULL;
}
