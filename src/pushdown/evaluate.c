/*
 * evaluate.c
 *		From a condition and the values of its operands to a set of keys.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "src/encode/index_value.h"
#include "src/pushdown/condition.h"

/* The values of a longer list would fit no filter. */
#define MAX_LEAF_LIST 50000

typedef struct Evaluation
{
	ExprContext *context;
	KeyAlgebra *algebra;
	MemoryContext scratch; /* reset after each value */
	bool of_leaf;		   /* the set is of one column, as its part 0 */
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
set_of_values(const Condition *condition, const KeyRanges *values, Evaluation *evaluation)
{
	KeyRanges indexed;

	if (evaluation->of_leaf || condition->index_part == NULL)
		return key_set_of_values(evaluation->algebra, evaluation->of_leaf ? 0 : condition->part,
								 values);
	indexed = index_part_ranges(condition->index_part, values);

	/* Such a part tells NULL from the empty value. */
	if (condition->index_part->is_escaped)
		indexed = key_ranges_within(&indexed, condition->kind == CONDITION_IS_NULL &&
													  !condition->test.inverted
												  ? (KeyRange){NO_BYTES, ABOVE_NULL}
												  : (KeyRange){ABOVE_NULL, NO_BYTES});
	return key_set_of_values(evaluation->algebra, condition->part, &indexed);
}

static const KeySet *
set_of_matches(const Condition *condition, Matches *matches, Evaluation *evaluation)
{
	KeyRanges values = value_test_finish(&condition->test, matches);
	const KeySet *set = set_of_values(condition, &values, evaluation);

	if (matches->doubtful.count > 0 || matches->empty_is_doubtful)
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
	const KeySet **sets;
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	Matches matches = {CurrentMemoryContext};
	int count = 0;
	Datum value;
	bool isnull;

	if (evaluation->of_leaf && length > MAX_LEAF_LIST)
	{
		evaluation->algebra->exact = false;
		return &all_keys;
	}
	sets = pooled ? NULL : palloc(length * sizeof(KeySet *));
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

	/* What is there is not NULL, even with no bytes. */
	if (condition->field && condition->test.conversion->holds_empty &&
		column_is_key(condition->field->column))
		return condition->test.inverted ? &all_keys : &no_keys;
	if (condition->test.inverted)
		key_ranges_add(&values, condition->test.conversion->holds_empty ? NO_BYTES : ABOVE_NULL,
					   NO_BYTES);
	else
		key_ranges_add(&values, NO_BYTES, ABOVE_NULL);
	return set_of_values(condition, &values, evaluation);
}

/* The values in the test's column of some of a batch's rows. */
static const KeySet *
evaluate_column(Condition *test, Datum **rows, int count, Evaluation *evaluation)
{
	Matches matches = {CurrentMemoryContext};

	for (int i = 0; i < count; i++)
		match_value(test, rows[i][test->batch_column], evaluation, &matches);
	return set_of_matches(test, &matches, evaluation);
}

typedef struct BatchRow
{
	Datum *values;
	const KeySet *set;
} BatchRow;

static Bytes
least_value(const KeySet *set)
{
	return set->nsteps > 1 ? set->steps[1].from : NO_BYTES;
}

static int
compare_batch_rows(const void *a, const void *b)
{
	const KeySet *left = ((const BatchRow *) a)->set;
	const KeySet *right = ((const BatchRow *) b)->set;

	return bytes_compare(least_value(left), least_value(right));
}

/*
 * The keys of these rows, by the tests from "first" on.  Rows that agree in the first are taken
 * together, so that no union has to merge later parts.
 */
static const KeySet *
evaluate_batch(List *tests, int first, Datum **rows, int count, Evaluation *evaluation)
{
	Condition *test = list_nth(tests, first);
	const KeySet **sets;
	BatchRow *sorted;
	int nsets = 0;

	if (first == list_length(tests) - 1)
		return evaluate_column(test, rows, count, evaluation);
	sorted = palloc(count * sizeof(BatchRow));
	sets = palloc(count * sizeof(KeySet *));
	for (int i = 0; i < count; i++)
		sorted[i] = (BatchRow){rows[i], evaluate_column(test, rows + i, 1, evaluation)};
	qsort(sorted, count, sizeof(BatchRow), compare_batch_rows);

	for (int from = 0, to = 0; from < count; from = to)
	{
		const KeySet *both[2];

		for (; to < count && compare_batch_rows(&sorted[from], &sorted[to]) == 0; to++)
		{
			rows[to] = sorted[to].values;
			sets[to] = sorted[to].set;
		}
		both[0] = key_set_fold(evaluation->algebra, sets + from, to - from, true);
		both[1] = evaluate_batch(tests, first + 1, rows + from, to - from, evaluation);
		sets[nsets++] = key_set_fold(evaluation->algebra, both, 2, false);
	}
	pfree(sorted);
	return key_set_fold(evaluation->algebra, sets, nsets, true);
}

static const KeySet *
evaluate_batch_keys(const Condition *condition, Evaluation *evaluation)
{
	ListCell *lc;

	foreach(lc, condition->children)
	{
		const Condition *test = lfirst(lc);

		if (test->part != NOT_IN_KEY && test->batch->rows)
			return evaluate_batch(condition->children, foreach_current_index(lc), test->batch->rows,
								  test->batch->nrows, evaluation);
	}
	return &all_keys;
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

	if (condition->field && condition->part == NOT_IN_KEY && !evaluation->of_leaf)
		return &all_keys;
	if (condition->batch && condition->batch->rows == NULL)
		return &all_keys;
	if (condition->batch)
		return evaluate_column(condition, condition->batch->rows, condition->batch->nrows,
							   evaluation);
	switch (condition->kind)
	{
		case CONDITION_BATCH:
			return evaluate_batch_keys(condition, evaluation);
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

static const KeySet *
run_evaluation(Condition *condition, ExprContext *context, KeyAlgebra *algebra, bool of_leaf)
{
	Evaluation evaluation = {
		context, algebra,
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw operand", ALLOCSET_DEFAULT_SIZES),
		of_leaf};
	const KeySet *set = evaluate(condition, &evaluation);

	MemoryContextDelete(evaluation.scratch);
	return set;
}

/*
 * All the keys that may pass, whatever their rows' cells hold.  If some of them may not even then,
 * the algebra is marked inexact.
 */
const KeySet *
condition_evaluate(Condition *condition, ExprContext *context, KeyAlgebra *algebra)
{
	return run_evaluation(condition, context, algebra, false);
}

LeafValues
condition_leaf_values(Condition *condition, ExprContext *context)
{
	KeyAlgebra algebra = key_algebra_start();
	const KeySet *set = run_evaluation(condition, context, &algebra, true);
	LeafValues leaf = {key_set_values(set, 0), NO_BYTES, algebra.exact};
	Evaluation evaluation = {context};
	bool isnull;

	if (!leaf.exact && condition->kind == CONDITION_TEST && condition->test.kind == TEST_LIKE)
		leaf.contained = pattern_longest_run(
			&condition->test, operand_value(condition, &evaluation, &isnull), &leaf.exact);
	return leaf;
}
