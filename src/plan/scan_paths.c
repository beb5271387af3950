/*
 * scan_paths.c
 *		The ways to read one foreign table: by its key or an index's, in order, by parameters, in
 *		parallel, or just its top rows.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "src/base/compat.h"
#include "src/connection/settings.h"
#include "src/plan/cost.h"
#include "src/plan/lookup_path.h"
#include "src/plan/member_join.h"
#include "src/plan/ordering.h"
#include "src/plan/scan_plan.h"
#include "src/pushdown/measure.h"

/* Regions that must wait their turn overlap less. */
#define IN_ORDER_FACTOR 1.02

/* A batched join wins a tie, since more outer rows than expected do it no harm. */
#define RESCAN_FACTOR 1.2

/* A worker must connect and read the layout, which takes about twice as long as starting it. */
#define WORKER_SETUP_FACTOR 2

#define MAX_PARAMETER_SETS 10

static ScanChoice *
make_choice(RelOptInfo *rel, const TableIndex *index, const MemberJoin *join)
{
	ScanChoice *choice = palloc(sizeof(ScanChoice));

	*choice = (ScanChoice){rel, index, .probes = 1, .join = join};
	return choice;
}

static void
add_choice(PlannerInfo *root, ScanChoice *choice, ScanEstimate estimate, List *pathkeys)
{
	Path *path;

	estimate.rows = choice->rel->rows;
	path = choice_path(root, choice, &estimate, pathkeys, choice->rel->lateral_relids);
	add_path(path->parent, path);
}

/* For a path whose rows can reach the LIMIT without all being read first. */
static void
note_limit(PlannerInfo *root, ScanChoice *choice, const ScanEstimate *estimate)
{
	const ScanInfo *info = scan_info_of(choice->rel);

	/* A few whole keys are best asked for at once. */
	if (!pushdown_enabled || (info->by_whole_keys && estimate->fetched <= limit_estimate(root)))
		return;
	choice->spec.limit_terms = limit_terms_of(root);
	choice->spec.limit_is_own = choice->spec.limit_terms != NIL && info->is_alone;
}

static void
add_unordered_path(PlannerInfo *root, RelOptInfo *rel, const TableIndex *index,
				   const MemberJoin *join)
{
	ScanChoice *choice = make_choice(rel, index, join);
	ScanEstimate estimate = estimate_scan(root, choice);

	if (index && !estimate.is_narrowed)
		return;
	if (root->query_pathkeys == NIL)
		note_limit(root, choice, &estimate);
	add_choice(root, choice, estimate, NIL);
}

static void
add_ordered_path(PlannerInfo *root, RelOptInfo *rel, const TableIndex *index,
				 const MemberJoin *join, List *pathkeys)
{
	ScanChoice *choice = make_choice(rel, index, join);
	List *sort = sort_columns_of(rel, pathkeys);
	KeyOrder order = order_of_scan(rel, index, sort);
	bool serves_query;
	ScanEstimate estimate;

	if (order.nsorted == 0)
		return;
	choice->spec.sort = list_truncate(sort, order.nsorted);
	choice->reversed = order.reversed;
	estimate = estimate_scan(root, choice);
	estimate.transfer *= IN_ORDER_FACTOR;
	serves_query =
		root->query_pathkeys != NIL && linitial(root->query_pathkeys) == linitial(pathkeys);

	/*
	 * An order that only a merge join might use must not come free, as it would behind a narrow
	 * filter: add_path would drop the unordered path, and any join would get the regions in turn.
	 */
	if (!serves_query && estimate.regions > 1)
		estimate.search *= IN_ORDER_FACTOR;
	if (root->query_pathkeys == NIL || serves_query)
		note_limit(root, choice, &estimate);

	/* A sort above may need any number of rows. */
	if (order.nsorted < list_length(root->query_pathkeys))
		choice->spec.limit_is_own = false;
	add_choice(root, choice, estimate, list_truncate(list_copy(pathkeys), order.nsorted));
}

static bool
is_the_column(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *class,
			  EquivalenceMember *member, void *column)
{
	const Var *var = column_of_expression(member->em_expr);

	return var && (Index) var->varno == rel->relid && var->varattno == ((Var *) column)->varattno;
}

/* The join clauses that could be checked in this scan. */
static List *
movable_clauses(PlannerInfo *root, RelOptInfo *rel)
{
	List *clauses = NIL;
	ListCell *lc;

	foreach(lc, rel->joininfo)
	{
		if (join_clause_is_movable_to(lfirst(lc), rel))
			clauses = lappend(clauses, lfirst(lc));
	}
	foreach(lc, rel->has_eclass_joins ? scan_info_of(rel)->columns : NIL)
		clauses = list_concat(
			clauses, generate_implied_equalities_for_column(root, rel, is_the_column, lfirst(lc),
															rel->lateral_referencers));
	return clauses;
}

static List *
add_relids(List *sets, Relids relids)
{
	ListCell *lc;

	foreach(lc, sets)
	{
		if (bms_equal(lfirst(lc), relids))
			return sets;
	}
	return list_length(sets) < MAX_PARAMETER_SETS ? lappend(sets, relids) : sets;
}

/* The sets of relations that give values to key parts: each one, and each with those before it. */
static List *
parameter_sets(RelOptInfo *rel, const TableIndex *index, List *clauses)
{
	List *sets = NIL;
	ListCell *lc;

	foreach(lc, clauses)
	{
		const RestrictInfo *restriction = lfirst(lc);
		const Condition *condition =
			condition_of_clauses(list_make1(restriction->clause), scan_scope(rel, index));
		Relids outer = bms_del_member(bms_union(restriction->clause_relids, rel->lateral_relids),
									  (int) rel->relid);
		int earlier = list_length(sets);

		if (bms_is_empty(outer) || condition_obstacle(condition) ||
			condition_reads_cells(condition))
			continue;
		sets = add_relids(sets, outer);
		for (int i = 0; i < earlier; i++)
			sets = add_relids(sets, bms_union(list_nth(sets, i), outer));
	}
	return sets;
}

