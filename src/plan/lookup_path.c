/*
 * lookup_path.c
 *		The path that combines several co-located indexes by AND and OR.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"

#include "src/plan/cost.h"
#include "src/plan/lookup_path.h"

static Cost
cost_alone(const RelOptInfo *rel, const LookupChoice *lookup)
{
	return estimate_with_lookups(rel, (ScanEstimate){0}, list_make1((void *) lookup)).search +
		   lookup->cost;
}

/* The best way to the rows of one arm of an OR.  It uses no clause if there is none. */
static LookupChoice
choose_for_arm(PlannerInfo *root, RelOptInfo *rel, Node *arm, List *others)
{
	List *own = is_andclause(arm) ? ((BoolExpr *) arm)->args : list_make1(arm);
	LookupChoice best = {0};
	ListCell *lc;

	foreach(lc, lcons(NULL, list_copy(scan_info_of(rel)->indexes)))
	{
		LookupChoice lookup = estimate_lookup(root, rel, lfirst(lc), list_concat_copy(own, others));

		if (list_difference_ptr(lookup.used, others) != NIL &&
			(best.used == NIL || cost_alone(rel, &lookup) < cost_alone(rel, &best)))
			best = lookup;
	}
	return best;
}

/* It uses no clause unless each arm has a way, and some need an index. */
static LookupChoice
choose_for_disjunction(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *restriction)
{
	List *others = list_delete_ptr(list_copy(rel->baserestrictinfo), restriction);
	LookupChoice all = {restriction, NIL, list_make1(restriction)};
	ListCell *lc;

	foreach(lc, ((BoolExpr *) restriction->orclause)->args)
	{
		LookupChoice one = choose_for_arm(root, rel, lfirst(lc), others);

		if (one.used == NIL)
			return one;
		all.indexes = list_concat(all.indexes, one.indexes);
		all.used = list_concat(all.used, one.used);
		all.share = Min(all.share + one.share, 1);
		all.cost += one.cost;
	}
	return all.cost > 0 ? all : (LookupChoice){0};
}

static List *
with_candidate(List *candidates, LookupChoice lookup)
{
	return lookup.used
			   ? lappend(candidates, memcpy(palloc(sizeof(lookup)), &lookup, sizeof(lookup)))
			   : candidates;
}

static int
compare_shares(const ListCell *a, const ListCell *b)
{
	double left = ((const LookupChoice *) lfirst(a))->share;
	double right = ((const LookupChoice *) lfirst(b))->share;

	return (left > right) - (left < right);
}

/* The most selective first. */
static List *
list_candidates(PlannerInfo *root, RelOptInfo *rel)
{
	List *candidates = NIL;
	ListCell *lc;

	foreach(lc, scan_info_of(rel)->indexes)
		candidates = with_candidate(candidates,
									estimate_lookup(root, rel, lfirst(lc), rel->baserestrictinfo));
	foreach(lc, rel->baserestrictinfo)
	{
		if (restriction_is_or_clause(lfirst(lc)) && !lfirst_node(RestrictInfo, lc)->pseudoconstant)
			candidates = with_candidate(candidates, choose_for_disjunction(root, rel, lfirst(lc)));
	}
	list_sort(candidates, compare_shares);
	return candidates;
}

/* Takes each candidate that lowers the cost, unless it repeats a clause and so would narrow less.
 */
void
add_lookup_path(PlannerInfo *root, RelOptInfo *rel)
{
	ScanChoice *choice = palloc(sizeof(ScanChoice));
	ScanEstimate table;
	ScanEstimate best;
	List *used = NIL;
	ListCell *lc;

	*choice = (ScanChoice){rel, .probes = 1};
	best = table = estimate_scan(root, choice);
	foreach(lc, list_candidates(root, rel))
	{
		LookupChoice *lookup = lfirst(lc);
		List *lookups = lappend(list_copy(choice->lookups), lookup);
		ScanEstimate estimate = estimate_with_lookups(rel, table, lookups);

		if (list_length(list_difference_ptr(lookup->used, used)) < list_length(lookup->used) ||
			(choice->lookups != NIL && estimate_total(&estimate) >= estimate_total(&best)) ||
			lookup->cost >= disable_cost)
			continue;
		choice->lookups = lookups;
		used = list_concat(used, lookup->used);
		best = estimate;
	}

	/* One index alone is better read as it comes. */
	if (choice->lookups == NIL ||
		(list_length(choice->lookups) == 1 &&
		 ((LookupChoice *) linitial(choice->lookups))->disjunction == NULL))
		return;
	best.rows = rel->rows;
	add_path(rel, choice_path(root, choice, &best, NIL, NULL));
}

/* From LookupChoices.  The clauses are the plan's pushed ones, and then its local ones. */
List *
lookups_for_spec(List *lookups, List *clauses)
{
	List *result = NIL;
	ListCell *item;
	ListCell *lc;

	foreach(item, lookups)
	{
		const LookupChoice *lookup = lfirst(item);
		int position = -1;
		List *names = NIL;

		foreach(lc, lookup->disjunction ? clauses : NIL)
			position =
				lfirst(lc) == lookup->disjunction->clause ? foreach_current_index(lc) : position;
		foreach(lc, lookup->indexes)
			names = lappend(
				names,
				lfirst(lc) ? makeString(pstrdup(((const TableIndex *) lfirst(lc))->name)) : NULL);
		if (position >= 0 || lookup->disjunction == NULL)
			result = lappend(result, lcons(makeInteger(position), names));
	}
	return result;
}
