/*
 * phoenix_table.c
 *		From Phoenix's catalog to the layout of a table or view.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "src/catalog/phoenix_table.h"
#include "src/encode/conversion.h"
#include "src/encode/row_key.h"
#include "src/hbase/schema.h"

#define VIEW_TYPE_READ_ONLY 2
#define MAX_SALT_BUCKETS 256
#define PACKED_QUALIFIER "1"

/* How Phoenix may spell a name that no option gives: upper-cased, then as it stands. */
List *
default_spellings(const char *local_name)
{
	char *upper = asc_toupper(local_name, strlen(local_name));

	return strcmp(upper, local_name) == 0 ? list_make1(upper)
										  : list_make2(upper, pstrdup(local_name));
}

static char *
optional_text(Bytes utf8)
{
	return utf8.len > 0 ? text_from_utf8(utf8) : NULL;
}

static void
refuse(const Layout *layout, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot read Phoenix table \"%s\"", layout->full_name), errdetail("%s", reason));
}

/* A tenant's own view hides a global object of the same name. */
static CatalogEntry *
find_entry(Catalog *catalog, Bytes tenant, Bytes schema, List *table_names, Witness *witness)
{
	CatalogEntry *entry = NULL;
	ListCell *lc;

	foreach(lc, table_names)
	{
		Bytes table = name_to_utf8(lfirst(lc));

		if (entry == NULL && tenant.len > 0)
			entry = catalog_read_entry(catalog, (CatalogName){tenant, schema, table}, witness);
		if (entry == NULL)
			entry = catalog_read_entry(catalog, (CatalogName){NO_BYTES, schema, table}, witness);
	}
	return entry;
}

/* A table's plain TTL is in HBase.  Any other kind is in the catalog, and needs more of a scan. */
static bool
has_catalog_ttl(const Row *header)
{
	const char *ttl = bytes_to_string(catalog_bytes(header, "TTL"));

	return catalog_integer(header, "PHOENIX_TTL") > 0 ||
		   (ttl[0] != '\0' && strcmp(ttl, "0") != 0 && strcmp(ttl, "-1") != 0 &&
			strcmp(ttl, "2147483647") != 0);
}

static void
check_readable(const Layout *layout, List *lineage)
{
	ListCell *lc;

	foreach(lc, lineage)
	{
		const Row *header = ((CatalogEntry *) lfirst(lc))->header;
		int type = catalog_byte(header, "TABLE_TYPE");

		if (type == 'i')
			refuse(layout, "It is an index, whose rows mean nothing apart from its table.");
		if (type == 'c')
			refuse(layout, "It is a CDC stream, whose rows only Phoenix's driver can make.");
		if (type != 'u' && type != 'v' && type != 's')
			refuse(layout, "It is neither a table nor a view.");
		if (catalog_byte(header, "TRANSACTIONAL") ||
			catalog_integer(header, "TRANSACTION_PROVIDER"))
			refuse(layout, "It is transactional, and a plain scan would show uncommitted rows.");
		if (has_catalog_ttl(header))
			refuse(layout, "It has a view TTL or a conditional TTL.");
	}
}

char *
entry_hbase_table(const CatalogEntry *base)
{
	Bytes table = catalog_bytes(base->header, "PHYSICAL_TABLE_NAME");
	char *name = bytes_to_string(table.len > 0 ? table : base->name.table);

	if (base->name.schema.len == 0)
		return name;
	return psprintf("%s%c%s", bytes_to_string(base->name.schema),
					catalog_byte(base->header, "IS_NAMESPACE_MAPPED") ? ':' : '.', name);
}

/* The HBase table that the indexes of all views on a table share. */
char *
view_index_table(const char *hbase_table)
{
	const char *name = table_qualifier(hbase_table);

	return psprintf("%.*s_IDX_%s", (int) (name - hbase_table), hbase_table, name);
}

/* A column of a packed table keeps its number as its qualifier, though no cell has that name. */
static int
packed_slot_of(const Layout *layout, Bytes qualifier)
{
	uint64 number = qualifier.len <= 4 ? read_big_endian(qualifier.data, qualifier.len) : 0;

	if (qualifier.len == 1 || qualifier.len == 2)
		number ^= UINT64CONST(1) << (8 * qualifier.len - 1);
	if (number <= LAST_RESERVED_NUMBER || number > PG_INT32_MAX)
		refuse(layout, psprintf("It has a column numbered %s.", bytes_to_hex(qualifier)));
	return (int) number - LAST_RESERVED_NUMBER;
}

