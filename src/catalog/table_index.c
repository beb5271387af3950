/*
 * table_index.c
 *		The Phoenix indexes through which a table can be read.
 *
 * We use only those that hold an entry for every row, made of plain columns.  A view's own index is
 * not among them, since a write through the base table passes it by.
 */
#include "postgres.h"

#include "src/catalog/index_definition.h"
#include "src/catalog/phoenix_table.h"
#include "src/catalog/table_index.h"
#include "src/encode/conversion.h"
#include "src/encode/index_value.h"

static bool
is_complete(const CatalogEntry *index)
{
	return catalog_byte(index->header, "INDEX_STATE") == INDEX_STATE_ACTIVE &&
		   catalog_bytes(index->header, "INDEX_WHERE").len == 0 &&
		   catalog_byte(index->header, "ROW_KEY_ORDER_OPTIMIZABLE") && index_oddity(index) == NULL;
}

/* An index's columns are named FAMILY:COLUMN, or :COLUMN.  NULL for an expression. */
static const LayoutColumn *
find_source(const Layout *table, const CatalogColumn *column)
{
	int colon = bytes_find(column->name, 0, ':');
	bool ambiguous;
	const LayoutColumn *source = layout_find_column(
		table, colon > 0 ? text_from_utf8(bytes_slice(column->name, 0, colon)) : NULL,
		text_from_utf8(bytes_slice(column->name, colon + 1, column->name.len)), &ambiguous);

	return source && column_is_key(source) == (colon == 0) ? source : NULL;
}

/*
 * Phoenix has two spellings of a descending BOOLEAN.  It garbles a NULL that overrides a DEFAULT of
 * fixed width.  A local index can miss any DEFAULT, and loses a float that changes from -0 to 0.
 */
static bool
is_indexed_rightly(const TableIndex *index, const LayoutColumn *source, bool descending)
{
	if (stored_is_read_only(&source->type))
		return false; /* we have seen no such entries */
	if (source->default_sql && !column_is_key(source) &&
		(index->is_local || stored_width(&source->type) > 0))
		return false;
	if (index->is_local && source->type.scalar->kind == KIND_FLOAT && !column_is_key(source))
		return false;
	return !source->type.is_array && (source->type.scalar->kind != KIND_BOOLEAN ||
									  !(source->descending || (descending && source->not_null)));
}

static bool
has_several_families(const Layout *table)
{
	for (int i = 0; i < table->ncolumns; i++)
	{
		if (!column_is_key(&table->columns[i]) &&
			!bytes_equal(table->columns[i].family, table->empty_family))
			return true;
	}
	return false;
}

/* Whether each entry's key tells its row's. */
static bool
leads_to_rows(const Layout *index, const Layout *table)
{
	for (int i = 0; i < table->key_length; i++)
	{
		int position = layout_key_position(index, table->key[i]);

		if (position == NOT_IN_KEY || !index_part_is_exact(index->key[position]))
			return false;

		/* A key that ends in NULLs then has several spellings. */
		if (table->key[i]->default_sql && !table->key[table->key_length - 1]->not_null)
			return false;
	}
	for (int i = 0; i < index->key_length - 1; i++)
	{
		const StoredType *type = &index->key[i]->type;

		if (type->scalar->kind == KIND_BINARY && stored_width(type) == 0)
			return false;
	}
	return true;
}

