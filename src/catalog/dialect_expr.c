/*
 * dialect_expr.c
 *		PostgreSQL expressions that mean what Phoenix's operators and functions mean.
 *
 * Only pg_catalog is consulted, and only for names that are listed here or in the parser, so text
 * from the cluster can call nothing else.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_func.h"
#include "parser/parse_oper.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "src/catalog/dialect_expr.h"
#include "src/catalog/dialect_lexer.h"

/* As many as always fit a bigint. */
#define MAX_INTEGER_DIGITS 18

static List *
builtin(const char *name)
{
	return list_make2(makeString("pg_catalog"), makeString(pstrdup(name)));
}

/* It takes its type from where it is used.  As in Phoenix, '' is NULL. */
Node *
dialect_string(const char *text)
{
	return (Node *) makeConst(UNKNOWNOID, -1, InvalidOid, -2, CStringGetDatum(text),
							  text[0] == '\0', false);
}

Node *
dialect_cast(ParseState *pstate, Node *value, Oid type)
{
	Node *cast = coerce_to_target_type(pstate, value, exprType(value), type, -1,
									   COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);

	if (cast == NULL)
		report_unsupported_sql("CAST");
	return cast;
}

Node *
dialect_typed_literal(Oid type, const char *text)
{
	return dialect_cast(NULL, dialect_string(text), type);
}

Node *
dialect_number(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return dialect_typed_literal(
		text[digits] == '\0' && digits <= MAX_INTEGER_DIGITS ? INT8OID : NUMERICOID, text);
}

/* Phoenix rounds a constant to FLOAT before comparing, where PostgreSQL widens the column. */
static Node *
match_float(ParseState *pstate, Node *value, Node *other)
{
	if (exprType(other) == FLOAT4OID && exprType(value) == NUMERICOID && !contain_var_clause(value))
		return dialect_cast(pstate, value, FLOAT4OID);
	return value;
}

Node *
dialect_operator(ParseState *pstate, const char *name, Node *left, Node *right)
{
	bool is_sum = strcmp(name, "+") == 0 || strcmp(name, "-") == 0;
	Node *result;

	if (strchr("<=>", name[0]))
	{
		left = match_float(pstate, left, right);
		right = match_float(pstate, right, left);
	}
	else if (is_sum && exprType(left) == TIMESTAMPTZOID)
		right = dialect_operator(pstate, "*", dialect_typed_literal(INTERVALOID, "24 hours"),
								 dialect_cast(pstate, right, FLOAT8OID));
	else if (exprType(left) == INT2OID || exprType(left) == INT4OID)
		left = dialect_cast(pstate, left, INT8OID); /* Phoenix's arithmetic has 64 bits */

	result = (Node *) make_op(pstate, builtin(name), left, right, NULL, -1);

	/* The two systems keep different numbers of digits. */
	if (strcmp(name, "/") == 0 && exprType(result) == NUMERICOID)
		report_unsupported_sql(name);
	return result;
}

/* Phoenix turns a pattern with no wildcard into =, which alone ignores a CHAR's padding. */
Node *
dialect_like(ParseState *pstate, Node *text, Node *pattern)
{
	const Const *literal = (const Const *) pattern;
	bool is_plain = IsA(pattern, Const) && literal->consttype == UNKNOWNOID &&
					strpbrk(DatumGetCString(literal->constvalue), "%_\\") == NULL;

	return dialect_operator(pstate, is_plain ? "=" : "~~", text, pattern);
}

static List *
cast_all_to_common_type(ParseState *pstate, List *values, Oid *type)
{
	List *cast = NIL;
	ListCell *lc;

	*type = select_common_type(pstate, values, "list", NULL);
	foreach(lc, values)
		cast = lappend(cast, dialect_cast(pstate, lfirst(lc), *type));
	return cast;
}

Node *
dialect_array(ParseState *pstate, List *elements)
{
	ArrayExpr *array = makeNode(ArrayExpr);

	array->elements = cast_all_to_common_type(pstate, elements, &array->element_typeid);
	array->array_typeid = get_array_type(array->element_typeid);
	array->location = -1;
	if (!OidIsValid(array->array_typeid))
		report_unsupported_sql("ARRAY");
	return (Node *) array;
}

static Node *
call_builtin(ParseState *pstate, const char *name, List *arguments)
{
	return ParseFuncOrColumn(pstate, builtin(name), arguments, NULL, NULL, false, -1);
}

static Node *
collated(Node *text, Oid collation)
{
	CollateExpr *collate = makeNode(CollateExpr);

	collate->arg = (Expr *) text;
	collate->collOid = collation;
	collate->location = -1;
	return (Node *) collate;
}

/* Phoenix's functions see a CHAR's padding, which a cast to text would remove. */
static Node *
with_padding(ParseState *pstate, Node *value)
{
	if (exprType(value) != BPCHAROID)
		return dialect_cast(pstate, value, TEXTOID);
	return (Node *) makeRelabelType((Expr *) value, TEXTOID, -1, InvalidOid, COERCE_IMPLICIT_CAST);
}

