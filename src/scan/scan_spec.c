/*
 * scan_spec.c
 *		A ScanSpec as nodes, which PostgreSQL can copy and send to parallel workers.
 */
#include "postgres.h"

#include "optimizer/planmain.h"

#include "src/scan/scan_spec.h"

enum
{
	PRIVATE_OIDS,
	PRIVATE_NUMBERS,
	PRIVATE_ATTRIBUTES,
	PRIVATE_SEEN_ATTRIBUTES,
	PRIVATE_LOCAL_REASONS,
	PRIVATE_INDEX,
	PRIVATE_SORT,
	PRIVATE_LOOKUPS,
	PRIVATE_RIDERS,
};

/* The lists in fdw_exprs, which PostgreSQL must see to fix their Vars. */
enum
{
	EXPRS_LIMIT_TERMS,
	EXPRS_BATCH_CLAUSES,
	EXPRS_OWN_CLAUSES,
	EXPRS_RIDERS,
};

static RiderSpec *
rider_of_nodes(List *items, List *clauses)
{
	RiderSpec *rider = palloc(sizeof(RiderSpec));
	List *numbers = lsecond(items);

	*rider = (RiderSpec){linitial_oid(linitial(items)),
						 lsecond_oid(linitial(items)),
						 (JoinType) linitial_int(numbers),
						 lsecond_int(numbers),
						 lthird(items),
						 lthird_int(numbers),
						 lfourth_int(numbers),
						 linitial(clauses),
						 lsecond(clauses),
						 lthird(clauses)};
	return rider;
}

ForeignScan *
scan_spec_make_plan(const ScanSpec *spec, Index varno, List *target_list, List *local, List *pushed,
					List *scan_columns)
{
	List *items = list_make5(list_make2_oid(spec->relid, spec->role),
							 list_make3_int(spec->goal, spec->ngroup_columns, spec->limit_is_own),
							 spec->attributes, spec->seen_attributes, spec->local_reasons);
	List *sort = NIL;
	List *riders = NIL;
	List *riders_clauses = NIL;
	ListCell *lc;

	foreach(lc, spec->sort)
	{
		const SortColumn *column = lfirst(lc);

		sort = lappend(sort, list_make5_oid(column->attribute, column->operator, column->collation,
											column->descending, column->nulls_first));
	}
	foreach(lc, spec->riders)
	{
		const RiderSpec *rider = lfirst(lc);

		riders = lappend(riders, list_make3(list_make2_oid(rider->relid, rider->role),
											list_make4_int(rider->type, rider->first_column,
														   rider->partner, rider->ancestor_id),
											rider->attributes));
		riders_clauses = lappend(riders_clauses, list_make3(rider->own_clauses, rider->join_clauses,
															rider->later_clauses));
	}
	items = lappend(items, spec->index ? makeString(pstrdup(spec->index)) : NULL);
	items = list_concat(items, list_make3(sort, spec->lookups, riders));
	return make_foreignscan(
		target_list, local, varno,
		list_make4(spec->limit_terms, spec->batch_clauses, spec->own_clauses, riders_clauses),
		items, scan_columns, pushed, NULL);
}

ScanSpec
scan_spec_of_plan(const ForeignScan *plan)
{
	List *items = plan->fdw_private;
	List *numbers = list_nth(items, PRIVATE_NUMBERS);
	ScanSpec spec = {
		.relid = linitial_oid(list_nth(items, PRIVATE_OIDS)),
		.role = lsecond_oid(list_nth(items, PRIVATE_OIDS)),
		.goal = (ScanGoal) linitial_int(numbers),
		.attributes = list_nth(items, PRIVATE_ATTRIBUTES),
		.seen_attributes = list_nth(items, PRIVATE_SEEN_ATTRIBUTES),
		.local_reasons = list_nth(items, PRIVATE_LOCAL_REASONS),
		.index = list_nth(items, PRIVATE_INDEX) ? strVal(list_nth(items, PRIVATE_INDEX)) : NULL,
		.lookups = list_nth(items, PRIVATE_LOOKUPS),
		.ngroup_columns = lsecond_int(numbers),
		.limit_terms = list_nth(plan->fdw_exprs, EXPRS_LIMIT_TERMS),
		.limit_is_own = lthird_int(numbers),
		.batch_clauses = list_nth(plan->fdw_exprs, EXPRS_BATCH_CLAUSES),
		.own_clauses = list_nth(plan->fdw_exprs, EXPRS_OWN_CLAUSES),
	};
	ListCell *clauses;
	ListCell *lc;

	forboth(lc, (List *) list_nth(items, PRIVATE_RIDERS), clauses,
			(List *) list_nth(plan->fdw_exprs, EXPRS_RIDERS))
		spec.riders = lappend(spec.riders, rider_of_nodes(lfirst(lc), lfirst(clauses)));
	foreach(lc, (List *) list_nth(items, PRIVATE_SORT))
	{
		List *values = lfirst(lc);
		SortColumn *column = palloc(sizeof(SortColumn));

		*column = (SortColumn){(AttrNumber) linitial_oid(values), lsecond_oid(values),
							   lthird_oid(values), lfourth_oid(values), llast_oid(values)};
		spec.sort = lappend(spec.sort, column);
	}
	return spec;
}