static void
add_column(Layout *layout, const CatalogColumn *source, bool packed)
{
	LayoutColumn *column = &layout->columns[layout->ncolumns++];
	const Row *row = source->row;
	int type = (int) catalog_integer(row, "DATA_TYPE");

	column->name = text_from_utf8(source->name);
	if (!stored_type_from_catalog(type, (int) catalog_integer(row, "COLUMN_SIZE"),
								  (int) catalog_integer(row, "DECIMAL_DIGITS"), &column->type))
		refuse(layout,
			   psprintf("Column \"%s\" has an unknown type, number %d.", column->name, type));
	column->descending = catalog_column_descends(source);
	column->not_null = catalog_integer(row, "NULLABLE") == 0;
	column->default_sql = optional_text(catalog_bytes(row, "COLUMN_DEF"));
	column->packed_slot = NOT_PACKED;

	if (source->family.len == 0)
	{
		column->key_position = layout->key_length;
		layout->key[layout->key_length++] = column;
		if (catalog_byte(row, "IS_ROW_TIMESTAMP"))
			layout->row_timestamp = column;
		return;
	}
	column->key_position = NOT_IN_KEY;
	column->family_name = text_from_utf8(source->family);
	column->family = bytes_copy(source->family);
	column->qualifier = bytes_copy(catalog_column_qualifier(source));
	if (packed)
	{
		column->packed_slot = packed_slot_of(layout, column->qualifier);
		column->qualifier = bytes_of_string(PACKED_QUALIFIER);
	}
}

/* Whether releases before 4.5 wrote this key part differently. */
static bool
key_part_had_old_form(const LayoutColumn *part)
{
	const ScalarType *scalar = part->type.scalar;

	if (!part->descending)
		return scalar->kind == KIND_BINARY && stored_width(&part->type) > 1;
	return stored_width(&part->type) == 0 || scalar->is_padded ||
		   (scalar->kind == KIND_FLOAT && !scalar->is_unsigned);
}

/* A descending value may start with 00 01, or hold it.  That is also the ascending separator. */
static bool
key_part_is_ambiguous(const Layout *layout, const LayoutColumn *part)
{
	return part->descending && part->type.scalar->escapes_zeros &&
		   (layout->ascending_separators || !(part->not_null || key_part_is_last(layout, part)));
}

static void
check_key(const Layout *layout, bool old_form)
{
	if (layout->key_length == 0 || layout->salt_buckets < 0 ||
		layout->salt_buckets > MAX_SALT_BUCKETS)
		refuse(layout, "The catalog does not give it a valid key.");
	for (int i = 0; i < layout->key_length; i++)
	{
		const LayoutColumn *part = layout->key[i];

		if (old_form && key_part_had_old_form(part))
			refuse(layout, "Its row keys are from before Phoenix 4.5; psql.py -u rewrites them.");
		if (part->descending && part->type.is_array && part->type.scalar->kind == KIND_BOOLEAN)
			refuse(layout, "Phoenix garbles a key part of type BOOLEAN ARRAY DESC.");
		if (part->descending && part->type.scalar->kind == KIND_DOCUMENT)
			refuse(layout, "Phoenix garbles a key part of type BSON DESC.");
		if (key_part_is_ambiguous(layout, part))
			refuse(layout,
				   psprintf("Its keys do not show where column \"%s\" ends, which is a "
							"VARBINARY_ENCODED DESC that may be NULL or is in a mapped view.",
							part->name));
	}
}

/* The empty cell is in the family of the first column that has one. */
static void
place_empty_cell(Layout *layout)
{
	static const uint8 encoded_qualifier[4] = {0};

	layout->empty_family = name_to_utf8(layout->default_family_name);
	for (int i = layout->ncolumns - 1; i >= 0; i--)
	{
		if (!column_is_key(&layout->columns[i]))
			layout->empty_family = layout->columns[i].family;
	}
	layout->empty_qualifier = layout->encoding_scheme > 0
								  ? bytes_make(encoded_qualifier, sizeof(encoded_qualifier))
								  : bytes_of_string("_0");
}

static void
set_write_rules(Layout *layout, const Row *base_header, const Row *header)
{
	layout->immutable = catalog_byte(base_header, "IMMUTABLE_ROWS");
	layout->store_nulls = catalog_byte(base_header, "STORE_NULLS");
	layout->skip_wal = catalog_byte(base_header, "DISABLE_WAL");
	if (layout->is_system)
		layout->why_read_only = "It is one of Phoenix's system tables.";
	else if (!layout_has_empty_cell(layout))
		layout->why_read_only = "It is a view that maps an HBase table.";
	else if (catalog_byte(header, "VIEW_TYPE") == VIEW_TYPE_READ_ONLY)
		layout->why_read_only = "A view is updatable only if its WHERE has nothing but = and AND.";
	for (int i = 0; i < layout->ncolumns && layout->why_read_only == NULL; i++)
	{
		const LayoutColumn *column = &layout->columns[i];

		if (stored_is_read_only(&column->type))
			layout->why_read_only = psprintf("Column \"%s\" has type %s, which can only be read.",
											 column->name, column->type.scalar->name);
	}
}

