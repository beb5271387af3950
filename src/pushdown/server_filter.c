/*
 * server_filter.c
 *		From conditions and the values of their operands to a filter.
 *
 * A filter may pass more rows than its conditions do, but never fewer.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/pushdown/server_filter.h"

/*
 * A filter travels with every request.  Single values are looked up, but spans are tried in turn.
 */
#define MAX_FILTER_BYTES (512 * 1024)
#define MAX_SPANS 100
#define BYTES_PER_TEST 32

/* Without Phoenix each value is tried in turn as well, and so counts for this much. */
#define BYTES_PER_STOCK_TEST (MAX_FILTER_BYTES / MAX_SPANS)

typedef struct Builder
{
	const Layout *layout;
	ExprContext *context;
	bool exact;
	int64 room;
} Builder;

static ServerFilter *
make_filter(FilterKind kind, const Field *field)
{
	ServerFilter *filter = palloc0(sizeof(ServerFilter));

	filter->kind = kind;
	filter->field = field;
	return filter;
}

static bool
passes_nothing(const ServerFilter *filter)
{
	return filter && filter->kind == FILTER_OR && filter->children == NIL;
}

static bool
settles(FilterKind kind, const ServerFilter *child)
{
	return kind == FILTER_OR ? child == NULL : passes_nothing(child);
}

static ServerFilter *
join_filters(FilterKind kind, List *children)
{
	ServerFilter *joined = make_filter(kind, NULL);
	ListCell *lc;

	foreach(lc, children)
	{
		ServerFilter *child = lfirst(lc);

		if (settles(kind, child))
			return child;
		if (child && child->kind == kind)
			joined->children = list_concat(joined->children, child->children);
		else if (child && !passes_nothing(child))
			joined->children = lappend(joined->children, child);
	}
	if (list_length(joined->children) == 1)
		return linitial(joined->children);
	return joined->children == NIL && kind == FILTER_AND ? NULL : joined;
}

static int
count_spans(const KeyRanges *values)
{
	int count = 0;

	for (int i = 0; i < values->count; i++)
		count += !key_range_is_one_key(values->items[i]);
	return count;
}

/* Falls back on the one span that holds them all, if the values are too many. */
static void
choose_values(Builder *builder, ServerFilter *filter, KeyRanges values)
{
	KeyRanges gaps = key_ranges_complement(&values);
	int64 size = BYTES_PER_TEST;
	int spans;

	gaps = key_ranges_within(&gaps, (KeyRange){ABOVE_NULL, NO_BYTES});
	filter->inverted = count_spans(&gaps) == 0 && count_spans(&values) > 0;
	filter->values = filter->inverted ? gaps : values;

	spans = count_spans(&filter->values);
	for (int i = 0; i < filter->values.count; i++)
		size += filter->values.items[i].start.len + 1;
	size += (int64) spans * BYTES_PER_TEST;
	if (builder->layout->is_plain && !builder->layout->by_cell)
		size += (int64) filter->values.count * BYTES_PER_STOCK_TEST;
	if (values.count > 1 && (spans > MAX_SPANS || size > builder->room))
	{
		KeyRange hull = key_ranges_hull(&values);
		KeyRanges whole = {0};

		key_ranges_add(&whole, hull.start, hull.stop);
		builder->exact = false;
		choose_values(builder, filter, whole);
	}
	else
		builder->room -= size;
}

/* Says which cells pass that have no bytes, or that their bytes do not tell apart. */
static void
set_special_cases(ServerFilter *filter, const Condition *condition, const KeyRanges *values)
{
	const Conversion *conversion = condition->field->conversion;
	bool is_null_test = condition->kind == CONDITION_IS_NULL && !condition->test.inverted;
	bool has_no_bytes = key_ranges_contain(values, NO_BYTES);

	/* ALL of an empty list passes NULL, whatever else no bytes may mean. */
	filter->passes_null =
		has_no_bytes && (!conversion->holds_empty || is_null_test ||
						 (condition->kind == CONDITION_ALL && key_ranges_are_all(values)));
	filter->passes_empty = has_no_bytes && !(conversion->holds_empty && is_null_test);
	filter->passes_odd_text = conversion->stored.scalar->kind == KIND_WRITTEN &&
							  !conversion->stored.one_spelling &&
							  condition->kind != CONDITION_IS_NULL;
}

