/*
 * join_plan.c
 *		The planner's side of the batched key join.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "src/base/compat.h"
#include "src/connection/settings.h"
#include "src/plan/cost.h"
#include "src/plan/join_columns.h"
#include "src/plan/join_plan.h"
#include "src/plan/member_join.h"
#include "src/plan/ordering.h"
#include "src/scan/batch_join.h"

/* The ranges of one batch must fit a scan's allowance, and its values a filter's. */
#define MAX_BATCH_RANGES 50000
#define MAX_FILTER_VALUES 10000
#define OUTER_ROW_OVERHEAD 100

/* Every join works out its outer keys.  PostgreSQL charges a hash join this share of that. */
#define OUTER_KEY_FACTOR 0.5

/* The one item in a path's custom_private. */
typedef struct JoinChoice
{
	JoinType type;
	List *restrictions;
	List *output; /* the join's own columns */

	/* For each equality that the foreign scan can use. */
	List *equalities; /* of RestrictInfo, with a Param for the outer side */
	List *batch_clauses;
	List *outer_keys;
	List *inner_keys;
	List *outer_hashes;
	List *inner_hashes;
	List *collations;

	int first_batch_rows;
	int max_batch_rows;
	bool keys_narrow;
} JoinChoice;

static set_join_pathlist_hook_type next_join_hook = NULL;

