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

	foreach(lc, column->role == ROLE_OBJECT ? family->prefixes : family->qualifiers)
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

static void
select_each_cell(const Layout *layout, List *fields, HBaseQuery *query)
{
	bool needs_values = false;
	ListCell *lc;

	foreach(lc, fields)
		needs_values =
			needs_values || ((const Field *) lfirst(lc))->column->role == ROLE_CELL_VALUE;
	query->without_values = !needs_values;
	if (layout->only_family.len > 0)
		query_add_family(query, layout->only_family)->whole = true;
	query->in_pieces = query->scans_only = true;
	query->max_versions = layout->versions;
}

/* Adds the families in which a row is sure to have some cell, as far as we can know them. */
static void
select_proof_of_row(const Layout *layout, HBaseQuery *query)
{
	if (layout_is_native(layout))
		query_add_cell(query, layout->empty_family, layout->empty_qualifier);
	else if (layout_has_empty_cell(layout))
		query_add_family(query, layout->empty_family); /* another program leaves no marker */
	else
		for (int i = 0; i < layout->ncolumns; i++)
		{
			if (!column_is_key(&layout->columns[i]))
				query_add_family(query, layout->columns[i].family);
		}
	query->in_any_family = layout->is_plain && !layout_has_empty_cell(layout);
}

static void
select_cells(const Layout *layout, List *fields, HBaseQuery *query)
{
	bool all_whole = true;
	ListCell *lc;

	foreach(lc, fields)
	{
		const LayoutColumn *column = ((const Field *) lfirst(lc))->column;

		if (column->role == ROLE_OBJECT)
			query_add_prefix(query, column->family, column->qualifier);
		else if (!column_is_key(column))
			query_add_cell(query, column->family, column->qualifier);
	}
	query->without_values = layout->is_plain && query->families == NIL;
	select_proof_of_row(layout, query);

	/* A server reads straight through a whole family, but seeks for each named cell. */
	foreach(lc, query->families)
	{
		QueryFamily *family = lfirst(lc);

		family->whole = all_wanted(layout, family);
		all_whole = all_whole && family->whole;
	}
	query->keep_every_row =
		!layout_is_native(layout) &&
		(!all_whole || query->families == NIL || (query->in_any_family && !layout->maps_all_cells));
}

static void
select_own_families(const Layout *layout, HBaseQuery *query)
{
	query_add_family(query, layout->empty_family)->whole = true;
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (!column_is_key(&layout->columns[i]))
			query_add_family(query, layout->columns[i].family)->whole = true;
	}
}

/* Adds a member of a group, whose rows may be wide.  Those that a query had before stay in it. */
void
query_add_member(HBaseQuery *query, const Layout *layout, List *fields)
{
	bool is_first = query->families == NIL;
	bool needs_values = false;
	ListCell *lc;

	query_add_family(query, layout->empty_family)->whole = true;
	foreach(lc, fields)
	{
		const LayoutColumn *column = ((const Field *) lfirst(lc))->column;

		if (column_is_key(column))
			continue;
		query_add_family(query, column->family)->whole = true;
		needs_values = true;
	}
	query->without_values = (is_first || query->without_values) && !needs_values;
	query->in_pieces = query->pieces_adjoin = true;
}

/* It does not yet hide expired rows. */
HBaseQuery *
query_for_fields(const Layout *layout, List *fields)
{
	HBaseQuery *query = palloc0(sizeof(HBaseQuery));

	query->table = layout->hbase_table;
	query->fears_flushes = layout->is_plain;
	if (layout->is_system)
		phoenix_state_version(query);
	if (layout->root)
		query_add_member(query, layout, fields);
	else if (layout->by_cell)
		select_each_cell(layout, fields, query);
	else
		select_cells(layout, fields, query);
	if (layout->has_hidden_families && query_scanned_families(query) == NIL)
		query->unwanted_families = bytes_of_string(HIDDEN_FAMILY_PREFIX);
	return query;
}

/* Every cell of every family, as a write needs to know a row.  In a group, of the member's
 * families. */
HBaseQuery *
query_for_whole_rows(const Layout *layout, bool hide_expired)
{
	HBaseQuery *query = palloc0(sizeof(HBaseQuery));

	query->table = layout->hbase_table;
	query->cache_blocks = true;
	query->fears_flushes = layout->is_plain;
	query->scans_only = !layout->is_plain || layout->by_cell;
	query->in_pieces = query->pieces_adjoin = layout->root != NULL;
	if (layout_is_grouped(layout))
		select_own_families(layout, query);
	if (hide_expired && layout_is_native(layout))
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
