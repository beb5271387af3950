/*
 * split_rows.c
 *		Keeping a filter on several families from hiding that a flush has split a row.
 *
 * See query_may_split_rows.  The family that is sent early meets the filters in the state that the
 * row before left them in, and may be joined by that row's later families.  The reader notices only
 * if both parts arrive, so no part of a wanted row may be dropped, and no part of another may look
 * like a wanted row.  Phoenix's flushes keep deleted cells, so this is for plain tables alone.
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

/* Leaves out the tests that cannot be made safe.  May return NULL. */
ServerFilter *
filter_despite_split_rows(ServerFilter *filter, const Layout *layout, const HBaseQuery *query)
{
	Families families = families_read(layout, query);
	bool may_have_others = !layout_has_empty_cell(layout) && !layout->maps_all_cells;

	if (families.are_several || may_have_others)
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

/* For the test of such a filter.  The result also passes the rows that lack the tested cells. */
CellTest *
cell_test_despite_split_rows(CellTest *test, const Layout *layout, const HBaseQuery *query)
{
	CellTest *either;

	if (!families_read(layout, query).are_several)
		return test;
	pass_missing_cells(test);

	/* A test of a cell that no row has rejects nothing until the row has ended. */
	either = palloc(sizeof(CellTest));
	*either = (CellTest){list_make2(test, palloc0(sizeof(CellTest))), .any_child = true};
	return either;
}
