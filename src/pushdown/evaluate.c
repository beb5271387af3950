/*
 * evaluate.c
 *		From a condition and the values of its operands to a set of keys.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "src/pushdown/condition.h"

typedef struct Evaluation
{
	ExprContext *context;
	KeyAlgebra *algebra;
	MemoryContext scratch; /* reset after each value */
} Evaluation;

/* Readies the operands, once for all evaluations. */
void
condition_prepare(Condition *condition, PlanState *parent)
{
	ListCell *lc;

	if (condition->operand && !IsA(condition->operand, Const))
		condition->operand_state = ExecInitExpr(condition->operand, parent);
	foreach(lc, condition->children)
		condition_prepare(lfirst(lc), parent);
}

static Datum
operand_value(const Condition *condition, Evaluation *evaluation, bool *isnull)
{
	if (condition->operand_state)
		return ExecEvalExprSwitchContext(condition->operand_state, evaluation->context, isnull);
	*isnull = castNode(Const, condition->operand)->constisnull;
	return castNode(Const, condition->operand)->constvalue;
}

static void
match_value(Condition *condition, Datum value, Evaluation *evaluation, Matches *matches)
{
	MemoryContext caller = MemoryContextSwitchTo(evaluation->scratch);

	CHECK_FOR_INTERRUPTS();
	value_test_match(&condition->test, value, matches);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(evaluation->scratch);
}

static const KeySet *
set_of_matches(const Condition *condition, Matches *matches, Evaluation *evaluation)
{
	KeyRanges values = value_test_finish(&condition->test, matches);
	const KeySet *set = key_set_of_values(evaluation->algebra, condition->part, &values);

	if (matches->doubtful.count > 0)
		evaluation->algebra->exact = false;
	if (values.items)
		pfree(values.items);
	return set;
}

static const KeySet *
evaluate_test(Condition *condition, Datum value, Evaluation *evaluation)
{
	Matches matches = {CurrentMemoryContext};

	match_value(condition, value, evaluation, &matches);
	return set_of_matches(condition, &matches, evaluation);
}

/*
 * For = ANY, and for <> ALL as its inverse, all the elements' matches go into one list.  The other
 * forms need a set for each element.
 */
static const KeySet *
evaluate_list(Condition *condition, ArrayType *array, Evaluation *evaluation)
{
	bool is_union = condition->kind == CONDITION_ANY;
	bool pooled = is_union != condition->test.inverted;
	int length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	const KeySet **sets = pooled ? NULL : palloc(length * sizeof(KeySet *));
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	Matches matches = {CurrentMemoryContext};
	int count = 0;
	Datum value;
	bool isnull;

	while (array_iterate(elements, &value, &isnull))
	{
		if (isnull && !is_union)
			return &no_keys;
		if (isnull)
			continue;
		if (pooled)
			match_value(condition, value, evaluation, &matches);
		else
			sets[count++] = evaluate_test(condition, value, evaluation);
	}

	/* ALL of nothing is true, even of NULL. */
	if (pooled && length > 0)
		return set_of_matches(condition, &matches, evaluation);
	return key_set_fold(evaluation->algebra, sets, count, is_union);
}

static const KeySet *
evaluate_null_test(const Condition *condition, Evaluation *evaluation)
{
	KeyRanges values = {0};

	if (condition->test.inverted)
		key_ranges_add(&values, ABOVE_NULL, NO_BYTES);
	else
		key_ranges_add(&values, NO_BYTES, ABOVE_NULL);
	return key_set_of_values(evaluation->algebra, condition->part, &values);
}

static const KeySet *evaluate(Condition *condition, Evaluation *evaluation);

/* Stops at a child that settles the matter, since it may guard an operand that would fail. */
static const KeySet *
evaluate_children(Condition *condition, Evaluation *evaluation)
{
	KeyAlgebra *algebra = evaluation->algebra;
	bool is_union = condition->kind == CONDITION_OR;
	const KeySet **sets = palloc(list_length(condition->children) * sizeof(KeySet *));
	int count = 0;
	ListCell *lc;

	check_stack_depth();
	foreach(lc, condition->children)
	{
		Condition *child = lfirst(lc);
		bool exact_so_far = algebra->exact;
		const KeySet *set;

		algebra->exact = true;
		set = evaluate(child, evaluation);
		child->was_inexact = child->was_inexact || !algebra->exact;
		algebra->exact = algebra->exact && exact_so_far;
		if (set == (is_union ? &all_keys : &no_keys))
			return set;
		sets[count++] = set;
	}
	return key_set_fold(algebra, sets, count, is_union);
}

static const KeySet *
evaluate(Condition *condition, Evaluation *evaluation)
{
	Datum value;
	bool isnull;

	switch (condition->kind)
	{
		case CONDITION_UNKNOWN:
			evaluation->algebra->exact = false;
			return &all_keys;
		case CONDITION_AND:
		case CONDITION_OR:
			return evaluate_children(condition, evaluation);
		case CONDITION_IS_NULL:
			return evaluate_null_test(condition, evaluation);
		default:
			break;
	}

	value = operand_value(condition, evaluation, &isnull);
	if (isnull)
		return &no_keys;
	if (condition->kind == CONDITION_GATE)
		return DatumGetBool(value) != condition->test.inverted ? &all_keys : &no_keys;
	if (condition->kind == CONDITION_TEST)
		return evaluate_test(condition, value, evaluation);
	return evaluate_list(condition, DatumGetArrayTypeP(value), evaluation);
}

/* All the keys that may pass.  If some of them may not, the algebra is marked inexact. */
const KeySet *
condition_evaluate(Condition *condition, ExprContext *context, KeyAlgebra *algebra)
{
	Evaluation evaluation = {
		context, algebra,
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw operand", ALLOCSET_DEFAULT_SIZES)};
	const KeySet *set = evaluate(condition, &evaluation);

	MemoryContextDelete(evaluation.scratch);
	return set;
}