static ServerFilter *
build_leaf(Builder *builder, Condition *condition)
{
	ServerFilter *filter = make_filter(FILTER_VALUES, condition->field);
	LeafValues leaf = condition_leaf_values(condition, builder->context);
	KeyRanges present = key_ranges_within(&leaf.values, (KeyRange){ABOVE_NULL, NO_BYTES});
	bool passes_all = key_ranges_are_all(&leaf.values);

	if (leaf.values.count == 0)
		return make_filter(FILTER_OR, NULL);
	if (condition->field && (leaf.exact || !passes_all))
	{
		set_special_cases(filter, condition, &leaf.values);
		passes_all = passes_all && filter->passes_null;
	}
	if (passes_all || builder->room < 0 ||
		!field_is_readable_by_server(builder->layout, condition->field))
	{
		builder->exact = builder->exact && leaf.exact && passes_all;
		return NULL;
	}
	builder->exact = builder->exact && leaf.exact && !filter->passes_odd_text &&
					 (leaf.contained.len == 0 || !builder->layout->is_plain);
	choose_values(builder, filter, present);
	if (leaf.contained.len > 0 && !builder->layout->is_plain)
	{
		ServerFilter *search = make_filter(FILTER_CONTAINS, condition->field);

		search->text = leaf.contained;
		if (filter->inverted && filter->values.count == 0)
			return search;
		return join_filters(FILTER_AND, list_make2(filter, search));
	}
	return filter;
}

static ServerFilter *
copy_filter(const ServerFilter *filter)
{
	ServerFilter *copy = memcpy(palloc(sizeof(ServerFilter)), filter, sizeof(ServerFilter));
	ListCell *lc;

	copy->text = bytes_copy(filter->text);
	copy->values = (KeyRanges){0};
	for (int i = 0; i < filter->values.count; i++)
		key_ranges_add(&copy->values, bytes_copy(filter->values.items[i].start),
					   bytes_copy(filter->values.items[i].stop));
	copy->children = NIL;
	foreach(lc, filter->children)
		copy->children = lappend(copy->children, copy_filter(lfirst(lc)));
	return copy;
}

/* Working through a long list takes many times the memory that its filter does. */
static ServerFilter *
build_leaf_apart(Builder *builder, Condition *condition)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw filter", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ServerFilter *filter = build_leaf(builder, condition);

	MemoryContextSwitchTo(caller);
	filter = filter ? copy_filter(filter) : NULL;
	MemoryContextDelete(scratch);
	return filter;
}

static ServerFilter *build(Builder *builder, Condition *condition);

/* Stops at a child that settles the matter, since it may guard an operand that would fail. */
static ServerFilter *
build_all(Builder *builder, FilterKind kind, List *conditions)
{
	List *children = NIL;
	ListCell *lc;

	check_stack_depth();
	foreach(lc, conditions)
	{
		Condition *condition = lfirst(lc);
		bool exact_so_far = builder->exact;

		builder->exact = true;
		children = lappend(children, build(builder, condition));
		condition->was_inexact = !builder->exact;
		builder->exact = builder->exact && exact_so_far;
		if (settles(kind, llast(children)))
			break;
	}
	return join_filters(kind, children);
}

static ServerFilter *
build(Builder *builder, Condition *condition)
{
	switch (condition->kind)
	{
		case CONDITION_OR:
			return build_all(builder, FILTER_OR, condition->children);
		case CONDITION_AND:
		case CONDITION_BATCH:
			return build_all(builder, FILTER_AND, condition->children);
		default:
			return build_leaf_apart(builder, condition);
	}
}

/* For the rows that pass all the conditions.  Sets *exact if it passes no others. */
ServerFilter *
filter_of_conditions(List *conditions, const Layout *layout, ExprContext *context, bool *exact)
{
	Builder builder = {layout, context, true, MAX_FILTER_BYTES};
	ServerFilter *filter = build_all(&builder, FILTER_AND, conditions);

	*exact = builder.exact;
	return filter;
}

