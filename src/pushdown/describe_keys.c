/*
 * describe_keys.c
 *		The keys that a scan reads, as EXPLAIN shows them.
 */
#include "postgres.h"

#include "nodes/pg_list.h"

#include "src/encode/describe.h"
#include "src/pushdown/key_plan.h"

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
	appendStringInfo(out, "%s%s %s%s", out->len > 0 ? " AND " : "", layout_local_name(part->name),
					 symbol, value);
}

static void
append_span(StringInfo out, const LayoutColumn *part, Bound low, Bound high)
{
	const char *from = low.open ? NULL : describe_value(&part->type, low.value, false);
	const char *to = high.open ? NULL : describe_value(&part->type, high.value, false);

	if (from && (part->type.scalar->kind == KIND_BOOLEAN || (to && strcmp(from, to) == 0)))
		append_test(out, part, "= ", from);
	else if (from == NULL && to == NULL)
		append_test(out, part, "IS NOT NULL", "");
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
		append_test(&out, layout->key[i], box->pinned[i].len > 0 ? "= " : "IS ",
					describe_value(&layout->key[i]->type, box->pinned[i], false));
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
