/*
 * phoenix_alter.c
 *		Adding and dropping the columns of a Phoenix table, and setting its properties.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/catalog/mutex.h"
#include "src/catalog/new_column.h"
#include "src/catalog/phoenix_table.h"
#include "src/catalog/retention.h"
#include "src/commands/drop_cells.h"
#include "src/commands/phoenix_object.h"
#include "src/commands/properties.h"
#include "src/hbase/region.h"
#include "src/hbase/schema.h"

/* What is left to do to the table as it was last read. */
typedef struct Alteration
{
	PhoenixObject *table;
	const Layout *layout;
	List *added;   /* of LayoutColumn */
	List *dropped; /* likewise, of the layout's */
	List *swept;   /* likewise: those whose cells are to go */
} Alteration;

static void
refuse(const PhoenixObject *table, int sqlstate, const char *reason)
{
	ereport(ERROR, errcode(sqlstate), errmsg("cannot alter Phoenix table \"%s\"", table->full_name),
			errdetail("%s", reason));
}

/* That of the attribute, if there is one; or else by its name, which may be FAMILY.COLUMN. */
static const LayoutColumn *
column_named(const RemoteTable *remote, Form_pg_attribute attribute, const char *name)
{
	const LayoutColumn *column = NULL;
	bool ambiguous = false;
	ListCell *lc;

	if (attribute)
		column = table_column_of_attribute(remote, attribute, &ambiguous);
	foreach(lc, attribute ? NIL : default_spellings(name))
	{
		char *spelling = lfirst(lc);
		char *dot = strchr(spelling, '.');

		if (column == NULL)
			column = layout_find_column(remote->layout, NULL, spelling, &ambiguous);
		if (column == NULL && dot)
			column = layout_find_column(remote->layout, pnstrdup(spelling, dot - spelling), dot + 1,
										&ambiguous);
	}
	if (ambiguous)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
				errmsg("several families have a column \"%s\"", name),
				errhint("Write it as family.column."));
	return column;
}

/* As the foreign table has it.  The entry's columns are in step with the layout's. */
static const RemoteTable *
remote_table_in_step(PhoenixObject *table)
{
	const Layout *layout = object_require_table(table);
	const RemoteTable *remote;

	remote_table_forget_all();
	remote = remote_table_get(RelationGetRelid(table->ddl->relation), GetUserId());
	if (!layout_extends(remote->layout, layout) ||
		remote->layout->ncolumns != list_length(table->entry->columns))
		refuse(table, ERRCODE_T_R_SERIALIZATION_FAILURE, "Another client is changing it.");
	return remote;
}

static bool
is_listed(List *names, const char *name)
{
	ListCell *lc;

	foreach(lc, names)
	{
		if (pg_strcasecmp(lfirst(lc), name) == 0)
			return true;
	}
	return false;
}

static void
plan_drop(Alteration *plan, const RemoteTable *remote, const char *name)
{
	Relation relation = plan->table->ddl->relation;
	AttrNumber attribute = get_attnum(remote->relid, name);
	const LayoutColumn *column = column_named(
		remote, attribute > 0 ? TupleDescAttr(RelationGetDescr(relation), attribute - 1) : NULL,
		name);

	if (column)
	{
		plan->dropped = list_append_unique_ptr(plan->dropped, (void *) column);
		plan->swept = lappend(plan->swept, (void *) column);
		return;
	}
	ereport(NOTICE, errmsg("Phoenix table \"%s\" has no column \"%s\", skipping",
						   plan->table->full_name, name));

	/* An earlier call may have left cells, which a new column of that name would show. */
	if (attribute > 0 && remote->layout->encoding_scheme == 0)
	{
		LayoutColumn *gone = new_column(relation, attribute, remote->layout->default_family_name);

		gone->qualifier = name_to_utf8(gone->name);
		plan->swept = lappend(plan->swept, gone);
	}
}

static Alteration
plan_alteration(PhoenixObject *table, List *drop_columns)
{
	const RemoteTable *remote = remote_table_in_step(table);
	Relation relation = table->ddl->relation;
	Alteration plan = {table, remote->layout};
	ListCell *lc;

	foreach(lc, drop_columns)
		plan_drop(&plan, remote, lfirst(lc));
	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);
		LayoutColumn *column;
		bool ambiguous;

		if (!compat_attribute_is_stored(attribute) ||
			table_column_of_attribute(remote, attribute, &ambiguous))
			continue;
		column = new_column(relation, attribute->attnum, remote->layout->default_family_name);
		if (!is_listed(drop_columns, NameStr(attribute->attname)) &&
			!is_listed(drop_columns, column->name) &&
			!is_listed(drop_columns, psprintf("%s.%s", column->family_name, column->name)))
			plan.added = lappend(plan.added, column);
	}
	return plan;
}

