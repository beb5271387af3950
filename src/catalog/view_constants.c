/*
 * view_constants.c
 *		The values that an updatable view gives to the rows written through it.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "src/catalog/dialect.h"

/* The constant may have a wider type than the column. */
static Bytes
encode_constant(const Field *field, const Const *constant)
{
	StringInfoData stored;
	Oid output;
	Oid input;
	Oid parameter;
	bool is_varlena;

	initStringInfo(&stored);
	getTypeOutputInfo(constant->consttype, &output, &is_varlena);
	getTypeInputInfo(field->conversion->type, &input, &parameter);
	value_encode(field->conversion,
				 constant->consttype == field->conversion->type
					 ? constant->constvalue
					 : OidInputFunctionCall(input,
											OidOutputFunctionCall(output, constant->constvalue),
											parameter, -1),
				 &stored);
	return bytes_of_buffer(&stored);
}

/* Splits "column = constant", which the planner has shortened if the column is a boolean. */
static bool
read_equality(Node *clause, Node **column, Node **constant)
{
	const OpExpr *comparison = (const OpExpr *) clause;

	*column = is_notclause(clause) ? (Node *) get_notclausearg(clause) : clause;
	*constant = makeBoolConst(!is_notclause(clause), false);
	if (IsA(clause, OpExpr) && strcmp(get_opname(comparison->opno), "=") == 0)
	{
		bool commuted = IsA(linitial(comparison->args), Const);

		*column = strip_implicit_coercions(list_nth(comparison->args, commuted));
		*constant = list_nth(comparison->args, !commuted);
	}
	return IsA(*column, Var) && IsA(*constant, Const) && !((Const *) *constant)->constisnull;
}

/* A list of ViewConstant. */
List *
view_constants(const RowFilter *filter)
{
	List *clauses = make_ands_implicit(filter->condition);
	List *constants = NIL;
	ListCell *lc;

	foreach(lc, clauses)
	{
		const Field *field;
		ViewConstant *found;
		Node *column;
		Node *constant;

		if (!read_equality(lfirst(lc), &column, &constant))
			continue;
		field = list_nth(filter->fields, ((Var *) column)->varattno - 1);
		found = palloc(sizeof(ViewConstant));
		*found = (ViewConstant){field->column, encode_constant(field, (Const *) constant)};
		constants = lappend(constants, found);
	}
	return constants;
}
