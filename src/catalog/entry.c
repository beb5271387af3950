/*
 * entry.c
 *		Reading SYSTEM.CATALOG and SYSTEM.CHILD_LINK.
 *
 * Both have the key (tenant, schema, table, column, family), all VARCHAR.  An object's rows share
 * the first three parts, and its header has no others.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/catalog/entry.h"
#include "src/hbase/region.h"
#include "src/phoenix/attributes.h"

#define LINK_BASE_TABLE 2
#define LINK_PARENT_VIEW 3
#define LINK_EXCLUDED_COLUMN 5
#define LINK_TRANSFORM 7

/* Far more than Phoenix itself can work with. */
#define MAX_ENTRY_ROWS 100000

typedef struct CatalogKey
{
	CatalogName object;
	Bytes column;
	Bytes family;
} CatalogKey;

Bytes
catalog_bytes(const Row *row, const char *qualifier)
{
	const Cell *cell =
		row_find_cell(row, bytes_of_string(CATALOG_FAMILY), bytes_of_string(qualifier));

	return cell ? cell->value : NO_BYTES;
}

/* For the signed types of any width. */
int64
catalog_integer(const Row *row, const char *qualifier)
{
	Bytes value = catalog_bytes(row, qualifier);

	if (value.len == 0)
		return 0;
	if (value.len > sizeof(int64))
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("Phoenix's catalog has a malformed %s: %s", qualifier, bytes_to_hex(value)));
	return (int64) (read_big_endian(value.data, value.len) -
					(UINT64CONST(1) << (8 * value.len - 1)));
}

/* For BOOLEAN, CHAR(1) and UNSIGNED_TINYINT. */
int
catalog_byte(const Row *row, const char *qualifier)
{
	Bytes value = catalog_bytes(row, qualifier);

	return value.len > 0 ? value.data[0] : 0;
}

int64
catalog_written_at(const Row *row)
{
	int64 newest = 0;

	for (int i = 0; i < row->ncells; i++)
		newest = Max(newest, row->cells[i].timestamp);
	return newest;
}

/* The column's own qualifier, even where it shares a cell. */
Bytes
catalog_column_qualifier(const CatalogColumn *column)
{
	Bytes qualifier = catalog_bytes(column->row, "COLUMN_QUALIFIER");

	return qualifier.len > 0 ? qualifier : column->name;
}

bool
catalog_column_descends(const CatalogColumn *column)
{
	return catalog_integer(column->row, "SORT_ORDER") == SORT_ORDER_DESC;
}

/* NULL if the cluster has no Phoenix. */
Catalog *
catalog_try_open(HBaseClient *client)
{
	bool in_namespace = !hbase_table_exists(client, CATALOG_TABLE);
	Catalog *catalog;

	if (in_namespace && !hbase_table_exists(client, CATALOG_TABLE_IN_NAMESPACE))
		return NULL;
	catalog = palloc(sizeof(Catalog));
	catalog->client = client;
	catalog->entries_table = in_namespace ? CATALOG_TABLE_IN_NAMESPACE : CATALOG_TABLE;
	catalog->children_table = in_namespace ? "SYSTEM:CHILD_LINK" : "SYSTEM.CHILD_LINK";
	catalog->statistics_table = in_namespace ? "SYSTEM:STATS" : "SYSTEM.STATS";
	catalog->mutex_table = in_namespace ? "SYSTEM:MUTEX" : "SYSTEM.MUTEX";
	catalog->context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw catalog", ALLOCSET_DEFAULT_SIZES);
	return catalog;
}

Catalog *
catalog_open(HBaseClient *client)
{
	Catalog *catalog = catalog_try_open(client);

	if (catalog == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("server \"%s\" has no Phoenix catalog", client->config.name),
			errdetail("HBase has neither of the tables SYSTEM.CATALOG and SYSTEM:CATALOG."),
			errhint("Phoenix creates its catalog when its own driver first connects. For a table "
					"that is not Phoenix's, use the option hbase_table, or import with source "
					"'hbase'."));
	return catalog;
}

