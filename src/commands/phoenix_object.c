/*
 * phoenix_object.c
 *		A Phoenix table or global index: an entry in the catalog, and an HBase table.
 *
 * The two cannot change together.  The HBase table comes first and goes last, so a call that is cut
 * short leaves at most a table with Phoenix's coprocessors and no entry, which the next call finds.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "utils/rel.h"

#include "src/catalog/phoenix_table.h"
#include "src/commands/phoenix_object.h"
#include "src/connection/options.h"
#include "src/encode/conversion.h"
#include "src/hbase/endpoint.h"
#include "src/hbase/region.h"
#include "src/hbase/schema.h"
#include "src/phoenix/coprocessors.h"
#include "src/phoenix/summaries.h"

#define DOOMED_PROPERTY "phx_fdw.dropping"
#define MAX_TRIES 10
#define MAX_NAME_BYTES 200

bool
object_in_namespace(const PhoenixObject *object)
{
	return strcmp(object->catalog->entries_table, CATALOG_TABLE_IN_NAMESPACE) == 0;
}

static void
read_entry(PhoenixObject *object)
{
	CatalogName name = object->name;

	object->entry =
		catalog_read_entry(object->catalog, name, catalog_entry_witness(object->catalog));
	object->full_name = text_from_utf8(catalog_full_name(name));
	if (object->entry)
		object->hbase_table = entry_hbase_table(object->entry);
	else if (name.schema.len > 0 && object_in_namespace(object))
		object->hbase_table =
			psprintf("%s:%s", bytes_to_string(name.schema), bytes_to_string(name.table));
	else
		object->hbase_table = bytes_to_string(catalog_full_name(name));
}

/* Another of the same schema, by the catalog's own bytes. */
PhoenixObject
object_named(const PhoenixObject *table, Bytes name)
{
	PhoenixObject object = {table->ddl, table->catalog, table->name};

	object.name.table = name;
	read_entry(&object);
	return object;
}

/* Likewise, by a user's name.  Where no spelling of it exists, it gets the first. */
PhoenixObject
object_beside(const PhoenixObject *table, List *spellings)
{
	PhoenixObject object = object_named(table, name_to_utf8(linitial(spellings)));
	PhoenixObject other;

	if (list_length(spellings) == 1)
		return object;
	other = object_named(table, name_to_utf8(lsecond(spellings)));

	/* A drop that is called again would take the second. */
	if (object.entry && other.entry)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
				errmsg("Phoenix has both \"%s\" and \"%s\"", object.full_name, other.full_name),
				errhint("Give a table's exact name in the option table_name, and an index's in "
						"double quotes."));
	return other.entry ? other : object;
}

/* The one that the foreign table names.  It need not exist. */
PhoenixObject
object_of_relation(const Ddl *ddl)
{
	List *options = GetForeignTable(RelationGetRelid(ddl->relation))->options;
	char *exact = option_text(options, "table_name");
	PhoenixObject object = {ddl, catalog_open(ddl->client)};

	object.name.schema = name_to_utf8(option_text(options, "schema_name"));
	object =
		object_beside(&object, exact ? list_make1(exact)
									 : default_spellings(RelationGetRelationName(ddl->relation)));
	if (!hbase_has_endpoints(ddl->client))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot call %s on a Phoenix table through a Thrift gateway", ddl->function),
				errdetail("A gateway cannot reach the coprocessor that guards Phoenix's catalog."),
				errhint("Use a server with the option \"zookeeper\" or \"masters\"."));
	ddl_claim_table(ddl, object.hbase_table);
	read_entry(&object);
	return object;
}

/* Raises the error unless it is a user's table, and one that we can read. */
Layout *
object_require_table(const PhoenixObject *table)
{
	if (table->entry == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("Phoenix table \"%s\" does not exist on server \"%s\"", table->full_name,
					   table->ddl->client->config.name));
	if (catalog_byte(table->entry->header, "TABLE_TYPE") != 'u')
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot %s \"%s\"", table->ddl->action, table->full_name),
				errdetail("It is a view, an index or one of Phoenix's system tables."));
	if (entry_is_being_transformed(table->entry))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("Phoenix table \"%s\" is being transformed", table->full_name));
	return lineage_layout(list_make1(table->entry));
}

/* As phoenix_change_catalog.  Either way, the entry is read again. */
bool
object_change(PhoenixObject *object, CatalogChange *change)
{
	bool succeeded;

	change->object = object->full_name;
	succeeded = phoenix_change_catalog(object->catalog, change);
	if (++object->tries > MAX_TRIES)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("another client keeps changing \"%s\"", object->full_name),
				errhint("Call the function again."));
	read_entry(object);
	return succeeded;
}

static bool
is_empty(HBaseClient *client, const char *hbase_table)
{
	HBaseQuery query = {hbase_table, .in_pieces = true, .wanted_rows = 1};
	Reader *reader = reader_start(client, &query, key_ranges_of(EVERY_KEY), 1, NULL);
	bool found = reader_next(reader) != NULL;

	reader_end(reader);
	return !found;
}

static bool
is_plain_word(Bytes word)
{
	return word.len <= MAX_NAME_BYTES && !bytes_has_prefix(word, bytes_of_string("-")) &&
		   strspn(bytes_to_string(word),
				  "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-") == word.len;
}

/* With a dot or a colon, a name could lead to another object's HBase table. */
static bool
has_safe_name(const PhoenixObject *object)
{
	Bytes table = object->name.table;

	return is_plain_word(object->name.schema) && is_plain_word(table) && table.len > 0 &&
		   table.data[0] != '_';
}