/* Names are not looked up again: with its column gone, one could stand for another. */
static void
catch_up(Alteration *plan)
{
	bool ambiguous;
	ListCell *lc;

	plan->layout = object_require_table(plan->table);
	foreach(lc, plan->added)
	{
		const LayoutColumn *column = lfirst(lc);

		if (layout_find_column(plan->layout, column->family_name, column->name, &ambiguous))
			plan->added = foreach_delete_current(plan->added, lc);
	}
	foreach(lc, plan->dropped)
	{
		const LayoutColumn *column = lfirst(lc);

		lfirst(lc) = (void *) layout_find_column(plan->layout, column->family_name, column->name,
												 &ambiguous);
		if (lfirst(lc) == NULL)
			plan->dropped = foreach_delete_current(plan->dropped, lc);
	}
}

static bool
index_uses(const CatalogEntry *index, const LayoutColumn *column)
{
	Bytes copy = name_to_utf8(psprintf("%s:%s", column->family_name, column->name));
	const char *name = bytes_to_string(name_to_utf8(column->name));
	ListCell *lc;

	foreach(lc, index->columns)
	{
		const CatalogColumn *part = lfirst(lc);
		const char *part_name = bytes_to_string(part->name);

		/* An expression is named after its text. */
		if (bytes_equal(part->name, copy) || (strpbrk(part_name, "( ") && strstr(part_name, name)))
			return true;
	}
	return strstr(bytes_to_string(catalog_bytes(index->header, "INDEX_WHERE")), name) != NULL;
}

/* Phoenix would silently drop the indexes that need the column, those of views too. */
static void
check_drop(const Alteration *plan, const LayoutColumn *column)
{
	const PhoenixObject *table = plan->table;
	ListCell *lc;

	if (column_is_key(column))
		refuse(table, ERRCODE_INVALID_TABLE_DEFINITION,
			   psprintf("Column \"%s\" is part of the key.", column->name));
	if (catalog_byte(table->entry->header, "APPEND_ONLY_SCHEMA"))
		refuse(table, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "It has APPEND_ONLY_SCHEMA.");
	if (object_has_views(table))
		refuse(table, ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST,
			   "It has views, which would lose the column too.");
	foreach(lc, table->entry->indexes)
	{
		PhoenixObject index = object_named(table, *(Bytes *) lfirst(lc));

		if (index.entry && index_uses(index.entry, column))
			refuse(table, ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST,
				   psprintf("Index \"%s\" needs column \"%s\".", index.full_name, column->name));
	}
}

/* Each row's empty cell must be in the family of the first column that has one. */
static void
check_first_family(const Alteration *plan, List *columns)
{
	Bytes first = name_to_utf8(plan->layout->default_family_name);

	for (int i = list_length(columns) - 1; i >= 0; i--)
	{
		if (!column_is_key(list_nth(columns, i)))
			first = ((const LayoutColumn *) list_nth(columns, i))->family;
	}
	if (!bytes_equal(first, plan->layout->empty_family))
		refuse(plan->table, ERRCODE_FEATURE_NOT_SUPPORTED,
			   psprintf("Its first column outside the key must stay in family \"%s\", which has a "
						"cell of every row.",
						text_from_utf8(plan->layout->empty_family)));
}

static void
check_alteration(const Alteration *plan)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, plan->dropped)
		check_drop(plan, lfirst(lc));
	for (int i = 0; i < plan->layout->ncolumns; i++)
		columns = lappend(columns, &plan->layout->columns[i]);
	new_columns_check(list_concat_copy(columns, plan->added), list_length(columns), false);
	columns = list_concat(columns, plan->added);
	check_first_family(plan, columns);
	check_first_family(plan, list_difference_ptr(columns, plan->dropped));
}

