/*
 * modify_plan.c
 *		The planner's side of a write or a row lock.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/connection/options.h"
#include "src/plan/modify_plan.h"
#include "src/plan/scan_info.h"

int
modify_plan_commands(Relation relation)
{
	if (!option_bool(options_of_table(RelationGetRelid(relation)), "updatable", true))
		return 0;
	return 1 << CMD_INSERT | 1 << CMD_UPDATE | 1 << CMD_DELETE;
}

void
modify_plan_identity(PlannerInfo *root, Index varno, RangeTblEntry *entry, Relation relation)
{
	add_row_identity_var(
		root, makeVar((int) varno, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0),
		varno, "ctid");
}

/* Locking late, by ctid, locks only the rows that the query returns. */
RowMarkType
modify_plan_row_mark(RangeTblEntry *entry, LockClauseStrength strength)
{
	return strength == LCS_NONE ? ROW_MARK_COPY : ROW_MARK_EXCLUSIVE;
}

static bool
is_exact_number(Oid type)
{
	return type_is_integer(type) || type == NUMERICOID;
}

/* Takes off built-in casts among the exact types. */
static Node *
without_number_casts(Node *node)
{
	while (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcformat == COERCE_IMPLICIT_CAST &&
		   is_exact_number(exprType(node)) &&
		   is_exact_number(exprType(linitial(((FuncExpr *) node)->args))))
		node = linitial(((FuncExpr *) node)->args);
	return node;
}

static bool
is_column(Node *node, AttrNumber attribute)
{
	node = without_number_casts(node);
	return IsA(node, Var) && ((Var *) node)->varattno == attribute;
}

/* The k of "n + k", "k + n" or "n - k", where n is the attribute; else NULL. */
static Node *
addend_of(Node *value, AttrNumber attribute)
{
	const OpExpr *sum = (const OpExpr *) without_number_casts(value);
	const char *name;

	if (!IsA(sum, OpExpr) || list_length(sum->args) != 2 || sum->opno >= FirstNormalObjectId ||
		!is_exact_number(exprType(linitial(sum->args))) ||
		!is_exact_number(exprType(lsecond(sum->args))))
		return NULL;
	name = get_opname(sum->opno);
	if ((strcmp(name, "+") == 0 || strcmp(name, "-") == 0) &&
		is_column(linitial(sum->args), attribute))
		return lsecond(sum->args);
	return strcmp(name, "+") == 0 && is_column(lsecond(sum->args), attribute) ? linitial(sum->args)
																			  : NULL;
}

/* A sum that is rounded to fit its column does not differ from the old value by a fixed amount. */
static bool
is_known_to_round(Node *addend, const Node *value)
{
	int32 typmod = exprTypmod(value);
	const Const *constant = (const Const *) addend;
	Datum rounded;

	if (exprType(without_number_casts(addend)) != NUMERICOID)
		return false;
	if (exprType(value) != NUMERICOID)
		return true;
	if (typmod < 0 || !IsA(addend, Const) || constant->constisnull)
		return false;
	rounded = DirectFunctionCall2(numeric_round, constant->constvalue,
								  Int32GetDatum(numeric_scale_of(typmod)));
	return !DatumGetBool(DirectFunctionCall2(numeric_eq, constant->constvalue, rounded));
}

/* Whether nothing but the statement itself looks at the rows that it writes. */
static bool
updates_unobserved(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	Relation relation;
	const TupleConstr *constraints;
	bool observed;

	if (root->parse->commandType != CMD_UPDATE || root->parse->resultRelation != (int) rel->relid ||
		bms_membership(root->all_baserels) != BMS_SINGLETON ||
		root->parse->withCheckOptions != NIL || rel->fdw_private == NULL ||
		!((const ScanInfo *) rel->fdw_private)->by_whole_keys)
		return false;
	relation = table_open(relid, NoLock);
	constraints = RelationGetDescr(relation)->constr;
	observed = relation->rd_rel->relispartition ||
			   (constraints && (constraints->num_check > 0 || constraints->has_generated_stored)) ||
			   (relation->trigdesc && (relation->trigdesc->trig_update_before_row ||
									   relation->trigdesc->trig_update_after_row));
	table_close(relation, NoLock);
	return !observed;
}

Additions
find_additions(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	Additions additions = {0};
	ListCell *item;
	ListCell *lc;

	if (!updates_unobserved(root, rel, relid))
		return additions;
	pull_varattnos((Node *) extract_actual_clauses(rel->baserestrictinfo, false), rel->relid,
				   &additions.seen);
	pull_varattnos((Node *) root->parse->returningList, rel->relid, &additions.seen);
	forboth(item, root->processed_tlist, lc, root->update_colnos)
	{
		Node *value = (Node *) lfirst_node(TargetEntry, item)->expr;
		Node *addend = addend_of(value, (AttrNumber) lfirst_int(lc));

		if (addend && is_known_to_round(addend, value))
			addend = NULL;
		pull_varattnos(addend ? addend : value, rel->relid, &additions.seen);
		if (addend)
			additions.added = lappend_int(additions.added, lfirst_int(lc));
	}
	foreach(lc, additions.added)
	{
		if (bms_is_member(0 - FirstLowInvalidHeapAttributeNumber, additions.seen) ||
			bms_is_member(lfirst_int(lc) - FirstLowInvalidHeapAttributeNumber, additions.seen))
			additions.added = foreach_delete_current(additions.added, lc);
	}
	return additions;
}

/* The added attributes, and then those that are seen; see modify.h. */
List *
modify_plan_create(PlannerInfo *root, ModifyTable *plan, Index varno, int index)
{
	Additions additions = {0};
	List *seen = NIL;

	if (plan->operation == CMD_UPDATE && root->simple_rel_array[varno] != NULL)
		additions = find_additions(root, root->simple_rel_array[varno],
								   root->simple_rte_array[varno]->relid);
	for (int member = -1; (member = bms_next_member(additions.seen, member)) >= 0;)
		seen = lappend_int(seen, member + FirstLowInvalidHeapAttributeNumber);
	return list_make2(additions.added, seen);
}