/*
 * Whether it has no entry, but an HBase table that nobody can miss: an index on "data_table" if
 * that is given, or else a table of Phoenix's that is empty or that we had begun to drop.
 */
bool
object_is_leftover(const PhoenixObject *object, const char *data_table)
{
	HBaseClient *client = object->ddl->client;
	TableDescriptor descriptor;

	if (object->entry || !has_safe_name(object) || !hbase_table_exists(client, object->hbase_table))
		return false;
	descriptor = hbase_read_descriptor(client, object->hbase_table);
	if (!phoenix_can_summarize(descriptor_coprocessors(&descriptor)) ||
		!property_is(descriptor.properties, DATA_TABLE_PROPERTY, data_table ? data_table : ""))
		return false;
	return data_table || property_is(descriptor.properties, DOOMED_PROPERTY, object->hbase_table) ||
		   is_empty(client, object->hbase_table);
}

/* Lets a later call know that the table's rows are to go.  A copy of it has another name. */
void
object_doom(const PhoenixObject *table)
{
	HBaseClient *client = table->ddl->client;
	TableDescriptor descriptor;

	if (!hbase_table_exists(client, table->hbase_table))
		return;
	descriptor = hbase_read_descriptor(client, table->hbase_table);
	descriptor.properties =
		property_set(descriptor.properties, DOOMED_PROPERTY, table->hbase_table);
	hbase_modify_table(client, table->hbase_table, &descriptor);
}

bool
object_has_views(const PhoenixObject *table)
{
	return catalog_list_children(table->catalog, table->name, 1,
								 catalog_children_witness(table->catalog)) != NIL;
}

static void
check_new_name(const PhoenixObject *object)
{
	Bytes schema = object->name.schema;

	if (!has_safe_name(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("\"%s\" cannot be the name of a table or an index in Phoenix",
					   object->full_name),
				errdetail("It has up to %d ASCII letters, digits, '_' and '-', and starts with a "
						  "letter or a digit.",
						  MAX_NAME_BYTES),
				errhint("A table's schema goes in the option schema_name."));
	if (object->entry)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("Phoenix already has a table, view or index \"%s\"", object->full_name),
				catalog_byte(object->entry->header, "INDEX_STATE") == INDEX_STATE_BUILDING
					? errhint("It is an index that is not yet built. Repeat that call, or use "
							  "phx_drop_index.")
					: errhint("One that exists can be used as it is, without this call."));
	if (bytes_equal(schema, bytes_of_string("SYSTEM")) ||
		bytes_equal(schema, bytes_of_string("hbase")))
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("cannot create \"%s\" in a system schema", object->full_name));
	if (schema.len > 0 && object_in_namespace(object) &&
		!catalog_declares_schema(object->catalog, schema))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_SCHEMA),
				errmsg("Phoenix schema \"%s\" does not exist", bytes_to_string(schema)),
				errhint("This cluster maps schemas to namespaces. Run CREATE SCHEMA in Phoenix."));
}

static void
create_hbase_table(const PhoenixObject *object, const TableDescriptor *descriptor, List *split_keys)
{
	HBaseClient *client = object->ddl->client;
	Bytes data_table = property_value(descriptor->properties, DATA_TABLE_PROPERTY);
	Failure refusal;

	/* An index without an entry has missed writes, and what it has is of no use. */
	if (object_is_leftover(object, data_table.len > 0 ? bytes_to_string(data_table) : NULL))
		hbase_drop_table(client, object->hbase_table);
	if (hbase_create_table(client, object->hbase_table, descriptor, split_keys, &refusal))
		return;
	if (refusal.sqlstate == ERRCODE_DUPLICATE_TABLE)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("HBase table \"%s\" already exists", object->hbase_table),
				errdetail("It is not in Phoenix's catalog."),
				errhint("Choose another name, or map it with the option hbase_table."));
	hbase_report_failure(client, object->hbase_table, &refusal);
}

/* "rows" are those of the entry. */
void
object_create(PhoenixObject *object, const NewEntry *entry, List *rows,
			  const TableDescriptor *descriptor, List *split_on)
{
	CatalogChange change = {CATALOG_CREATE, .rows = rows};
	Layout layout = {.salt_buckets = entry->salt_buckets,
					 .key = palloc(list_length(entry->columns) * sizeof(LayoutColumn *))};
	ListCell *lc;

	foreach(lc, entry->columns)
	{
		if (column_is_key(lfirst(lc)))
			layout.key[layout.key_length++] = lfirst(lc);
	}
	check_new_name(object);
	create_hbase_table(object, descriptor, ddl_split_keys(&layout, split_on, InvalidOid, -1));
	while (!object_change(object, &change) && object->entry == NULL)
		continue;
}

/* Takes it out of the catalog.  The HBase tables are left. */
void
object_drop(PhoenixObject *object, CatalogAction action, List *rows)
{
	CatalogChange change = {action, .rows = rows};

	while (!object_change(object, &change) && object->entry)
		continue;
}

/* Of those that properties_apply leaves for the catalog, the ones that can change at any time. */
void
object_set_properties(Row *header, List *properties)
{
	ListCell *lc;

	foreach(lc, properties)
	{
		const Property *property = lfirst(lc);
		char *name = bytes_to_string(property->name);

		if (strcmp(name, "UPDATE_CACHE_FREQUENCY") == 0)
			catalog_set_integer(header, name, property_number(properties, name, 0), sizeof(int64));
		else if (strcmp(name, "DISABLE_WAL") == 0 || strcmp(name, "STORE_NULLS") == 0)
			catalog_set_byte(header, name, property_is(properties, name, "TRUE"));
		else if (catalog_integer(header, "TABLE_SEQ_NUM") > 0)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("property %s can be set only when a table is created", name));
	}
}
