/*
 * split_rows.c
 *		Keeping a filter on several families from hiding that a flush has split a row.
 *
 * See fears_flushes.  The family that is sent early meets the filters in the state that the
 * row before left them in, and may be joined by that row's later families.  The reader notices only
 * if both parts arrive, so no part of a wanted row may be dropped, and no part of another may look
 * like a wanted row.
 */
#include "postgres.h"

#include "src/pushdown/server_filter.h"

typedef struct Families
{
	Bytes first; /* in HBase's order */
	bool are_several;
} Families;

static void
note_family(Families *families, Bytes name)
{
	if (name.len == 0)
		return;
	if (families->first.len > 0 && !bytes_equal(name, families->first))
		families->are_several = true;
	if (families->first.len == 0 || bytes_compare(name, families->first) < 0)
		families->first = name;
}

/* Those with cells that matter to the query. */
static Families
families_read(const Layout *layout, const HBaseQuery *query)
{
	Families families = {0};
	ListCell *lc;

	note_family(&families, layout->empty_family);
	for (int i = 0; i < layout->ncolumns && query->families == NIL; i++)
		note_family(&families, layout->columns[i].family);
	foreach(lc, query->families)
	{
		const QueryFamily *family = lfirst(lc);

		if (!query->in_any_family || family->qualifiers != NIL || family->prefixes != NIL)
			note_family(&families, family->name);
	}
	return families;
}

static bool
tests_other_family(const ServerFilter *leaf, const void *family)
{
	return !bytes_equal(leaf->field->column->family, *(const Bytes *) family);
}

/* Leaves out the tests that cannot be made safe, and may return NULL.  Sets *is_loosened. */
ServerFilter *
filter_despite_split_rows(ServerFilter *filter, const Layout *layout, const HBaseQuery *query,
						  bool *is_loosened)
{
	Families families = families_read(layout, query);

	/* To find the rows that lack a cell in another program's table, a scan reads every family. */
	*is_loosened = families.are_several ||
				   (!layout_has_empty_cell(layout) && filter_passes_missing_cells(filter));
	if (*is_loosened)
		filter = filter_of_present_cells(filter);

	/* Two rows can come as one if the former has no cell in the first family. */
	if (families.are_several && !bytes_equal(families.first, layout->empty_family))
		filter = filter_without(filter, tests_other_family, &families.first);
	return filter;
}

static void
pass_missing_cells(CellTest *test)
{
	ListCell *lc;

	test->passes_missing = true;
	foreach(lc, test->children)
		pass_missing_cells(lfirst(lc));
}

/*
 * For the test of such a filter.  The server then also sends the rows that lack the tested cells,
 * and reads all the families of the rows that fail.
 */
void
query_set_test_despite_split_rows(HBaseQuery *query, CellTest *test, const Layout *layout)
{
	CellTest *of_no_cell;
	CellTest *either;

	query->cell_test = test;
	if (!families_read(layout, query).are_several)
		return;
	if (layout_has_empty_cell(layout) && query->families != NIL)
		query_add_cell(query, layout->empty_family, layout->empty_qualifier);
	pass_missing_cells(test);

	/* This fails every row, but only at its end.  So no verdict is left for the next to meet. */
	of_no_cell = palloc0(sizeof(CellTest));
	either = palloc(sizeof(CellTest));
	*either = (CellTest){list_make2(test, of_no_cell), .any_child = true};
	query->cell_test = either;
}
