/*
 * phoenix_index.c
 *		Creating and dropping Phoenix's global indexes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/catalog/index_definition.h"
#include "src/catalog/new_column.h"
#include "src/catalog/plain_table.h"
#include "src/catalog/retention.h"
#include "src/catalog/table_index.h"
#include "src/commands/index_build.h"
#include "src/commands/naming.h"
#include "src/commands/phoenix_object.h"
#include "src/connection/options.h"
#include "src/hbase/schema.h"
#include "src/phoenix/coprocessors.h"

/* How long Phoenix's driver, too, allows for writes that were under way when the index appeared. */
#define WRITE_IN_FLIGHT_MS 5000
#define MAX_CACHE_AGE_MS 60000

static void
refuse(const PhoenixObject *table, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot create this index on Phoenix table \"%s\"", table->full_name),
			errdetail("%s", reason));
}

static PhoenixObject
begin_index_change(const Ddl *ddl, const char *name, PhoenixObject *index)
{
	PhoenixObject table = object_of_relation(ddl);

	object_require_table(&table);
	*index = object_beside(&table, index_name_spellings(name));
	return table;
}

static const LayoutColumn *
source_named(RemoteTable *remote, const char *name)
{
	AttrNumber attribute = get_attnum(remote->relid, name);

	if (attribute <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of foreign table \"%s\" does not exist", name, remote->name));
	table_bind_attribute(remote, attribute);
	return ((const Field *) list_nth(remote->fields, attribute - 1))->column;
}

static bool
has_copy(List *columns, const LayoutColumn *source)
{
	ListCell *lc;

	foreach(lc, columns)
	{
		if (((const LayoutColumn *) lfirst(lc))->source == source)
			return true;
	}
	return false;
}

static LayoutColumn *
copy_of(const LayoutColumn *source)
{
	LayoutColumn *copy = memcpy(palloc(sizeof(LayoutColumn)), source, sizeof(LayoutColumn));

	copy->source = source;
	copy->name = psprintf("%s:%s", column_is_key(source) ? "" : source->family_name, source->name);
	return copy;
}

/* Only a part of varying width can be NULL in a key, so Phoenix changes the types of the others. */
static List *
with_key_part(const PhoenixObject *table, List *columns, const LayoutColumn *source,
			  bool descending)
{
	LayoutColumn *part = copy_of(source);
	TypeKind kind = source->type.scalar->kind;

	if (has_copy(columns, source))
		return columns;
	if (strchr(part->name, '"'))
		refuse(table, psprintf("The name of column %s has a double quote.", source->name));
	if (!column_is_key(source) && (source->type.is_array || kind == KIND_BINARY))
		refuse(table, psprintf("Column \"%s\" is an array or binary.", source->name));
	if (!column_is_key(source) && source->default_sql && stored_width(&source->type) > 0)
		refuse(table, psprintf("Column \"%s\" has a fixed width and a DEFAULT, so Phoenix would "
							   "garble its NULLs.",
							   source->name));
	if (kind == KIND_BOOLEAN && (descending || source->descending))
		refuse(table, psprintf("Phoenix garbles descending BOOLEAN column \"%s\".", source->name));

	if (!source->not_null && stored_width(&source->type) > 0)
		part->type = stored_type_named(
			kind == KIND_TEXT ? psprintf("VARCHAR(%d)", source->type.length) : "DECIMAL");
	part->default_sql = column_is_key(source)
							? psprintf("\"%s\"", source->name)
							: psprintf("\"%s\".\"%s\"", source->family_name, source->name);
	part->family = NO_BYTES;
	part->key_position = list_length(columns);
	part->descending = descending;
	return lappend(columns, part);
}

