/*
 * sweep.h
 *		Passes over a whole co-located index, or over its table.
 */
#ifndef PHX_SWEEP_H
#define PHX_SWEEP_H

#include "src/upkeep/repair.h"

typedef struct IndexAudit
{
	int64 entries;
	int64 missing;	 /* rows that have no entry */
	int64 stale;	 /* entries that readers trust, and that disagree with their rows */
	int64 uncertain; /* entries that readers check against their rows */
	int64 misplaced; /* co-located entries that are in another region than their rows */
} IndexAudit;

/* Is told how many rows are done. */
typedef void (*SweepProgress)(const ColocatedIndex *index, int64 rows, bool is_last);

extern IndexAudit sweep_verify(const IndexSite *site, bool repair);
extern Row sweep_build(const IndexSite *site, SweepProgress progress);
extern void sweep_rows(const IndexSite *site, const KeyRanges *keys);
extern void sweep_remove(const IndexSite *site);

#endif