/* What a function makes of a CHAR is a CHAR. */
static Node *
typed_like(ParseState *pstate, Node *result, Node *argument)
{
	return exprType(argument) == BPCHAROID ? dialect_cast(pstate, result, BPCHAROID) : result;
}

/* Java changes case by Unicode's rules, which only ICU has in every database. */
static Node *
change_case(ParseState *pstate, const char *name, Node *text)
{
	Oid unicode = get_collation_oid(builtin("und-x-icu"), false);
	Node *changed =
		call_builtin(pstate, name, list_make1(collated(with_padding(pstate, text), unicode)));

	return typed_like(pstate, collated(changed, C_COLLATION_OID), text);
}

/* Positions below 1 mean other things in Phoenix, and an empty result is NULL there. */
static Node *
substring(ParseState *pstate, List *arguments)
{
	List *cast = list_make1(with_padding(pstate, linitial(arguments)));
	Node *empty =
		(Node *) makeConst(UNKNOWNOID, -1, InvalidOid, -2, CStringGetDatum(""), false, false);
	Node *result;
	ListCell *lc;

	for_each_from(lc, arguments, 1)
	{
		const Const *number = lfirst(lc);

		if (!IsA(number, Const) || number->consttype != INT8OID ||
			DatumGetInt64(number->constvalue) < 1)
			report_unsupported_sql("SUBSTR");
		cast = lappend(cast, dialect_cast(pstate, lfirst(lc), INT4OID));
	}
	result = dialect_operator(pstate, "=", call_builtin(pstate, "substr", cast), empty);
	NodeSetTag(result, T_NullIfExpr);
	((NullIfExpr *) result)->opresulttype = TEXTOID;
	return typed_like(pstate, result, linitial(arguments));
}

Node *
dialect_function(ParseState *pstate, const char *name, List *arguments)
{
	int count = list_length(arguments);

	if (count == 0 && (strcmp(name, "NOW") == 0 || strcmp(name, "CURRENT_DATE") == 0 ||
					   strcmp(name, "CURRENT_TIME") == 0))
		return call_builtin(pstate, "statement_timestamp", NIL);
	if (count == 1 && exprType(linitial(arguments)) == UNKNOWNOID &&
		(strcmp(name, "TO_DATE") == 0 || strcmp(name, "TO_TIME") == 0 ||
		 strcmp(name, "TO_TIMESTAMP") == 0))
		return dialect_cast(pstate, linitial(arguments), TIMESTAMPTZOID);
	if (count == 1 && (strcmp(name, "UPPER") == 0 || strcmp(name, "LOWER") == 0))
		return change_case(pstate, name[0] == 'U' ? "upper" : "lower", linitial(arguments));
	if (count == 1 && strcmp(name, "LENGTH") == 0)
		return call_builtin(pstate, "length",
							list_make1(with_padding(pstate, linitial(arguments))));
	if (count == 1 && strcmp(name, "ABS") == 0)
		return call_builtin(pstate, "abs", arguments);
	if (count >= 2 && strcmp(name, "SUBSTR") == 0)
		return substring(pstate, arguments);
	if (count == 2 && strcmp(name, "COALESCE") == 0)
	{
		CoalesceExpr *coalesce = makeNode(CoalesceExpr);

		coalesce->args = cast_all_to_common_type(pstate, arguments, &coalesce->coalescetype);
		coalesce->location = -1;
		return (Node *) coalesce;
	}
	report_unsupported_sql(psprintf("%s()", name));
}

/*
 * A call that Phoenix's server will run.  It only names its function, and is not fit to run here.
 */
Node *
dialect_server_function(ParseState *pstate, const char *name, List *arguments)
{
	static const struct
	{
		const char *name;
		int count;
		Oid function;
		Oid type; /* InvalidOid for that of the first argument */
	} known[] = {
		{"UPPER", 1, F_UPPER_TEXT},			{"LOWER", 1, F_LOWER_TEXT},
		{"SUBSTR", 2, F_SUBSTR_TEXT_INT4},	{"SUBSTR", 3, F_SUBSTR_TEXT_INT4},
		{"TRIM", 1, F_BTRIM_TEXT, TEXTOID}, {"LENGTH", 1, F_LENGTH_TEXT, INT4OID},
	};

	if (!contain_var_clause((Node *) arguments) || strcmp(name, "COALESCE") == 0)
		return dialect_function(pstate, name, arguments);
	for (int i = 0; i < lengthof(known); i++)
	{
		Oid type = OidIsValid(known[i].type) ? known[i].type : exprType(linitial(arguments));

		if (strcmp(name, known[i].name) == 0 && list_length(arguments) == known[i].count)
			return (Node *) makeFuncExpr(known[i].function, type, arguments, InvalidOid, InvalidOid,
										 COERCE_EXPLICIT_CALL);
	}
	report_unsupported_sql(psprintf("%s()", name));
}
