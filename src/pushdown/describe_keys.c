/*
 * describe_keys.c
 *		The keys that a scan reads and the filter that it sends, as EXPLAIN shows them.
 */
#include "postgres.h"

#include "nodes/pg_list.h"

#include "src/encode/describe.h"
#include "src/encode/index_value.h"
#include "src/pushdown/server_filter.h"

#define MAX_BOXES_SHOWN 5

typedef struct Description
{
	const Layout *layout;
	List *boxes;
	int count;
	bool in_all_buckets;
} Description;

static void
append_test(StringInfo out, const LayoutColumn *part, const char *symbol, const char *value)
{
	appendStringInfo(out, "%s%s %s%s", out->len > 0 ? " AND " : "",
					 layout_local_name(part->source ? part->source->name : part->name), symbol,
					 value);
}

/* An index may have the value in another type than its users know. */
static char *
describe_bound(const LayoutColumn *part, Bytes value)
{
	Bytes own;

	if (part->source && index_part_is_exact(part) && index_part_decode(part, value, &own))
		return describe_value(part->is_recoded ? &part->type : &part->source->type, own, false);
	return describe_value(&part->type, value, false);
}

/* Java's negative floats do, and negative numbers in text. */
static bool
lies_in_reverse(const LayoutColumn *part, const char *value)
{
	const ScalarType *type = part->type.scalar;

	return type->is_plain && (type->kind == KIND_FLOAT || type->kind == KIND_WRITTEN) &&
		   value[value[0] == '\''] == '-';
}

static void
append_span(StringInfo out, const LayoutColumn *part, Bound low, Bound high)
{
	const char *from = low.open ? NULL : describe_bound(part, low.value);
	const char *to = high.open ? NULL : describe_bound(part, high.value);

	if (from && (part->type.scalar->kind == KIND_BOOLEAN || (to && strcmp(from, to) == 0)))
		append_test(out, part, "= ", from);
	else if (from == NULL && to == NULL)
		append_test(out, part, "IS NOT NULL", "");
	else if (from && to && lies_in_reverse(part, from) && lies_in_reverse(part, to))
	{
		append_test(out, part, high.above ? ">= " : "> ", to);
		append_test(out, part, low.above ? "< " : "<= ", from);
	}
	else
	{
		if (from)
			append_test(out, part, low.above ? "> " : ">= ", from);
		if (to)
			append_test(out, part, high.above ? "<= " : "< ", to);
	}
}

static void
describe_box(const KeyBox *box, void *argument)
{
	Description *description = argument;
	const Layout *layout = description->layout;
	StringInfoData out;

	description->in_all_buckets =
		description->in_all_buckets || !key_box_is_whole_keys(layout, box);
	if (box->is_fringe || ++description->count > MAX_BOXES_SHOWN)
		return;
	initStringInfo(&out);
	for (int i = 0; i < box->npinned; i++)
		append_test(&out, layout->key[i],
					box->pinned[i].len > 0 || layout->is_delimited ? "= " : "IS ",
					describe_bound(layout->key[i], box->pinned[i]));
	if (box->has_span)
		append_span(&out, layout->key[box->npinned], box->low, box->high);
	description->boxes = lappend(description->boxes, out.data);
}

/* NULL if the plan reads the whole table. */
char *
key_plan_describe(const KeyPlan *plan)
{
	Description description = {plan->layout};
	const KeyRanges *ranges = &plan->ranges;
	StringInfoData out;
	ListCell *lc;

	if (plan->of_root && ranges->count > 0)
		return key_plan_describe(plan->of_root);
	if (ranges->count == 0)
		return "none";
	if (key_ranges_are_all(ranges))
		return NULL;

	key_set_visit_boxes(plan->set, plan->layout, plan->depth, describe_box, &description);
	initStringInfo(&out);
	foreach(lc, description.boxes)
		appendStringInfo(&out, "%s(%s)", out.len > 0 ? " OR " : "", (char *) lfirst(lc));
	if (description.count > MAX_BOXES_SHOWN)
		appendStringInfo(&out, " OR %d more", description.count - MAX_BOXES_SHOWN);
	if (plan->layout->salt_buckets > 1 && description.in_all_buckets)
		appendStringInfo(&out, " in %d salt buckets", plan->layout->salt_buckets);
	return out.data;
}