/* The bytes that pass a FILTER_VALUES. */
KeyRanges
filter_passing_values(const ServerFilter *leaf)
{
	KeyRanges listed = leaf->inverted ? key_ranges_complement(&leaf->values) : leaf->values;
	KeyRanges values = key_ranges_within(&listed, (KeyRange){ABOVE_NULL, NO_BYTES});

	if (leaf->passes_empty)
		key_ranges_add(&values, NO_BYTES, ABOVE_NULL);
	key_ranges_normalize(&values);
	return values;
}

/* Those that pass any of the filters, or for AND all of them, which test one column. */
static ServerFilter *
merge_leaves(FilterKind kind, List *leaves)
{
	ServerFilter *merged = make_filter(FILTER_VALUES, ((ServerFilter *) linitial(leaves))->field);
	KeyRanges all = {0};
	ListCell *lc;

	foreach(lc, leaves)
	{
		KeyRanges values = filter_passing_values(lfirst(lc));

		if (kind == FILTER_AND)
			values = key_ranges_complement(&values);
		for (int i = 0; i < values.count; i++)
			key_ranges_add(&all, values.items[i].start, values.items[i].stop);
	}
	key_ranges_normalize(&all);
	if (kind == FILTER_AND)
		all = key_ranges_complement(&all);
	merged->passes_empty = key_ranges_contain(&all, NO_BYTES);
	merged->values = key_ranges_within(&all, (KeyRange){ABOVE_NULL, NO_BYTES});
	return merged;
}

/* One leaf that passes the column's value in every row that the filter does; or NULL. */
ServerFilter *
filter_for_column(const ServerFilter *filter, const LayoutColumn *column)
{
	List *leaves = NIL;
	ListCell *lc;

	if (filter->field)
		return filter->field->column == column ? copy_filter(filter) : NULL;
	foreach(lc, filter->children)
	{
		ServerFilter *leaf = filter_for_column(lfirst(lc), column);

		if (leaf)
			leaves = lappend(leaves, leaf);
		else if (filter->kind == FILTER_OR)
			return NULL;
	}
	return leaves ? merge_leaves(filter->kind, leaves) : NULL;
}

ServerFilter *
filter_of_all(List *filters)
{
	return join_filters(FILTER_AND, filters);
}

static bool
any_leaf(const ServerFilter *filter, LeafTest test)
{
	ListCell *lc;

	if (filter == NULL || filter->field)
		return filter && test(filter, NULL);
	foreach(lc, filter->children)
	{
		if (any_leaf(lfirst(lc), test))
			return true;
	}
	return false;
}

static bool
leaf_reads_cell(const ServerFilter *leaf, const void *unused)
{
	return !column_is_key(leaf->field->column);
}

bool
filter_reads_cells(const ServerFilter *filter)
{
	return any_leaf(filter, leaf_reads_cell);
}

static bool
leaf_passes_missing_cell(const ServerFilter *leaf, const void *unused)
{
	const Field *field = leaf->field;

	if (column_is_key(field->column))
		return false;
	if (field->default_value.len == 0)
		return leaf->passes_null;
	return leaf->kind == FILTER_CONTAINS ||
		   key_ranges_contain(&leaf->values, column_flip(field->column, field->default_value)) !=
			   leaf->inverted;
}

bool
filter_passes_missing_cells(const ServerFilter *filter)
{
	return any_leaf(filter, leaf_passes_missing_cell);
}

/* The filter as if these leaves passed every row. */
ServerFilter *
filter_without(ServerFilter *filter, LeafTest is_unwanted, const void *argument)
{
	List *children = NIL;
	ListCell *lc;

	if (filter == NULL || filter->field)
		return filter && is_unwanted(filter, argument) ? NULL : filter;
	foreach(lc, filter->children)
		children = lappend(children, filter_without(lfirst(lc), is_unwanted, argument));
	return join_filters(filter->kind, children);
}

/* Leaves out the tests that a missing cell would pass. */
ServerFilter *
filter_of_present_cells(ServerFilter *filter)
{
	return filter_without(filter, leaf_passes_missing_cell, NULL);
}
