/*
 * drift.c
 *		phx_drift: the statements that would make a foreign table catch up with the remote one.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/commands/access.h"
#include "src/commands/import.h"
#include "src/commands/result.h"
#include "src/pushdown/value_test.h"

PG_FUNCTION_INFO_V1(phx_drift);

typedef struct Drift
{
	ReturnSetInfo *result;
	const RemoteTable *table;
	char *qualified_name;
	List *mapped;	  /* of LayoutColumn */
	List *kept_names; /* of the attributes that stay */
} Drift;

static void
add_statement(const Drift *drift, const char *action)
{
	char *statement = psprintf("ALTER FOREIGN TABLE %s %s;", drift->qualified_name, action);

	result_add_texts(drift->result, &statement);
}

static void
compare_attribute(Drift *drift, Form_pg_attribute attribute)
{
	const char *name = quote_identifier(NameStr(attribute->attname));
	bool ambiguous;
	const LayoutColumn *column = table_column_of_attribute(drift->table, attribute, &ambiguous);
	int32 typmod = column ? column->declared_typmod : -1;
	Oid type;

	if (column == NULL)
	{
		add_statement(drift, psprintf("DROP COLUMN %s", name));
		return;
	}
	drift->mapped = lappend(drift->mapped, (void *) column);
	drift->kept_names = lappend(drift->kept_names, pstrdup(NameStr(attribute->attname)));
	if (ambiguous)
		add_statement(drift, psprintf("ALTER COLUMN %s OPTIONS (ADD family %s)", name,
									  quote_literal_cstr(column->family_name)));
	else if (list_nth(drift->table->fields, attribute->attnum - 1) == NULL)
	{
		type = drift->table->layout->is_plain ? column->declared_type
											  : natural_type(&column->type, &typmod);
		add_statement(
			drift,
			psprintf("ALTER COLUMN %s %sTYPE %s", name,
					 attribute->atthasdef ? psprintf("DROP DEFAULT, ALTER COLUMN %s ", name) : "",
					 format_type_with_typemod(type, typmod)));
	}
}

/* Of another program's plain table, or of one by cell, we know no columns but the local ones. */
static void
add_new_columns(const Drift *drift)
{
	const RemoteTable *table = drift->table;
	const Layout *layout = table->layout;
	ImportTarget target = {.local_name = table->name,
						   .hide_tenant = table->connection->tenant_id != NULL,
						   .collate_keys = !collation_sorts_by_bytes(DEFAULT_COLLATION_OID)};
	const TableDefinition *stored =
		layout->is_plain && !layout->by_cell
			? definition_read(table->connection->client, layout->hbase_table).ruling
			: NULL;

	ListCell *lc;

	foreach(lc, stored && layout->root ? stored->members : NIL)
		stored = ((const TableDefinition *) lfirst(lc))->member_id == layout->member_id ? lfirst(lc)
																						: stored;
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const LayoutColumn *column = &layout->columns[i];
		const ColumnDefinition *source =
			stored ? definition_find_column(stored, column->name) : NULL;
		char *clause = NULL;

		if (list_member_ptr(drift->mapped, column))
			continue;
		if (!layout->is_plain)
			clause = column_definition(layout, column, &target, drift->kept_names);
		else if (source)
			clause = plain_column_definition(source, layout, column, &target);
		if (clause)
			add_statement(drift, psprintf("ADD COLUMN %s", clause));
	}
}

Datum
phx_drift(PG_FUNCTION_ARGS)
{
	Drift drift = {result_begin(fcinfo)};
	Relation relation;

	/* UPDATE_CACHE_FREQUENCY would let us go on trusting an old layout. */
	remote_table_forget_all();
	drift.table = table_for_reading(PG_GETARG_OID(0));
	relation = relation_open(drift.table->relid, NoLock);
	drift.qualified_name = quote_qualified_identifier(
		get_namespace_name(RelationGetNamespace(relation)), RelationGetRelationName(relation));
	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		if (compat_attribute_is_stored(TupleDescAttr(RelationGetDescr(relation), i)))
			compare_attribute(&drift, TupleDescAttr(RelationGetDescr(relation), i));
	}
	relation_close(relation, NoLock);
	add_new_columns(&drift);
	return (Datum) 0;
}
