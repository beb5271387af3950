/*
 * index_report.c
 *		phx_indexes and phx_verify_index.
 */
#include "postgres.h"

#include "access/relation.h"
#include "utils/builtins.h"

#include "src/catalog/phoenix_table.h"
#include "src/commands/access.h"
#include "src/commands/colocated_ddl.h"
#include "src/commands/ddl.h"
#include "src/commands/index_build.h"
#include "src/commands/naming.h"
#include "src/commands/result.h"
#include "src/connection/options.h"
#include "src/scan/index_audit.h"

PG_FUNCTION_INFO_V1(phx_indexes);
PG_FUNCTION_INFO_V1(phx_verify_index);

/* The table's entry, and then those of the views down to the foreign table's. */
static List *
lineage_of(const RemoteTable *table, Catalog *catalog)
{
	return lineage_of_layout(catalog, name_to_utf8(table->connection->tenant_id), table->layout,
							 catalog_entry_witness(catalog));
}

static CatalogEntry *
read_index(Catalog *catalog, const CatalogEntry *parent, Bytes name)
{
	return catalog_read_entry(catalog,
							  (CatalogName){parent->name.tenant, parent->name.schema, name},
							  catalog_entry_witness(catalog));
}

/* As the foreign table calls it, if it has it.  An index names it FAMILY:COLUMN, or :COLUMN. */
static const char *
local_name_of(const RemoteTable *table, const CatalogColumn *copy)
{
	int colon = bytes_find(copy->name, 0, ':');
	char *name = text_from_utf8(
		bytes_slice(copy->name, colon < copy->name.len ? colon + 1 : 0, copy->name.len));
	ListCell *lc;

	foreach(lc, table->fields)
	{
		const Field *field = lfirst(lc);

		if (field && strcmp(field->column->name, name) == 0 &&
			bytes_equal(field->column->family, bytes_slice(copy->name, 0, colon)))
			return quote_identifier(field->name);
	}
	return name;
}

/* NULL if there are none. */
static char *
list_columns(const RemoteTable *table, const CatalogEntry *index, bool of_key)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	foreach(lc, index->columns)
	{
		const CatalogColumn *column = lfirst(lc);

		if ((column->family.len == 0) == of_key &&
			!bytes_equal(column->name, bytes_of_string("_INDEX_ID")))
			appendStringInfo(&out, "%s%s%s", out.len > 0 ? ", " : "", local_name_of(table, column),
							 catalog_column_descends(column) ? " DESC" : "");
	}
	return out.len > 0 ? out.data : NULL;
}

static char *
state_name(const CatalogEntry *index)
{
	switch (catalog_byte(index->header, "INDEX_STATE"))
	{
		case INDEX_STATE_ACTIVE:
			return "active";
		case INDEX_STATE_BUILDING:
			return "building";
		case 'x':
		case 'c':
			return "disabled";
		default:
			return "inactive";
	}
}

static void
add_index(ReturnSetInfo *result, const RemoteTable *table, const CatalogEntry *index)
{
	int type = catalog_byte(index->header, "INDEX_TYPE");
	char *texts[] = {text_from_utf8(index->name.table),
					 type == INDEX_TYPE_LOCAL		? "local"
					 : type == INDEX_TYPE_UNCOVERED ? "uncovered"
													: "global",
					 list_columns(table, index, true), list_columns(table, index, false),
					 state_name(index)};

	result_add_texts(result, texts);
}

/* As the foreign table calls it, if it has it. */
static OrderedName *
local_name_of_copy(const RemoteTable *table, const LayoutColumn *source, bool descending)
{
	OrderedName *name = palloc(sizeof(OrderedName));
	ListCell *lc;

	*name = (OrderedName){source->name, descending};
	foreach(lc, table->fields)
	{
		if (lfirst(lc) && columns_mapped_alike(((const Field *) lfirst(lc))->column, source))
			name->name = (char *) ((const Field *) lfirst(lc))->name;
	}
	return name;
}

static void
add_colocated_index(ReturnSetInfo *result, const RemoteTable *table, const ColocatedIndex *index)
{
	List *indexed = NIL;
	List *included = NIL;

	/* While it is realigned, its successor is not an index of its own. */
	if (index->state == INDEX_BUILDING &&
		colocated_index_named(table->colocated, index->name, INDEX_ACTIVE))
		return;
	for (int i = 0; i < index->layout->ncolumns; i++)
	{
		const LayoutColumn *copy = &index->layout->columns[i];

		if (i < list_length(index->columns))
			indexed = lappend(indexed, local_name_of_copy(table, copy->source, copy->descending));
		else if (!column_is_key(copy) &&
				 layout_key_position(index->layout, copy->source) == NOT_IN_KEY)
			included = lappend(included, local_name_of_copy(table, copy->source, false));
	}
	result_add_texts(result, (char *[]){index->name, "co-located", ordered_names_text(indexed),
										ordered_names_text(included),
										(char *) index_state_names[index->state]});
}

