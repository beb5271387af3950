/*
 * table_reader.c
 *		Reading a remote table's rows as tuples.
 *
 * This is the one place that keeps a tenant to its own rows and a view to its WHERE clause, with
 * pushdown on or off.  Other rows are dropped before any of their values can reach the query.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"

#include "src/connection/settings.h"
#include "src/pushdown/condition.h"
#include "src/pushdown/projection.h"
#include "src/scan/table_reader.h"

struct TableReader
{
	RemoteTable *table;
	PlanState *parent;
	ReadCounts *counts;
	HBaseQuery *query;
	RowDecoder *decoder;

	/* For a view's WHERE clause, which has its own idea of the columns. */
	Condition *view_condition;
	ExprState *view_qual;
	ExprContext *view_context;
	RowDecoder *view_decoder;

	const KeyPlan *plan;
	Reader *rows; /* NULL unless started */
};

static void
prepare_view_filter(TableReader *reader, const RowFilter *filter)
{
	TupleDesc descriptor = CreateTemplateTupleDesc(list_length(filter->fields));
	List *clauses = make_ands_implicit(filter->condition);
	ListCell *lc;

	foreach(lc, filter->fields)
	{
		const Field *field = lfirst(lc);

		TupleDescInitEntry(descriptor, (AttrNumber) (field->position + 1), NULL,
						   field->conversion->type, -1, 0);
	}
	reader->view_context = CreateExprContext(reader->parent->state);
	reader->view_context->ecxt_scantuple = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	reader->view_decoder =
		row_decoder_create(reader->table->layout, filter->fields, reader->table->name);

	/* With no parent, since the node's own scan tuple has another shape. */
	reader->view_qual = ExecInitQual(clauses, NULL);
	reader->view_condition =
		condition_of_clauses(clauses, (ClauseScope){FILTER_VARNO, filter->fields});
	condition_prepare(reader->view_condition, NULL);
}

/* The attributes must have passed remote_table_require.  The others will be NULL. */
TableReader *
table_reader_create(RemoteTable *table, List *attributes, PlanState *parent, ReadCounts *counts)
{
	TableReader *reader = palloc0(sizeof(TableReader));
	List *fields = NIL;
	ListCell *lc;

	reader->table = table;
	reader->parent = parent;
	reader->counts = counts;
	foreach(lc, attributes)
		fields = lappend(fields, list_nth(table->fields, lfirst_int(lc) - 1));
	reader->decoder = row_decoder_create(table->layout, fields, table->name);
	if (table->view_filter)
	{
		prepare_view_filter(reader, table->view_filter);
		fields = list_concat(fields, table->view_filter->fields);
	}
	reader->query = query_for_fields(table->layout, fields);
	return reader;
}

/* How to read those of the keys that belong to the table.  Uses up the set. */
KeyPlan *
table_reader_plan(TableReader *reader, const KeySet *keys)
{
	const RemoteTable *table = reader->table;

	if (reader->view_condition && pushdown_enabled)
	{
		KeyAlgebra algebra = key_algebra_start();
		const KeySet *sets[] = {
			keys, condition_evaluate(reader->view_condition, reader->view_context, &algebra)};

		/* The caller may rely on its own keys, so this must not give a superset of them. */
		algebra.room = PG_INT32_MAX;
		keys = key_set_fold(&algebra, sets, lengthof(sets), false);
	}
	if (table->tenant.len > 0)
		keys = key_set_within_first_part(keys, table->tenant);
	return key_plan_create(table->layout, keys);
}

/* Queues the first requests.  The reading ends with the current memory context at the latest. */
void
table_reader_start(TableReader *reader, const KeyPlan *plan)
{
	const RemoteTable *table = reader->table;

	/* A scan of a whole table would push other people's blocks out of the cache. */
	reader->query->cache_blocks = table->block_caching == CACHE_IF_NARROWED
									  ? !key_ranges_are_all(&plan->ranges)
									  : table->block_caching == CACHE_ALWAYS;
	reader->plan = plan;
	reader->rows = reader_start(table->connection->client, reader->query, &plan->ranges,
								table->max_requests, reader->counts);
}

static bool
is_in_view(TableReader *reader, const Row *row)
{
	TupleTableSlot *slot = reader->view_context->ecxt_scantuple;

	ExecClearTuple(slot);
	row_decode(reader->view_decoder, row, slot->tts_values, slot->tts_isnull);
	ExecStoreVirtualTuple(slot);
	return ExecQualAndReset(reader->view_qual, reader->view_context);
}

/*
 * Stores the next row, with its values in the current memory context.  That is reset after each
 * row that is passed over.
 */
bool
table_reader_next(TableReader *reader, TupleTableSlot *slot)
{
	const Row *row;

	ExecClearTuple(slot);
	while ((row = reader_next(reader->rows)) != NULL)
	{
		if ((reader->plan->exact || key_plan_admits(reader->plan, row->key)) &&
			(reader->view_qual == NULL || is_in_view(reader, row)))
		{
			memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts * sizeof(bool));
			row_decode(reader->decoder, row, slot->tts_values, slot->tts_isnull);
			ExecStoreVirtualTuple(slot);
			return true;
		}
		InstrCountFiltered1(reader->parent, 1);
		MemoryContextReset(CurrentMemoryContext);
	}
	return false;
}

void
table_reader_stop(TableReader *reader)
{
	if (reader->rows)
		reader_end(reader->rows);
	reader->rows = NULL;
}
