/*
 * phoenix_claim.c
 *		Keeping writes through hbase_table from damaging a table that Phoenix has.
 */
#include "postgres.h"

#include "src/catalog/phoenix_table.h"
#include "src/catalog/plain_table.h"
#include "src/encode/conversion.h"
#include "src/encode/row_encoder.h"
#include "src/hbase/schema.h"

/* These hold the indexes of views, and the catalog has no entry under their names. */
static bool
is_shared_index_table(const char *hbase_table)
{
	Bytes name = bytes_of_string(table_qualifier(hbase_table));

	return bytes_has_prefix(name, bytes_of_string("_IDX_")) ||
		   bytes_has_prefix(name, bytes_of_string("_LOCAL_IDX_"));
}

/* The entry of the table, index or mapped view that lies in this HBase table, or NULL. */
static const CatalogEntry *
find_claim(Catalog *catalog, const char *hbase_table, Witness *witness)
{
	const char *name = table_qualifier(hbase_table);
	const CatalogEntry *entry =
		catalog_read_full_name(catalog, NO_BYTES, bytes_of_string(hbase_table), witness);

	if (entry == NULL && name != hbase_table)
		entry = catalog_read_entry(catalog,
								   (CatalogName){NO_BYTES,
												 bytes_of_string(table_namespace(hbase_table)),
												 bytes_of_string(name)},
								   witness);
	return entry && strcmp(entry_hbase_table(entry), hbase_table) == 0 ? entry : NULL;
}

static void
refuse(const char *hbase_table, const char *action, const char *reason)
{
	ereport(
		ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		errmsg("cannot %s HBase table \"%s\" through the option hbase_table", action, hbase_table),
		errdetail("%s", reason),
		errhint("Use Phoenix, or a foreign table that names the Phoenix table."));
}

/* A view that maps the table does not own it. */
void
refuse_if_phoenix_has(HBaseClient *client, const char *hbase_table, const char *action)
{
	Catalog *catalog = catalog_try_open(client);
	const CatalogEntry *entry =
		catalog ? find_claim(catalog, hbase_table, catalog_entry_witness(catalog)) : NULL;

	if ((entry && catalog_byte(entry->header, "TABLE_TYPE") != 'v') ||
		is_shared_index_table(hbase_table))
		refuse(hbase_table, action, "It belongs to Phoenix.");
	if (catalog)
		catalog_close(catalog);
}

static Witness *
await_table(const char *table)
{
	Witness *witness = witness_create(table, "");

	witness->table_is_missing = true;
	return witness;
}

static void
follow_claim(Catalog *catalog, const CatalogEntry *entry, const char *hbase_table,
			 IndexUpkeep *upkeep)
{
	int type = catalog_byte(entry->header, "TABLE_TYPE");
	const IndexUpkeep *theirs;
	const Layout *layout;
	List *unused;

	if (type != 'u' && type != 'v')
		refuse(hbase_table, "write to", "It is one of Phoenix's indexes or system tables.");
	layout = phoenix_table_load(catalog, NULL, text_from_utf8(entry->name.schema),
								list_make1(text_from_utf8(entry->name.table)), &unused);
	theirs = index_upkeep_load(catalog, NULL, layout);
	if (theirs->index_names != NIL)
		refuse(hbase_table, "write to",
			   psprintf("Phoenix's index \"%s\" would go stale.",
						(char *) linitial(theirs->index_names)));
	upkeep->witnesses = list_concat(upkeep->witnesses, theirs->witnesses);
	if (layout_has_empty_cell(layout))
		upkeep->marker = empty_cell(layout);
}

/*
 * As index_upkeep_load.  The first witness is of the stored layout and the co-located indexes.  We
 * keep no Phoenix index right here, so any is a reason to refuse.
 */
IndexUpkeep *
plain_upkeep_load(HBaseClient *client, const Layout *layout)
{
	IndexUpkeep *upkeep = palloc0(sizeof(IndexUpkeep));
	Catalog *catalog = catalog_try_open(client);
	StoredDefinition stored = definition_read(client, layout->hbase_table);
	const CatalogEntry *entry;

	if (layout->root == NULL && (index_set_live(stored.indexes) || layout->nmembers > 0))
		upkeep->colocated = stored.indexes ? stored.indexes : palloc0(sizeof(IndexSet));
	upkeep->layout_edition = stored.edition;
	if (layout->by_cell && layout_has_empty_cell(layout))
		upkeep->marker = empty_cell(layout);
	if (catalog == NULL)
	{
		upkeep->witnesses = list_make3(stored.witness, await_table(CATALOG_TABLE),
									   await_table(CATALOG_TABLE_IN_NAMESPACE));
		return upkeep;
	}
	if (is_shared_index_table(layout->hbase_table))
		refuse(layout->hbase_table, "write to", "It holds the indexes of Phoenix's views.");
	upkeep->witnesses = list_make2(stored.witness, catalog_entry_witness(catalog));
	entry = find_claim(catalog, layout->hbase_table, lsecond(upkeep->witnesses));
	if (entry)
		follow_claim(catalog, entry, layout->hbase_table, upkeep);
	catalog_close(catalog);
	return upkeep;
}
