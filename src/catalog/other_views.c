/*
 * other_views.c
 *		Indexes on the views that a write does not go through.
 *
 * The server applies a view's index to every row that it is sent with, in the view or not.  So we
 * can send only the indexes of the written object and its ancestors, and must refuse the write if
 * another view that has an index may hold one of its rows.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"

#include "src/catalog/dialect.h"
#include "src/catalog/index_definition.h"
#include "src/catalog/phoenix_table.h"

static bool
same_name(const CatalogEntry *a, const CatalogEntry *b)
{
	return bytes_equal(a->name.tenant, b->name.tenant) &&
		   bytes_equal(a->name.schema, b->name.schema) && bytes_equal(a->name.table, b->name.table);
}

/*
 * The view's lineage, with our own entries for the ancestors that we share.  NIL if there are none,
 * since a link can outlive its view and name a later one on another table.
 */
static List *
read_relative(Catalog *catalog, List *ours, CatalogName name)
{
	Witness *unused = catalog_entry_witness(catalog);
	List *theirs = lineage_read(catalog, catalog_read_entry(catalog, name, unused), unused);
	ListCell *our;
	ListCell *their;

	forboth(our, ours, their, theirs)
	{
		if (same_name(lfirst(our), lfirst(their)))
			lfirst(their) = lfirst(our);
	}
	return theirs != NIL && linitial(theirs) == linitial(ours) ? theirs : NIL;
}

/* The view's terms, with each Var numbered by its place in *columns, which grows as needed. */
static List *
view_terms(List *lineage, List **columns)
{
	const Layout *layout = lineage_layout(lineage);
	const RowFilter *filter = dialect_view_filter(layout);
	List *sources = lineage_columns(lineage);
	List *vars;
	Expr *condition;
	ListCell *lc;

	if (filter == NULL)
		return NIL;
	condition = copyObject(filter->condition);
	vars = list_concat_unique_ptr(NIL, pull_var_clause((Node *) condition, 0));
	foreach(lc, vars)
	{
		Var *var = lfirst(lc);
		const Field *field = list_nth(filter->fields, var->varattno - 1);
		CatalogColumn *source = list_nth(sources, (int) (field->column - layout->columns));

		*columns = list_append_unique_ptr(*columns, source);
		var->varattno = 1;
		while (list_nth(*columns, var->varattno - 1) != source)
			var->varattno++;
	}
	return make_ands_implicit(condition);
}

static void
refuse(List *ours, const CatalogEntry *view, const CatalogEntry *index)
{
	const char *name = text_from_utf8(catalog_full_name(view->name));

	if (view->name.tenant.len > 0)
		index_refuse(lineage_layout(ours), index,
					 psprintf("The index is on view \"%s\" of tenant \"%s\", which may hold the "
							  "same rows.",
							  name, text_from_utf8(view->name.tenant)),
					 "Write through that view, or set the option tenant_id to another tenant.");
	index_refuse(lineage_layout(ours), index,
				 psprintf("The index is on view \"%s\", which may hold the same rows.", name),
				 "Write through that view, or through one whose condition contradicts it.");
}

static void
check_index(List *ours, List *theirs, const CatalogEntry *index)
{
	MemoryContext context = CurrentMemoryContext;
	volatile bool apart = false;

	PG_TRY();
	{
		List *columns = NIL;
		List *our_terms = view_terms(ours, &columns);

		apart =
			our_terms != NIL && predicate_refuted_by(view_terms(theirs, &columns), our_terms, true);
	}
	PG_CATCH();
	{
		index_caught_reason(context); /* a condition that we cannot read proves nothing */
	}
	PG_END_TRY();
	if (!apart)
		refuse(ours, llast(theirs), index);
}

static void
check_view(Catalog *catalog, List *ours, const CatalogEntry *view, Witness *entries)
{
	ListCell *lc;

	foreach(lc, view->indexes)
	{
		const CatalogEntry *index = index_read_live(catalog, view, *(Bytes *) lfirst(lc), entries);
		List *theirs;

		if (index == NULL)
			continue;
		theirs = read_relative(catalog, ours, view->name);
		if (theirs != NIL)
			check_index(ours, theirs, index);
		return; /* the answer is the same for its other indexes */
	}
}

/*
 * Raises the error if a write to the lineage's last entry could leave such an index stale.  If
 * "tenant" is not empty, all rows written are that tenant's, and no other tenant's views are read.
 * The witness of entries must have seen the lineage.
 */
void
other_views_check(Catalog *catalog, List *lineage, Bytes tenant, Witness *entries,
				  Witness *children)
{
	List *generation = lineage;

	while (generation != NIL)
	{
		ListCell *lc;

		generation = catalog_read_children(catalog, generation, tenant, entries, children);
		foreach(lc, generation)
		{
			CHECK_FOR_INTERRUPTS();
			check_view(catalog, lineage, lfirst(lc), entries);
		}
	}
}
