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
};

ForeignScan *
scan_spec_make_plan(const ScanSpec *spec, Index varno, List *target_list, List *local, List *pushed,
					List *scan_columns)
{
	List *items = list_make5(list_make2_oid(spec->relid, spec->role),
							 list_make4_int(spec->goal, spec->ngroup_columns,
											list_length(spec->limit_terms), spec->limit_is_own),
							 spec->attributes, spec->seen_attributes, spec->local_reasons);
	List *sort = NIL;
	ListCell *lc;

	foreach(lc, spec->sort)
	{
		const SortColumn *column = lfirst(lc);

		sort = lappend(sort, list_make5_oid(column->attribute, column->operator, column->collation,
											column->descending, column->nulls_first));
	}
	items = lappend(items, spec->index ? makeString(pstrdup(spec->index)) : NULL);
	items = lappend(lappend(items, sort), spec->lookups);
	return make_foreignscan(target_list, local, varno,
							list_concat_copy(spec->limit_terms, spec->batch_clauses), items,
							scan_columns, pushed, NULL);
}

ScanSpec
scan_spec_of_plan(const ForeignScan *plan)
{
	List *items = plan->fdw_private;
	List *numbers = list_nth(items, PRIVATE_NUMBERS);
	int nterms = lthird_int(numbers);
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
		.limit_terms = list_truncate(list_copy(plan->fdw_exprs), nterms),
		.limit_is_own = lfourth_int(numbers),
		.batch_clauses = list_copy_tail(plan->fdw_exprs, nterms),
	};
	ListCell *lc;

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
