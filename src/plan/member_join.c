/*
 * member_join.c
 *		Joins of a table group's members that one scan can make.
 *
 * One member is joined at a time.  Its rows must be able to match only rows with the same ancestor,
 * which is so if the query makes all of that ancestor's key equal.  Every clause is still tested.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "foreign/fdwapi.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "src/connection/settings.h"
#include "src/plan/join_columns.h"
#include "src/plan/member_join.h"
#include "src/pushdown/measure.h"
#include "src/scan/foreign_scan.h"

/* A list of MemberJoin, at most one for each first member. */
List *
member_joins_of(const RelOptInfo *rel)
{
	return rel->reloptkind == RELOPT_JOINREL && rel->fdwroutine &&
				   rel->fdwroutine->BeginForeignScan == foreign_scan_begin
			   ? rel->fdw_private
			   : NIL;
}

/* Those that read no column too, since no node above will test them. */
static List *
get_bare_clauses(List *restrictions)
{
	List *clauses = NIL;
	ListCell *lc;

	foreach(lc, restrictions)
		clauses = lappend(clauses, lfirst_node(RestrictInfo, lc)->clause);
	return clauses;
}

static bool
has_only_plain_columns(Node *node)
{
	ListCell *lc;

	foreach(lc, pull_var_clause(node, PVC_INCLUDE_PLACEHOLDERS))
	{
		if (!IsA(lfirst(lc), Var) || lfirst_node(Var, lc)->varattno <= 0)
			return false;
	}
	return true;
}

/* One scan has no place for a security barrier, or for a second try at a locked row. */
static bool
can_share_scan(PlannerInfo *root, const RelOptInfo *rel)
{
	const ScanInfo *info = scan_info_of(rel);

	return info && rel->reloptkind == RELOPT_BASEREL && layout_is_grouped(info->table->layout) &&
		   root->rowMarks == NIL && root->parse->resultRelation != (int) rel->relid &&
		   root->qual_security_level == 0 && bms_is_empty(rel->lateral_relids) &&
		   has_only_plain_columns((Node *) rel->reltarget->exprs) &&
		   has_only_plain_columns((Node *) get_bare_clauses(rel->baserestrictinfo)) &&
		   pending_tables_of(info->table->connection, info->table->layout->hbase_table) == NIL;
}

/* Whether two values of the part are equal only if they have the same bytes. */
static bool
has_one_spelling(const Field *field)
{
	const LayoutColumn *column = field->column;
	Oid type = field->conversion->type;

	if (type_is_text(type))
		return type == BPCHAROID ? column->declared_type == BPCHAROID
								 : type_is_text(column->declared_type);
	if (type_is_integer(type) || type == NUMERICOID)
		return true;
	return type == column->declared_type && field->conversion->typmod == column->declared_typmod &&
		   (type == BOOLOID || type == BYTEAOID || type == UUIDOID || type == DATEOID ||
			type == TIMESTAMPOID || type == TIMESTAMPTZOID);
}

/* The other side, if the clause says that this part of the member's key is equal to it; else NULL.
 */
static Node *
equal_to_part(const RestrictInfo *restriction, const RelOptInfo *rel, int position)
{
	const OpExpr *clause = (const OpExpr *) restriction->clause;

	for (int side = 0; side < 2 && is_opclause(clause) && list_length(clause->args) == 2; side++)
	{
		const Var *var = column_of_expression(list_nth(clause->args, side));
		const Field *field = var && (Index) var->varno == rel->relid
								 ? list_nth(scan_info_of(rel)->table->fields, var->varattno - 1)
								 : NULL;

		if (field && field->column->key_position == position && has_one_spelling(field) &&
			get_op_opfamily_strategy(
				clause->opno,
				lookup_type_cache(field->conversion->type, TYPECACHE_BTREE_OPFAMILY)->btree_opf) ==
				BTEqualStrategyNumber &&
			(!OidIsValid(clause->inputcollid) ||
			 get_collation_isdeterministic(clause->inputcollid)))
			return list_nth(clause->args, 1 - side);
	}
	return NULL;
}

