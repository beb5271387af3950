/*
 * projection.c
 *		Which cells to ask for, to read some columns of every row.
 */
#include "postgres.h"

#include "src/phoenix/attributes.h"
#include "src/pushdown/projection.h"

static bool
is_wanted(const LayoutColumn *column, const QueryFamily *family)
{
	ListCell *lc;

	foreach(lc, family->qualifiers)
	{
		if (bytes_equal(*(Bytes *) lfirst(lc), column->qualifier))
			return true;
	}
	return false;
}

static bool
all_wanted(const Layout *layout, const QueryFamily *family)
{
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const LayoutColumn *column = &layout->columns[i];

		if (bytes_equal(column->family, family->name) && !is_wanted(column, family))
			return false;
	}
	return true;
}

/* It does not yet hide expired rows. */
HBaseQuery *
query_for_fields(const Layout *layout, List *fields)
{
	HBaseQuery *query = palloc0(sizeof(HBaseQuery));
	bool all_whole = true;
	ListCell *lc;

	query->table = layout->hbase_table;
	foreach(lc, fields)
	{
		const LayoutColumn *column = ((const Field *) lfirst(lc))->column;

		if (!column_is_key(column))
			query_add_cell(query, column->family, column->qualifier);
	}
	if (layout->is_system)
		phoenix_state_version(query);
	if (layout_has_empty_cell(layout))
		query_add_cell(query, layout->empty_family, layout->empty_qualifier);

	/* With no empty cell, any cell in any of the families may be all that a row has. */
	for (int i = 0; i < layout->ncolumns && !layout_has_empty_cell(layout); i++)
	{
		if (!column_is_key(&layout->columns[i]))
			query_add_family(query, layout->columns[i].family);
	}

	/* A server reads straight through a whole family, but seeks for each named cell. */
	foreach(lc, query->families)
	{
		QueryFamily *family = lfirst(lc);

		family->whole = all_wanted(layout, family);
		all_whole = all_whole && family->whole;
	}
	query->keep_every_row =
		!layout_has_empty_cell(layout) && (!all_whole || query->families == NIL);
	return query;
}

/* Every cell of every family, as a write needs to know a row. */
HBaseQuery *
query_for_whole_rows(const Layout *layout, bool hide_expired)
{
	HBaseQuery *query = palloc0(sizeof(HBaseQuery));

	query->table = layout->hbase_table;
	query->cache_blocks = query->scans_only = true;
	if (hide_expired && layout_has_empty_cell(layout))
		phoenix_hide_expired(query, layout);
	return query;
}

/* In the order of the key's parts, each salt bucket is a Lane of its own. */
List *
lanes_for_ranges(const Layout *layout, const KeyRanges *ranges, bool in_order)
{
	if (in_order && layout->salt_buckets > 0)
		return lanes_by_first_byte(ranges, layout->salt_buckets - 1);
	return list_make1(lane_create(*ranges, 0));
}
