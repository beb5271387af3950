/*
 * aggregate_plan.c
 *		Paths that leave aggregates, GROUP BY and DISTINCT to the region servers.
 *
 * The scan's tuple has all the table's columns in their own places, and then the aggregates.  The
 * executor can thus read plain rows into it, and check their clauses, when it must.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "src/base/compat.h"
#include "src/connection/settings.h"
#include "src/plan/aggregate_plan.h"
#include "src/plan/cost.h"
#include "src/pushdown/measure.h"
#include "src/pushdown/member_plan.h"

/* A tuple of parts has two columns for each, and PostgreSQL's may have 1,664. */
#define MAX_AGGREGATES 500

typedef struct Grouping
{
	RelOptInfo *rel;
	List *columns; /* of SortColumn: the groups', and then that of DISTINCT aggregates */
	List *expressions;
	int ngroup_columns;
	List *calls;
} Grouping;

static bool
add_column(Grouping *grouping, const SortGroupClause *clause, Expr *expression)
{
	const Var *var = column_of_expression(expression);
	SortColumn *column = palloc0(sizeof(SortColumn));

	if (var == NULL || !OidIsValid(clause->sortop))
		return false;
	*column = (SortColumn){var->varattno, clause->sortop, exprCollation((Node *) expression)};
	grouping->columns = lappend(grouping->columns, column);
	grouping->expressions = lappend(grouping->expressions, expression);
	return true;
}

static bool
is_group_column(const Grouping *grouping, const Var *var)
{
	for (int i = 0; i < grouping->ngroup_columns; i++)
	{
		if (((const SortColumn *) list_nth(grouping->columns, i))->attribute == var->varattno)
			return true;
	}
	return false;
}

/* The servers group by the argument of DISTINCT aggregates as well, so all must have the same. */
static bool
add_call(Grouping *grouping, Aggref *call)
{
	const RemoteTable *table = scan_info_of(grouping->rel)->table;
	const Measure *measure = measure_of_call(call);
	Expr *argument;

	if (measure == NULL ||
		(table->layout->root ? !measure_counts_rows(measure)
							 : !server_can_measure(table->layout, table->fields, measure)))
		return false;
	grouping->calls = list_append_unique(grouping->calls, call);
	if (!measure->distinct)
		return true;
	argument = linitial_node(TargetEntry, call->args)->expr;
	if (list_length(grouping->columns) > grouping->ngroup_columns)
		return equal(argument, llast(grouping->expressions));
	return add_column(grouping, linitial(call->aggdistinct), argument);
}

/* Whether these expressions can be worked out from the groups' columns and aggregates. */
static bool
add_outputs(Grouping *grouping, List *expressions)
{
	ListCell *lc;

	foreach(lc, pull_var_clause((Node *) expressions, PVC_INCLUDE_AGGREGATES |
														  PVC_INCLUDE_PLACEHOLDERS |
														  PVC_RECURSE_WINDOWFUNCS))
	{
		Node *node = lfirst(lc);

		if (IsA(node, Aggref) ? !add_call(grouping, (Aggref *) node)
							  : !IsA(node, Var) || !is_group_column(grouping, (Var *) node))
			return false;
	}
	return list_length(grouping->calls) <= MAX_AGGREGATES;
}

/*
 * A group by the key's first parts lies in one region of each salt bucket; any other in them all.
 */
static double
count_summaries(PlannerInfo *root, const Grouping *grouping, const ScanEstimate *scan)
{
	const RemoteTable *table = scan_info_of(grouping->rel)->table;
	double groups = estimate_num_groups(root, grouping->expressions, scan->rows, NULL, NULL);
	ListCell *lc;

	foreach(lc, grouping->columns)
	{
		const Field *field =
			list_nth(table->fields, ((const SortColumn *) lfirst(lc))->attribute - 1);

		if (field->column->key_position == 0)
			return groups * Max(table->layout->salt_buckets, 1) + scan->regions;
	}
	return groups * scan->regions;
}