/* PostgreSQL leaves no join clause where it has given both sides the same constant. */
static bool
share_constant(const RelOptInfo *a, const RelOptInfo *b, int position)
{
	ListCell *left;
	ListCell *right;

	foreach(left, a->baserestrictinfo)
	{
		Node *value = equal_to_part(lfirst(left), a, position);

		foreach(right, value && is_pseudo_constant_clause(value) ? b->baserestrictinfo : NIL)
		{
			if (equal(value, equal_to_part(lfirst(right), b, position)))
				return true;
		}
	}
	return false;
}

/* With the member at this place among the others.  A constant says nothing of one that may have no
 * row. */
static bool
part_is_equated(const MemberJoin *others, int place, const RelOptInfo *rider, int position,
				List *restrictions)
{
	const RelOptInfo *partner = list_nth(others->members, place);
	ListCell *lc;

	foreach(lc, restrictions)
	{
		if (equal_to_part(lfirst(lc), rider, position) &&
			equal_to_part(lfirst(lc), partner, position))
			return true;
	}
	return (place == 0 ||
			((const RiderSpec *) list_nth(others->riders, place - 1))->type == JOIN_INNER) &&
		   share_constant(partner, rider, position);
}

/* The root's parts are alike in all members of a joined row, so any of them will do for each. */
static bool
shares_root(const MemberJoin *others, const RelOptInfo *rider, List *restrictions)
{
	for (int i = 0; i < layout_root(scan_layout(rider, NULL))->key_length; i++)
	{
		int place = 0;

		while (place < list_length(others->members) &&
			   !part_is_equated(others, place, rider, i, restrictions))
			place++;
		if (place == list_length(others->members))
			return false;
	}
	return true;
}

/* Finds the nearest ancestor below the root that the rider's rows must share with another member's,
 * if any. */
static void
find_partner(const MemberJoin *others, const RelOptInfo *rider, List *restrictions, RiderSpec *spec)
{
	const Layout *layout = scan_layout(rider, NULL);
	int root_parts = layout_root(layout)->key_length;
	ListCell *lc;

	for (const Layout *ancestor = layout; ancestor->key_length > root_parts;
		 ancestor = ancestor->parent)
	{
		foreach(lc, others->members)
		{
			bool is_shared =
				layout_ancestor(scan_layout(lfirst(lc), NULL), ancestor->member_id) != NULL;

			for (int i = root_parts; i < ancestor->key_length && is_shared; i++)
				is_shared =
					part_is_equated(others, foreach_current_index(lc), rider, i, restrictions);
			if (!is_shared)
				continue;
			spec->partner = foreach_current_index(lc);
			spec->ancestor_id = ancestor->member_id;
			return;
		}
	}
}

/*
 * Under the shared ancestor we try every pair of rows.  That is too many if both sides have several
 * there, and another equality could match them.
 */
static bool
is_better_hashed(const MemberJoin *others, const RelOptInfo *rider, List *restrictions,
				 const RiderSpec *spec)
{
	const Layout *shared = layout_ancestor(scan_layout(rider, NULL), spec->ancestor_id);
	bool has_several = false;
	ListCell *lc;

	foreach(lc, others->members)
		has_several = has_several || scan_layout(lfirst(lc), NULL)->key_length > shared->key_length;
	foreach(lc, has_several && scan_layout(rider, NULL)->key_length > shared->key_length
					? restrictions
					: NIL)
	{
		const RestrictInfo *restriction = lfirst(lc);
		bool is_other = restriction->can_join && restriction->mergeopfamilies != NIL;

		for (int i = 0; i < shared->key_length; i++)
			is_other = is_other && equal_to_part(restriction, rider, i) == NULL;
		if (is_other)
			return true;
	}
	return false;
}