/* An entry must last just as long as its row. */
static void
align_index_table(HBaseClient *client, const char *hbase_table, const TableDescriptor *data,
				  const FamilyDescriptor *model)
{
	static const char *const shared[] = {"TTL", "KEEP_DELETED_CELLS", "REPLICATION_SCOPE"};
	TableDescriptor descriptor;
	ListCell *lc;

	if (!hbase_table_exists(client, hbase_table))
		return;
	descriptor = hbase_read_descriptor(client, hbase_table);
	foreach(lc, descriptor.families)
	{
		FamilyDescriptor *family = lfirst(lc);

		for (int i = 0; i < lengthof(shared); i++)
			family->properties = property_copy(family->properties, shared[i], model->properties);
	}
	descriptor.properties =
		property_copy(descriptor.properties, LOOKBACK_PROPERTY, data->properties);
	hbase_modify_table(client, hbase_table, &descriptor);
}

/* Returns the properties that belong in the catalog. */
static List *
alter_hbase_tables(const Alteration *plan, Jsonb *properties)
{
	const PhoenixObject *table = plan->table;
	HBaseClient *client = table->ddl->client;
	TableDescriptor descriptor = hbase_read_descriptor(client, table->hbase_table);
	const FamilyDescriptor *model = descriptor_family(&descriptor, plan->layout->empty_family);
	List *of_catalog;
	ListCell *lc;

	foreach(lc, plan->added)
		ddl_add_family(&descriptor, ((const LayoutColumn *) lfirst(lc))->family, model);
	of_catalog = properties_apply(properties, &descriptor, true);

	/* All that can be refused is, before anything changes. */
	object_set_properties(linitial(rows_to_add_columns(table->entry, plan->added)), of_catalog);
	retention_modify_table(client, table->hbase_table, &descriptor, true);
	if (properties == NULL || model == NULL)
		return of_catalog;
	foreach(lc, table->entry->indexes)
	{
		PhoenixObject index = object_named(table, *(Bytes *) lfirst(lc));

		if (index.entry && catalog_byte(index.entry->header, "INDEX_TYPE") != INDEX_TYPE_LOCAL)
			align_index_table(client, index.hbase_table, &descriptor, model);
	}
	align_index_table(client, view_index_table(table->hbase_table), &descriptor, model);
	return of_catalog;
}

static List *
header_mutex(const PhoenixObject *table)
{
	return list_make1(bytes_boxed(catalog_header_key(table->name)));
}

static bool
add_columns(const Alteration *plan, List *properties)
{
	PhoenixObject *table = plan->table;
	CatalogChange change = {plan->added ? CATALOG_ADD_COLUMNS : CATALOG_SET_PROPERTIES,
							.rows = rows_to_add_columns(table->entry, plan->added),
							.mutexes = header_mutex(table)};
	ListCell *lc;

	object_set_properties(linitial(change.rows), properties);
	foreach(lc, plan->added)
	{
		const LayoutColumn *column = lfirst(lc);
		Bytes name = name_to_utf8(psprintf("%s.%s", column->family_name, column->name));

		change.mutexes =
			lappend(change.mutexes, &catalog_deletion(table->name, name, NO_BYTES)->key);
	}
	return object_change(table, &change);
}

static void
drop_columns_of(const Alteration *plan)
{
	PhoenixObject *table = plan->table;
	CatalogChange change = {CATALOG_DROP_COLUMNS};
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, plan->dropped)
		columns = lappend(
			columns, list_nth(table->entry->columns,
							  (int) ((const LayoutColumn *) lfirst(lc) - plan->layout->columns)));
	change.rows = rows_to_drop_columns(table->entry, columns);
	object_change(table, &change);
}

void
phoenix_alter_table(const Ddl *ddl, List *drop_columns, Jsonb *properties)
{
	PhoenixObject table = object_of_relation(ddl);
	Alteration plan = plan_alteration(&table, drop_columns);
	List *of_catalog;
	ListCell *lc;

	check_alteration(&plan);
	foreach(lc, plan.added)
		ereport(NOTICE, errmsg("adding column \"%s\" to Phoenix table \"%s\"",
							   ((const LayoutColumn *) lfirst(lc))->name, table.full_name));
	of_catalog = alter_hbase_tables(&plan, properties);
	while (plan.added != NIL || of_catalog != NIL || plan.dropped != NIL)
	{
		if (plan.added == NIL && of_catalog == NIL)
			drop_columns_of(&plan);
		else if (add_columns(&plan, of_catalog))
			of_catalog = NIL;
		catch_up(&plan);
		check_alteration(&plan);
	}

	/* An earlier call may have been cut short while it held this. */
	phoenix_mutexes_release(table.catalog, header_mutex(&table));
	foreach(lc, plan.swept)
	{
		if (((const LayoutColumn *) lfirst(lc))->packed_slot == NOT_PACKED)
			drop_cells(ddl->client, plan.layout, lfirst(lc));
	}
}
