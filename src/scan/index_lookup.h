/*
 * index_lookup.h
 *		Combining several co-located indexes by the row keys that they find.
 */
#ifndef PHX_INDEX_LOOKUP_H
#define PHX_INDEX_LOOKUP_H

#include "src/scan/entry_source.h"

typedef struct IndexLookup IndexLookup;

extern IndexLookup *index_lookup_start(const RemoteTable *table, const ReadPlan *plan,
									   ReadCounts *counts);
extern KeyRanges index_lookup_finish(IndexLookup *lookup, const KeyRanges *within,
									 PendingTable *pending, CommandId command);

#endif
