/*
 * send_filter.c
 *		A filter as tests of cells, or else as an expression of Phoenix's.
 *
 * In an expression, every column is passed off as VARBINARY.  The server then compares nothing but
 * bytes, and Phoenix's rules for mixed types, padding and rounding have no say.
 */
#include "postgres.h"

#include "src/encode/row_key.h"
#include "src/phoenix/expression.h"
#include "src/phoenix/filters.h"
#include "src/pushdown/server_filter.h"

/* HBase's own filter is the faster, but each comparison is a filter that sees every cell. */
#define MAX_STOCK_RANGES 2

/* How PostgreSQL writes an integer. */
#define USUAL_INTEGER "\\A(0|-?[1-9][0-9]*)\\z"

/* The server would take a 00 or an FF inside such a key part for its end. */
bool
field_is_readable_by_server(const Layout *layout, const Field *field)
{
	if (field == NULL)
		return false;
	if (layout->is_plain)
		return !column_is_key(field->column) && layout->root == NULL;
	for (int i = 0; i <= field->column->key_position; i++)
	{
		const StoredType *type = &layout->key[i]->type;

		if (type->is_array || type->scalar->kind == KIND_DOCUMENT ||
			(type->scalar->kind == KIND_BINARY && stored_width(type) == 0))
			return false;
	}
	return true;
}

/* The field's bytes in ascending form. */
Bytes *
expression_of_field(const Layout *layout, const Field *field)
{
	return expression_raw_column(layout, field->column, field->default_value);
}

static Bytes *
join_expressions(Operation operation, List *operands)
{
	return operands && list_length(operands) == 1 ? linitial(operands)
												  : expression_operation(operation, operands);
}

static Bytes *
compare_with(Bytes *column, Comparison comparison, Bytes value)
{
	return expression_comparison(comparison, column, expression_typed_literal("VARBINARY", value));
}

static Bytes *
test_span(Bytes *column, KeyRange span)
{
	List *bounds = NIL;

	if (!bytes_equal(span.start, ABOVE_NULL) || span.stop.len == 0)
		bounds = list_make1(compare_with(column, COMPARISON_GREATER_OR_EQUAL, span.start));
	if (span.stop.len > 0)
		bounds = lappend(bounds, compare_with(column, COMPARISON_LESS, span.stop));
	return join_expressions(OPERATION_AND, bounds);
}

static Bytes *
test_values(const ServerFilter *filter, Bytes *column)
{
	List *alternatives = NIL;
	List *listed = NIL;

	for (int i = 0; i < filter->values.count; i++)
	{
		KeyRange *range = &filter->values.items[i];

		if (key_range_is_one_key(*range))
			listed = lappend(listed, &range->start);
		else
			alternatives = lappend(alternatives, test_span(column, *range));
	}
	if (listed != NIL)
		alternatives = lcons(list_length(listed) == 1 ? compare_with(column, COMPARISON_EQUAL,
																	 *(Bytes *) linitial(listed))
													  : expression_in_list(column, listed),
							 alternatives);

	if (filter->inverted)
		alternatives =
			list_make1(alternatives ? expression_not(join_expressions(OPERATION_OR, alternatives))
									: expression_null_test(column, true));
	if (filter->passes_null)
		alternatives = lappend(alternatives, expression_null_test(column, false));
	return join_expressions(OPERATION_OR, alternatives);
}

static Bytes *
test_contains(const ServerFilter *filter, Bytes *column)
{
	Bytes *position = expression_operation(
		OPERATION_POSITION, list_make2(column, expression_typed_literal("VARCHAR", filter->text)));

	return expression_comparison(COMPARISON_GREATER, position, expression_integer(0));
}

static Bytes *
expression_of_filter(const ServerFilter *filter, const Layout *layout)
{
	List *operands = NIL;
	ListCell *lc;

	if (filter->kind == FILTER_VALUES)
		return test_values(filter, expression_of_field(layout, filter->field));
	if (filter->kind == FILTER_CONTAINS)
		return test_contains(filter, expression_of_field(layout, filter->field));
	foreach(lc, filter->children)
		operands = lappend(operands, expression_of_filter(lfirst(lc), layout));
	return expression_operation(filter->kind == FILTER_AND ? OPERATION_AND : OPERATION_OR,
								operands);
}

/* NULL if the filter needs more than the cells' bytes, or more than *room ranges of them. */
static CellTest *
cell_test_of_filter(const ServerFilter *filter, int *room)
{
	CellTest *test = palloc0(sizeof(CellTest));
	const LayoutColumn *column = filter->field ? filter->field->column : NULL;
	ListCell *lc;

	test->any_child = filter->kind == FILTER_OR;
	foreach(lc, filter->children)
	{
		test->children = lappend(test->children, cell_test_of_filter(lfirst(lc), room));
		if (llast(test->children) == NULL)
			return NULL;
	}
	if (column == NULL)
		return test;
	if (filter->kind != FILTER_VALUES || column_is_key(column) || column->descending ||
		column->packed_slot != NOT_PACKED || (*room -= Max(filter->values.count, 1)) < 0)
		return NULL;

	test->family = column->family;
	test->qualifier = column->qualifier;
	test->values = filter_passing_values(filter);
	test->usual_form = filter->passes_odd_text ? USUAL_INTEGER : NULL;
	test->passes_missing = filter_passes_missing_cells(filter);
	return test;
}

/*
 * The filter must pass some rows, and the query must select the cells that it reads.  Returns the
 * part of it that is sent, or NULL, and sets *is_loosened if more rows will come than it passes.
 */
ServerFilter *
filter_attach(ServerFilter *filter, const Layout *layout, HBaseQuery *query, bool *is_loosened)
{
	int room = layout->is_plain ? PG_INT32_MAX : MAX_STOCK_RANGES;
	CellTest *test;

	*is_loosened = false;
	if (query->fears_flushes)
		filter = filter_despite_split_rows(filter, layout, query, is_loosened);
	if (filter == NULL)
		return NULL;
	test = cell_test_of_filter(filter, &room);
	if (test == NULL)
		phoenix_filter_rows(query, expression_of_filter(filter, layout),
							filter_reads_cells(filter));

	/* A row that passes has one of the tested cells, and needs no other to show. */
	if (layout->is_plain && !filter_passes_missing_cells(filter))
	{
		if (query->in_any_family)
			query_read_only_named(query, layout->maps_all_cells);
		query->keep_every_row = query->in_any_family = false;
	}
	query_read_families_whole(query);
	if (test && query->fears_flushes)
		query_set_test_despite_split_rows(query, test, layout);
	else
		query->cell_test = test;
	return filter;
}
