/*
 * cost.c
 *		How many rows a way of reading touches, and what that costs.
 *
 * The costs keep the proportions that "make bench" shows.  They are low beside PostgreSQL's own, so
 * that a scan which mostly waits does not set off JIT compilation.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/selfuncs.h"

#include "src/base/compat.h"
#include "src/catalog/traits.h"
#include "src/connection/settings.h"
#include "src/plan/cost.h"
#include "src/pushdown/key_plan.h"

#define EXAMINE_COST 0.06 /* for each row */
#define SEND_COST 0.015
#define DECODE_COST 0.01
#define REVERSE_COST 0.5
#define SEEK_COST 0.8 /* for each range */
#define NEAR_SEEK_COST 0.15

#define FETCH_COST (SEEK_COST + EXAMINE_COST + SEND_COST)

/* Going backwards through a block or two costs less than a sort would take to start. */
#define FREELY_REVERSED_ROWS 2000

/* A summary takes longer to make than a row, but the servers skip what they need not send. */
#define SUMMARY_COST_FACTOR 3
#define SUMMARIZING_SEARCH_FACTOR 0.9

#define ASSUMED_CELLS_PER_ROW 10
#define ASSUMED_CHILDREN_PER_PARENT 5

/* Most of a server's work is for each HBase row, which a join of members reads only once. */
#define RIDER_EXAMINE_FACTOR 0.5
#define LOOKUP_BYTES_PER_ROW 120

/* A plan may outlive the smallness of its table, and nothing tells it when. */
#define LEAST_ROWS_OF_FULL_SCAN 10000.0

static bool
is_inequality(const RestrictInfo *restriction)
{
	RegProcedure estimator = is_opclause(restriction->clause)
								 ? get_oprrest(((OpExpr *) restriction->clause)->opno)
								 : InvalidOid;

	return estimator == F_SCALARLTSEL || estimator == F_SCALARLESEL || estimator == F_SCALARGTSEL ||
		   estimator == F_SCALARGESEL;
}

/*
 * Given a count of values but no histogram, PostgreSQL takes two bounds to leave nothing between.
 */
static double
selectivity_of(PlannerInfo *root, RelOptInfo *rel, List *restrictions)
{
	List *bounds = NIL;
	List *others = NIL;
	ListCell *lc;

	foreach(lc, restrictions)
	{
		if (is_inequality(lfirst(lc)) && !scan_info_of(rel)->is_analyzed)
			bounds = lappend(bounds, lfirst(lc));
		else
			others = lappend(others, lfirst(lc));
	}
	return clauselist_selectivity(root, others, (int) rel->relid, JOIN_INNER, NULL) *
		   Max(clauselist_selectivity(root, bounds, (int) rel->relid, JOIN_INNER, NULL),
			   DEFAULT_RANGE_INEQ_SEL);
}

/* Each set of values finds its own rows, until they have found all. */
static double
selectivity_with_probes(PlannerInfo *root, const ScanChoice *choice, List *restrictions)
{
	List *own = list_difference_ptr(restrictions, choice->join_clauses);
	double by_own = selectivity_of(root, choice->rel, own);

	if (list_length(own) == list_length(restrictions))
		return by_own;
	return Min(by_own, choice->probes * selectivity_of(root, choice->rel, restrictions));
}

static double
distinct_values_of(const ScanInfo *info, const LayoutColumn *part)
{
	const Layout *layout = info->table->layout;
	double count =
		info->statistics
			? info->statistics
				  ->distinct_values[(part->source ? part->source : part) - layout->columns]
			: 0;

	return count > 0 ? count : DEFAULT_NUM_DISTINCT;
}

/* The rows of a view or a tenant are among those of others. */
static double
share_of_table(const ScanInfo *info, const Layout *layout)
{
	Bitmapset *pinned = parts_pinned_by_table(info->table, layout);
	double share = 1;

	for (int i = 0; bms_is_member(i, pinned); i++)
		share /= distinct_values_of(info, layout->key[i]);
	return share;
}

