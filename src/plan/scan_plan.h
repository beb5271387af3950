/*
 * scan_plan.h
 *		The planner's side of a scan.
 */
#ifndef PHX_SCAN_PLAN_H
#define PHX_SCAN_PLAN_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

extern void scan_plan_size(PlannerInfo *root, RelOptInfo *rel, Oid relid);
extern void scan_plan_join_paths(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *outer,
								 RelOptInfo *inner, JoinType type, JoinPathExtraData *extra);
extern ForeignScan *scan_plan_create(PlannerInfo *root, RelOptInfo *rel, Oid relid,
									 ForeignPath *path, List *target_list, List *scan_clauses,
									 Plan *outer_plan);

/* scan_paths.c */
extern void scan_plan_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid);

#endif
