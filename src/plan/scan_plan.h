/*
 * scan_plan.h
 *		The planner's side of a scan.
 */
#ifndef PHX_SCAN_PLAN_H
#define PHX_SCAN_PLAN_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

#include "src/catalog/remote_table.h"

/* A foreign table's fdw_private while it is planned. */
typedef struct ScanInfo
{
	RemoteTable *table;
	double rows_fetched;
	bool by_whole_keys;
} ScanInfo;

extern void scan_plan_size(PlannerInfo *root, RelOptInfo *rel, Oid relid);
extern void scan_plan_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid);
extern ForeignScan *scan_plan_create(PlannerInfo *root, RelOptInfo *rel, Oid relid,
									 ForeignPath *path, List *target_list, List *scan_clauses,
									 Plan *outer_plan);

#endif