/* For ScanInfo.  Histograms, where ANALYZE has made them, know better. */
double
estimate_share_in_ranges(RelOptInfo *rel)
{
	const ScanInfo *info = scan_info_of(rel);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw estimate", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	SortedClauses sorted =
		sort_clauses(rel, NULL, sort_clauses(rel, NULL, rel->baserestrictinfo).by_ranges);
	KeyAlgebra algebra = key_algebra_start();
	double share = -1;

	if (info->statistics && !info->is_analyzed && sorted.pinned_parts == 0 &&
		sorted.by_ranges != NIL && condition_is_constant(sorted.all))
		share = statistics_share(
			info->statistics,
			&key_plan_create(info->table->layout, condition_evaluate(sorted.all, NULL, &algebra))
				 ->ranges,
			DEFAULT_RANGE_INEQ_SEL);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return share;
}

/* The rows in the key ranges. */
static double
rows_in_ranges(PlannerInfo *root, const ScanChoice *choice, const SortedClauses *sorted,
			   double nranges)
{
	RelOptInfo *rel = choice->rel;
	const ScanInfo *info = scan_info_of(rel);
	const Layout *layout = scan_layout(rel, choice->index);
	double share;

	if (layout->root && info->statistics == NULL &&
		sorted->pinned_parts >= layout->root->key_length &&
		sorted->pinned_parts < layout->key_length)
		return nranges * ASSUMED_CHILDREN_PER_PARENT;
	if (sorted->pinned_parts == layout->key_length && pushdown_enabled)
		return Min(nranges * (layout->by_cell ? ASSUMED_CELLS_PER_ROW : 1), Max(rel->tuples, 1));
	share = selectivity_with_probes(root, choice, sorted->by_ranges);
	if (choice->index == NULL && sorted->pinned_parts == 0 && info->share_in_ranges >= 0)
		share = choice->join_clauses ? Min(share, info->share_in_ranges) : info->share_in_ranges;

	/* ANALYZE counts only the table's own rows. */
	return share * rel->tuples * (info->is_analyzed ? 1 : share_of_table(info, layout));
}

/* Ranges that are close together share the blocks that must be read for them. */
static Cost
search_cost(double nranges, double examined, double table_rows)
{
	Cost far_apart = nranges * SEEK_COST + examined * EXAMINE_COST;

	return Min(far_apart, nranges * NEAR_SEEK_COST + Max(table_rows, examined) * EXAMINE_COST);
}

/* A skip scan seeks twice for each value of the open parts, and reads only what it finds. */
static Cost
skipping_cost(const ScanInfo *info, const SortedClauses *sorted, double examined, double fetched)
{
	const Layout *layout = info->table->layout;
	int limited = bms_next_member(condition_pinned_parts(sorted->all), sorted->pinned_parts);
	double groups = Max(layout->salt_buckets, 1);

	for (int i = sorted->pinned_parts; i < limited; i++)
		groups *= distinct_values_of(info, layout->key[i]);
	return limited < 0 ? examined * EXAMINE_COST : 2 * groups * SEEK_COST + fetched * EXAMINE_COST;
}

/* Those that the servers test in the entries of a co-located index. */
static List *
clauses_on_later_parts(const ScanChoice *choice, List *restrictions)
{
	List *tested = NIL;
	ListCell *lc;

	foreach(lc, choice->index && choice->index->colocated && pushdown_enabled ? restrictions : NIL)
	{
		const Condition *condition =
			condition_of_clauses(list_make1(lfirst_node(RestrictInfo, lc)->clause),
								 scan_scope(choice->rel, choice->index));

		if (!condition_obstacle(condition) && !condition_reads_cells(condition))
			tested = lappend(tested, lfirst(lc));
	}
	return tested;
}

