/*
 * page.c
 *		phx_page_open, phx_page and phx_page_close.
 */
#include "postgres.h"

#include "access/relation.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "src/commands/access.h"
#include "src/commands/page_query.h"
#include "src/commands/page_settings.h"
#include "src/commands/page_syntax.h"
#include "src/commands/result.h"

#define MAX_PAGE_SIZE 1000000

PG_FUNCTION_INFO_V1(phx_page_open);
PG_FUNCTION_INFO_V1(phx_page);
PG_FUNCTION_INFO_V1(phx_page_close);

static void
require_argument(FunctionCallInfo fcinfo, int number, const char *what)
{
	if (PG_ARGISNULL(number))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s cannot be null", what));
}

static char *
optional_text(FunctionCallInfo fcinfo, int number)
{
	return PG_ARGISNULL(number) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(number));
}

/* What a stored filter and position rely on.  A new column only adds to the end. */
static char *
describe_columns(Relation relation)
{
	TupleDesc descriptor = RelationGetDescr(relation);
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		if (!column->attisdropped)
			appendStringInfo(&text, "%d %s %u %d %u;", column->attnum, NameStr(column->attname),
							 column->atttypid, column->atttypmod, column->attcollation);
	}
	return text.data;
}

Datum
phx_page_open(PG_FUNCTION_ARGS)
{
	Relation store = page_store_open(fcinfo->flinfo->fn_oid);
	PageSession session = {0};
	Relation relation;
	pg_uuid_t *id;

	require_argument(fcinfo, 0, "the table to page through");
	session.relid = table_for_reading(PG_GETARG_OID(0))->relid;
	relation = relation_open(session.relid, NoLock);
	session.columns = describe_columns(relation);
	session.settings = page_settings_capture();
	session.filter = page_read_filter(relation, optional_text(fcinfo, 1));
	page_query_prepare(&session, relation, page_read_order(relation, optional_text(fcinfo, 2)));
	relation_close(relation, NoLock);

	page_store_purge(store);
	id = page_store_add(store, &session);
	relation_close(store, NoLock);
	PG_RETURN_UUID_P(id);
}

/* Raises the error unless the caller may still read it, and it is as the session knew it. */
static Relation
open_paged_table(const PageSession *session)
{
	Relation relation = try_relation_open(session->relid, AccessShareLock);
	AclResult permission;

	if (relation == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("the foreign table of the paging session has been dropped"));
	permission = pg_class_aclcheck(session->relid, GetUserId(), ACL_SELECT);
	if (permission != ACLCHECK_OK)
		aclcheck_error(permission, OBJECT_FOREIGN_TABLE, RelationGetRelationName(relation));
	if (strncmp(describe_columns(relation), session->columns, strlen(session->columns)) != 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("foreign table \"%s\" has changed since the paging session was opened",
					   RelationGetRelationName(relation)),
				errdetail("A column was dropped or renamed, or has another type or collation."),
				errhint("Open another session."));
	return relation;
}

/* The caller looked its row type up before the table was locked. */
static bool
has_same_types(TupleDesc a, TupleDesc b)
{
	for (int i = 0; i < Min(a->natts, b->natts); i++)
	{
		if (TupleDescAttr(a, i)->atttypid != TupleDescAttr(b, i)->atttypid)
			return false;
	}
	return a->natts == b->natts;
}

static void
check_row_type(Relation relation, Oid type, TupleDesc expected)
{
	if (type != relation->rd_rel->reltype || !has_same_types(expected, RelationGetDescr(relation)))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the paging session returns rows of foreign table \"%s\"",
					   RelationGetRelationName(relation)),
				errhint("Pass NULL::%s as the first argument.",
						format_type_be(relation->rd_rel->reltype)));
}

Datum
phx_page(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = result_begin(fcinfo);
	Relation store = page_store_open(fcinfo->flinfo->fn_oid);
	PageSession *session;
	Relation relation;

	require_argument(fcinfo, 1, "the id of a paging session");
	require_argument(fcinfo, 2, "the size of a page");
	if (PG_GETARG_INT32(2) < 1 || PG_GETARG_INT32(2) > MAX_PAGE_SIZE)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the size of a page must be between 1 and %d", MAX_PAGE_SIZE));
	session = page_store_lock(store, PG_GETARG_UUID_P(1));
	relation = open_paged_table(session);
	check_row_type(relation, get_fn_expr_argtype(fcinfo->flinfo, 0), result->setDesc);
	if (!session->has_ended)
		page_query_run(session, relation, PG_GETARG_INT32(2), result);
	page_store_advance(store, session);
	relation_close(relation, NoLock);
	relation_close(store, NoLock);
	return (Datum) 0;
}

Datum
phx_page_close(PG_FUNCTION_ARGS)
{
	Relation store = page_store_open(fcinfo->flinfo->fn_oid);

	require_argument(fcinfo, 0, "the id of a paging session");
	page_store_remove(store, page_store_lock(store, PG_GETARG_UUID_P(0)));
	relation_close(store, NoLock);
	PG_RETURN_VOID();
}
