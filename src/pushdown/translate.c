/*
 * translate.c
 *		From PostgreSQL's clauses to conditions.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "src/pushdown/condition.h"

#define NOT_A_COMPARISON "it does not compare a column with a value"
#define NOT_A_KNOWN_OPERATOR "HBase has no such operator"

static Condition *translate(Node *clause, bool negated, ClauseScope scope);

static Condition *
make_condition(ConditionKind kind)
{
	Condition *condition = palloc0(sizeof(Condition));

	condition->kind = kind;
	condition->part = NOT_IN_KEY;
	return condition;
}

static Condition *
unknown(const char *reason)
{
	Condition *condition = make_condition(CONDITION_UNKNOWN);

	condition->reason = reason;
	return condition;
}

static Condition *
join_conditions(ConditionKind kind, List *children)
{
	Condition *condition = make_condition(kind);
	ListCell *lc;

	foreach(lc, children)
	{
		Condition *child = lfirst(lc);

		if (kind == CONDITION_OR && child->kind == CONDITION_UNKNOWN)
			return child;
	}
	condition->children = children;
	return condition;
}

/* A subplan cannot be run from two places, so it counts as varying. */
static bool
varies_by_row(Node *node, void *varno)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return (int) ((Var *) node)->varno == *(int *) varno;
	if (IsA(node, PlaceHolderVar) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
		IsA(node, CurrentOfExpr))
		return true;
	return expression_tree_walker(node, varies_by_row, varno);
}

static bool
is_fixed_for_scan(Node *node, ClauseScope scope)
{
	return IsA(node, Const) ||
		   (!varies_by_row(node, &scope.varno) && !contain_volatile_functions(node));
}

static Node *
without_relabeling(Node *node)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	return node;
}

/* A condition of this kind on the column that "node" is, perhaps through a harmless cast. */
static Condition *
on_column(ConditionKind kind, Node *node, ClauseScope scope)
{
	Condition *condition = make_condition(kind);
	const Field *field = NULL;
	const Var *var;

	node = without_relabeling(node);
	if (IsA(node, FuncExpr))
	{
		const FuncExpr *call = (const FuncExpr *) node;

		if (call->funcid != F_TEXT_BPCHAR && !cast_keeps_order(call->funcid))
			return unknown(NOT_A_COMPARISON);
		condition->test.cast = call->funcid;
		node = without_relabeling(linitial(call->args));
	}
	var = (const Var *) node;
	if (!IsA(node, Var) || (int) var->varno != scope.varno)
		return unknown(NOT_A_COMPARISON);
	if (var->varattno > 0 && var->varattno <= list_length(scope.fields))
		field = list_nth(scope.fields, var->varattno - 1);
	if (field == NULL)
		return unknown("its column is not stored in HBase");
	if (field->column->role == ROLE_OBJECT || field->column->role == ROLE_TIME ||
		field->column->role == ROLE_CELL_VALUE)
		return unknown("HBase cannot test its column");
	condition->field = field;
	condition->part = layout_key_position(scope.layout, field->column);
	if (condition->part != NOT_IN_KEY && scope.layout->key[condition->part]->source)
		condition->index_part = scope.layout->key[condition->part];
	condition->test.conversion = field->conversion;
	return condition;
}

/* The sides of a comparison, and what is known of its operator. */
typedef struct Comparison
{
	Node *column;
	Node *operand;
	Oid column_type;
	Oid operand_type;
	Oid collation;
	TestKind kind;
	bool inverted;
} Comparison;

static Condition *
make_test(ConditionKind kind, const Comparison *comparison, ClauseScope scope)
{
	Condition *condition = on_column(kind, comparison->column, scope);
	const char *reason;

	if (condition->kind == CONDITION_UNKNOWN)
		return condition;
	if (!is_fixed_for_scan(comparison->operand, scope))
		return unknown("its other side may change from row to row");
	condition->operand = (Expr *) comparison->operand;
	condition->test.kind = comparison->kind;
	condition->test.inverted = comparison->inverted;
	condition->test.column_type = comparison->column_type;
	condition->test.operand_type = comparison->operand_type;
	condition->test.collation = comparison->collation;
	reason = value_test_prepare(&condition->test);
	return reason ? unknown(reason) : condition;
}

