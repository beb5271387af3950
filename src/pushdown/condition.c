/*
 * condition.c
 *		What can be said of a condition before its operands have values.
 */
#include "postgres.h"

#include "utils/array.h"

#include "src/pushdown/condition.h"

/* The planner's guess for an array that it cannot see. */
#define DEFAULT_LIST_LENGTH 10

static bool
pins_its_part(const Condition *condition)
{
	if (condition->test.inverted)
		return false;
	return condition->kind == CONDITION_IS_NULL ||
		   ((condition->kind == CONDITION_TEST || condition->kind == CONDITION_ANY) &&
			condition->test.kind == TEST_EQUAL);
}

/* The key parts that are limited to a list of single values. */
Bitmapset *
condition_pinned_parts(const Condition *condition)
{
	Bitmapset *pinned = pins_its_part(condition) ? bms_make_singleton(condition->part) : NULL;
	ListCell *lc;

	foreach(lc, condition->children)
	{
		Bitmapset *by_child = condition_pinned_parts(lfirst(lc));

		if (condition->kind == CONDITION_OR && foreach_current_index(lc) > 0)
			pinned = bms_int_members(pinned, by_child);
		else
			pinned = bms_join(pinned, by_child);
	}
	return pinned;
}

/*
 * NULL if key ranges can stand for the condition, given that other conditions pin these parts.
 * Otherwise the reason why they cannot.
 */
const char *
condition_shortfall(const Condition *condition, const Bitmapset *pinned)
{
	const char *reason = condition->reason;
	ListCell *lc;

	if (condition->kind == CONDITION_AND)
		pinned = bms_union(pinned, condition_pinned_parts(condition));
	foreach(lc, condition->children)
	{
		if (reason == NULL)
			reason = condition_shortfall(lfirst(lc), pinned);
	}
	for (int part = 0; part < condition->part && reason == NULL; part++)
	{
		if (!bms_is_member(part, pinned))
			reason = "an earlier key column is not fixed by =, IN or IS NULL";
	}
	return reason;
}

/* Whether it can be evaluated without running anything. */
bool
condition_is_constant(const Condition *condition)
{
	ListCell *lc;

	foreach(lc, condition->children)
	{
		if (!condition_is_constant(lfirst(lc)))
			return false;
	}
	return condition->operand == NULL || IsA(condition->operand, Const);
}

/* About how many combinations of values the pinned parts have. */
double
condition_count_values(const Condition *condition)
{
	const Const *list = (const Const *) condition->operand;
	double count = condition->kind == CONDITION_OR ? 0 : 1;
	ListCell *lc;

	if (condition->kind == CONDITION_ANY && pins_its_part(condition))
	{
		ArrayType *array;

		if (!IsA(list, Const) || list->constisnull)
			return DEFAULT_LIST_LENGTH;
		array = DatumGetArrayTypeP(list->constvalue);
		return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	}
	foreach(lc, condition->children)
	{
		double by_child = condition_count_values(lfirst(lc));

		count = condition->kind == CONDITION_OR ? count + by_child : count * by_child;
	}
	return count;
}
