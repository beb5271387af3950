/*
 * layout.c
 *		Questions about a layout.  Builds without the server.
 */
#include "postgres.h"

#include "src/encode/layout.h"

/*
 * The column with exactly this name, or NULL.  With no family given, the first will do, and
 * *ambiguous says whether several have the name.
 */
const LayoutColumn *
layout_find_column(const Layout *layout, const char *family_name, const char *name, bool *ambiguous)
{
	const LayoutColumn *found = NULL;

	*ambiguous = false;
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const LayoutColumn *column = &layout->columns[i];

		if (strcmp(column->name, name) != 0)
			continue;
		if (family_name && (column_is_key(column) || strcmp(column->family_name, family_name) != 0))
			continue;

		/* A key column has no family to tell it by, so the bare name is its own. */
		if (column_is_key(column))
		{
			*ambiguous = false;
			return column;
		}
		*ambiguous = found != NULL;
		found = found ? found : column;
	}
	return found;
}

/* The first, or NULL. */
const LayoutColumn *
layout_column_of_role(const Layout *layout, ColumnRole role)
{
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (layout->columns[i].role == role)
			return &layout->columns[i];
	}
	return NULL;
}

/* Whether this is the empty cell. */
bool
layout_is_marker(const Layout *layout, const Cell *cell)
{
	return cell_compare_name(cell, layout->empty_family, layout->empty_qualifier) == 0;
}

/* Its name alone. */
Cell
layout_counters_cell(const Layout *layout)
{
	static const uint8 number[COLUMN_NUMBER_BYTES] = {0, NUMBER_OF_COUNTERS};

	return (Cell){layout->empty_family,
				  layout->root ? bytes_make(number, sizeof(number))
							   : bytes_of_string(COUNTERS_QUALIFIER),
				  NO_BYTES, SERVER_TIME};
}

bool
layout_is_counters(const Layout *layout, const Cell *cell)
{
	Cell name = layout_counters_cell(layout);

	return layout->is_plain && cell_compare_name(cell, name.family, name.qualifier) == 0;
}

/* Those of its children do not count. */
bool
layout_has_family(const Layout *layout, Bytes family)
{
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (bytes_equal(family, layout->columns[i].family))
			return true;
	}
	return bytes_equal(family, layout->empty_family);
}

/* It may be the layout itself.  NULL if there is none of this id. */
const Layout *
layout_ancestor(const Layout *layout, int member_id)
{
	while (layout && layout->member_id != member_id)
		layout = layout->parent;
	return layout;
}

/* In the same group; NULL if there is none. */
const Layout *
layout_find_member(const Layout *layout, int member_id)
{
	const Layout *root = layout_root(layout);

	for (int i = 0; i < root->nmembers; i++)
	{
		if (root->members[i]->member_id == member_id)
			return root->members[i];
	}
	return member_id == 0 ? root : NULL;
}

/* Where a table's column is in the table's own key, or in an index's; or NOT_IN_KEY. */
int
layout_key_position(const Layout *layout, const LayoutColumn *column)
{
	for (int i = 0; i < layout->key_length; i++)
	{
		if (layout->key[i] == column || layout->key[i]->source == column)
			return i;
	}
	return NOT_IN_KEY;
}

/* A name as PostgreSQL would have it: in lower case, if Phoenix's is all in upper case. */
char *
layout_local_name(const char *name)
{
	char *local = pstrdup(name);
	bool has_lower = strpbrk(name, "abcdefghijklmnopqrstuvwxyz") != NULL;

	for (char *c = local; *c && !has_lower; c++)
		*c = (char) pg_ascii_tolower((unsigned char) *c);
	return local;
}

/* An HBase row may hold only an index's entry, a stamp, or what is left of a dropped family. */
bool
layout_sees_row(const Layout *layout, const Row *row)
{
	for (int i = 0; i < row->ncells; i++)
	{
		Bytes family = row->cells[i].family;

		if (family_is_hidden(family))
			continue;
		if ((layout->is_plain &&
			 !bytes_has_prefix(family, bytes_of_string(LOCAL_INDEX_FAMILY_PREFIX))) ||
			layout_has_family(layout, family))
			return true;
	}
	return false;
}

/* It shares its cells with the row, unless there are some to leave out. */
Row
row_without_hidden(Row row)
{
	Row shown = {row.key};
	int first = 0;

	while (first < row.ncells && !family_is_hidden(row.cells[first].family))
		first++;
	if (first == row.ncells)
		return row;
	shown.cells = palloc(row.ncells * sizeof(Cell));
	for (int i = 0; i < row.ncells; i++)
	{
		if (!family_is_hidden(row.cells[i].family))
			shown.cells[shown.ncells++] = row.cells[i];
	}
	return shown;
}

static bool
columns_stored_alike(const LayoutColumn *a, const LayoutColumn *b)
{
	return a->type.scalar == b->type.scalar && a->type.is_array == b->type.is_array &&
		   a->type.length == b->type.length && a->type.scale == b->type.scale &&
		   a->descending == b->descending && a->key_position == b->key_position &&
		   bytes_equal(a->qualifier, b->qualifier) && a->packed_slot == b->packed_slot;
}

/* The same for plain tables, whose options say more. */
bool
columns_mapped_alike(const LayoutColumn *a, const LayoutColumn *b)
{
	return columns_stored_alike(a, b) && a->role == b->role && a->value_type == b->value_type &&
		   a->type.pad == b->type.pad && a->type.holds_empty == b->type.holds_empty &&
		   bytes_equal(a->family, b->family);
}

/* Whether equal parts make equal row keys. */
bool
keys_built_alike(const Layout *a, const Layout *b)
{
	return a->salt_buckets == b->salt_buckets && a->is_delimited == b->is_delimited &&
		   bytes_equal(a->key_separator, b->key_separator);
}

/* Whether a row that was encoded for the older layout means the same in this one. */
bool
layout_extends(const Layout *layout, const Layout *older)
{
	for (int i = 0; i < older->ncolumns; i++)
	{
		const LayoutColumn *old = &older->columns[i];
		bool ambiguous;
		const LayoutColumn *column =
			layout_find_column(layout, old->family_name, old->name, &ambiguous);

		if (column == NULL || !columns_stored_alike(column, old))
			return false;
	}
	return strcmp(layout->hbase_table, older->hbase_table) == 0 &&
		   layout->salt_buckets == older->salt_buckets && layout->key_length == older->key_length &&
		   (layout->row_timestamp == NULL) == (older->row_timestamp == NULL) &&
		   bytes_equal(layout->empty_family, older->empty_family) &&
		   bytes_equal(layout->empty_qualifier, older->empty_qualifier);
}
