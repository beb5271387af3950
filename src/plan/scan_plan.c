/*
 * scan_plan.c
 *		Sizing up a foreign table for the planner, and turning the chosen path into a plan.
 */
#include "postgres.h"

#include <math.h>

#include "access/relation.h"
#include "access/sysattr.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/connection/settings.h"
#include "src/plan/analyze.h"
#include "src/plan/cost.h"
#include "src/plan/lookup_path.h"
#include "src/plan/member_join.h"
#include "src/plan/modify_plan.h"
#include "src/plan/ordering.h"
#include "src/plan/scan_plan.h"

/* Within this factor, a table that looks larger or smaller than at its ANALYZE may be the same. */
#define SIZE_TOLERANCE 2

/* The columns in a set that pull_varattnos made. */
static List *
attributes_of_set(RelOptInfo *rel, Oid relid, const Bitmapset *used)
{
	bool whole_row = bms_is_member(0 - FirstLowInvalidHeapAttributeNumber, used);
	Relation relation = relation_open(relid, NoLock);
	List *attributes = NIL;

	for (AttrNumber attribute = 1; attribute <= rel->max_attr; attribute++)
	{
		if (compat_attribute_is_stored(TupleDescAttr(RelationGetDescr(relation), attribute - 1)) &&
			(whole_row || bms_is_member(attribute - FirstLowInvalidHeapAttributeNumber, used)))
			attributes = lappend_int(attributes, attribute);
	}
	relation_close(relation, NoLock);
	return attributes;
}

/*
 * Those of the pushed clauses too: the executor may have to check them, and a value that the
 * declared type cannot hold must be an error.
 */
static List *
attributes_to_read(RelOptInfo *rel, Oid relid, List *restrictions)
{
	Bitmapset *used = NULL;
	List *attributes;

	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &used);
	pull_varattnos((Node *) extract_actual_clauses(restrictions, false), rel->relid, &used);
	attributes = attributes_of_set(rel, relid, used);
	if (bms_is_member(SelfItemPointerAttributeNumber - FirstLowInvalidHeapAttributeNumber, used))
		attributes = lappend_int(attributes, SelfItemPointerAttributeNumber);
	return attributes;
}

static List *
plain_columns(const RelOptInfo *rel)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, rel->reltarget->exprs)
	{
		Var *column = lfirst(lc);

		if (IsA(column, Var) && (Index) column->varno == rel->relid && column->varattno > 0)
			columns = lappend(columns, column);
	}
	return columns;
}

static bool
is_only_relation(const PlannerInfo *root, const RelOptInfo *rel)
{
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		const RelOptInfo *other = root->simple_rel_array[i];

		if (other && other != rel && other->reloptkind == RELOPT_BASEREL)
			return false;
	}
	return true;
}

/* Asks the cluster only for what can change the plan, and so nothing for a lookup by key. */
static void
learn_about_table(PlannerInfo *root, RelOptInfo *rel, ScanInfo *info)
{
	SortedClauses sorted = sort_clauses(rel, NULL, rel->baserestrictinfo);

	/* A co-located index can test values whose stored bytes no filter can. */
	bool key_serves =
		info->is_alone && sorted.by_filter == NIL &&
		(sorted.local == NIL || !info->table->layout->is_plain) &&
		order_of_scan(rel, NULL, sort_columns_of(rel, root->query_pathkeys)).nsorted ==
			list_length(root->query_pathkeys);

	info->by_whole_keys = sorted.pinned_parts == info->table->layout->key_length;
	if (info->by_whole_keys || (key_serves && sorted.pinned_parts > 0))
		return;
	if (!key_serves && pushdown_enabled)
	{
		info->table = remote_table_refresh_for_plan(info->table);

		/* An index does not have the entries from before it was built. */
		info->indexes = reading_the_past() ? NIL : remote_table_indexes(info->table);
	}
	info->statistics = table_statistics(info->table);
}

/* Nothing analyzes a foreign table unasked, so its count is scaled by how it has grown since. */
static void
count_rows(RelOptInfo *rel, ScanInfo *info)
{
	double growth;

	info->is_analyzed = rel->tuples > 0;
	if (info->statistics == NULL)
	{
		rel->tuples = info->is_analyzed ? rel->tuples : ASSUMED_ROWS;
		return;
	}
	growth = (double) pages_of_table(info->statistics) / Max(rel->pages, 1);
	rel->pages = pages_of_table(info->statistics);
	if (!info->is_analyzed)
		rel->tuples = rint(info->statistics->rows);
	else if (growth > SIZE_TOLERANCE || growth < 1.0 / SIZE_TOLERANCE)
		rel->tuples = rint(rel->tuples * growth);
}

void
scan_plan_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	ScanInfo *info = palloc0(sizeof(ScanInfo));

	if (bms_is_member(SelfItemPointerAttributeNumber - FirstLowInvalidHeapAttributeNumber,
					  compat_selected_columns(root, rel)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot use ctid of foreign table \"%s\"", get_rel_name(relid)),
				errdetail("It differs from one scan of a row to the next."),
				errhint("Identify rows by their key."));
	rel->fdw_private = info;
	info->table = remote_table_get(relid, OidIsValid(rel->userid) ? rel->userid : GetUserId());
	info->columns = plain_columns(rel);
	info->attributes = attributes_to_read(rel, relid, rel->baserestrictinfo);
	info->is_alone = is_only_relation(root, rel);
	learn_about_table(root, rel, info);
	count_rows(rel, info);
	info->share_in_ranges = estimate_share_in_ranges(rel);
	rel->rows = estimate_scan(root, &(ScanChoice){rel, .probes = 1}).rows;
}

/* No node above a grouped scan tests the clauses that read no column. */
static ForeignScan *
create_grouped_scan(const ScanChoice *choice, ScanSpec *spec, List *target_list)
{
	List *restrictions = choice->rel->baserestrictinfo;

	spec->seen_attributes = spec->attributes;
	return scan_spec_make_plan(spec, 0, target_list, choice->having,
							   list_concat(extract_actual_clauses(restrictions, true),
										   extract_actual_clauses(restrictions, false)),
							   choice->scan_columns);
}

ForeignScan *
scan_plan_create(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path,
				 List *target_list, List *scan_clauses, Plan *outer_plan)
{
	const ScanChoice *choice = linitial(path->fdw_private);
	const ScanInfo *info = scan_info_of(choice->rel);
	ScanSpec spec = choice->spec;
	SortedClauses sorted;
	Additions additions;
	List *pushed;
	List *local;

	spec.relid = info->table->relid;
	spec.role = choice->rel->userid;
	spec.index = choice->index ? choice->index->name : NULL;
	spec.attributes = info->attributes;
	if (spec.goal == GOAL_GROUPS)
		return create_grouped_scan(choice, &spec, target_list);

	if (choice->join)
		return member_join_plan(choice->join, &spec, target_list);
	sorted = sort_clauses(rel, choice->index, scan_clauses);
	additions = find_additions(root, rel, relid);
	spec.seen_attributes =
		additions.added ? attributes_of_set(rel, relid, additions.seen) : spec.attributes;
	spec.local_reasons = sorted.reasons;

	/* In their own order, since one may guard the next. */
	local = extract_actual_clauses(sorted.local, false);
	pushed = extract_actual_clauses(list_difference_ptr(scan_clauses, sorted.local), false);
	spec.lookups = lookups_for_spec(choice->lookups, list_concat_copy(pushed, local));
	return scan_spec_make_plan(&spec, rel->relid, target_list, local, pushed, NIL);
}