Datum
phx_indexes(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = result_begin(fcinfo);
	const RemoteTable *table = table_for_reading(PG_GETARG_OID(0));
	Catalog *catalog = table->layout->is_plain ? NULL : catalog_open(table->connection->client);
	ListCell *parent;
	ListCell *name;

	foreach(name, index_set_live(table->colocated))
		add_colocated_index(result, table, lfirst(name));
	foreach(parent, catalog ? lineage_of(table, catalog) : NIL)
	{
		foreach(name, ((const CatalogEntry *) lfirst(parent))->indexes)
		{
			const CatalogEntry *index =
				read_index(catalog, lfirst(parent), *(Bytes *) lfirst(name));

			if (index)
				add_index(result, table, index);
		}
	}
	return (Datum) 0;
}

static const TableIndex *
index_to_verify(RemoteTable *table, const char *name)
{
	ListCell *spelling;
	ListCell *lc;

	/* The counts would tell of rows that the foreign table does not show. */
	if (table->connection->tenant_id || table->layout->view_sql)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("an index cannot be verified by a tenant, or through a view"));
	foreach(spelling, index_name_spellings(name))
	{
		foreach(lc, remote_table_indexes(table))
		{
			const TableIndex *index = lfirst(lc);

			if (strcmp(index->name, lfirst(spelling)) == 0 && !index->is_local)
				return index;
		}
	}
	ereport(
		ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		errmsg("foreign table \"%s\" has no index \"%s\" that can be verified", table->name, name),
		errdetail("That is an active global index of plain columns, which queries can use."),
		errhint("phx_indexes tells the kind and the state of each index."));
}

static IndexAudit
verify_phoenix_index(RemoteTable *table, const char *name, bool repair)
{
	const TableIndex *index = index_to_verify(table, name);
	IndexAudit audit = index_audit(table, index, repair);

	if (repair && audit.missing + audit.stale + audit.uncertain > 0)
	{
		Catalog *catalog = catalog_open(table->connection->client);
		CatalogEntry *base = linitial(lineage_of(table, catalog));
		const CatalogEntry *entry = read_index(catalog, base, name_to_utf8(index->name));

		if (entry)
			index_build(table->connection->client, base, entry, 0);
	}
	return audit;
}

static IndexAudit
verify_colocated_index(RemoteTable *table, const char *name, bool repair)
{
	IndexSite site = {table->connection->client, table->max_requests, table->colocated,
					  colocated_index_named(table->colocated, name, INDEX_ACTIVE)};
	const ColocatedIndex *after;
	IndexAudit audit;

	if (site.index == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("foreign table \"%s\" has no active index \"%s\"", table->name, name),
				errhint("phx_indexes tells the state of each index."));
	audit = sweep_verify(&site, repair);
	after = colocated_index_named(remote_table_refresh(table)->colocated, name, INDEX_ACTIVE);
	if (after == NULL || after->id != site.index->id)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("index \"%s\" was dropped or realigned while it was verified", name));
	return audit;
}

Datum
phx_verify_index(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = result_begin(fcinfo);
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(1));
	bool repair = PG_GETARG_BOOL(2);
	RemoteTable *table;
	IndexAudit audit;

	if (repair)
	{
		Ddl ddl = ddl_begin(fcinfo, "phx_verify_index()", "repair");

		if (ddl.is_plain)
			colocated_follow_table(&ddl);
		relation_close(ddl.relation, NoLock);
	}
	table = remote_table_refresh_with_indexes(table_for_reading(PG_GETARG_OID(0)));
	audit = table->layout->is_plain ? verify_colocated_index(table, name, repair)
									: verify_phoenix_index(table, name, repair);
	tuplestore_putvalues(result->setResult, result->setDesc,
						 (Datum[]){Int64GetDatum(audit.entries), Int64GetDatum(audit.missing),
								   Int64GetDatum(audit.stale), Int64GetDatum(audit.uncertain),
								   Int64GetDatum(audit.misplaced)},
						 (bool[]){false, false, false, false, false});
	return (Datum) 0;
}