/* The tenant, the indexed columns, the rest of the table's key, and the included columns. */
static List *
index_columns(const PhoenixObject *table, List *indexed, List *included)
{
	RemoteTable *remote = remote_table_get(RelationGetRelid(table->ddl->relation), GetUserId());
	const Layout *layout = remote->layout;
	List *columns = NIL;
	ListCell *lc;

	if (layout->multi_tenant)
		columns = with_key_part(table, NIL, layout->key[0], layout->key[0]->descending);
	foreach(lc, indexed)
	{
		const OrderedName *part = lfirst(lc);

		columns = with_key_part(table, columns, source_named(remote, part->name), part->descending);
	}
	for (int i = 0; i < layout->key_length; i++)
		columns = with_key_part(table, columns, layout->key[i], layout->key[i]->descending);
	foreach(lc, included)
	{
		const LayoutColumn *source = source_named(remote, ((OrderedName *) lfirst(lc))->name);

		if (has_copy(columns, source))
			continue;
		if (source->default_sql && source->packed_slot != NOT_PACKED)
			refuse(
				table,
				psprintf(
					"With packed cells, Phoenix would read the DEFAULT of column \"%s\" as NULL.",
					source->name));
		columns = lappend(columns, copy_of(source));
	}
	new_columns_check(columns, 0, layout->immutable);
	return columns;
}

static TableDescriptor
index_descriptor(const PhoenixObject *table, const Layout *layout, List *columns)
{
	TableDescriptor data = hbase_read_descriptor(table->ddl->client, table->hbase_table);
	TableDescriptor descriptor = {.properties = phoenix_table_properties(table->hbase_table)};
	const FamilyDescriptor *model = descriptor_family(&data, layout->empty_family);
	ListCell *lc;

	if (!phoenix_maintains_indexes(&data))
		refuse(table, "Its HBase table lacks the coprocessor IndexRegionObserver.");
	foreach(lc, columns)
		ddl_add_family(&descriptor, ((const LayoutColumn *) lfirst(lc))->family, model);
	if (descriptor.families == NIL)
		ddl_add_family(&descriptor, bytes_of_string(DEFAULT_PHOENIX_FAMILY), model);
	descriptor.properties =
		property_copy(descriptor.properties, LOOKBACK_PROPERTY, data.properties);
	return descriptor;
}

static bool
is_index_of(const PhoenixObject *index, const PhoenixObject *table)
{
	return index->entry && catalog_byte(index->entry->header, "TABLE_TYPE") == 'i' &&
		   bytes_equal(catalog_bytes(index->entry->header, "DATA_TABLE_NAME"), table->name.table);
}

/* Whether an earlier call for the same index was cut short while it built. */
static bool
is_unfinished(const PhoenixObject *index, const PhoenixObject *table, List *columns)
{
	ListCell *stored;
	ListCell *wanted;

	if (!is_index_of(index, table) ||
		catalog_byte(index->entry->header, "INDEX_STATE") != INDEX_STATE_BUILDING ||
		catalog_byte(index->entry->header, "INDEX_TYPE") != INDEX_TYPE_GLOBAL ||
		catalog_bytes(index->entry->header, "INDEX_WHERE").len > 0 ||
		list_length(index->entry->columns) != list_length(columns))
		return false;
	forboth(stored, index->entry->columns, wanted, columns)
	{
		const CatalogColumn *column = lfirst(stored);
		const LayoutColumn *copy = lfirst(wanted);

		if (!bytes_equal(column->name, name_to_utf8(copy->name)) ||
			!bytes_equal(column->family, copy->family) ||
			catalog_column_descends(column) != copy->descending)
			return false;
	}
	return true;
}