static Bound
bound_of_cut(const LayoutColumn *column, Bytes cut)
{
	int width = stored_width(&column->type);

	if (cut.len == 0 || bytes_equal(cut, ABOVE_NULL))
		return (Bound){.open = true};
	if (width > 0)
		return (Bound){cut.len < width ? bytes_padded(cut, width, 0) : bytes_slice(cut, 0, width),
					   cut.len > width};
	return (Bound){bytes_slice(cut, 0, cut.len - (cut.data[cut.len - 1] == 0)),
				   cut.data[cut.len - 1] == 0};
}

static char *
join_texts(List *texts, const char *connective, int count)
{
	StringInfoData out;
	ListCell *lc;

	if (count == 1)
		return linitial(texts);
	initStringInfo(&out);
	foreach(lc, texts)
		appendStringInfo(&out, "%s%s", out.len > 0 ? connective : "(", (char *) lfirst(lc));
	if (count > list_length(texts))
		appendStringInfo(&out, "%s%d more", connective, count - list_length(texts));
	return psprintf("%s)", out.data);
}

static char *
describe_values(const ServerFilter *filter)
{
	const LayoutColumn *column = filter->field->column;
	const char *name = layout_local_name(column->name);
	int count = filter->values.count;
	List *tests = NIL;

	for (int i = 0; i < Min(count, MAX_BOXES_SHOWN); i++)
	{
		KeyRange range = filter->values.items[i];
		StringInfoData out;

		initStringInfo(&out);
		if (key_range_is_one_key(range))
			append_test(&out, column, filter->inverted ? "<> " : "= ",
						describe_bound(column, range.start));
		else
			append_span(&out, column, bound_of_cut(column, range.start),
						bound_of_cut(column, range.stop));
		tests = lappend(tests, psprintf("(%s)", out.data));
	}
	if (filter->inverted)
	{
		tests = list_make1(count > 0 ? join_texts(tests, " AND ", count)
									 : psprintf("(%s IS NOT NULL)", name));
		count = 1;
	}
	count -= list_length(tests);
	if (filter->passes_empty && filter->field->conversion->holds_empty && !filter->inverted)
		tests = lcons(psprintf("(%s = '')", name), tests);
	if (filter->passes_null)
		tests = lcons(psprintf("(%s IS NULL)", name), tests);
	if (filter->passes_odd_text && !filter->inverted)
		tests = lappend(tests, psprintf("(%s in another spelling)", name));
	return tests ? join_texts(tests, " OR ", count + list_length(tests)) : "false";
}

/* All the values that one part may have. */
char *
key_plan_describe_part(const KeyPlan *plan, int position)
{
	KeyRanges values = key_set_values(plan->set, position);
	Field field = {plan->layout->key[position]};

	return describe_values(&(ServerFilter){
		FILTER_VALUES, .field = &field, .passes_null = key_ranges_contain(&values, NO_BYTES),
		.values = key_ranges_within(&values, (KeyRange){ABOVE_NULL, NO_BYTES})});
}

char *
filter_describe(const ServerFilter *filter)
{
	List *texts = NIL;
	ListCell *lc;

	if (filter->kind == FILTER_VALUES)
		return describe_values(filter);
	if (filter->kind == FILTER_CONTAINS)
		return psprintf("(%s contains %s)", layout_local_name(filter->field->column->name),
						describe_bound(filter->field->column, filter->text));
	foreach(lc, filter->children)
	{
		if (list_length(texts) < 2 * MAX_BOXES_SHOWN)
			texts = lappend(texts, filter_describe(lfirst(lc)));
	}
	return join_texts(texts, filter->kind == FILTER_AND ? " AND " : " OR ",
					  list_length(filter->children));
}
