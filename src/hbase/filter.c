/*
 * filter.c
 *		The stock filters that a query and its ranges call for.
 */
#include "postgres.h"

#include "src/hbase/filter.h"

#define FILTER_PACKAGE "org.apache.hadoop.hbase.filter."
#define CONNECTIVE_AND 1
#define CONNECTIVE_OR 2

Pb__NamedBytes *
named_bytes(const char *name, Bytes value)
{
	Pb__NamedBytes *pair = palloc(sizeof(Pb__NamedBytes));

	pb__named_bytes__init(pair);
	pair->name = (char *) name;
	pair->has_value = true;
	pair->value = to_binary(value);
	return pair;
}

/* NULL if there are no filters to combine. */
static Pb__NamedBytes *
combine(int connective, List *filters)
{
	Pb__FilterList list = PB__FILTER_LIST__INIT;
	ListCell *lc;

	if (list_length(filters) < 2)
		return filters ? linitial(filters) : NULL;
	list.connective = connective;
	list.filters = palloc(list_length(filters) * sizeof(Pb__NamedBytes *));
	foreach(lc, filters)
		list.filters[list.n_filters++] = lfirst(lc);
	return named_bytes(FILTER_PACKAGE "FilterList", protobuf_pack(&list));
}

static Pb__NamedBytes *
ranges_filter(const KeyRanges *ranges)
{
	Pb__MultiRowRangeFilter filter = PB__MULTI_ROW_RANGE_FILTER__INIT;
	Pb__RowRange *items = palloc(ranges->count * sizeof(Pb__RowRange));

	filter.ranges = palloc(ranges->count * sizeof(Pb__RowRange *));
	for (int i = 0; i < ranges->count; i++)
	{
		pb__row_range__init(&items[i]);
		items[i].start = to_binary(ranges->items[i].start);
		items[i].start_inclusive = true;
		items[i].stop = to_binary(ranges->items[i].stop);
		filter.ranges[filter.n_ranges++] = &items[i];
	}
	return named_bytes(FILTER_PACKAGE "MultiRowRangeFilter", protobuf_pack(&filter));
}

static Pb__NamedBytes *
comparator_of_bytes(const char *class_name, Bytes value)
{
	Pb__Operand operand = PB__OPERAND__INIT;
	Pb__BinaryComparator comparator = PB__BINARY_COMPARATOR__INIT;

	operand.value = to_binary(value);
	comparator.operand = &operand;
	return named_bytes(class_name, protobuf_pack(&comparator));
}

Pb__NamedBytes *
binary_comparator(Bytes value)
{
	return comparator_of_bytes(FILTER_PACKAGE "BinaryComparator", value);
}

static Pb__NamedBytes *
pattern_comparator(const char *pattern)
{
	Pb__PatternComparator comparator = PB__PATTERN_COMPARATOR__INIT;

	comparator.pattern = (char *) pattern;
	comparator.charset = "ISO-8859-1";
	return named_bytes(FILTER_PACKAGE "RegexStringComparator", protobuf_pack(&comparator));
}

/* The filters for row keys, families and qualifiers take the same message. */
static Pb__NamedBytes *
name_filter(const char *class_name, int test, Pb__NamedBytes *comparator)
{
	Pb__Comparison comparison = PB__COMPARISON__INIT;
	Pb__QualifierFilter filter = PB__QUALIFIER_FILTER__INIT;

	comparison.test = test;
	comparison.comparator = comparator;
	filter.comparison = &comparison;
	return named_bytes(class_name, protobuf_pack(&filter));
}

static Pb__NamedBytes *
prefix_filter(Bytes family, Bytes prefix)
{
	return combine(
		CONNECTIVE_AND,
		list_make2(
			name_filter(FILTER_PACKAGE "FamilyFilter", COMPARE_EQUAL, binary_comparator(family)),
			name_filter(FILTER_PACKAGE "QualifierFilter", COMPARE_EQUAL,
						comparator_of_bytes(FILTER_PACKAGE "BinaryPrefixComparator", prefix))));
}

static Pb__NamedBytes *
qualifiers_between(KeyRange range)
{
	Pb__QualifierRangeFilter filter = PB__QUALIFIER_RANGE_FILTER__INIT;

	filter.start = to_binary(range.start);
	filter.start_inclusive = true;
	filter.has_stop = range.stop.len > 0;
	filter.stop = to_binary(range.stop);
	return named_bytes(FILTER_PACKAGE "ColumnRangeFilter", protobuf_pack(&filter));
}

/* A server seeks to one range, but not to any of several. */
static Pb__NamedBytes *
qualifiers_filter(const KeyRanges *ranges)
{
	List *alternatives = NIL;

	for (int i = 0; i < ranges->count; i++)
		alternatives = lappend(alternatives, qualifiers_between(ranges->items[i]));
	if (ranges->count == 1 || ranges->items[0].start.len == 0)
		return combine(CONNECTIVE_OR, alternatives);
	return combine(CONNECTIVE_AND, list_make2(qualifiers_between(key_ranges_hull(ranges)),
											  combine(CONNECTIVE_OR, alternatives)));
}

static Pb__NamedBytes *
compare_cell(const CellTest *cell, int test, Pb__NamedBytes *comparator)
{
	Pb__CellValueFilter filter = PB__CELL_VALUE_FILTER__INIT;

	filter.family = to_binary(cell->family);
	filter.qualifier = to_binary(cell->qualifier);
	filter.test = test;
	filter.comparator = comparator;
	filter.fail_if_missing = !cell->passes_missing;
	filter.newest_only = true;
	return named_bytes(FILTER_PACKAGE "SingleColumnValueFilter", protobuf_pack(&filter));
}

