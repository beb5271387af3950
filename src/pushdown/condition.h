/*
 * condition.h
 *		What a clause says about a table's columns.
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
	CONDITION_BATCH, /* its children all hold for one row of a batch */
} ConditionKind;

/* The values that a join looks for.  None is NULL. */
typedef struct KeyBatch
{
	int nrows;
	Datum **rows; /* NULL stands for all values */
} KeyBatch;

/* Stands for the rows where a clause is true, so NOT has been moved down into the tests. */
typedef struct Condition
{
	ConditionKind kind;
	const char *reason; /* why it is unknown */
	List *children;

	const Field *field;
	int part;						/* in the key to be read, or NOT_IN_KEY */
	const LayoutColumn *index_part; /* if that is an index's */
	ValueTest test;					/* of a gate or a null test, only "inverted" */
	Expr *operand;
	ExprState *operand_state;
	const KeyBatch *batch; /* stands in for the operand */
	int batch_column;
	bool was_inexact; /* in any evaluation so far */
} Condition;

/* What the Vars in a clause refer to. */
typedef struct ClauseScope
{
	int varno;
	List *fields;		  /* of Field or NULL, by attribute number */
	const Layout *layout; /* whose key is to be read: the table's, or an index's */
} ClauseScope;

/* The values of its column that may pass a condition with no children. */
typedef struct LeafValues
{
	KeyRanges values;
	Bytes contained; /* text that they must have in them as well, or empty */
	bool exact;
} LeafValues;

/* translate.c */
extern Condition *condition_of_clauses(List *clauses, ClauseScope scope);
extern Condition *condition_of_batch(List *clauses, ClauseScope scope, const KeyBatch *batch);

/* condition.c */
extern Bitmapset *condition_pinned_parts(const Condition *condition);
extern const char *condition_obstacle(const Condition *condition);
extern bool condition_fits_ranges(const Condition *condition, const Bitmapset *pinned);
extern bool condition_reads_cells(const Condition *condition);
extern bool condition_is_constant(const Condition *condition);
extern double condition_count_values(const Condition *condition, int depth);

/* evaluate.c */
extern void condition_prepare(Condition *condition, PlanState *parent);
extern const KeySet *condition_evaluate(Condition *condition, ExprContext *context,
										KeyAlgebra *algebra);
extern LeafValues condition_leaf_values(Condition *condition, ExprContext *context);

#endif