static void
add_parameterized_paths(PlannerInfo *root, RelOptInfo *rel, const TableIndex *index, List *clauses)
{
	ListCell *lc;

	foreach(lc, parameter_sets(rel, index, clauses))
	{
		ScanChoice *choice = make_choice(rel, index, NULL);
		ParamPathInfo *parameters = get_baserel_parampathinfo(root, rel, lfirst(lc));
		ScanEstimate estimate;

		choice->join_clauses = parameters->ppi_clauses;
		estimate = estimate_scan(root, choice);
		if (!estimate.join_narrows)
			continue;
		estimate.startup *= RESCAN_FACTOR;
		estimate.rows = parameters->ppi_rows = Min(parameters->ppi_rows, estimate.rows);
		add_path(rel, choice_path(root, choice, &estimate, NIL, lfirst(lc)));
	}
}

/* The path has too few rows for any use but under the query's own sort and LIMIT. */
static void
add_top_rows_path(PlannerInfo *root, RelOptInfo *rel)
{
	const ScanInfo *info = scan_info_of(rel);
	const Query *query = root->parse;
	ScanChoice *choice = make_choice(rel, NULL, NULL);
	ScanEstimate estimate;

	if (!info->is_alone || query->limitCount == NULL ||
		query->limitOption == LIMIT_OPTION_WITH_TIES || query->rowMarks != NIL ||
		query->commandType != CMD_SELECT || root->sort_pathkeys == NIL ||
		limit_estimate(root) <= 0 || limit_estimate(root) > MAX_TOP_ROWS)
		return;
	choice->spec = (ScanSpec){.goal = GOAL_TOP_ROWS,
							  .sort = sort_columns_of(rel, root->sort_pathkeys),
							  .limit_terms = limit_terms_of(root),
							  .limit_is_own = true};
	if (choice->spec.limit_terms == NIL ||
		list_length(choice->spec.sort) < list_length(root->sort_pathkeys) ||
		order_of_scan(rel, NULL, choice->spec.sort).nsorted > 0 ||
		!server_can_sort(info->table->layout, info->table->fields, choice->spec.sort) ||
		!servers_can_decide(rel))
		return;
	estimate = estimate_scan(root, choice);
	estimate = estimate_summary(estimate, limit_estimate(root) * estimate.regions);
	if (root->limit_tuples < 0)
		estimate.rows = rel->rows; /* the limit may turn out to be anything */
	add_path(rel, choice_path(root, choice, &estimate, NIL, NULL));
}

static void
add_parallel_path(PlannerInfo *root, RelOptInfo *rel, const MemberJoin *join)
{
	const ScanInfo *info = scan_info_of(rel);
	ScanChoice *choice = make_choice(rel, NULL, join);
	ScanEstimate estimate = estimate_scan(root, choice);
	int workers =
		compute_parallel_worker(rel, rel->pages * Min(estimate.fetched / Max(rel->tuples, 1), 1),
								-1, max_parallel_workers_per_gather);
	double processes;
	Path *path;

	workers = Min(workers, Min(info->statistics->nchunks, info->table->max_requests) - 1);
	if (workers <= 0)
		return;

	/* The leader helps less with each worker that it must serve. */
	processes = workers + (parallel_leader_participation ? Max(1 - 0.3 * workers, 0) : 0);
	estimate.startup += WORKER_SETUP_FACTOR * parallel_setup_cost;
	estimate.transfer /= processes;
	estimate.local /= processes;
	estimate.rows = clamp_row_est(rel->rows / processes);
	path = choice_path(root, choice, &estimate, NIL, NULL);
	path->parallel_aware = path->parallel_safe = true;
	path->parallel_workers = workers;
	add_partial_path(path->parent, path);
}

void
scan_plan_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	const ScanInfo *info = scan_info_of(rel);
	List *clauses = pushdown_enabled ? movable_clauses(root, rel) : NIL;
	ListCell *lc;

	foreach(lc, lcons(NULL, list_copy(info->indexes)))
	{
		const TableIndex *index = lfirst(lc);

		add_unordered_path(root, rel, index, NULL);
		if (!pushdown_enabled)
			return;
		add_ordered_path(root, rel, index, NULL, root->query_pathkeys);
		add_ordered_path(root, rel, index, NULL, pathkeys_for_merging(root, rel, index));
		add_parameterized_paths(root, rel, index, clauses);
	}
	if (!bms_is_empty(rel->lateral_relids))
		return;
	add_top_rows_path(root, rel);
	if (info->table->colocated && info->indexes != NIL)
		add_lookup_path(root, rel);
	if (rel->consider_parallel && info->statistics)
		add_parallel_path(root, rel, NULL);
}

/* A join of a group's members can be read in any way that its first member's table can. */
void
scan_plan_join_paths(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *outer, RelOptInfo *inner,
					 JoinType type, JoinPathExtraData *extra)
{
	ListCell *lc;

	foreach(lc, member_joins_add(root, rel, outer, inner, type, extra->restrictlist))
	{
		const MemberJoin *join = lfirst(lc);
		RelOptInfo *first = linitial(join->members);

		add_unordered_path(root, first, NULL, join);
		add_ordered_path(root, first, NULL, join, root->query_pathkeys);
		if (rel->consider_parallel && scan_info_of(first)->statistics)
			add_parallel_path(root, first, join);
	}
}