static Pb__NamedBytes *
cell_in_range(const CellTest *cell, KeyRange range)
{
	List *bounds = NIL;

	if (key_range_is_one_key(range))
		return compare_cell(cell, COMPARE_EQUAL, binary_comparator(range.start));
	if (range.start.len > 0 || range.stop.len == 0)
		bounds = list_make1(compare_cell(cell, COMPARE_AT_LEAST, binary_comparator(range.start)));
	if (range.stop.len > 0)
		bounds = lappend(bounds, compare_cell(cell, COMPARE_LESS, binary_comparator(range.stop)));
	return combine(CONNECTIVE_AND, bounds);
}

static Pb__NamedBytes *
filter_for_test(const CellTest *test)
{
	List *filters = NIL;
	ListCell *lc;

	foreach(lc, test->children)
		filters = lappend(filters, filter_for_test(lfirst(lc)));
	if (filters != NIL)
		return combine(test->any_child ? CONNECTIVE_OR : CONNECTIVE_AND, filters);

	for (int i = 0; i < test->values.count; i++)
		filters = lappend(filters, cell_in_range(test, test->values.items[i]));
	if (test->usual_form)
		filters = lappend(
			filters, compare_cell(test, COMPARE_UNEQUAL, pattern_comparator(test->usual_form)));
	return filters ? combine(CONNECTIVE_OR, filters)
				   : compare_cell(test, COMPARE_LESS, binary_comparator(NO_BYTES));
}

/* Passes a row that has these values, and lacks the cells that are given as markers. */
Pb__NamedBytes *
filter_for_cells(const Row *expected)
{
	List *filters = NIL;

	for (int i = 0; i < expected->ncells; i++)
	{
		const Cell *cell = &expected->cells[i];
		CellTest test = {.family = cell->family,
						 .qualifier = cell->qualifier,
						 .passes_missing = cell->kind != CELL_VALUE};

		filters = lappend(filters,
						  test.passes_missing
							  ? filter_for_test(&test)
							  : compare_cell(&test, COMPARE_EQUAL, binary_comparator(cell->value)));
	}
	return combine(CONNECTIVE_AND, filters);
}

/* Passes each row's first cell, and the cells that the query names. */
static Pb__NamedBytes *
first_or_wanted_filter(const HBaseQuery *query)
{
	List *alternatives = list_make1(named_bytes(FILTER_PACKAGE "FirstKeyOnlyFilter", NO_BYTES));
	ListCell *lc;
	ListCell *name;

	foreach(lc, query->families)
	{
		const QueryFamily *family = lfirst(lc);

		foreach(name, family->qualifiers)
			alternatives =
				lappend(alternatives, name_filter(FILTER_PACKAGE "QualifierFilter", COMPARE_EQUAL,
												  binary_comparator(*(Bytes *) lfirst(name))));
		foreach(name, family->prefixes)
			alternatives =
				lappend(alternatives, prefix_filter(family->name, *(Bytes *) lfirst(name)));
	}
	return combine(CONNECTIVE_OR, alternatives);
}

static Pb__NamedBytes *
family_prefix_filter(int test, Bytes prefix)
{
	return name_filter(FILTER_PACKAGE "FamilyFilter", test,
					   comparator_of_bytes(FILTER_PACKAGE "BinaryPrefixComparator", prefix));
}

/* The filter for a scan of these ranges, or for a Get if they are NULL.  NULL if none is needed. */
Pb__NamedBytes *
filter_for_query(const HBaseQuery *query, const KeyRanges *ranges)
{
	List *filters = NIL;
	ListCell *lc;

	/* A filter that seeks must come first. */
	if (ranges && ranges->count > 1)
		filters = lappend(filters, ranges_filter(ranges));

	/* In reverse, a list of filters takes cells to descend within a row too, and drops some. */
	if (query->qualifiers.count > 0 && !key_ranges_are_all(&query->qualifiers) && !query->reversed)
		filters = lappend(filters, qualifiers_filter(&query->qualifiers));
	if (query->key_pattern)
		filters = lappend(filters, name_filter(FILTER_PACKAGE "RowFilter", COMPARE_EQUAL,
											   pattern_comparator(query->key_pattern)));
	if (query->without_values)
		filters =
			lappend(filters, named_bytes(FILTER_PACKAGE "KeyOnlyFilter", bytes_make("\x08", 2)));
	foreach(lc, query->filters)
	{
		const QueryAttribute *filter = lfirst(lc);

		filters = lappend(filters, named_bytes(filter->name, filter->value));
	}
	if (query->cell_test)
		filters = lappend(filters, filter_for_test(query->cell_test));
	if (query->unwanted_families.len > 0)
		filters = lappend(filters, family_prefix_filter(COMPARE_UNEQUAL, query->unwanted_families));

	/*
	 * This one passes every cell.  A server loads the families that no filter needs only for the
	 * rows that pass, and refuses a reversed scan in which it could.
	 */
	if (query->cell_test && query->reversed)
		filters = lappend(filters, family_prefix_filter(COMPARE_EQUAL, NO_BYTES));
	if (query->keep_every_row)
		filters = lappend(filters, first_or_wanted_filter(query));
	return combine(CONNECTIVE_AND, filters);
}
