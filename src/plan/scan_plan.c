/*
 * scan_plan.c
 *		The planner's side of a scan: which clauses key ranges stand for, and what that costs.
 *
 * The layout may be out of date here.  That can make a plan slow, but not wrong, since the
 * executor checks again any clause that the ranges turn out not to cover.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"

#include "src/connection/settings.h"
#include "src/plan/modify_plan.h"
#include "src/plan/scan_plan.h"
#include "src/scan/foreign_scan.h"

/* Tables are in HBase because they are large. */
#define ASSUMED_ROWS 1000000.0

#define ROUND_TRIP_COST 25.0
#define FETCHED_ROW_COST 0.03

/* RestrictInfos, by who checks them. */
typedef struct SortedClauses
{
	List *pushed;
	List *local;
	List *reasons;	   /* a String for each local one */
	double whole_keys; /* about how many, if the clauses name whole keys; else -1 */
} SortedClauses;

/* The parts that a tenant or a view fixes, whatever the query says. */
static Bitmapset *
parts_pinned_by_table(const RemoteTable *table)
{
	const RowFilter *filter = table->view_filter;
	Bitmapset *pinned = NULL;

	if (filter)
		pinned = condition_pinned_parts(condition_of_clauses(
			make_ands_implicit(filter->condition), (ClauseScope){FILTER_VARNO, filter->fields}));
	return table->tenant.len > 0 ? bms_add_member(pinned, 0) : pinned;
}

static SortedClauses
sort_clauses(RelOptInfo *rel, List *restrictions)
{
	const RemoteTable *table = ((ScanInfo *) rel->fdw_private)->table;
	SortedClauses sorted = {.whole_keys = -1};
	List *clauses = NIL;
	Bitmapset *pinned;
	Condition *all;
	ListCell *lc;

	foreach(lc, restrictions)
		clauses = lappend(clauses, lfirst_node(RestrictInfo, lc)->clause);
	all = condition_of_clauses(clauses, (ClauseScope){(int) rel->relid, table->fields});
	pinned = bms_join(condition_pinned_parts(all), parts_pinned_by_table(table));
	if (bms_num_members(pinned) == table->layout->key_length)
		sorted.whole_keys = condition_count_values(all);
	foreach(lc, restrictions)
	{
		RestrictInfo *restriction = lfirst(lc);
		const char *reason;

		if (extract_actual_clauses(list_make1(restriction), false) == NIL)
			continue;
		reason = condition_shortfall(list_nth(all->children, foreach_current_index(lc)), pinned);
		if (!pushdown_enabled)
			reason = "phx_fdw.pushdown is off";
		else if (reason == NULL && !restriction_is_securely_promotable(restriction, rel))
			reason = "it may not run before a security policy";

		if (reason == NULL)
			sorted.pushed = lappend(sorted.pushed, restriction);
		else
		{
			sorted.local = lappend(sorted.local, restriction);
			sorted.reasons = lappend(sorted.reasons, makeString(pstrdup(reason)));
		}
	}
	return sorted;
}

void
scan_plan_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	ScanInfo *info = palloc0(sizeof(ScanInfo));
	SortedClauses sorted;

	if (bms_is_member(SelfItemPointerAttributeNumber - FirstLowInvalidHeapAttributeNumber,
					  compat_selected_columns(root, rel)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot use ctid of foreign table \"%s\"", get_rel_name(relid)),
				errdetail("It differs from one scan of a row to the next."),
				errhint("Identify rows by their key."));
	rel->fdw_private = info;
	info->table = remote_table_get(relid, OidIsValid(rel->userid) ? rel->userid : GetUserId());
	sorted = sort_clauses(rel, rel->baserestrictinfo);

	info->by_whole_keys = sorted.whole_keys >= 0;
	rel->tuples = ASSUMED_ROWS;
	info->rows_fetched = clamp_row_est(
		info->by_whole_keys && pushdown_enabled
			? Min(sorted.whole_keys, rel->tuples)
			: rel->tuples * clauselist_selectivity(root, sorted.pushed, 0, JOIN_INNER, NULL));
	rel->rows = clamp_row_est(info->rows_fetched *
							  clauselist_selectivity(root, sorted.local, 0, JOIN_INNER, NULL));
}

void
scan_plan_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	const ScanInfo *info = rel->fdw_private;
	Cost startup = ROUND_TRIP_COST + rel->baserestrictcost.startup;
	Cost total = startup + info->rows_fetched * (FETCHED_ROW_COST + cpu_tuple_cost);

	add_path(rel, compat_foreign_path(root, rel, rel->rows, startup, total, rel->lateral_relids));
}

/* The columns in a set that pull_varattnos made. */
static List *
attributes_of_set(RelOptInfo *rel, Oid relid, const Bitmapset *used)
{
	bool whole_row = bms_is_member(0 - FirstLowInvalidHeapAttributeNumber, used);
	List *attributes = NIL;

	for (AttrNumber attribute = 1; attribute <= rel->max_attr; attribute++)
	{
		/* A dropped column has no type. */
		if (whole_row ? OidIsValid(get_atttype(relid, attribute))
					  : bms_is_member(attribute - FirstLowInvalidHeapAttributeNumber, used))
			attributes = lappend_int(attributes, attribute);
	}
	return attributes;
}

/*
 * Those of the pushed clauses too: the executor may have to check them, and a value that the
 * declared type cannot hold must be an error.
 */
static List *
attributes_to_read(RelOptInfo *rel, Oid relid, List *clauses)
{
	Bitmapset *used = NULL;
	List *attributes;

	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &used);
	pull_varattnos((Node *) clauses, rel->relid, &used);
	attributes = attributes_of_set(rel, relid, used);
	if (bms_is_member(SelfItemPointerAttributeNumber - FirstLowInvalidHeapAttributeNumber, used))
		attributes = lappend_int(attributes, SelfItemPointerAttributeNumber);
	return attributes;
}

ForeignScan *
scan_plan_create(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path,
				 List *target_list, List *scan_clauses, Plan *outer_plan)
{
	SortedClauses sorted = sort_clauses(rel, scan_clauses);
	List *attributes = attributes_to_read(rel, relid, extract_actual_clauses(scan_clauses, false));
	Additions additions = find_additions(root, rel, relid);
	List *seen = additions.added ? attributes_of_set(rel, relid, additions.seen) : attributes;

	return make_foreignscan(target_list, extract_actual_clauses(sorted.local, false), rel->relid,
							NIL, list_make3(attributes, seen, sorted.reasons), NIL,
							extract_actual_clauses(sorted.pushed, false), outer_plan);
}
