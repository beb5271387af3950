/*
 * page_query.c
 *		The SELECT behind a page.
 *
 * It asks for the rows after the last one, which the ordinary pushdown turns into key ranges.  So a
 * session holds nothing in HBase, and knows nothing of regions.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "parser/analyze.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "src/base/compat.h"
#include "src/commands/page_order.h"
#include "src/commands/page_query.h"
#include "src/commands/page_settings.h"
#include "src/commands/page_syntax.h"

/* For the plans that are made before any size is known. */
#define USUAL_PAGE_SIZE 100

/* The first of a statement's range table. */
#define PAGED_TABLE_VARNO 1

typedef struct PageQuery
{
	char *sql;
	PlannedStmt *plan;
} PageQuery;

typedef struct PageReceiver
{
	DestReceiver base;
	ReturnSetInfo *result;
	int rows_to_fill;
	TupleTableSlot *last_row; /* empty unless the page is full */
} PageReceiver;

/* Rows with different keys in HBase can be equal here, and a page must not end between them. */
static char *
select_sql(const PageSession *session, Relation relation, List *order, const char *after, int size)
{
	TupleDesc descriptor = RelationGetDescr(relation);
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfoString(&sql, "SELECT ");
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		appendStringInfo(&sql, "%s%s", i > 0 ? ", " : "",
						 column->attisdropped ? "NULL"
											  : quote_identifier(NameStr(column->attname)));
	}
	appendStringInfo(&sql, " FROM %s " PAGED_TABLE_ALIAS " WHERE (%s) AND (%s)",
					 quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
												RelationGetRelationName(relation)),
					 session->filter, after);
	if (order == NIL)
		appendStringInfo(&sql, " LIMIT %d", size);
	else
		appendStringInfo(&sql, " ORDER BY %s FETCH FIRST %d ROWS WITH TIES", page_order_sql(order),
						 size);
	return sql.data;
}

static PageQuery
plan_query(char *sql, bool avoid_sorts)
{
	ErrorContextCallback context = {error_context_stack, page_point_into_text, sql};
	ParseState *state = make_parsestate(NULL);
	PageQuery planned = {sql};
	Query *query;
	int level;

	error_context_stack = &context;
	state->p_sourcetext = sql;
	query = transformTopLevelStmt(state, linitial_node(RawStmt, pg_parse_query(sql)));
	error_context_stack = context.previous;
	query = linitial_node(Query, QueryRewrite(query));

	level = avoid_sorts ? page_settings_avoid_sorts() : NewGUCNestLevel();
	planned.plan = pg_plan_query(query, sql, 0, NULL);
	page_settings_restore(level);
	return planned;
}

