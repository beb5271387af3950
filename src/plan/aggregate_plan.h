/*
 * aggregate_plan.h
 *		Paths that leave aggregates, GROUP BY and DISTINCT to the region servers.
 */
#ifndef PHX_AGGREGATE_PLAN_H
#define PHX_AGGREGATE_PLAN_H

#include "nodes/pathnodes.h"

extern void aggregate_plan_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
								 RelOptInfo *output, void *extra);

#endif