void
catalog_close(Catalog *catalog)
{
	MemoryContextDelete(catalog->context);
}

/* CREATE and every ALTER write this cell of the header. */
Witness *
catalog_entry_witness(const Catalog *catalog)
{
	return witness_create(catalog->entries_table, "TABLE_SEQ_NUM");
}

/* CREATE INDEX and DROP INDEX show only in the parent's links. */
Witness *
catalog_links_witness(const Catalog *catalog)
{
	Witness *witness = catalog_entry_witness(catalog);

	query_add_cell(&witness->query, bytes_of_string(CATALOG_FAMILY), bytes_of_string("LINK_TYPE"));
	query_add_cell(&witness->query, bytes_of_string(CATALOG_FAMILY),
				   bytes_of_string("INDEX_STATE"));
	phoenix_state_version(&witness->query);
	witness->sees_links = true;
	return witness;
}

Witness *
catalog_children_witness(const Catalog *catalog)
{
	return witness_create(catalog->children_table, "LINK_TYPE");
}

Bytes
catalog_header_key(CatalogName name)
{
	StringInfoData key;

	initStringInfo(&key);
	append_bytes(&key, name.tenant);
	appendStringInfoChar(&key, '\0');
	append_bytes(&key, name.schema);
	appendStringInfoChar(&key, '\0');
	append_bytes(&key, name.table);
	return bytes_copy(bytes_of_buffer(&key));
}

Bytes
catalog_full_name(CatalogName name)
{
	StringInfoData full;

	initStringInfo(&full);
	append_bytes(&full, name.schema);
	if (name.schema.len > 0)
		appendStringInfoChar(&full, '.');
	append_bytes(&full, name.table);
	return bytes_of_buffer(&full);
}

/* The table is empty if the name has no schema. */
static CatalogName
split_full_name(Bytes tenant, Bytes full_name)
{
	int end = Min(bytes_find(full_name, 0, '.'), bytes_find(full_name, 0, ':'));

	return (CatalogName){tenant, bytes_slice(full_name, 0, end),
						 bytes_slice(full_name, end + 1, full_name.len)};
}

/* The link stays when the transform is complete, but the copy is then the entry's own table. */
bool
entry_is_being_transformed(const CatalogEntry *entry)
{
	CatalogName physical = entry->name;

	physical.table = catalog_bytes(entry->header, "PHYSICAL_TABLE_NAME");
	return entry->transformed_into.len > 0 &&
		   !bytes_equal(entry->transformed_into, catalog_full_name(physical));
}

static Bytes
take_key_part(Bytes *key)
{
	int end = bytes_find(*key, 0, '\0');
	Bytes part = bytes_slice(*key, 0, end);

	*key = bytes_slice(*key, end + 1, key->len);
	return part;
}

static CatalogKey
split_key(Bytes key)
{
	CatalogKey parts;

	parts.object.tenant = take_key_part(&key);
	parts.object.schema = take_key_part(&key);
	parts.object.table = take_key_part(&key);
	parts.column = take_key_part(&key);
	parts.family = key;
	return parts;
}

/* Copies of at most "limit" rows, with the one cell if it is named, or else with all. */
static List *
read_rows(Catalog *catalog, const char *table, KeyRange range, const char *qualifier, int limit)
{
	HBaseQuery query = {.table = table, .cache_blocks = true};
	KeyRanges ranges = {0};
	List *rows = NIL;
	const Row *row;
	Reader *reader;

	if (qualifier)
		query_add_cell(&query, bytes_of_string(CATALOG_FAMILY), bytes_of_string(qualifier));
	else
		query_add_family(&query, bytes_of_string(CATALOG_FAMILY))->whole = true;
	phoenix_state_version(&query);
	key_ranges_add(&ranges, range.start, range.stop);

	reader = reader_start(catalog->client, &query, &ranges, 1, NULL);
	while (list_length(rows) < limit && (row = reader_next(reader)) != NULL)
		rows = lappend(rows, row_copy(row));
	reader_end(reader);
	return rows;
}

