/*
 * phoenix_ddl.c
 *		Creating and dropping a Phoenix table.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "utils/rel.h"

#include "src/catalog/new_column.h"
#include "src/catalog/phoenix_table.h"
#include "src/catalog/retention.h"
#include "src/commands/phoenix_object.h"
#include "src/commands/properties.h"
#include "src/connection/options.h"
#include "src/encode/conversion.h"
#include "src/hbase/schema.h"
#include "src/phoenix/coprocessors.h"

#define DEFAULT_ENCODED_BYTES 2

/* As Phoenix does, we pack the cells of rows that never change. */
static CellFormat
choose_format(List *properties, bool immutable)
{
	int width = (int) property_number(properties, "COLUMN_ENCODED_BYTES", DEFAULT_ENCODED_BYTES);
	bool can_pack = immutable && width > 0;

	if (!can_pack &&
		property_is(properties, "IMMUTABLE_STORAGE_SCHEME", "SINGLE_CELL_ARRAY_WITH_OFFSETS"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("SINGLE_CELL_ARRAY_WITH_OFFSETS needs IMMUTABLE_ROWS, and "
					   "COLUMN_ENCODED_BYTES above 0"));
	return (CellFormat){width, can_pack && !property_is(properties, "IMMUTABLE_STORAGE_SCHEME",
														"ONE_CELL_PER_COLUMN")
								   ? STORAGE_PACKED
								   : STORAGE_ONE_CELL_PER_COLUMN};
}

void
phoenix_create_table(const Ddl *ddl, List *split_on, Jsonb *properties)
{
	PhoenixObject table = object_of_relation(ddl);
	List *options = GetForeignTable(RelationGetRelid(ddl->relation))->options;
	NewEntry entry = {table.name, .columns = new_table_columns(ddl->relation),
					  .salt_buckets = option_number(options, "salt_buckets", 0),
					  .in_namespace = object_in_namespace(&table)};
	TableDescriptor descriptor = {.properties = phoenix_table_properties(NULL)};
	List *of_catalog;
	List *rows;
	ListCell *lc;

	foreach(lc, entry.columns)
		ddl_add_family(&descriptor, ((const LayoutColumn *) lfirst(lc))->family, NULL);
	if (descriptor.families == NIL)
		ddl_add_family(&descriptor, bytes_of_string(DEFAULT_PHOENIX_FAMILY), NULL);
	of_catalog = properties_apply(properties, &descriptor, true);
	retention_note_creation(&descriptor, true);
	entry.immutable = property_is(of_catalog, "IMMUTABLE_ROWS", "TRUE");
	entry.format = choose_format(of_catalog, entry.immutable);
	new_columns_check(entry.columns, 0, entry.immutable);

	rows = rows_to_create(&entry);
	object_set_properties(linitial(rows), of_catalog);
	object_create(&table, &entry, rows, &descriptor, split_on);
}

/* For when the catalog no longer lists them: the names of the tables that may be its indexes. */
static List *
names_beside(const PhoenixObject *table)
{
	List *listed = hbase_list_tables(table->ddl->client, table_namespace(table->hbase_table));
	const char *own = table_qualifier(table->hbase_table);
	Bytes prefix = bytes_make(own, strchr(own, '.') ? strchr(own, '.') + 1 - own : 0);
	List *names = NIL;
	ListCell *lc;

	foreach(lc, listed)
	{
		Bytes name = bytes_of_string(lfirst(lc));

		if (bytes_has_prefix(name, prefix))
			names = lappend(names, bytes_boxed(bytes_slice(name, prefix.len, name.len)));
	}
	return names;
}

void
phoenix_drop_table(const Ddl *ddl)
{
	PhoenixObject table = object_of_relation(ddl);
	char *hbase_table = table.hbase_table;
	List *indexes = table.entry ? table.entry->indexes : NIL;
	ListCell *lc;

	if (object_is_leftover(&table, NULL))
		indexes = names_beside(&table);
	else
	{
		object_require_table(&table);
		if (object_has_views(&table))
			ereport(
				ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot drop Phoenix table \"%s\", because it has views", table.full_name),
				errhint("Drop them in Phoenix first."));
		object_doom(&table);
		object_drop(&table, CATALOG_DROP_TABLE,
					list_make1(catalog_deletion(table.name, NO_BYTES, NO_BYTES)));
	}
	foreach(lc, indexes)
	{
		PhoenixObject index = object_named(&table, *(Bytes *) lfirst(lc));

		if (object_is_leftover(&index, hbase_table))
			hbase_drop_table(ddl->client, index.hbase_table);
	}

	/* This one is for the indexes of views, and the catalog has just found no view. */
	hbase_drop_table(ddl->client, view_index_table(hbase_table));
	hbase_drop_table(ddl->client, hbase_table);
}
