/*
 * view_check.c
 *		Whether a row belongs to a Phoenix view, whose WHERE clause has its own idea of the columns.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"

#include "src/scan/view_check.h"

struct ViewCheck
{
	Condition *condition;
	ExprState *qual;
	ExprContext *context;
	RowDecoder *decoder;
};

/* NULL if the table shows all rows. */
ViewCheck *
view_check_create(const RemoteTable *table)
{
	const RowFilter *filter = table->view_filter;
	TupleDesc descriptor;
	ViewCheck *check;
	List *clauses;
	ListCell *lc;

	if (filter == NULL)
		return NULL;
	descriptor = CreateTemplateTupleDesc(list_length(filter->fields));
	foreach(lc, filter->fields)
	{
		const Field *field = lfirst(lc);

		TupleDescInitEntry(descriptor, (AttrNumber) (field->position + 1), NULL,
						   field->conversion->type, -1, 0);
	}
	clauses = make_ands_implicit(filter->condition);
	check = palloc(sizeof(ViewCheck));
	check->context = CreateStandaloneExprContext();
	check->context->ecxt_scantuple = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	check->decoder = row_decoder_create(table->layout, filter->fields, table->name);
	check->qual = ExecInitQual(clauses, NULL);
	check->condition =
		condition_of_clauses(clauses, (ClauseScope){FILTER_VARNO, filter->fields, table->layout});
	condition_prepare(check->condition, NULL);
	return check;
}

bool
view_check_admits(ViewCheck *check, const Row *row)
{
	TupleTableSlot *slot = check->context->ecxt_scantuple;

	ExecClearTuple(slot);
	row_decode(check->decoder, row, slot->tts_values, slot->tts_isnull);
	ExecStoreVirtualTuple(slot);
	return ExecQualAndReset(check->qual, check->context);
}

/* Those of the keys that the view may have; never others. */
const KeySet *
view_check_narrow(ViewCheck *check, const KeySet *keys)
{
	KeyAlgebra algebra = key_algebra_start();

	return key_set_narrow(keys, condition_evaluate(check->condition, check->context, &algebra));
}

Condition *
view_check_condition(const ViewCheck *check)
{
	return check->condition;
}