/* A write that began before the index appeared may end without an entry, behind the build. */
static void
fill_index(const PhoenixObject *table, PhoenixObject *index, int64 cache_age)
{
	HBaseClient *client = table->ddl->client;
	int64 began = hbase_time_now();
	Row *header = catalog_row(index->name, NO_BYTES, NO_BYTES);
	CatalogChange activation = {CATALOG_SET_INDEX_STATE, .rows = list_make1(header)};

	if (index->entry == NULL)
		refuse(table, "Another client has dropped it.");
	index_build(client, table->entry, index->entry, 0);
	await_hbase_time(began + cache_age + WRITE_IN_FLIGHT_MS);
	index_build(client, table->entry, index->entry, began - MAX_CLOCK_SKEW_MS);

	catalog_set_byte(header, "INDEX_STATE", INDEX_STATE_ACTIVE);
	catalog_set_integer(header, "INDEX_DISABLE_TIMESTAMP", 0, sizeof(int64));
	while (!object_change(index, &activation))
		continue;
}

static void
warn_unless_readable(const PhoenixObject *index)
{
	ListCell *lc;

	remote_table_forget_all();
	foreach(lc, remote_table_indexes(
					remote_table_get(RelationGetRelid(index->ddl->relation), GetUserId())))
	{
		if (strcmp(((const TableIndex *) lfirst(lc))->name, text_from_utf8(index->name.table)) == 0)
			return;
	}
	ereport(WARNING, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("only Phoenix's own queries will use index \"%s\"", index->full_name),
			errdetail(
				"With these key columns, phx_fdw cannot be sure to find each row from its entry."));
}

void
phoenix_create_index(const Ddl *ddl, const char *name, List *indexed, List *included)
{
	PhoenixObject index;
	PhoenixObject table = begin_index_change(ddl, name, &index);
	const Layout *layout = object_require_table(&table);
	int64 cache_age = catalog_integer(table.entry->header, "UPDATE_CACHE_FREQUENCY");
	NewEntry entry = {index.name,
					  table.entry,
					  index_columns(&table, indexed, included),
					  layout->salt_buckets,
					  cell_format_of(table.entry),
					  object_in_namespace(&table),
					  layout->immutable,
					  layout->multi_tenant};
	TableDescriptor descriptor = index_descriptor(&table, layout, entry.columns);

	if (indexed == NIL || list_length(indexed) + layout->key_length > MAX_MAINTAINED_PARTS)
		refuse(&table, psprintf("An index has from 1 to %d columns, with those of the table's key.",
								MAX_MAINTAINED_PARTS));
	if (layout->why_read_only)
		refuse(&table, layout->why_read_only);
	if (layout->row_timestamp)
		refuse(&table, "The table has ROW_TIMESTAMP, which hides when a row was written.");
	if (cache_age > MAX_CACHE_AGE_MS)
		refuse(&table, "Writers could overlook it for as long as UPDATE_CACHE_FREQUENCY, which is "
					   "above a minute.");
	if (!is_unfinished(&index, &table, entry.columns))
		object_create(&index, &entry, rows_to_create(&entry), &descriptor, NIL);
	fill_index(&table, &index, cache_age);
	warn_unless_readable(&index);
}

void
phoenix_drop_index(const Ddl *ddl, const char *name)
{
	PhoenixObject index;
	PhoenixObject table = begin_index_change(ddl, name, &index);

	if (!is_index_of(&index, &table) && !object_is_leftover(&index, table.hbase_table))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("Phoenix table \"%s\" has no index \"%s\"", table.full_name,
					   text_from_utf8(index.name.table)));
	if (index.entry && catalog_byte(index.entry->header, "INDEX_TYPE") == INDEX_TYPE_LOCAL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot drop local index \"%s\"", index.full_name),
				errhint("Drop it in Phoenix."));

	/* The write to the table's header tells Phoenix's other clients. */
	if (index.entry)
		object_drop(&index, CATALOG_DROP_INDEX,
					list_make3(catalog_deletion(index.name, NO_BYTES, NO_BYTES),
							   catalog_row(table.name, NO_BYTES, NO_BYTES),
							   catalog_deletion(table.name, NO_BYTES, index.name.table)));
	if (object_is_leftover(&index, table.hbase_table))
		hbase_drop_table(ddl->client, index.hbase_table);
}
