/*
 * index_expression.c
 *		The columns and SQL text of an index, as expressions for Phoenix's server.
 *
 * Phoenix's driver writes the same index from its own compilation of the text, and the two must
 * agree on every row.  So we take only what that compiler leaves as it stands, and refuse wherever
 * it would round a constant or fold a test away.  PostgreSQL's casts are no part of the text.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "src/catalog/dialect.h"
#include "src/catalog/dialect_lexer.h"
#include "src/catalog/index_expression.h"

/* As many as always survive the trip through a double. */
#define MAX_FLOAT_DIGITS 15

typedef struct Compiler
{
	const Layout *source;
	List *fields;
} Compiler;

typedef struct Operand
{
	Bytes *expression;
	StoredType type;
	bool descending;
} Operand;

static Operand compile_value(const Compiler *compiler, Node *node);

static bool
is_of_kind(const Operand *operand, TypeKind kind)
{
	return operand->type.scalar->kind == kind && !operand->type.is_array;
}

static Bytes
default_of(const Layout *layout, const LayoutColumn *column)
{
	return column->default_sql && !column_is_key(column) ? dialect_default_value(layout, column)
														 : NO_BYTES;
}

Bytes *
index_column(const Layout *source, const LayoutColumn *column)
{
	return expression_column_or_default(source, column, default_of(source, column));
}

static const LayoutColumn *
column_of(const Compiler *compiler, const Var *var)
{
	return ((const Field *) list_nth(compiler->fields, var->varattno - 1))->column;
}

static const Const *
fold_constant(Node *node)
{
	const Const *value =
		(const Const *) expression_planner((Expr *) strip_implicit_coercions(node));

	if (!IsA(value, Const))
		report_unsupported_sql("a value that is not constant");
	if (value->constisnull)
		report_unsupported_sql("NULL");
	return value;
}

/* The constant in exactly this type, or an error. */
static Bytes *
compile_constant(Node *node, StoredType type, bool descending)
{
	const Const *value = fold_constant(node);
	Oid given = value->consttype;
	Datum datum = value->constvalue;
	const Conversion *conversion;
	StringInfoData stored;

	if (given == UNKNOWNOID)
	{
		given = TEXTOID;
		datum = CStringGetTextDatum(DatumGetCString(datum));
	}
	else if (type.scalar->kind == KIND_FLOAT && (given == INT8OID || given == NUMERICOID))
	{
		const char *digits = number_to_text(given, datum);

		if (strlen(digits) > MAX_FLOAT_DIGITS)
			report_unsupported_sql(digits);
		given = FLOAT8OID;
		datum = Float8GetDatum(strtod(digits, NULL));
	}
	else if (type.scalar->kind == KIND_DECIMAL && given == INT8OID)
	{
		given = NUMERICOID;
		datum = DirectFunctionCall1(int8_numeric, datum);
	}
	else if (given == TIMESTAMPTZOID && DatumGetTimestampTz(datum) % 1000 != 0)
		report_unsupported_sql("a fraction of a millisecond");

	conversion = conversion_create(&type, descending, given, -1);
	if (conversion == NULL || type.is_array || (descending && given == BOOLOID))
		report_unsupported_sql(psprintf("a constant beside %s", stored_type_name(&type)));
	initStringInfo(&stored);
	value_encode(conversion, datum, &stored);
	return expression_literal(&type, descending, bytes_of_buffer(&stored));
}

/* An operand that must be of the same kind as "type", which a constant takes. */
static Operand
compile_operand(const Compiler *compiler, Node *node, StoredType type, const char *user)
{
	Operand operand = {.type = type};

	if (contain_var_clause(node))
		operand = compile_value(compiler, node);
	else if (fold_constant(node)->consttype != NUMERICOID)
		operand.expression = compile_constant(node, type, false);
	if (operand.expression == NULL || !is_of_kind(&operand, type.scalar->kind))
		report_unsupported_sql(user);
	return operand;
}

