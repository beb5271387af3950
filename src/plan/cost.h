/*
 * cost.h
 *		How many rows a way of reading touches, and what that costs.
 */
#ifndef PHX_COST_H
#define PHX_COST_H

#include "src/plan/scan_info.h"

#define ROUND_TRIP_COST 25.0

typedef struct ScanEstimate
{
	double fetched;
	double rows;	  /* that pass every clause */
	double regions;	  /* that are asked */
	double lanes;	  /* in each of which every range is read: buckets, regions or anchors */
	bool is_narrowed; /* by a key range */
	bool join_narrows;
	int pinned_parts;

	Cost startup;
	Cost search;   /* the servers' work in finding the rows */
	Cost transfer; /* and in sending them */
	Cost local;	   /* what parallel workers can share */
} ScanEstimate;

static inline Cost
estimate_total(const ScanEstimate *estimate)
{
	return estimate->startup + estimate->search + estimate->transfer + estimate->local;
}

extern double estimate_share_in_ranges(RelOptInfo *rel);
extern ScanEstimate estimate_scan(PlannerInfo *root, const ScanChoice *choice);
extern LookupChoice estimate_lookup(PlannerInfo *root, RelOptInfo *rel, const TableIndex *index,
									List *restrictions);
extern ScanEstimate estimate_with_lookups(const RelOptInfo *rel, ScanEstimate scan, List *lookups);
extern ScanEstimate estimate_counting(ScanEstimate scan);
extern ScanEstimate estimate_summary(ScanEstimate scan, double summaries);
extern Path *choice_path(PlannerInfo *root, ScanChoice *choice, const ScanEstimate *estimate,
						 List *pathkeys, Relids required_outer);

#endif