/* With no receiver, this only checks the privileges. */
static void
execute_query(PageQuery query, DestReceiver *receiver)
{
	QueryDesc *execution;

	PushCopiedSnapshot(GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();
	execution = CreateQueryDesc(query.plan, query.sql, GetActiveSnapshot(), InvalidSnapshot,
								receiver ? receiver : None_Receiver, NULL, NULL, 0);
	ExecutorStart(execution, receiver ? 0 : EXEC_FLAG_EXPLAIN_ONLY);
	if (receiver)
	{
		compat_run_to_end(execution);
		ExecutorFinish(execution);
	}
	ExecutorEnd(execution);
	FreeQueryDesc(execution);
	PopActiveSnapshot();
}

/* The scan of the paged table, if it drives the plan; or NULL.  Sets the kind of sort above it. */
static const ForeignScan *
leading_scan(PageQuery query, NodeTag *sort)
{
	*sort = T_Invalid;
	for (const Plan *node = query.plan->planTree; node; node = outerPlan(node))
	{
		if (IsA(node, Sort) || IsA(node, IncrementalSort))
			*sort = nodeTag(node);
		if (IsA(node, ForeignScan) && ((const Scan *) node)->scanrelid == PAGED_TABLE_VARNO)
			return (const ForeignScan *) node;
	}
	return NULL;
}

/*
 * Sets the session's order, from the one that was asked for.  Any key that can serve that completes
 * it, even if a sort looks cheaper: a sort can do any order, and a key only its own.
 */
void
page_query_prepare(PageSession *session, Relation relation, List *order)
{
	int level = page_settings_adopt(session->settings);
	PageQuery query =
		plan_query(select_sql(session, relation, order, "true", USUAL_PAGE_SIZE), true);
	RemoteTable *table = remote_table_get(session->relid, GetUserId()); /* as the planner saw it */
	const ForeignScan *scan;
	NodeTag sort;

	page_order_require_key(table);
	order = page_order_complete(order, relation, table, leading_scan(query, &sort));
	query = plan_query(select_sql(session, relation, order, "true", USUAL_PAGE_SIZE), false);
	scan = leading_scan(query, &sort);
	session->follows_key = scan && sort != T_Sort;
	if (scan && sort == T_IncrementalSort)
		session->group_length = page_order_group_length(order, table, scan);
	execute_query(query, NULL);

	(void) page_settings_write_exactly();
	session->order = page_order_sql(order);
	page_settings_restore(level);
}

static bool
receive_row(TupleTableSlot *row, DestReceiver *self)
{
	PageReceiver *page = (PageReceiver *) self;

	slot_getallattrs(row);
	tuplestore_putvalues(page->result->setResult, page->result->setDesc, row->tts_values,
						 row->tts_isnull);

	/* Any rows after this one tie with it. */
	if (--page->rows_to_fill == 0)
		ExecCopySlot(page->last_row, row);
	return true;
}

static void
start_receiving(DestReceiver *self, int operation, TupleDesc descriptor)
{
}

static void
stop_receiving(DestReceiver *self)
{
}

static List *
texts_in_order(TupleTableSlot *row, List *order)
{
	int level = page_settings_write_exactly();
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, order)
	{
		Form_pg_attribute column = ((const OrderItem *) lfirst(lc))->column;
		bool isnull;
		Datum value = slot_getattr(row, column->attnum, &isnull);
		Oid output;
		bool is_varlena;

		getTypeOutputInfo(column->atttypid, &output, &is_varlena);
		texts = lappend(texts, isnull ? NULL : OidOutputFunctionCall(output, value));
	}
	page_settings_restore(level);
	return texts;
}

/*
 * A session that began along a key stays on one, since the planner can only guess how many rows are
 * left, and a sort would read them all for every page.
 */
static void
fill_page(PageReceiver *page, const PageSession *session, Relation relation, List *order,
		  const char *after)
{
	if (page->rows_to_fill > 0)
		execute_query(plan_query(select_sql(session, relation, order, after, page->rows_to_fill),
								 session->follows_key),
					  &page->base);
}

/* Puts the next page into a result of the relation's row type, and moves the session past it. */
void
page_query_run(PageSession *session, Relation relation, int size, ReturnSetInfo *result)
{
	int level = page_settings_adopt(session->settings);
	List *order = page_read_order(relation, session->order);
	List *position = session->last_row;
	PageReceiver page = {
		.base = {receive_row, start_receiving, stop_receiving, stop_receiving, DestNone},
		.result = result,
		.rows_to_fill = size,
		.last_row = MakeSingleTupleTableSlot(result->setDesc, &TTSOpsVirtual),
	};

	/* The rest of a group is asked for on its own, since a key can then serve it with no sort. */
	if (position != NIL && session->group_length > 0)
	{
		fill_page(&page, session, relation, order,
				  page_order_after_sql(order, position, session->group_length));
		position = list_truncate(list_copy(position), session->group_length);
	}
	fill_page(&page, session, relation, order, page_order_after_sql(order, position, 0));
	session->has_ended = TTS_EMPTY(page.last_row) || order == NIL;
	if (!session->has_ended)
		session->last_row = texts_in_order(page.last_row, order);
	ExecDropSingleTupleTableSlot(page.last_row);
	page_settings_restore(level);
}