static Operand
compile_operator(const Compiler *compiler, const OpExpr *call)
{
	const char *name = get_opname(call->opno);
	Operand result = {.type = stored_type_named("BIGINT")};
	Operation operation;
	Operand left;
	Operand right;

	if (strcmp(name, "+") == 0)
		operation = OPERATION_ADD;
	else if (strcmp(name, "-") == 0)
		operation = OPERATION_SUBTRACT;
	else if (strcmp(name, "*") == 0)
		operation = OPERATION_MULTIPLY;
	else if (strcmp(name, "||") == 0)
	{
		operation = OPERATION_CONCATENATE;
		result.type = stored_type_named("VARCHAR");
	}
	else
		report_unsupported_sql(name);

	left = compile_operand(compiler, linitial(call->args), result.type, name);
	right = compile_operand(compiler, lsecond(call->args), result.type, name);
	result.expression =
		expression_operation(operation, list_make2(left.expression, right.expression));
	return result;
}

static int
substring_number(Node *node)
{
	const Const *number = fold_constant(node);

	if (number->consttype != INT8OID || DatumGetInt64(number->constvalue) < 1 ||
		DatumGetInt64(number->constvalue) > PG_INT16_MAX)
		report_unsupported_sql("SUBSTR");
	return (int) DatumGetInt64(number->constvalue);
}

/* Part of a CHAR is a shorter CHAR. */
static Operand
compile_substring(Operand text, List *arguments)
{
	StoredType integer = stored_type_named("INTEGER");
	int start = substring_number(lsecond(arguments));
	Bytes *length = expression_literal(&integer, false, NO_BYTES);

	if (list_length(arguments) == 3)
	{
		text.type.length = substring_number(lthird(arguments));
		length = compile_constant(lthird(arguments), integer, false);
	}
	else if (text.type.scalar->is_padded)
		text.type.length = Max(text.type.length - start + 1, 1);
	text.expression = expression_operation(
		OPERATION_SUBSTR,
		list_make3(text.expression, compile_constant(lsecond(arguments), integer, false), length));
	return text;
}

static Operand
compile_function(const Compiler *compiler, const FuncExpr *call)
{
	StoredType varchar = stored_type_named("VARCHAR");
	Operand text =
		compile_operand(compiler, linitial(call->args), varchar, "a function's argument");
	List *operands = list_make1(text.expression);
	Operand result = {.type = text.type};
	Operation operation;

	if (call->funcid == F_UPPER_TEXT || call->funcid == F_LOWER_TEXT)
	{
		operation = call->funcid == F_UPPER_TEXT ? OPERATION_UPPER : OPERATION_LOWER;
		operands = lappend(operands, expression_literal(&varchar, false, NO_BYTES)); /* locale */
	}
	else if (call->funcid == F_LENGTH_TEXT)
	{
		operation = OPERATION_LENGTH;
		result.type = stored_type_named("INTEGER");
	}
	else if (call->funcid == F_SUBSTR_TEXT_INT4)
		return compile_substring(text, call->args);
	else if (call->funcid == F_BTRIM_TEXT && !text.descending)
	{
		operation = OPERATION_TRIM;
		result.type.scalar = varchar.scalar;
	}
	else
		report_unsupported_sql("TRIM");
	result.expression = expression_operation(operation, operands);
	return result;
}

/* Phoenix would not pad the constant. */
static Operand
compile_coalesce(const Compiler *compiler, const CoalesceExpr *call)
{
	Operand first = compile_value(compiler, linitial(call->args));

	if (first.type.scalar->is_padded || first.descending)
		report_unsupported_sql("COALESCE");
	first.expression = expression_operation(
		OPERATION_COALESCE,
		list_make2(first.expression, compile_constant(lsecond(call->args), first.type, false)));
	return first;
}

static Operand
compile_value(const Compiler *compiler, Node *node)
{
	check_stack_depth();
	node = strip_implicit_coercions(node);
	if (IsA(node, Var))
	{
		const LayoutColumn *column = column_of(compiler, (Var *) node);

		return (Operand){index_column(compiler->source, column), column->type, column->descending};
	}
	if (!contain_var_clause(node))
		report_unsupported_sql("a term with no column");
	if (IsA(node, OpExpr))
		return compile_operator(compiler, (OpExpr *) node);
	if (IsA(node, FuncExpr))
		return compile_function(compiler, (FuncExpr *) node);
	if (IsA(node, CoalesceExpr))
		return compile_coalesce(compiler, (CoalesceExpr *) node);
	report_unsupported_sql("a condition used as a value");
}