static bool
classify_function(Oid function, Comparison *comparison)
{
	bool is_not_like =
		function == F_TEXTNLIKE || function == F_BPCHARNLIKE || function == F_BYTEANLIKE;

	comparison->kind = function == F_STARTS_WITH ? TEST_STARTS_WITH : TEST_LIKE;
	comparison->inverted ^= is_not_like;
	return is_not_like || function == F_STARTS_WITH || function == F_TEXTLIKE ||
		   function == F_BPCHARLIKE || function == F_BYTEALIKE;
}

static bool
classify_operator(Oid opno, Comparison *comparison)
{
	Oid family;
	int strategy;

	if (!OidIsValid(opno))
		return false;
	op_input_types(opno, &comparison->column_type, &comparison->operand_type);
	family = lookup_type_cache(comparison->column_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	strategy = get_op_opfamily_strategy(opno, family);
	if (strategy == 0)
	{
		if (get_op_opfamily_strategy(get_negator(opno), family) != BTEqualStrategyNumber)
			return classify_function(get_opcode(opno), comparison);
		strategy = BTEqualStrategyNumber;
		comparison->inverted ^= true;
	}

	/* Values are in a total order, so > is NOT <=, and >= is NOT <. */
	comparison->inverted ^= strategy > BTEqualStrategyNumber;
	comparison->kind =
		strategy == BTEqualStrategyNumber ? TEST_EQUAL
		: strategy == BTLessStrategyNumber || strategy == BTGreaterEqualStrategyNumber
			? TEST_LESS
			: TEST_LESS_OR_EQUAL;
	return true;
}

/* Puts the column on the left, and returns whether the operator is one that we know. */
static bool
read_comparison(Oid opno, Node *left, Node *right, ClauseScope scope, Comparison *comparison)
{
	bool commute = is_fixed_for_scan(left, scope);

	comparison->column = commute ? right : left;
	comparison->operand = commute ? left : right;
	return classify_operator(commute ? get_commutator(opno) : opno, comparison);
}

static Condition *
translate_operator(const OpExpr *clause, bool negated, ClauseScope scope)
{
	Comparison comparison = {.collation = clause->inputcollid, .inverted = negated};

	if (list_length(clause->args) != 2 ||
		!read_comparison(clause->opno, linitial(clause->args), lsecond(clause->args), scope,
						 &comparison))
		return unknown(NOT_A_KNOWN_OPERATOR);
	return make_test(CONDITION_TEST, &comparison, scope);
}

static Condition *
translate_function(const FuncExpr *clause, bool negated, ClauseScope scope)
{
	Comparison comparison = {.collation = clause->inputcollid, .inverted = negated};

	if (!classify_function(clause->funcid, &comparison))
		return unknown(NOT_A_COMPARISON);
	comparison.column = linitial(clause->args);
	comparison.operand = lsecond(clause->args);
	comparison.column_type = getBaseType(exprType(comparison.column));
	comparison.operand_type = getBaseType(exprType(comparison.operand));
	return make_test(CONDITION_TEST, &comparison, scope);
}

static Condition *
translate_array_operator(const ScalarArrayOpExpr *clause, bool negated, ClauseScope scope)
{
	Comparison comparison = {linitial(clause->args), lsecond(clause->args),
							 .collation = clause->inputcollid, .inverted = negated};

	if (!classify_operator(clause->opno, &comparison))
		return unknown(NOT_A_KNOWN_OPERATOR);
	return make_test(clause->useOr != negated ? CONDITION_ANY : CONDITION_ALL, &comparison, scope);
}

/* From the pair at "index" on: (a, b) >= (x, y) is a > x OR (a = x AND b >= y). */
static Condition *
translate_rows(const RowCompareExpr *clause, int index, bool negated, ClauseScope scope)
{
	Comparison comparison = {.collation = list_nth_oid(clause->inputcollids, index),
							 .inverted = negated};
	Condition *decides;
	Condition *ties;

	check_stack_depth();
	if (!read_comparison(list_nth_oid(clause->opnos, index), list_nth(clause->largs, index),
						 list_nth(clause->rargs, index), scope, &comparison))
		return unknown(NOT_A_COMPARISON);
	if (index == list_length(clause->opnos) - 1)
		return make_test(CONDITION_TEST, &comparison, scope);

	comparison.kind = comparison.inverted ? TEST_LESS_OR_EQUAL : TEST_LESS;
	decides = make_test(CONDITION_TEST, &comparison, scope);
	comparison.kind = TEST_EQUAL;
	comparison.inverted = false;
	ties = join_conditions(CONDITION_AND,
						   list_make2(make_test(CONDITION_TEST, &comparison, scope),
									  translate_rows(clause, index + 1, negated, scope)));
	return join_conditions(CONDITION_OR, list_make2(decides, ties));
}

static Condition *
null_test(Node *column, bool negated, ClauseScope scope)
{
	Condition *condition = on_column(CONDITION_IS_NULL, column, scope);

	condition->test.inverted = negated;
	return condition;
}

static Condition *
translate_boolean_column(Node *column, bool negated, ClauseScope scope)
{
	Comparison comparison = {column, makeBoolConst(!negated, false), BOOLOID, BOOLOID};

	return make_test(CONDITION_TEST, &comparison, scope);
}

static Condition *
translate_boolean_test(const BooleanTest *clause, bool negated, ClauseScope scope)
{
	BoolTestType type = clause->booltesttype;
	Node *argument = (Node *) clause->arg;
	bool tests_false = type == IS_FALSE || type == IS_NOT_FALSE;

	negated ^= type == IS_NOT_TRUE || type == IS_NOT_FALSE || type == IS_NOT_UNKNOWN;
	if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
		return null_test(argument, negated, scope);
	if (!negated)
		return translate(argument, tests_false, scope);
	return join_conditions(CONDITION_OR, list_make2(null_test(argument, false, scope),
													translate(argument, !tests_false, scope)));
}

static Condition *
translate_all(ConditionKind kind, List *clauses, bool negated, ClauseScope scope)
{
	List *children = NIL;
	ListCell *lc;

	foreach(lc, clauses)
		children = lappend(children, translate(lfirst(lc), negated, scope));
	return join_conditions(kind, children);
}

/* The rows for which the clause is true, or if negated, false.  NULL is neither. */
static Condition *
translate(Node *clause, bool negated, ClauseScope scope)
{
	check_stack_depth();
	if (is_notclause(clause))
		return translate((Node *) get_notclausearg(clause), !negated, scope);
	if (IsA(clause, BoolExpr))
		return translate_all(is_andclause(clause) != negated ? CONDITION_AND : CONDITION_OR,
							 ((BoolExpr *) clause)->args, negated, scope);
	if (is_fixed_for_scan(clause, scope))
	{
		Condition *gate = make_condition(CONDITION_GATE);

		gate->operand = (Expr *) clause;
		gate->test.inverted = negated;
		return gate;
	}

	switch (nodeTag(clause))
	{
		case T_OpExpr:
			return translate_operator((OpExpr *) clause, negated, scope);
		case T_FuncExpr:
			return translate_function((FuncExpr *) clause, negated, scope);
		case T_ScalarArrayOpExpr:
			return translate_array_operator((ScalarArrayOpExpr *) clause, negated, scope);
		case T_RowCompareExpr:
			return translate_rows((RowCompareExpr *) clause, 0, negated, scope);
		case T_NullTest:
			return null_test((Node *) ((NullTest *) clause)->arg,
							 negated != (((NullTest *) clause)->nulltesttype == IS_NOT_NULL),
							 scope);
		case T_BooleanTest:
			return translate_boolean_test((BooleanTest *) clause, negated, scope);
		case T_Var:
		case T_RelabelType:
			return translate_boolean_column(clause, negated, scope);
		case T_DistinctExpr:
			return unknown(NOT_A_KNOWN_OPERATOR);
		default:
			return unknown(NOT_A_COMPARISON);
	}
}

/* The conjunction of bare clauses.  It has one child for each. */
Condition *
condition_of_clauses(List *clauses, ClauseScope scope)
{
	return translate_all(CONDITION_AND, clauses, false, scope);
}

static int
compare_parts(const ListCell *a, const ListCell *b)
{
	return ((const Condition *) lfirst(a))->part - ((const Condition *) lfirst(b))->part;
}

/* The clauses are equalities, in step with the batch's columns.  The children are in key order. */
Condition *
condition_of_batch(List *clauses, ClauseScope scope, const KeyBatch *batch)
{
	Condition *all = make_condition(CONDITION_BATCH);
	ListCell *lc;

	foreach(lc, clauses)
	{
		Condition *child = translate(lfirst(lc), false, scope);

		if (child->kind != CONDITION_TEST || child->test.kind != TEST_EQUAL || child->test.inverted)
			continue;
		child->batch = batch;
		child->batch_column = foreach_current_index(lc);
		all->children = lappend(all->children, child);
	}
	list_sort(all->children, compare_parts);
	return all;
}