static void
add_grouped_path(PlannerInfo *root, const Grouping *grouping, RelOptInfo *output,
				 PathTarget *target, List *having)
{
	ScanChoice *choice = palloc(sizeof(ScanChoice));
	ScanEstimate estimate;
	QualCost quals;
	double groups;
	Path *path;

	*choice = (ScanChoice){grouping->rel, .probes = 1,
						   .scan_columns = target_list_of(
							   list_concat(whole_tuple_columns(grouping->rel), grouping->calls)),
						   .having = having,
						   .spec = {.goal = GOAL_GROUPS,
									.sort = grouping->columns,
									.ngroup_columns = grouping->ngroup_columns}};
	estimate = estimate_scan(root, choice);
	groups = estimate_num_groups(
		root, list_truncate(list_copy(grouping->expressions), grouping->ngroup_columns),
		estimate.rows, NULL, NULL);
	estimate = scan_info_of(grouping->rel)->table->layout->root
				   ? estimate_counting(estimate)
				   : estimate_summary(estimate, count_summaries(root, grouping, &estimate));

	/* A filter on cells means asking the master about a TTL, which a few rows do not repay. */
	if (estimate.pinned_parts > 0 &&
		condition_reads_cells(
			sort_clauses(grouping->rel, NULL, grouping->rel->baserestrictinfo).all))
		estimate.startup += ROUND_TRIP_COST;
	cost_qual_eval(&quals, having, root);

	path = choice_path(root, choice, &estimate, NIL, NULL);
	path->parent = output;
	path->pathtarget = target;
	path->rows = clamp_row_est(groups * clauselist_selectivity(root, having, 0, JOIN_INNER, NULL));
	path->startup_cost = path->total_cost + quals.startup + target->cost.startup;
	path->total_cost =
		path->startup_cost + groups * quals.per_tuple + path->rows * target->cost.per_tuple;
	add_path(output, path);
}

/* A child is counted by its parents' counters, and Phoenix's tables by their coprocessors. */
static bool
can_leave_to_hbase(const Grouping *grouping)
{
	RelOptInfo *rel = grouping->rel;
	const ScanInfo *info = scan_info_of(rel);
	const Layout *layout = info->table->layout;

	if (layout->root)
		return pushdown_enabled && sort_clauses(rel, NULL, rel->baserestrictinfo).local == NIL &&
			   counters_have_fields(layout, info->table->fields, info->attributes);
	return server_can_group(layout, info->table->fields, grouping->columns) &&
		   servers_can_decide(rel);
}

void
aggregate_plan_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
					 RelOptInfo *output, void *extra)
{
	const Query *query = root->parse;
	const ScanInfo *info = scan_info_of(input);
	bool is_distinct = stage == UPPERREL_DISTINCT;
	Grouping grouping = {input};
	PathTarget *target;
	List *having;
	ListCell *lc;

	if ((stage != UPPERREL_GROUP_AGG && !is_distinct) || info == NULL ||
		input->reloptkind != RELOPT_BASEREL || IS_DUMMY_REL(input) || query->groupingSets ||
		query->hasDistinctOn || (is_distinct && query->hasTargetSRFs) ||
		!bms_is_empty(input->lateral_relids))
		return;
	target = is_distinct ? input->cheapest_total_path->pathtarget : output->reltarget;
	having = is_distinct ? NIL : (List *) ((GroupPathExtraData *) extra)->havingQual;

	foreach(lc, is_distinct ? query->distinctClause : query->groupClause)
	{
		if (!add_column(&grouping, lfirst(lc),
						(Expr *) get_sortgroupclause_expr(lfirst(lc), root->processed_tlist)))
			return;
	}
	grouping.ngroup_columns = list_length(grouping.columns);
	if (add_outputs(&grouping, list_concat_copy(target->exprs, having)) &&
		(grouping.columns != NIL || grouping.calls != NIL) && can_leave_to_hbase(&grouping))
		add_grouped_path(root, &grouping, output, target, having);
}
