/*
 * expression.h
 *		Expressions for Phoenix's server to evaluate.
 *
 * An expression is its own serialized form, and a list of them is a List of Bytes *.
 */
#ifndef PHX_EXPRESSION_H
#define PHX_EXPRESSION_H

#include "nodes/pg_list.h"

#include "src/encode/layout.h"

/* The nodes that hold nothing but their operands, by Phoenix's numbers. */
typedef enum Operation
{
	OPERATION_SUBSTR = 20,
	OPERATION_AND = 21,
	OPERATION_OR = 22,
	OPERATION_COUNT = 24,
	OPERATION_SUM = 25,
	OPERATION_MIN = 26,
	OPERATION_MAX = 27,
	OPERATION_LIKE = 28,
	OPERATION_SUBTRACT = 33, /* this, ADD and MULTIPLY work on 64-bit integers */
	OPERATION_ADD = 36,
	OPERATION_MULTIPLY = 39,
	OPERATION_COALESCE = 43,
	OPERATION_CONCATENATE = 47,
	OPERATION_LENGTH = 48,
	OPERATION_UPPER = 51,
	OPERATION_LOWER = 52,
	OPERATION_TRIM = 53,
	OPERATION_POSITION = 110,
	OPERATION_OCTET_LENGTH = 131,
	OPERATION_DEFAULT = 143, /* a column, and what stands in for its missing cell */
} Operation;

typedef enum Comparison
{
	COMPARISON_LESS,
	COMPARISON_LESS_OR_EQUAL,
	COMPARISON_EQUAL,
	COMPARISON_NOT_EQUAL,
	COMPARISON_GREATER_OR_EQUAL,
	COMPARISON_GREATER,
} Comparison;

extern Bytes *expression_column_or_default(const Layout *layout, const LayoutColumn *column,
										   Bytes default_value);
extern Bytes *expression_raw_column(const Layout *layout, const LayoutColumn *column,
									Bytes default_value);
extern Bytes *expression_typed_literal(const char *type_name, Bytes stored);
extern Bytes *expression_integer(int value);
extern Bytes *expression_coerce(const Bytes *operand, const char *type_name);
extern Bytes *expression_in_list(const Bytes *operand, List *values);
extern Bytes *expression_literal(const StoredType *type, bool descending, Bytes stored);
extern Bytes *expression_operation(Operation operation, List *operands);
extern Bytes *expression_comparison(Comparison comparison, Bytes *left, Bytes *right);
extern Bytes *expression_not(const Bytes *operand);
extern Bytes *expression_null_test(const Bytes *operand, bool negated);

#endif
