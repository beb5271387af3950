/*
 * index_upkeep.c
 *		What a write must send so that the server keeps a table's indexes right.
 *
 * There are two witnesses, of one request each: the headers and links of all that we read in the
 * catalog, and the links to the views on them.
 */
#include "postgres.h"

#include "src/catalog/index_definition.h"
#include "src/catalog/index_upkeep.h"
#include "src/catalog/phoenix_table.h"
#include "src/encode/conversion.h"

/* For the indexes of the lineage's last entry and of its ancestors. */
static List *
read_maintainers(Catalog *catalog, List *lineage, const Layout *written, Witness *witness)
{
	List *maintainers = NIL;
	List *ancestry = NIL;
	ListCell *lc;
	ListCell *name;

	foreach(lc, lineage)
	{
		CatalogEntry *parent = lfirst(lc);

		if (entry_is_being_transformed(parent))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot write to Phoenix table \"%s\"", written->full_name),
					errdetail("It is being transformed to another storage format."),
					errhint("Write through Phoenix's own driver until the transform is complete."));
		ancestry = lappend(ancestry, parent);
		foreach(name, parent->indexes)
		{
			const CatalogEntry *index =
				index_read_live(catalog, parent, *(Bytes *) lfirst(name), witness);

			if (index)
				maintainers = lappend(maintainers, index_maintainer(written, ancestry, index));
		}
	}
	return maintainers;
}

static void
note_index(IndexUpkeep *upkeep, const Maintainer *maintainer)
{
	char *name = text_from_utf8(maintainer->name);
	ListCell *lc;

	upkeep->index_names = lappend(upkeep->index_names, name);
	foreach(lc, maintainer->never_null)
	{
		const LayoutColumn *column = lfirst(lc);
		NullBan *ban = palloc(sizeof(NullBan));

		*ban = (NullBan){pstrdup(column->family_name), pstrdup(column->name), name};
		upkeep->null_bans = lappend(upkeep->null_bans, ban);
	}
}

/* In the current memory context.  Raises the error if a write could leave an index stale. */
IndexUpkeep *
index_upkeep_load(Catalog *catalog, const char *tenant_id, const Layout *layout)
{
	IndexUpkeep *upkeep = palloc0(sizeof(IndexUpkeep));
	Witness *entries = catalog_links_witness(catalog);
	Witness *children = catalog_children_witness(catalog);
	MemoryContext caller = MemoryContextSwitchTo(catalog->context);
	Bytes tenant = name_to_utf8(tenant_id);
	List *lineage = lineage_of_layout(catalog, tenant, layout, entries);

	/* The caller's may be older than what our witnesses have seen. */
	const Layout *written = lineage_layout(lineage);
	List *maintainers = read_maintainers(catalog, lineage, written, entries);
	Bytes packed = maintainers_pack(written, cell_format_of(linitial(lineage)), maintainers);
	ListCell *lc;

	other_views_check(catalog, lineage, written->multi_tenant ? tenant : NO_BYTES, entries,
					  children);
	MemoryContextSwitchTo(caller);

	if (maintainers != NIL)
		upkeep->attributes = maintainers_attributes(packed);
	foreach(lc, maintainers)
		note_index(upkeep, lfirst(lc));
	upkeep->witnesses = list_make2(entries, children);
	return upkeep;
}
