/*
 * ordering.h
 *		The orders that a query can use, and the limit after which it stops reading.
 */
#ifndef PHX_ORDERING_H
#define PHX_ORDERING_H

#include "src/plan/scan_info.h"

extern List *sort_columns_of(const RelOptInfo *rel, List *pathkeys);
extern KeyOrder order_of_scan(RelOptInfo *rel, const TableIndex *index, List *sort);
extern List *pathkeys_for_merging(PlannerInfo *root, RelOptInfo *rel, const TableIndex *index);
extern List *limit_terms_of(PlannerInfo *root);
extern double limit_estimate(PlannerInfo *root);

#endif
