/*
 * lookup_path.h
 *		The path that combines several co-located indexes by AND and OR.
 */
#ifndef PHX_LOOKUP_PATH_H
#define PHX_LOOKUP_PATH_H

#include "src/plan/scan_info.h"

extern void add_lookup_path(PlannerInfo *root, RelOptInfo *rel);
extern List *lookups_for_spec(List *lookups, List *clauses);

#endif
