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
	if (condition->part == NOT_IN_KEY || condition->test.inverted)
		return false;
	return condition->kind == CONDITION_IS_NULL ||
		   (condition->kind != CONDITION_ALL && condition->test.kind == TEST_EQUAL);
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

/* NULL if HBase can test all of the condition, or else the reason why not. */
const char *
condition_obstacle(const Condition *condition)
{
	const char *reason = condition->reason;
	ListCell *lc;

	foreach(lc, condition->children)
	{
		if (reason == NULL)
			reason = condition_obstacle(lfirst(lc));
	}
	return reason;
}

/* Whether key ranges can stand for the condition, given that others pin these parts. */
bool
condition_fits_ranges(const Condition *condition, const Bitmapset *pinned)
{
	ListCell *lc;

	if (condition->reason || (condition->field && condition->part == NOT_IN_KEY))
		return false;
	if (condition->kind == CONDITION_AND || condition->kind == CONDITION_BATCH)
		pinned = bms_union(pinned, condition_pinned_parts(condition));
	foreach(lc, condition->children)
	{
		if (!condition_fits_ranges(lfirst(lc), pinned))
			return false;
	}
	for (int part = 0; part < condition->part; part++)
	{
		if (!bms_is_member(part, pinned))
			return false;
	}
	return true;
}

bool
condition_reads_cells(const Condition *condition)
{
	ListCell *lc;

	foreach(lc, condition->children)
	{
		if (condition_reads_cells(lfirst(lc)))
			return true;
	}
	return condition->field && condition->part == NOT_IN_KEY;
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
	return condition->batch == NULL &&
		   (condition->operand == NULL || IsA(condition->operand, Const));
}

/* About how many combinations of values the first "depth" parts have, where they are pinned. */
double
condition_count_values(const Condition *condition, int depth)
{
	const Const *list = (const Const *) condition->operand;
	int first_pinned = bms_next_member(condition_pinned_parts(condition), -1);
	double count = condition->kind == CONDITION_OR ? 0 : 1;
	ListCell *lc;

	if (first_pinned < 0 || first_pinned >= depth)
		return 1;
	if (condition->kind == CONDITION_ANY)
	{
		ArrayType *array;

		if (IsA(list, ArrayExpr))
			return list_length(((const ArrayExpr *) list)->elements);
		if (!IsA(list, Const) || list->constisnull)
			return DEFAULT_LIST_LENGTH;
		array = DatumGetArrayTypeP(list->constvalue);
		return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	}
	foreach(lc, condition->children)
	{
		double by_child = condition_count_values(lfirst(lc), depth);

		count = condition->kind == CONDITION_OR ? count + by_child : count * by_child;
	}
	return count;
}
