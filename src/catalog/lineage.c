/*
 * lineage.c
 *		What views inherit from their ancestors, and what they do to them.
 */
#include "postgres.h"

#include "src/catalog/phoenix_table.h"
#include "src/encode/conversion.h"

#define VIEW_TYPE_MAPPED 1
#define DIVERGED_COLUMN_COUNT (-100)
#define MAX_VIEW_DEPTH 100

/* With more views than this on a table, we assume the worst. */
#define MAX_VIEWS_EXAMINED 32

/* NULL for a table, and for a view that maps an HBase table. */
static CatalogEntry *
read_parent(Catalog *catalog, const CatalogEntry *view, Witness *witness)
{
	bool on_view = view->parent_view.len > 0;
	Bytes name = on_view ? view->parent_view : view->base_table;
	CatalogEntry *parent;

	if (catalog_byte(view->header, "TABLE_TYPE") != 'v' ||
		(!on_view && catalog_byte(view->header, "VIEW_TYPE") == VIEW_TYPE_MAPPED))
		return NULL;
	parent = catalog_read_full_name(catalog, view->parent_tenant, name, witness);
	if (parent == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("Phoenix view \"%s\" is on \"%s\", which no longer exists",
					   text_from_utf8(view->name.table), text_from_utf8(name)));
	return parent;
}

/* The entry and its ancestors, oldest first. */
List *
lineage_read(Catalog *catalog, CatalogEntry *entry, Witness *witness)
{
	List *lineage = NIL;

	for (; entry != NULL; entry = read_parent(catalog, entry, witness))
	{
		if (list_length(lineage) == MAX_VIEW_DEPTH)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("Phoenix views are nested more than %d deep", MAX_VIEW_DEPTH));
		lineage = lcons(entry, lineage);
	}
	return lineage;
}

/* The layout's entry, read again along with its links. */
List *
lineage_of_layout(Catalog *catalog, Bytes tenant, const Layout *layout, Witness *witness)
{
	CatalogName name = {tenant, name_to_utf8(layout->schema_name),
						name_to_utf8(layout->table_name)};
	CatalogEntry *entry = catalog_read_entry(catalog, name, witness);

	name.tenant = NO_BYTES;
	if (entry == NULL && tenant.len > 0)
		entry = catalog_read_entry(catalog, name, witness);
	if (entry == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("Phoenix table \"%s\" no longer exists on server \"%s\"", layout->full_name,
					   catalog->client->config.name));
	return lineage_read(catalog, entry, witness);
}

static ListCell *
find_same_column(List *columns, const CatalogColumn *wanted)
{
	ListCell *lc;

	foreach(lc, columns)
	{
		const CatalogColumn *column = lfirst(lc);

		if (bytes_equal(column->name, wanted->name) && bytes_equal(column->family, wanted->family))
			return lc;
	}
	return NULL;
}

/*
 * A view that has dropped an inherited column has diverged, and no longer follows its parent.
 * If it records no such column, an old release gave it copies of all that it keeps.
 */
static bool
view_inherits(const CatalogEntry *view, bool diverged, const CatalogColumn *column)
{
	if (!diverged)
		return true;
	return view->excluded != NIL &&
		   (column->family.len == 0 || column->written_at <= catalog_written_at(view->header));
}

static List *
view_columns(const CatalogEntry *view, List *parent_columns)
{
	bool diverged = catalog_integer(view->header, "BASE_COLUMN_COUNT") == DIVERGED_COLUMN_COUNT;
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, parent_columns)
	{
		if (view_inherits(view, diverged, lfirst(lc)))
			columns = lappend(columns, lfirst(lc));
	}
	foreach(lc, view->columns)
	{
		CatalogColumn *own = lfirst(lc);
		ListCell *same = find_same_column(columns, own);

		if (same == NULL)
			columns = lappend(columns, own);
		else if (diverged || own->written_at > ((CatalogColumn *) lfirst(same))->written_at)
			lfirst(same) = own;
	}
	foreach(lc, view->excluded)
	{
		const CatalogColumn *dropped = lfirst(lc);
		ListCell *same = find_same_column(columns, dropped);

		if (same && ((CatalogColumn *) lfirst(same))->written_at <= dropped->written_at)
			columns = list_delete_cell(columns, same);
	}
	return columns;
}

/* The columns of the lineage's last entry, as CatalogColumn. */
List *
lineage_columns(List *lineage)
{
	List *columns = ((CatalogEntry *) linitial(lineage))->columns;
	ListCell *lc;

	for_each_from(lc, lineage, 1)
		columns = view_columns(lfirst(lc), columns);
	return columns;
}

static bool
adds_key_column(const CatalogEntry *view, const CatalogEntry *table)
{
	ListCell *lc;

	foreach(lc, view->columns)
	{
		const CatalogColumn *column = lfirst(lc);

		if (column->family.len == 0 && find_same_column(table->columns, column) == NULL)
			return true;
	}
	return false;
}

/*
 * Whether a view on the table may have written rows with more key parts than the table has.  Yes
 * is always a safe answer, so only a no adds witnesses: a new view leaves no mark on the table's
 * own header.
 */
bool
views_may_extend_key(Catalog *catalog, const CatalogEntry *table, List **witnesses)
{
	Witness *links = catalog_children_witness(catalog);
	Witness *headers = catalog_entry_witness(catalog);
	List *pending = catalog_list_children(catalog, table->name, MAX_VIEWS_EXAMINED + 1, links);
	ListCell *lc;

	foreach(lc, pending)
	{
		const CatalogName *name = lfirst(lc);
		const CatalogEntry *view;

		if (list_length(pending) > MAX_VIEWS_EXAMINED)
			return true;
		view = catalog_read_full_name(catalog, name->tenant, name->table, headers);
		if (view == NULL)
			continue;
		if (adds_key_column(view, table))
			return true;
		pending = list_concat(
			pending, catalog_list_children(catalog, view->name, MAX_VIEWS_EXAMINED, links));
	}
	*witnesses = lappend(lappend(*witnesses, links), headers);
	return false;
}
