/*
 * condition.h
 *		What a clause says about a table's key.
 */
#ifndef PHX_CONDITION_H
#define PHX_CONDITION_H

#include "nodes/execnodes.h"

#include "src/encode/row_decoder.h"
#include "src/pushdown/value_test.h"

typedef enum ConditionKind
{
	CONDITION_UNKNOWN, /* any key may pass */
	CONDITION_AND,
	CONDITION_OR,
	CONDITION_GATE, /* the same for all rows, such as $1 IS NULL */
	CONDITION_IS_NULL,
	CONDITION_TEST,
	CONDITION_ANY, /* a test against each element of an array */
	CONDITION_ALL,
} ConditionKind;

/* Stands for the rows where a clause is true, so NOT has been moved down into the tests. */
typedef struct Condition
{
	ConditionKind kind;
	const char *reason; /* why it is unknown */
	List *children;

	int part;
	ValueTest test; /* of a gate or a null test, only "inverted" */
	Expr *operand;
	ExprState *operand_state;
	bool was_inexact; /* in any evaluation so far */
} Condition;

/* What the Vars in a clause refer to. */
typedef struct ClauseScope
{
	int varno;
	List *fields; /* of Field or NULL, by attribute number */
} ClauseScope;

/* translate.c */
extern Condition *condition_of_clauses(List *clauses, ClauseScope scope);

/* condition.c */
extern Bitmapset *condition_pinned_parts(const Condition *condition);
extern const char *condition_shortfall(const Condition *condition, const Bitmapset *pinned);
extern bool condition_is_constant(const Condition *condition);
extern double condition_count_values(const Condition *condition);

/* evaluate.c */
extern void condition_prepare(Condition *condition, PlanState *parent);
extern const KeySet *condition_evaluate(Condition *condition, ExprContext *context,
										KeyAlgebra *algebra);

#endif