static KeyRange
object_range(Bytes header)
{
	return (KeyRange){header, bytes_padded(header, header.len + 1, 1)};
}

/* The header and the links, which name no column. */
static KeyRange
links_range(Bytes header)
{
	return (KeyRange){header, object_range(key_successor(header)).stop};
}

static int
compare_positions(const ListCell *a, const ListCell *b)
{
	int64 left = catalog_integer(((const CatalogColumn *) lfirst(a))->row, "ORDINAL_POSITION");
	int64 right = catalog_integer(((const CatalogColumn *) lfirst(b))->row, "ORDINAL_POSITION");

	return (left > right) - (left < right);
}

static void
add_row(CatalogEntry *entry, const Row *row)
{
	CatalogKey key = split_key(row->key);
	int link = catalog_byte(row, "LINK_TYPE");

	if (key.column.len > 0)
	{
		CatalogColumn *column = palloc(sizeof(CatalogColumn));

		*column = (CatalogColumn){key.column, key.family, row, catalog_written_at(row)};
		if (catalog_bytes(row, "DATA_TYPE").len > 0)
			entry->columns = lappend(entry->columns, column);
		else if (link == LINK_EXCLUDED_COLUMN)
			entry->excluded = lappend(entry->excluded, column);
	}
	else if (key.family.len == 0)
	{
		entry->name = key.object;
		entry->header = row;
	}
	else if (link == LINK_INDEX)
	{
		Bytes *name = palloc(sizeof(Bytes));

		*name = key.family;
		entry->indexes = lappend(entry->indexes, name);
	}
	else if (catalog_bytes(row, "QUALIFIER_COUNTER").len > 0)
	{
		CatalogColumn *counter = palloc(sizeof(CatalogColumn));

		*counter = (CatalogColumn){NO_BYTES, key.family, row};
		entry->counters = lappend(entry->counters, counter);
	}
	else if (link == LINK_TRANSFORM)
		entry->transformed_into = key.family;
	else if (link == LINK_BASE_TABLE)
		entry->base_table = key.family;
	else if (link == LINK_PARENT_VIEW)
	{
		entry->parent_view = key.family;
		entry->parent_tenant = catalog_bytes(row, "PARENT_TENANT_ID");
	}
}

/* A row that was noted twice would never agree with itself. */
static void
note_links(Witness *witness, Bytes header, List *rows)
{
	KeyRange range = links_range(header);
	ListCell *lc;

	key_ranges_normalize(&witness->keys);
	if (key_ranges_contain(&witness->keys, header))
		return;
	witness_add_range(witness, range);
	foreach(lc, rows)
	{
		if (key_is_before_stop(((const Row *) lfirst(lc))->key, range.stop))
			witness_note_row(witness, lfirst(lc));
	}
}

/* NULL if there is no such object. */
CatalogEntry *
catalog_read_entry(Catalog *catalog, CatalogName name, Witness *witness)
{
	MemoryContext caller = MemoryContextSwitchTo(catalog->context);
	Bytes key = catalog_header_key(name);
	List *rows =
		read_rows(catalog, catalog->entries_table, object_range(key), NULL, MAX_ENTRY_ROWS);
	CatalogEntry *entry = palloc0(sizeof(CatalogEntry));
	ListCell *lc;

	if (list_length(rows) == MAX_ENTRY_ROWS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("Phoenix's catalog has %d or more rows for one table", MAX_ENTRY_ROWS));
	foreach(lc, rows)
		add_row(entry, lfirst(lc));
	list_sort(entry->columns, compare_positions);
	MemoryContextSwitchTo(caller);

	if (witness->sees_links)
		note_links(witness, key, rows);
	else
	{
		key_ranges_add_key(&witness->keys, key);
		if (entry->header)
			witness_note_row(witness, entry->header);
	}

	/* Background tasks can leave a header with only some cells behind a dropped object. */
	if (entry->header == NULL || catalog_bytes(entry->header, "TABLE_TYPE").len == 0 ||
		catalog_bytes(entry->header, "TABLE_SEQ_NUM").len == 0 ||
		catalog_bytes(entry->header, "COLUMN_COUNT").len == 0)
		return NULL;
	return entry;
}