static Layout *
build_layout(List *lineage, bool is_index)
{
	const CatalogEntry *base = linitial(lineage);
	const CatalogEntry *entry = llast(lineage);
	bool is_mapped = catalog_byte(base->header, "TABLE_TYPE") == 'v';
	bool packed = catalog_integer(base->header, "IMMUTABLE_STORAGE_SCHEME") == STORAGE_PACKED;
	bool has_new_keys = catalog_byte(base->header, "ROW_KEY_ORDER_OPTIMIZABLE");
	char *default_family = optional_text(catalog_bytes(base->header, "DEFAULT_COLUMN_FAMILY"));
	List *columns = lineage_columns(lineage);
	Layout *layout = palloc0(sizeof(Layout));
	ListCell *lc;

	layout->schema_name = optional_text(entry->name.schema);
	layout->table_name = text_from_utf8(entry->name.table);
	layout->full_name = text_from_utf8(catalog_full_name(entry->name));
	if (!is_index)
		check_readable(layout, lineage);

	layout->hbase_table = entry_hbase_table(base);
	layout->is_system = catalog_byte(base->header, "TABLE_TYPE") == 's';
	layout->salt_buckets = (int) catalog_integer(base->header, "SALT_BUCKETS");
	layout->multi_tenant = catalog_byte(base->header, "MULTI_TENANT");
	layout->ascending_separators = !has_new_keys;
	layout->encoding_scheme = (int) catalog_integer(base->header, "ENCODING_SCHEME");
	layout->default_family_name = default_family ? default_family : DEFAULT_PHOENIX_FAMILY;
	layout->view_sql = optional_text(catalog_bytes(entry->header, "VIEW_STATEMENT"));

	layout->columns = palloc0(list_length(columns) * sizeof(LayoutColumn));
	layout->key = palloc(list_length(columns) * sizeof(LayoutColumn *));
	foreach(lc, columns)
		add_column(layout, lfirst(lc), packed && !is_mapped);
	foreach(lc, base->columns)
		layout->base_key_length += ((const CatalogColumn *) lfirst(lc))->family.len == 0;
	check_key(layout, !has_new_keys && !is_mapped);
	if (!is_mapped)
		place_empty_cell(layout);
	set_write_rules(layout, base->header, entry->header);
	return layout;
}

/* Its columns are in step with those of lineage_columns. */
Layout *
lineage_layout(List *lineage)
{
	return build_layout(lineage, false);
}

/* An index's rows are laid out as a table's are. */
Layout *
index_entry_layout(CatalogEntry *index)
{
	return build_layout(list_make1(index), true);
}

/*
 * The layout of the first of "table_names" that exists, in the current memory context.  The tenant
 * and the schema may be NULL.  Sets *witnesses to those who will tell when it changes.
 */
Layout *
phoenix_table_load(Catalog *catalog, const char *tenant_id, const char *schema_name,
				   List *table_names, List **witnesses)
{
	Witness *headers = catalog_entry_witness(catalog);
	CatalogEntry *entry = find_entry(catalog, name_to_utf8(tenant_id), name_to_utf8(schema_name),
									 table_names, headers);
	List *lineage;
	Layout *layout;
	ListCell *lc;

	if (entry == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("Phoenix table \"%s%s%s\" does not exist on server \"%s\"",
				   schema_name ? schema_name : "", schema_name ? "." : "",
				   (char *) linitial(table_names), catalog->client->config.name),
			schema_name == NULL && strchr(linitial(table_names), '.')
				? errhint("Give the schema in the option schema_name, and only the table in "
						  "table_name.")
				: errhint("Set the options schema_name and table_name to Phoenix's exact names, "
						  "which are in upper case unless they were quoted."));
	lineage = lineage_read(catalog, entry, headers);
	layout = lineage_layout(lineage);

	*witnesses = list_make1(headers);

	/*
	 * A last part of varying width takes whatever follows as its own.  After any other, reading a
	 * prefix costs less than watching the views, unless it must be read in every salt bucket.
	 */
	if (stored_width(&layout->key[layout->key_length - 1]->type) > 0)
		layout->keys_may_go_on = layout->salt_buckets == 0 || !layout_has_empty_cell(layout) ||
								 views_may_extend_key(catalog, linitial(lineage), witnesses);
	foreach(lc, *witnesses)
		((Witness *) lfirst(lc))->trusted_ms =
			catalog_integer(entry->header, "UPDATE_CACHE_FREQUENCY");
	return layout;
}
