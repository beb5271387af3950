/*
 * scan_info.c
 *		Which of a foreign table's clauses HBase can check, and how.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "foreign/fdwapi.h"
#include "nodes/makefuncs.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"

#include "src/catalog/traits.h"
#include "src/connection/settings.h"
#include "src/pending/pending.h"
#include "src/plan/scan_info.h"
#include "src/pushdown/server_filter.h"
#include "src/scan/foreign_scan.h"

/* NULL unless the relation is one of our foreign tables, and may have rows. */
ScanInfo *
scan_info_of(const RelOptInfo *rel)
{
	if (rel == NULL || !IS_SIMPLE_REL(rel) || rel->fdwroutine == NULL ||
		rel->fdwroutine->BeginForeignScan != foreign_scan_begin)
		return NULL;
	return rel->fdw_private;
}

/* The index may be NULL, here and below, for the table itself. */
const Layout *
scan_layout(const RelOptInfo *rel, const TableIndex *index)
{
	return index ? index->layout : scan_info_of(rel)->table->layout;
}

ClauseScope
scan_scope(const RelOptInfo *rel, const TableIndex *index)
{
	return (ClauseScope){(int) rel->relid, index_fields(index, scan_info_of(rel)->table->fields),
						 scan_layout(rel, index)};
}

/* The parts that a tenant or a view fixes, whatever the query says. */
Bitmapset *
parts_pinned_by_table(const RemoteTable *table, const Layout *layout)
{
	const RowFilter *filter = table->view_filter;
	Bitmapset *pinned = NULL;

	if (filter && layout == table->layout)
		pinned = condition_pinned_parts(
			condition_of_clauses(make_ands_implicit(filter->condition),
								 (ClauseScope){FILTER_VARNO, filter->fields, layout}));
	return table->tenant.len > 0 ? bms_add_member(pinned, 0) : pinned;
}

static const char *
why_local(RelOptInfo *rel, RestrictInfo *restriction, const Condition *condition)
{
	if (!pushdown_enabled)
		return "phx_fdw.pushdown is off";
	if (condition_obstacle(condition))
		return condition_obstacle(condition);
	if (scan_info_of(rel)->table->layout->root && condition_reads_cells(condition))
		return "HBase cannot test the cells of one child in a row";
	return restriction_is_securely_promotable(restriction, rel)
			   ? NULL
			   : "it may not run before a security policy";
}

/* Those that read no column are left out, since a node above the scan checks them. */
SortedClauses
sort_clauses(RelOptInfo *rel, const TableIndex *index, List *restrictions)
{
	SortedClauses sorted = {0};
	List *clauses = NIL;
	Bitmapset *pinned;
	ListCell *lc;

	foreach(lc, restrictions)
		clauses = lappend(clauses, lfirst_node(RestrictInfo, lc)->clause);
	sorted.all = condition_of_clauses(clauses, scan_scope(rel, index));
	pinned = bms_join(condition_pinned_parts(sorted.all),
					  parts_pinned_by_table(scan_info_of(rel)->table, scan_layout(rel, index)));
	while (bms_is_member(sorted.pinned_parts, pinned))
		sorted.pinned_parts++;

	foreach(lc, restrictions)
	{
		RestrictInfo *restriction = lfirst(lc);
		const Condition *condition = list_nth(sorted.all->children, foreach_current_index(lc));
		const char *reason = why_local(rel, restriction, condition);

		if (extract_actual_clauses(list_make1(restriction), false) == NIL)
			continue;
		if (reason == NULL && condition_fits_ranges(condition, pinned))
			sorted.by_ranges = lappend(sorted.by_ranges, restriction);
		else if (reason == NULL && index == NULL)
			sorted.by_filter = lappend(sorted.by_filter, restriction);
		else
		{
			sorted.local = lappend(sorted.local, restriction);
			sorted.reasons = lappend(
				sorted.reasons,
				makeString(pstrdup(reason ? reason : "the index's key does not narrow it")));
		}
	}
	return sorted;
}

/*
 * Whether the servers will probably be able to tell just which rows pass, and to sum them up.  The
 * executor finds out for sure.
 */
bool
servers_can_decide(RelOptInfo *rel)
{
	RemoteTable *table = scan_info_of(rel)->table;
	SortedClauses sorted = sort_clauses(rel, NULL, rel->baserestrictinfo);
	bool reads_cells = condition_reads_cells(sorted.all);
	TableTraits traits;
	ListCell *lc;

	if (sorted.local != NIL || !pushdown_enabled || scan_info_of(rel)->by_whole_keys ||
		table->layout->is_plain || condition_obstacle(sorted.all) ||
		pending_table_find(table->connection, table->layout->hbase_table, table->layout->member_id))
		return false;
	foreach(lc, sorted.all->children)
	{
		bool exact = true;

		/* A long list that ranges stand for need not fit a filter. */
		if (condition_is_constant(lfirst(lc)) && condition_pinned_parts(lfirst(lc)) == NULL)
			filter_of_conditions(list_make1(lfirst(lc)), table->layout, NULL, &exact);
		if (!exact)
			return false;
	}
	traits = table_traits(table, RECENT_TRAITS_MS);
	return !traits.lacks_coprocessors &&
		   (!reads_cells || traits.has_no_ttl || !layout_has_empty_cell(table->layout));
}

/* Whether the index has every column that the scan reads. */
bool
scan_is_covered(const RelOptInfo *rel, const TableIndex *index)
{
	const ScanInfo *info = scan_info_of(rel);
	List *fields = info->table->view_filter ? list_copy(info->table->view_filter->fields) : NIL;
	ListCell *lc;

	foreach(lc, info->attributes)
	{
		if (lfirst_int(lc) == SelfItemPointerAttributeNumber)
			return false;
		fields = lappend(fields, list_nth(info->table->fields, lfirst_int(lc) - 1));
	}
	return index_covers(index, fields) && table_index_is_trusted(info->table, index);
}

/* A Var for each attribute that is read, in its own place among constants for the others. */
List *
whole_tuple_columns(const RelOptInfo *rel)
{
	const ScanInfo *info = scan_info_of(rel);
	List *expressions = NIL;

	for (int attribute = 1; attribute <= rel->max_attr; attribute++)
	{
		Oid type;
		int32 typmod;
		Oid collation;

		if (!list_member_int(info->attributes, attribute))
		{
			/* It must differ from any constant in the query, which would be taken from it. */
			expressions = lappend(expressions, makeNullConst(VOIDOID, -1, InvalidOid));
			continue;
		}
		get_atttypetypmodcoll(info->table->relid, (AttrNumber) attribute, &type, &typmod,
							  &collation);
		expressions = lappend(expressions, makeVar((int) rel->relid, (AttrNumber) attribute, type,
												   typmod, collation, 0));
	}
	return expressions;
}

List *
target_list_of(List *expressions)
{
	List *entries = NIL;
	ListCell *lc;

	foreach(lc, expressions)
		entries = lappend(entries, makeTargetEntry(copyObject(lfirst(lc)),
												   (AttrNumber) (foreach_current_index(lc) + 1),
												   NULL, false));
	return entries;
}