/* Reading the entries that the clauses narrow an index to.  With none, the table's key is free. */
LookupChoice
estimate_lookup(PlannerInfo *root, RelOptInfo *rel, const TableIndex *index, List *restrictions)
{
	SortedClauses sorted = sort_clauses(rel, index, restrictions);
	LookupChoice lookup = {NULL, list_make1((void *) index), sorted.by_ranges,
						   selectivity_of(root, rel, sorted.by_ranges)};
	double entries = lookup.share * rel->tuples;
	double lanes = index ? list_length(index->colocated->anchors) : 0;

	if (index)
		lookup.cost = ROUND_TRIP_COST * lanes / scan_info_of(rel)->table->max_requests +
					  entries * (SEND_COST + DECODE_COST) +
					  search_cost(lanes * condition_count_values(sorted.all, sorted.pinned_parts),
								  entries, rel->tuples);
	if (entries * LOOKUP_BYTES_PER_ROW > work_mem * 1024.0 && index)
		lookup.cost += disable_cost;
	return lookup;
}

/* A scan of the table that reads only what all the LookupChoices find. */
ScanEstimate
estimate_with_lookups(const RelOptInfo *rel, ScanEstimate scan, List *lookups)
{
	double rows = rel->tuples;
	ListCell *lc;

	scan.startup += ROUND_TRIP_COST;
	foreach(lc, lookups)
	{
		scan.startup += ((const LookupChoice *) lfirst(lc))->cost;
		rows *= ((const LookupChoice *) lfirst(lc))->share;
	}
	scan.search = clamp_row_est(rows) * FETCH_COST;
	scan.is_narrowed = true;
	return scan;
}

/* From the scan of a join's first member to the whole join.  No server filters its rows. */
static void
add_riders(PlannerInfo *root, const ScanChoice *choice, double examined, ScanEstimate *estimate)
{
	const MemberJoin *join = choice->join;
	const ScanInfo *own = scan_info_of(choice->rel);
	ListCell *lc;

	estimate->transfer = examined * SEND_COST;
	for_each_from(lc, join->members, 1)
	{
		const RelOptInfo *rider = lfirst(lc);
		const RiderSpec *spec = list_nth(join->riders, foreach_current_index(lc) - 1);
		bool knows_sizes = own->statistics && scan_info_of(rider)->statistics;
		double rows = examined * (knows_sizes ? rider->tuples / Max(choice->rel->tuples, 1) : 1);
		QualCost quals;

		cost_qual_eval(&quals, list_concat_copy(spec->own_clauses, spec->join_clauses), root);
		estimate->search += rows * EXAMINE_COST * RIDER_EXAMINE_FACTOR;
		estimate->transfer += rows * SEND_COST;
		estimate->local += rows * (DECODE_COST + quals.per_tuple) * estimate->rows / examined;
	}
}