static Plan *
create_join_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target_list,
				 List *clauses, List *plans)
{
	const JoinChoice *choice = linitial(path->custom_private);
	CustomScan *plan = makeNode(CustomScan);
	JoinColumns columns = {choice->output};
	List *join_quals = extract_actual_clauses(choice->restrictions, false);
	List *other_quals = NIL;
	ListCell *lc;

	if (IS_OUTER_JOIN(choice->type))
		extract_actual_join_clauses(choice->restrictions, rel->relids, &join_quals, &other_quals);
	foreach(lc, list_concat_copy(((Plan *) linitial(plans))->targetlist,
								 ((Plan *) lsecond(plans))->targetlist))
		columns.inputs = lappend(columns.inputs, lfirst_node(TargetEntry, lc)->expr);
	foreach(lc, columns.inputs)
		plan->custom_scan_tlist =
			lappend(plan->custom_scan_tlist,
					makeTargetEntry((Expr *) spelled_as_output(lfirst(lc), &columns),
									(AttrNumber) (foreach_current_index(lc) + 1), NULL, false));

	plan->scan.plan.targetlist = (List *) spelled_as_output((Node *) target_list, &columns);
	plan->scan.plan.qual = (List *) spelled_as_output((Node *) other_quals, &columns);
	plan->custom_exprs = (List *) spelled_as_output(
		(Node *) list_make3(choice->outer_keys, choice->inner_keys, join_quals), &columns);
	plan->custom_private =
		list_make4(list_make4_int(choice->type, choice->first_batch_rows, choice->max_batch_rows,
								  choice->keys_narrow),
				   choice->outer_hashes, choice->inner_hashes, choice->collations);
	plan->custom_plans = plans;
	plan->flags = path->flags;
	plan->methods = &batch_join_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods join_path_methods = {BATCH_JOIN_NAME, create_join_plan};

/*
 * For estimates.  The join works out the outer side, and the scan gets only its values: a subquery
 * there neither keeps the scan from using them, nor runs for each row that it reads.
 */
static RestrictInfo *
as_scan_sees(RestrictInfo *equality, int outer_side)
{
	RestrictInfo *seen = copyObject(equality);
	ListCell *outer_key = list_nth_cell(castNode(OpExpr, seen->clause)->args, outer_side);
	Param *value = makeNode(Param);

	value->paramkind = PARAM_EXEC;
	value->paramtype = exprType(lfirst(outer_key));
	value->paramtypmod = exprTypmod(lfirst(outer_key));
	value->paramcollid = exprCollation(lfirst(outer_key));
	lfirst(outer_key) = value;
	seen->eval_cost.startup = -1; /* not yet known */
	return seen;
}

static void
try_equality(JoinChoice *choice, RestrictInfo *restriction, const RelOptInfo *outer,
			 const RelOptInfo *inner)
{
	bool inner_is_left = bms_is_subset(restriction->left_relids, inner->relids);
	OpExpr *clause = (OpExpr *) copyObject(restriction->clause);
	ListCell *outer_side = list_nth_cell(clause->args, inner_is_left);
	Node *outer_key = lfirst(outer_side);
	RegProcedure hashes[2];

	if (!bms_is_subset(inner_is_left ? restriction->right_relids : restriction->left_relids,
					   outer->relids) ||
		!bms_is_subset(inner_is_left ? restriction->left_relids : restriction->right_relids,
					   inner->relids) ||
		!get_op_hash_functions(clause->opno, &hashes[0], &hashes[1]))
		return;
	lfirst(outer_side) =
		makeNullConst(exprType(outer_key), exprTypmod(outer_key), exprCollation(outer_key));
	if (condition_of_batch(list_make1(clause), scan_scope(inner, NULL), NULL)->children == NIL)
		return;

	choice->equalities = lappend(choice->equalities, as_scan_sees(restriction, inner_is_left));
	choice->batch_clauses = lappend(choice->batch_clauses, clause);
	choice->outer_keys = lappend(choice->outer_keys, outer_key);
	choice->inner_keys = lappend(choice->inner_keys, list_nth(clause->args, !inner_is_left));
	choice->outer_hashes = lappend_oid(choice->outer_hashes, hashes[inner_is_left]);
	choice->inner_hashes = lappend_oid(choice->inner_hashes, hashes[!inner_is_left]);
	choice->collations = lappend_oid(choice->collations, clause->inputcollid);
}

/* False if the join has no equality to batch, or a clause that would need a node of its own. */
static bool
find_equalities(JoinChoice *choice, const RelOptInfo *join, const RelOptInfo *outer,
				const RelOptInfo *inner)
{
	ListCell *lc;

	foreach(lc, choice->restrictions)
	{
		RestrictInfo *restriction = lfirst(lc);

		if (restriction->pseudoconstant)
			return false;
		if (restriction->can_join && OidIsValid(restriction->hashjoinoperator) &&
			!(IS_OUTER_JOIN(choice->type) && RINFO_IS_PUSHED_DOWN(restriction, join->relids)))
			try_equality(choice, restriction, outer, inner);
	}
	return choice->equalities != NIL;
}

static void
choose_batch_sizes(PlannerInfo *root, JoinChoice *choice, const ScanChoice *scan)
{
	ScanEstimate one = estimate_scan(root, scan);
	double wanted = limit_estimate(root);

	choice->keys_narrow = one.join_narrows;
	choice->max_batch_rows =
		one.join_narrows ? (int) clamp_row_est(MAX_BATCH_RANGES / one.lanes) : MAX_FILTER_VALUES;

	/* With only a filter, each batch reads the whole table. */
	choice->first_batch_rows = wanted > 0 && one.join_narrows
								   ? (int) Min(wanted, choice->max_batch_rows)
								   : choice->max_batch_rows;
}

/*
 * Beside a costly outer side, add_path sees no difference between a loop and a batch, and keeps the
 * first.  But the loop sends a request for each outer row, and there may be far more than expected.
 */
static void
drop_dearer_loops(PlannerInfo *root, RelOptInfo *join, const RelOptInfo *inner, const Path *batch)
{
	ListCell *lc;

	foreach(lc, join->pathlist)
	{
		const JoinPath *loop = lfirst(lc);

		if (IsA(loop, NestPath) && loop->innerjoinpath->parent == inner &&
			loop->path.param_info == NULL && loop->path.total_cost >= batch->total_cost &&
			limit_estimate(root) <= 0 &&
			(root->query_pathkeys == NIL || loop->path.pathkeys == NIL))
			join->pathlist = foreach_delete_current(join->pathlist, lc);
	}
}

static void
add_join_path(PlannerInfo *root, RelOptInfo *join, Path *outer, ScanChoice inner,
			  JoinChoice template)
{
	JoinChoice *choice = memcpy(palloc(sizeof(JoinChoice)), &template, sizeof(JoinChoice));
	ScanChoice *scan = palloc(sizeof(ScanChoice));
	double distinct = estimate_num_groups(root, choice->outer_keys, outer->rows, NULL, NULL);
	double fitting = (double) batch_join_memory() / (outer->pathtarget->width + OUTER_ROW_OVERHEAD);
	CustomPath *path = makeNode(CustomPath);
	ScanEstimate each;
	Path *inner_path;
	double first_rows;
	double batches;
	QualCost keys;
	QualCost quals;

	*scan =
		(ScanChoice){inner.rel, inner.index,		choice->equalities,
					 1,			.join = inner.join, .spec.batch_clauses = choice->batch_clauses};
	choose_batch_sizes(root, choice, scan);
	batches = ceil(outer->rows / Min(choice->max_batch_rows, Max(fitting, 1)));
	first_rows = Min(choice->first_batch_rows, outer->rows / batches);
	scan->probes = Min(outer->rows / batches, distinct);
	each = estimate_scan(root, scan);
	if (!each.join_narrows && (inner.index || inner.join || batches > 1))
		return;
	cost_qual_eval(&keys, choice->outer_keys, root);
	cost_qual_eval(&quals, choice->restrictions, root);

	inner_path = choice_path(root, scan, &each, NIL, NULL);
	path->path.pathtype = T_CustomScan;
	path->path.parent = join;
	path->path.pathtarget = join->reltarget;
	path->path.rows = join->rows;
	path->path.startup_cost = outer->startup_cost + inner_path->startup_cost + quals.startup +
							  (outer->total_cost - outer->startup_cost) * first_rows / outer->rows;
	path->path.total_cost =
		outer->total_cost + batches * inner_path->total_cost + quals.startup +
		outer->rows * (cpu_tuple_cost + list_length(choice->outer_keys) * cpu_operator_cost +
					   keys.per_tuple * OUTER_KEY_FACTOR) +
		join->rows * (cpu_tuple_cost + quals.per_tuple + join->reltarget->cost.per_tuple);
	compat_inherit_disabling(&path->path, outer);
	path->flags = root->placeholder_list == NIL ? CUSTOMPATH_SUPPORT_PROJECTION : 0;
	path->custom_paths = list_make2(outer, inner_path);
	path->custom_private = list_make1(choice);
	path->methods = &join_path_methods;
	drop_dearer_loops(root, join, inner_path->parent, &path->path);
	add_path(join, &path->path);
}

/* The row identity of an inherited target has no name that a scan tuple could go by. */
static bool
has_row_identity(const RelOptInfo *rel)
{
	ListCell *lc;

	foreach(lc, rel->reltarget->exprs)
	{
		if (IsA(lfirst(lc), Var) && lfirst_node(Var, lc)->varno == ROWID_VAR)
			return true;
	}
	return false;
}

static List *
outer_paths(PlannerInfo *root, RelOptInfo *outer, JoinType type, SpecialJoinInfo *special)
{
	Path *cheapest = outer->cheapest_total_path;

	if (cheapest->param_info != NULL || has_row_identity(outer))
		return NIL;
	if (type == JOIN_UNIQUE_OUTER)
		return list_make1(create_unique_path(root, outer, cheapest, special));
	if (limit_estimate(root) > 0 && outer->cheapest_startup_path &&
		outer->cheapest_startup_path != cheapest)
		return list_make2(cheapest, outer->cheapest_startup_path);
	return list_make1(cheapest);
}

/* The inner side is a table, or else a join of members with this as its first. */
static void
add_paths_into(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, ScanChoice inner,
			   JoinType type, JoinPathExtraData *extra)
{
	const ScanInfo *info = scan_info_of(inner.rel);
	JoinChoice choice = {type == JOIN_UNIQUE_OUTER ? JOIN_INNER : type, extra->restrictlist,
						 join->reltarget->exprs};
	ListCell *path;
	ListCell *lc;

	if (info == NULL || info->by_whole_keys || !find_equalities(&choice, join, outer, inner.rel))
		return;
	foreach(path, outer_paths(root, outer, type, extra->sjinfo))
	{
		foreach(lc, lcons(NULL, inner.join ? NIL : list_copy(info->indexes)))
		{
			inner.index = lfirst(lc);
			add_join_path(root, join, lfirst(path), inner, choice);
		}
	}
}

static void
add_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
			   JoinType type, JoinPathExtraData *extra)
{
	ListCell *lc;

	if (next_join_hook)
		next_join_hook(root, join, outer, inner, type, extra);
	if (!pushdown_enabled || !batched_joins_enabled ||
		(type != JOIN_INNER && type != JOIN_UNIQUE_OUTER && type != JOIN_LEFT &&
		 type != JOIN_SEMI && type != JOIN_ANTI) ||
		!bms_is_empty(join->lateral_relids) || !bms_is_empty(inner->lateral_relids) ||
		IS_DUMMY_REL(inner))
		return;
	add_paths_into(root, join, outer, (ScanChoice){inner}, type, extra);
	foreach(lc, member_joins_of(inner))
		add_paths_into(
			root, join, outer,
			(ScanChoice){linitial(((MemberJoin *) lfirst(lc))->members), .join = lfirst(lc)}, type,
			extra);
}

void
join_plan_init(void)
{
	RegisterCustomScanMethods(&batch_join_methods);
	next_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = add_join_paths;
}
