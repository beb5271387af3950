/*
 * column_statistics.c
 *		Telling the planner how many values a foreign table's columns have, without ANALYZE.
 *
 * We also overrule ANALYZE on the first key part of a large table.  It samples runs of rows there,
 * in which that part repeats, and so takes the values that it sees for all that there are.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "utils/acl.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"

#include "src/base/compat.h"
#include "src/plan/analyze.h"
#include "src/plan/column_statistics.h"
#include "src/plan/scan_info.h"

static get_relation_stats_hook_type next_statistics_hook = NULL;

static const ScanInfo *
find_scan(PlannerInfo *root, const RangeTblEntry *entry)
{
	for (int i = 1; entry->relkind == RELKIND_FOREIGN_TABLE && i < root->simple_rel_array_size; i++)
	{
		if (root->simple_rte_array[i] == entry)
			return scan_info_of(root->simple_rel_array[i]);
	}
	return NULL;
}

/* A row of pg_statistic that says nothing. */
static HeapTuple
blank_statistics(void)
{
	Relation catalog = table_open(StatisticRelationId, AccessShareLock);
	Datum values[Natts_pg_statistic] = {0};
	bool nulls[Natts_pg_statistic] = {0};
	HeapTuple tuple;

	for (int i = Anum_pg_statistic_stanumbers1 - 1; i < Natts_pg_statistic; i++)
		nulls[i] = true;
	tuple = heap_form_tuple(RelationGetDescr(catalog), values, nulls);
	table_close(catalog, AccessShareLock);
	return tuple;
}

static bool
supply_statistics(PlannerInfo *root, RangeTblEntry *entry, AttrNumber attribute,
				  VariableStatData *data)
{
	const ScanInfo *info = attribute > 0 ? find_scan(root, entry) : NULL;
	const Field *field =
		info && info->statistics ? list_nth(info->table->fields, attribute - 1) : NULL;
	double count =
		field ? info->statistics->distinct_values[field->column - info->table->layout->columns] : 0;
	HeapTuple tuple;

	if (next_statistics_hook && next_statistics_hook(root, entry, attribute, data))
		return true;
	if (field == NULL || count <= 0)
		return false;
	tuple = SearchSysCacheCopy3(STATRELATTINH, ObjectIdGetDatum(entry->relid),
								Int16GetDatum(attribute), BoolGetDatum(false));
	if (tuple && (field->column->key_position != 0 || analyze_reads_whole(info->statistics)))
		return false;

	data->statsTuple = tuple ? tuple : blank_statistics();
	data->freefunc = heap_freetuple;
	data->acl_ok = entry->securityQuals == NIL &&
				   pg_class_aclcheck(entry->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;

	/* A negative count is a share of the rows, and so follows any better count of those. */
	((Form_pg_statistic) GETSTRUCT(data->statsTuple))->stadistinct =
		(float4) (count > 0.1 * info->statistics->rows ? -Min(count / info->statistics->rows, 1)
													   : count);
	return true;
}

void
column_statistics_init(void)
{
	next_statistics_hook = get_relation_stats_hook;
	get_relation_stats_hook = supply_statistics;
}