/* For a name in a link: "S.T", "S:T" under namespace mapping, or "T", which may hold a dot. */
CatalogEntry *
catalog_read_full_name(Catalog *catalog, Bytes tenant, Bytes full_name, Witness *witness)
{
	CatalogName split = split_full_name(tenant, full_name);
	CatalogEntry *entry = split.table.len > 0 ? catalog_read_entry(catalog, split, witness) : NULL;

	return entry ? entry
				 : catalog_read_entry(catalog, (CatalogName){tenant, NO_BYTES, full_name}, witness);
}

/* At most "limit" of the views directly on "parent", as CatalogName with "table" the full name. */
List *
catalog_list_children(Catalog *catalog, CatalogName parent, int limit, Witness *witness)
{
	KeyRange range = object_range(catalog_header_key(parent));
	MemoryContext caller = MemoryContextSwitchTo(catalog->context);
	List *children = read_rows(catalog, catalog->children_table, range, "LINK_TYPE", limit);
	ListCell *lc;

	foreach(lc, children)
	{
		CatalogKey key = split_key(((const Row *) lfirst(lc))->key);
		CatalogName *child = palloc(sizeof(CatalogName));

		witness_note_row(witness, lfirst(lc));
		*child = (CatalogName){key.column, NO_BYTES, key.family};
		lfirst(lc) = child;
	}
	MemoryContextSwitchTo(caller);
	witness_add_range(witness, range);
	return children;
}

/* Copies of the cells that the witness watches, under keys that are new to it. */
static List *
read_witnessed(Catalog *catalog, KeyRanges *ranges, Witness *witness)
{
	List *rows = NIL;
	const Row *row;
	Reader *reader;

	if (ranges->count == 0)
		return NIL;
	key_ranges_normalize(ranges);
	reader = reader_start(catalog->client, &witness->query, ranges, 1, NULL);
	while ((row = reader_next(reader)) != NULL)
	{
		witness_note_row(witness, row);
		rows = lappend(rows, row_copy(row));
	}
	reader_end(reader);
	for (int i = 0; i < ranges->count; i++)
		witness_add_range(witness, ranges->items[i]);
	return rows;
}

/* Adds the views that these child links name, and returns whether all were found. */
static bool
read_linked(Catalog *catalog, List *links, bool split_names, Witness *witness, List **views)
{
	CatalogEntry *view = NULL;
	KeyRanges ranges = {0};
	int found = 0;
	List *rows;
	ListCell *lc;

	key_ranges_normalize(&witness->keys);
	foreach(lc, links)
	{
		CatalogKey link = split_key(((const Row *) lfirst(lc))->key);
		CatalogName name = split_full_name(link.column, link.family);
		KeyRange range;

		if (!split_names || name.table.len == 0)
			name = (CatalogName){link.column, NO_BYTES, link.family};
		range = links_range(catalog_header_key(name));
		if (!key_ranges_contain(&witness->keys, range.start))
			key_ranges_add(&ranges, range.start, range.stop);
	}
	rows = read_witnessed(catalog, &ranges, witness);
	foreach(lc, rows)
	{
		const Row *row = lfirst(lc);

		if (split_key(row->key).family.len == 0)
		{
			view = palloc0(sizeof(CatalogEntry));
			*views = lappend(*views, view);
			add_row(view, row);
			found++;
		}
		else if (view && key_is_before_stop(row->key, links_range(view->header->key).stop))
			add_row(view, row);
	}
	return found == ranges.count;
}

