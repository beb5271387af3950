/*
 * ordering.c
 *		The orders that a query can use, and the limit after which it stops reading.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "src/base/compat.h"
#include "src/plan/ordering.h"

/* For a LIMIT whose value is not known yet. */
#define ASSUMED_LIMIT 100

static Oid
default_order_family(const Var *column)
{
	return lookup_type_cache(getBaseType(column->vartype), TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

/* NULL unless the key is a column of the table, in its type's usual order or the reverse. */
static SortColumn *
sort_column_of(const RelOptInfo *rel, const PathKey *key)
{
	bool descending = compat_pathkey_descends(key);
	ListCell *lc;

	foreach(lc, key->pk_eclass->ec_has_volatile ? NIL : scan_info_of(rel)->columns)
	{
		Var *column = lfirst(lc);
		const EquivalenceMember *member =
			find_ec_member_matching_expr(key->pk_eclass, (Expr *) column, rel->relids);
		SortColumn *found;

		if (member == NULL || key->pk_opfamily != default_order_family(column))
			continue;
		found = palloc(sizeof(SortColumn));
		*found = (SortColumn){
			column->varattno,
			get_opfamily_member(key->pk_opfamily, member->em_datatype, member->em_datatype,
								descending ? BTGreaterStrategyNumber : BTLessStrategyNumber),
			key->pk_eclass->ec_collation, descending, key->pk_nulls_first};
		return found;
	}
	return NULL;
}

/* SortColumns for the pathkeys, up to the first that is none of the table's. */
List *
sort_columns_of(const RelOptInfo *rel, List *pathkeys)
{
	List *sort = NIL;
	ListCell *lc;

	foreach(lc, pathkeys)
	{
		SortColumn *column = sort_column_of(rel, lfirst(lc));

		if (column == NULL)
			break;
		sort = lappend(sort, column);
	}
	return sort;
}

static PartFacts
expected_facts(RelOptInfo *rel, const TableIndex *index)
{
	const RemoteTable *table = scan_info_of(rel)->table;
	PartFacts facts = part_facts_of_condition(sort_clauses(rel, index, rel->baserestrictinfo).all);

	if (table->view_filter && index == NULL)
	{
		PartFacts of_view = part_facts_of_condition(condition_of_clauses(
			make_ands_implicit(table->view_filter->condition),
			(ClauseScope){FILTER_VARNO, table->view_filter->fields, table->layout}));

		facts.single = bms_join(facts.single, of_view.single);
	}
	if (table->tenant.len > 0)
		facts.single = bms_add_member(facts.single, 0);
	return facts;
}

/* How far the table or an index can be read in the order of the SortColumns. */
KeyOrder
order_of_scan(RelOptInfo *rel, const TableIndex *index, List *sort)
{
	KeyOrder order = {0};

	if (sort != NIL)
		order = key_order_match(scan_layout(rel, index), scan_scope(rel, index).fields, sort,
								expected_facts(rel, index));
	if (order.reversed && index && index->is_local)
		order.nsorted = 0;
	return order;
}

static PathKey *
pathkey_for_merging(PlannerInfo *root, RelOptInfo *rel, const LayoutColumn *part)
{
	const ScanInfo *info = scan_info_of(rel);
	ListCell *item;
	ListCell *lc;

	foreach(item, info->columns)
	{
		Var *column = lfirst(item);
		const Field *field = list_nth(info->table->fields, column->varattno - 1);

		if (field == NULL || field->column != (part->source ? part->source : part))
			continue;
		foreach(lc, root->eq_classes)
		{
			EquivalenceClass *class = lfirst(lc);

			if (class->ec_merged == NULL && !EC_MUST_BE_REDUNDANT(class) &&
				!class->ec_has_volatile &&
				list_member_oid(class->ec_opfamilies, default_order_family(column)) &&
				find_ec_member_matching_expr(class, (Expr *) column, rel->relids))
				return make_canonical_pathkey(root, class, default_order_family(column),
											  BTLessStrategyNumber, false);
		}
	}
	return NULL;
}

/* The ascending order of the key's parts, as far as a merge join could use it. */
List *
pathkeys_for_merging(PlannerInfo *root, RelOptInfo *rel, const TableIndex *index)
{
	const Layout *layout = scan_layout(rel, index);
	List *pathkeys = NIL;
	Bitmapset *single;

	if (rel->joininfo == NIL && !rel->has_eclass_joins)
		return NIL;
	single = expected_facts(rel, index).single;
	for (int i = 0; i < layout->key_length; i++)
	{
		PathKey *key;

		if (bms_is_member(i, single))
			continue;
		if ((key = pathkey_for_merging(root, rel, layout->key[i])) == NULL ||
			list_member_ptr(pathkeys, key))
			break;
		pathkeys = lappend(pathkeys, key);
	}
	return truncate_useless_pathkeys(root, rel, pathkeys);
}

static bool
rows_reach_limit_as_they_are(PlannerInfo *root)
{
	const Query *query = root->parse;

	return !query->groupClause && !query->groupingSets && !query->distinctClause &&
		   !query->hasAggs && !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   !root->hasHavingQual;
}

/* For a ScanSpec; NIL if the query will probably take all rows. */
List *
limit_terms_of(PlannerInfo *root)
{
	const Query *query = root->parse;
	List *terms = query->limitOffset ? list_make2(query->limitCount, query->limitOffset)
									 : list_make1(query->limitCount);

	if (!rows_reach_limit_as_they_are(root))
		return NIL;

	/* Only the next row shows that the ties have ended. */
	if (query->limitOption == LIMIT_OPTION_WITH_TIES)
		terms = lappend(terms, makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(1),
										 false, FLOAT8PASSBYVAL));
	if (query->limitCount)
		return contain_volatile_functions((Node *) terms) || contain_subplans((Node *) terms)
				   ? NIL
				   : copyObject(terms);

	/* EXISTS wants one row, and a subquery may be under another query's LIMIT. */
	if (root->tuple_fraction < 1 || root->tuple_fraction > PG_INT32_MAX)
		return NIL;
	return list_make1(makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
								Int64GetDatum((int64) root->tuple_fraction), false,
								FLOAT8PASSBYVAL));
}

/* About how many rows are wanted first; 0 for all. */
double
limit_estimate(PlannerInfo *root)
{
	if (root->tuple_fraction <= 0 || !rows_reach_limit_as_they_are(root))
		return 0;
	return root->tuple_fraction >= 1 ? root->tuple_fraction : ASSUMED_LIMIT;
}