/* NULL if one scan cannot add this member to the others. */
static MemberJoin *
with_rider(RelOptInfo *rel, const MemberJoin *others, RelOptInfo *rider, JoinType type,
		   List *restrictions)
{
	const RemoteTable *table = scan_info_of(rider)->table;
	const RemoteTable *first = scan_info_of(linitial(others->members))->table;
	RiderSpec *spec = palloc(sizeof(RiderSpec));
	MemberJoin *join = palloc(sizeof(MemberJoin));
	List *matching = NIL;
	ListCell *lc;

	*spec = (RiderSpec){table->relid, rider->userid, type,
						.attributes = scan_info_of(rider)->attributes,
						.own_clauses = get_bare_clauses(rider->baserestrictinfo)};
	foreach(lc, others->members)
		spec->first_column += ((const RelOptInfo *) lfirst(lc))->max_attr;
	foreach(lc, restrictions)
	{
		RestrictInfo *restriction = lfirst(lc);

		if (IS_OUTER_JOIN(type) && RINFO_IS_PUSHED_DOWN(restriction, rel->relids))
			spec->later_clauses = lappend(spec->later_clauses, restriction->clause);
		else
			matching = lappend(matching, restriction);
	}
	spec->join_clauses = get_bare_clauses(matching);
	if (table->connection != first->connection ||
		strcmp(table->layout->hbase_table, first->layout->hbase_table) != 0 ||
		spec->first_column + rider->max_attr >= MaxTupleAttributeNumber ||
		!shares_root(others, rider, matching))
		return NULL;
	find_partner(others, rider, matching, spec);
	if (is_better_hashed(others, rider, matching, spec))
		return NULL;
	*join =
		(MemberJoin){rel, lappend(list_copy(others->members), rider),
					 lappend(list_copy(others->riders), spec), list_copy(rel->reltarget->exprs)};
	return join;
}

static bool
has_join_from(const RelOptInfo *rel, const RelOptInfo *first)
{
	ListCell *lc;

	foreach(lc, member_joins_of(rel))
	{
		if (linitial(((const MemberJoin *) lfirst(lc))->members) == first)
			return true;
	}
	return false;
}

/* Notes the ways to make this join that are new, and returns them. */
List *
member_joins_add(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *outer, RelOptInfo *inner,
				 JoinType type, List *restrictions)
{
	MemberJoin alone = {outer, list_make1(outer)};
	List *added = NIL;
	ListCell *lc;

	if (!pushdown_enabled || rel->reloptkind != RELOPT_JOINREL ||
		!bms_is_empty(rel->lateral_relids) ||
		(type != JOIN_INNER && type != JOIN_LEFT && type != JOIN_SEMI && type != JOIN_ANTI) ||
		!can_share_scan(root, inner) ||
		!has_only_plain_columns(
			(Node *) list_concat(get_bare_clauses(restrictions), rel->reltarget->exprs)))
		return NIL;
	foreach(lc, can_share_scan(root, outer) ? list_make1(&alone) : member_joins_of(outer))
	{
		const MemberJoin *others = lfirst(lc);
		MemberJoin *join = has_join_from(rel, linitial(others->members))
							   ? NULL
							   : with_rider(rel, others, inner, type, restrictions);

		added = join ? lappend(added, join) : added;
	}
	rel->fdw_private = list_concat(rel->fdw_private, added);
	return added;
}

/* The spec has all that is of the first member. */
ForeignScan *
member_join_plan(const MemberJoin *join, ScanSpec *spec, List *target_list)
{
	RelOptInfo *first = linitial(join->members);
	SortedClauses sorted = sort_clauses(first, NULL, first->baserestrictinfo);
	List *pushed = list_difference_ptr(first->baserestrictinfo, sorted.local);
	JoinColumns columns = {join->output};
	ListCell *lc;

	foreach(lc, join->members)
		columns.inputs = list_concat(columns.inputs, whole_tuple_columns(lfirst(lc)));
	foreach(lc, join->riders)
	{
		RiderSpec *rider = memcpy(palloc(sizeof(RiderSpec)), lfirst(lc), sizeof(RiderSpec));

		rider->own_clauses = (List *) spelled_as_output((Node *) rider->own_clauses, &columns);
		rider->join_clauses = (List *) spelled_as_output((Node *) rider->join_clauses, &columns);
		rider->later_clauses = (List *) spelled_as_output((Node *) rider->later_clauses, &columns);
		spec->riders = lappend(spec->riders, rider);
	}
	spec->seen_attributes = spec->attributes;
	spec->own_clauses =
		(List *) spelled_as_output((Node *) get_bare_clauses(sorted.local), &columns);
	spec->batch_clauses = (List *) spelled_as_output((Node *) spec->batch_clauses, &columns);
	return scan_spec_make_plan(
		spec, 0, (List *) spelled_as_output((Node *) target_list, &columns), NIL,
		(List *) spelled_as_output((Node *) get_bare_clauses(pushed), &columns),
		target_list_of((List *) spelled_as_output((Node *) columns.inputs, &columns)));
}