ScanEstimate
estimate_scan(PlannerInfo *root, const ScanChoice *choice)
{
	RelOptInfo *rel = choice->rel;
	const ScanInfo *info = scan_info_of(rel);
	const Layout *layout = scan_layout(rel, choice->index);
	SortedClauses sorted = sort_clauses(
		rel, choice->index, list_concat_copy(rel->baserestrictinfo, choice->join_clauses));
	double nregions = info->statistics ? info->statistics->nregions : 1;
	double table_rows = Max(rel->tuples, LEAST_ROWS_OF_FULL_SCAN);
	ScanEstimate estimate = {.pinned_parts = sorted.pinned_parts};
	double nranges = condition_count_values(sorted.all, sorted.pinned_parts);
	double lanes =
		sorted.pinned_parts < layout_root(layout)->key_length ? Max(layout->salt_buckets, 1) : 1;
	List *by_pattern = clauses_on_later_parts(choice, sorted.local);
	double examined;
	QualCost quals;

	estimate.is_narrowed = pushdown_enabled && (sorted.pinned_parts > 0 || sorted.by_ranges != NIL);
	estimate.join_narrows =
		list_length(list_difference_ptr(sorted.by_ranges, choice->join_clauses)) <
		list_length(sorted.by_ranges);
	if (estimate.join_narrows)
		nranges *= choice->probes;
	if (choice->index && choice->index->is_local)
		lanes = nregions;
	if (choice->index && choice->index->colocated)
		lanes = list_length(choice->index->colocated->anchors);
	estimate.lanes = lanes;
	examined = clamp_row_est(rows_in_ranges(root, choice, &sorted, nranges));
	estimate.fetched =
		clamp_row_est(examined * selectivity_with_probes(
									 root, choice, list_concat_copy(sorted.by_filter, by_pattern)));
	estimate.rows = clamp_row_est(
		estimate.fetched *
		selectivity_with_probes(root, choice, list_difference_ptr(sorted.local, by_pattern)));
	estimate.regions =
		Max(lanes, Min(nregions, Max(nranges, ceil(nregions * examined / Max(rel->tuples, 1)))));

	estimate.startup = ROUND_TRIP_COST * ceil(lanes / info->table->max_requests);
	estimate.search = estimate.is_narrowed ? search_cost(nranges * lanes, examined, table_rows)
										   : table_rows * EXAMINE_COST;
	if (choice->index == NULL && !choice->reversed && sorted.by_filter != NIL && !layout->is_plain)
		estimate.search =
			Min(estimate.search, skipping_cost(info, &sorted, table_rows, estimate.fetched));
	if (choice->reversed && info->statistics)
		estimate.search += Max(examined - FREELY_REVERSED_ROWS, 0) * REVERSE_COST;
	estimate.transfer = estimate.fetched * SEND_COST;
	if (choice->index && !scan_is_covered(rel, choice->index))
	{
		estimate.startup += ROUND_TRIP_COST;
		estimate.transfer += estimate.fetched * FETCH_COST;
	}

	if (choice->index && !table_index_serves(info->table, choice->index,
											 part_facts_of_condition(sorted.all).not_null))
		estimate.startup += disable_cost;

	cost_qual_eval(&quals, sorted.local, root);
	estimate.startup += quals.startup;
	estimate.local = estimate.fetched * (DECODE_COST + cpu_tuple_cost + quals.per_tuple) +
					 estimate.rows * rel->reltarget->cost.per_tuple;
	if (choice->join)
		add_riders(root, choice, examined, &estimate);
	return estimate;
}

/* The same scan of a child, if it reads its parents' counters. */
ScanEstimate
estimate_counting(ScanEstimate scan)
{
	scan.search /= ASSUMED_CHILDREN_PER_PARENT;
	scan.transfer /= ASSUMED_CHILDREN_PER_PARENT;
	scan.local /= ASSUMED_CHILDREN_PER_PARENT;
	return scan;
}

/* The same scan, if the servers send this many summaries in place of its rows. */
ScanEstimate
estimate_summary(ScanEstimate scan, double summaries)
{
	double share = Min(summaries, scan.fetched) / scan.fetched;
	double dear =
		Max(share * scan.fetched - LEAST_ROWS_OF_FULL_SCAN, 0) * SUMMARY_COST_FACTOR / scan.fetched;

	scan.search *= SUMMARIZING_SEARCH_FACTOR;
	scan.transfer *= share + dear;
	scan.local *= share + dear;
	scan.rows = scan.fetched = clamp_row_est(share * scan.fetched);
	return scan;
}

/* The choice must last as long as the path.  The estimate's rows are those of its own table. */
Path *
choice_path(PlannerInfo *root, ScanChoice *choice, const ScanEstimate *estimate, List *pathkeys,
			Relids required_outer)
{
	bool is_refused =
		!full_scans_allowed && !estimate->is_narrowed && !scan_spec_is_limited(&choice->spec);

	/* Reading a whole index is allowed, but must not become the way around the refusal. */
	Cost penalty = is_refused ? disable_cost * (choice->index ? 2 : 1) : 0;
	Path *path = compat_foreign_path(root, choice->rel, estimate->rows, penalty + estimate->startup,
									 penalty + estimate_total(estimate), pathkeys, required_outer,
									 list_make1(choice));

	path->parallel_safe = false;
	if (choice->join)
	{
		path->parent = choice->join->rel;
		path->pathtarget = path->parent->reltarget;
		path->rows = clamp_row_est(path->rows * path->parent->rows / Max(choice->rel->rows, 1));
		path->total_cost += path->rows * (cpu_tuple_cost + path->pathtarget->cost.per_tuple);
	}
	return path;
}
