/*
 * member_join.h
 *		Joins of a table group's members that one scan can make.
 */
#ifndef PHX_MEMBER_JOIN_H
#define PHX_MEMBER_JOIN_H

#include "src/plan/scan_info.h"

extern List *member_joins_of(const RelOptInfo *rel);
extern List *member_joins_add(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *outer,
							  RelOptInfo *inner, JoinType type, List *restrictions);
extern ForeignScan *member_join_plan(const MemberJoin *join, ScanSpec *spec, List *target_list);

#endif