/* NULL if we cannot read through it. */
static TableIndex *
describe_index(const Layout *table, const CatalogEntry *entry)
{
	TableIndex *index = palloc0(sizeof(TableIndex));
	CatalogEntry known = *entry;
	List *sources = NIL;
	ListCell *lc;

	index->name = text_from_utf8(entry->name.table);
	index->is_local = catalog_byte(entry->header, "INDEX_TYPE") == INDEX_TYPE_LOCAL;

	index->may_miss_nulls = index->is_local && has_several_families(table);
	index->may_be_stale =
		index->may_miss_nulls || catalog_byte(entry->header, "INDEX_TYPE") == INDEX_TYPE_UNCOVERED;
	index->id = bytes_copy(index_shared_table_id(entry));
	known.columns = NIL;
	for_each_from(lc, entry->columns, index->is_local ? 1 : 0)
	{
		CatalogColumn *column = lfirst(lc);
		const LayoutColumn *source =
			table->multi_tenant && sources == NIL ? table->key[0] : find_source(table, column);

		if (column->family.len == 0 &&
			(source == NULL || !is_indexed_rightly(index, source, catalog_column_descends(column))))
			return NULL;
		known.columns = lappend(known.columns, column);
		sources = lappend(sources, (void *) source);
	}
	if (sources == NIL || index->is_local != (index->id.len > 0))
		return NULL;

	index->layout = index_entry_layout(&known);
	foreach(lc, sources)
	{
		LayoutColumn *copy = &index->layout->columns[foreach_current_index(lc)];

		/* Phoenix marks the copy of a cell with a DEFAULT as NOT NULL, yet it can be NULL. */
		copy->source = lfirst(lc);
		copy->not_null = copy->not_null && copy->source && copy->source->not_null;
	}
	if (index->is_local)
	{
		index->layout->hbase_table = table->hbase_table;
		index->layout->salt_buckets = 0;
		if (!bytes_has_prefix(index->layout->empty_family,
							  bytes_of_string(LOCAL_INDEX_FAMILY_PREFIX)))
			index->layout->empty_family = bytes_of_string(psprintf(
				LOCAL_INDEX_FAMILY_PREFIX "%s", bytes_to_string(index->layout->empty_family)));
	}
	return leads_to_rows(index->layout, table) ? index : NULL;
}

/* A list of TableIndex in the current memory context.  The witness must be one that sees links. */
List *
table_indexes_load(Catalog *catalog, const char *tenant_id, const Layout *table, Witness *witness)
{
	const CatalogEntry *base =
		linitial(lineage_of_layout(catalog, name_to_utf8(tenant_id), table, witness));
	List *indexes = NIL;
	ListCell *lc;

	foreach(lc, layout_has_empty_cell(table) && !table->row_timestamp ? base->indexes : NIL)
	{
		const CatalogEntry *entry = index_read_live(catalog, base, *(Bytes *) lfirst(lc), witness);
		TableIndex *index = entry && is_complete(entry) ? describe_index(table, entry) : NULL;

		if (index)
			indexes = lappend(indexes, index);
	}
	return indexes;
}

/* The index's column that has the exact values of the table's, or NULL. */
const LayoutColumn *
index_copy_of(const TableIndex *index, const LayoutColumn *column)
{
	for (int i = 0; i < index->layout->ncolumns; i++)
	{
		const LayoutColumn *copy = &index->layout->columns[i];

		/* In a cell, a NULL cannot be told from a value that is left to the DEFAULT. */
		if (copy->source == column &&
			(column_is_key(copy) ? index_part_is_exact(copy) : column->default_sql == NULL))
			return copy;
	}
	return NULL;
}

/* Whether the index has the columns of all the Fields. */
bool
index_covers(const TableIndex *index, List *fields)
{
	ListCell *lc;

	foreach(lc, fields)
	{
		if (lfirst(lc) == NULL ||
			index_copy_of(index, ((const Field *) lfirst(lc))->column) == NULL)
			return false;
	}
	return !index->may_be_stale;
}

/*
 * Whether it has the right entry for every row in which these parts of its key are not NULL.  When
 * a cell expires, its row's entry stays under the old value.
 */
bool
index_has_all_rows(const TableIndex *index, const Bitmapset *not_null, bool cells_may_expire)
{
	for (int i = 0; i < index->layout->key_length && !index->colocated; i++)
	{
		const LayoutColumn *source = index->layout->key[i]->source;

		if (column_is_key(source))
			continue;
		if ((index->may_miss_nulls || cells_may_expire) && !bms_is_member(i, not_null))
			return false;
		if (cells_may_expire && source->default_sql)
			return false;
	}
	return true;
}