/*
 * The views directly on any of the entries in "parents", except those that the witness of entries
 * has seen.  With a tenant, other tenants' views are left out too.  They are read in bulk, as
 * entries with only a name and links.
 */
List *
catalog_read_children(Catalog *catalog, List *parents, Bytes tenant, Witness *entries,
					  Witness *children)
{
	MemoryContext caller = MemoryContextSwitchTo(catalog->context);
	KeyRanges ranges = {0};
	List *views = NIL;
	List *links;
	ListCell *lc;

	foreach(lc, parents)
	{
		Bytes header = catalog_header_key(((const CatalogEntry *) lfirst(lc))->name);
		KeyRange range = tenant.len > 0 ? links_range(header) : object_range(header);
		StringInfoData own;

		key_ranges_add(&ranges, range.start, range.stop);
		if (tenant.len == 0)
			continue;
		initStringInfo(&own);
		append_bytes(&own, key_successor(header));
		append_bytes(&own, key_successor(tenant));
		key_ranges_add_prefix(&ranges, bytes_copy(bytes_of_buffer(&own)));
		pfree(own.data);
	}
	links = read_witnessed(catalog, &ranges, children);
	if (!read_linked(catalog, links, true, entries, &views))
		read_linked(catalog, links, false, entries, &views);
	MemoryContextSwitchTo(caller);
	return views;
}

/* The tables and views in a schema, as CatalogName. */
List *
catalog_list_tables(Catalog *catalog, Bytes tenant, Bytes schema)
{
	MemoryContext caller = MemoryContextSwitchTo(catalog->context);
	Bytes prefix = catalog_header_key((CatalogName){tenant, schema, NO_BYTES});
	KeyRange range = {prefix, bytes_past_prefix(prefix)};
	List *headers = read_rows(catalog, catalog->entries_table, range, "TABLE_TYPE", PG_INT32_MAX);
	List *names = NIL;
	ListCell *lc;

	foreach(lc, headers)
	{
		CatalogKey *key = palloc(sizeof(CatalogKey));
		int type = catalog_byte(lfirst(lc), "TABLE_TYPE");

		*key = split_key(((const Row *) lfirst(lc))->key);
		if (key->column.len == 0 && key->family.len == 0 &&
			(type == 'u' || type == 'v' || type == 's'))
			names = lappend(names, &key->object);
	}
	MemoryContextSwitchTo(caller);
	return names;
}

/* The names, in UTF-8, of the first schemas that have a table which all can see. */
List *
catalog_list_schemas(Catalog *catalog)
{
	MemoryContext caller = MemoryContextSwitchTo(catalog->context);
	Bytes prefix = key_successor(NO_BYTES);
	KeyRange range = {prefix, bytes_past_prefix(prefix)};
	List *headers = read_rows(catalog, catalog->entries_table, range, "TABLE_TYPE", MAX_ENTRY_ROWS);
	Bytes previous = NO_BYTES;
	List *names = NIL;
	ListCell *lc;

	foreach(lc, headers)
	{
		Bytes schema = split_key(((const Row *) lfirst(lc))->key).object.schema;

		if (!bytes_equal(schema, previous))
			names = lappend(names, bytes_to_string(schema));
		previous = schema;
	}
	MemoryContextSwitchTo(caller);
	return names;
}

/* Under namespace mapping, CREATE SCHEMA writes a row for a table whose name is a space. */
bool
catalog_declares_schema(Catalog *catalog, Bytes schema)
{
	Bytes key = catalog_header_key((CatalogName){NO_BYTES, schema, bytes_of_string(" ")});
	KeyRange range = {key, key_successor(key)};

	return read_rows(catalog, catalog->entries_table, range, NULL, 1) != NIL;
}