/* Phoenix rewrites a pattern that has escapes, only %, or a prefix too long for the column. */
static Bytes *
compile_like(const Compiler *compiler, const OpExpr *call)
{
	Operand value = compile_value(compiler, linitial(call->args));
	const Const *literal = fold_constant(lsecond(call->args));
	const char *pattern =
		literal->consttype == TEXTOID ? TextDatumGetCString(literal->constvalue) : "";

	if (!is_of_kind(&value, KIND_TEXT) || strchr(pattern, '\\') ||
		pattern[strspn(pattern, "%")] == '\0' ||
		(value.type.length > 0 && strcspn(pattern, "%_") > value.type.length))
		report_unsupported_sql("LIKE");
	return expression_operation(
		OPERATION_LIKE,
		list_make2(value.expression,
				   compile_constant(lsecond(call->args), stored_type_named("VARCHAR"), false)));
}

static Bytes *
compile_comparison(const Compiler *compiler, const OpExpr *call, Comparison comparison)
{
	Node *left = linitial(call->args);
	Node *right = lsecond(call->args);
	Operand value;

	if (!contain_var_clause(left))
	{
		value = compile_value(compiler, right);
		return expression_comparison(comparison, compile_constant(left, value.type, false),
									 value.expression);
	}
	value = compile_value(compiler, left);
	return expression_comparison(comparison, value.expression,
								 contain_var_clause(right)
									 ? compile_value(compiler, right).expression
									 : compile_constant(right, value.type, value.descending));
}

static Bytes *
compile_test(const Compiler *compiler, const OpExpr *call)
{
	static const char *const names[] = {
		[COMPARISON_LESS] = "<",
		[COMPARISON_LESS_OR_EQUAL] = "<=",
		[COMPARISON_EQUAL] = "=",
		[COMPARISON_NOT_EQUAL] = "<>",
		[COMPARISON_GREATER_OR_EQUAL] = ">=",
		[COMPARISON_GREATER] = ">",
	};
	const char *name = get_opname(call->opno);

	for (int i = 0; i < lengthof(names); i++)
	{
		if (strcmp(name, names[i]) == 0)
			return compile_comparison(compiler, call, (Comparison) i);
	}
	if (strcmp(name, "~~") != 0)
		report_unsupported_sql(name);
	return compile_like(compiler, call);
}

static Bytes *
truth_literal(bool truth)
{
	StoredType boolean = stored_type_named("BOOLEAN");
	uint8 byte = truth;

	return expression_literal(&boolean, false, bytes_make(&byte, 1));
}

/* Phoenix holds that a column with a DEFAULT is never NULL, and does not look. */
static Bytes *
compile_null_test(const Compiler *compiler, const NullTest *test)
{
	bool negated = test->nulltesttype == IS_NOT_NULL;
	const LayoutColumn *column;

	if (!IsA(test->arg, Var))
		report_unsupported_sql("IS NULL");
	column = column_of(compiler, (Var *) test->arg);
	if (column->not_null || default_of(compiler->source, column).len > 0)
		return truth_literal(negated);
	return expression_null_test(index_column(compiler->source, column), negated);
}

static Bytes *
compile_condition(const Compiler *compiler, Node *node)
{
	List *operands = NIL;
	ListCell *lc;

	check_stack_depth();
	if (IsA(node, Const))
		return truth_literal(DatumGetBool(fold_constant(node)->constvalue));
	if (!contain_var_clause(node))
		report_unsupported_sql("a term with no column");
	if (IsA(node, OpExpr))
		return compile_test(compiler, (OpExpr *) node);
	if (IsA(node, NullTest))
		return compile_null_test(compiler, (NullTest *) node);
	if (is_notclause(node))
		return expression_not(compile_condition(compiler, (Node *) get_notclausearg(node)));
	if (!IsA(node, BoolExpr))
		return compile_value(compiler, node).expression;

	foreach(lc, ((BoolExpr *) node)->args)
		operands = lappend(operands, compile_condition(compiler, lfirst(lc)));
	return expression_operation(is_andclause(node) ? OPERATION_AND : OPERATION_OR, operands);
}

Bytes *
index_key_expression(const Layout *source, const char *sql, List **fields)
{
	Node *tree = dialect_index_tree(source, sql, fields);

	return compile_value(&(Compiler){source, *fields}, tree).expression;
}

Bytes *
index_condition(const Layout *source, const char *sql, List **fields)
{
	Node *tree = dialect_index_tree(source, sql, fields);

	if (exprType(tree) != BOOLOID)
		report_unsupported_sql(sql);
	return compile_condition(&(Compiler){source, *fields}, tree);
}
