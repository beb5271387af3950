/*
 * merge.h
 *		Reading rows that lie under several key prefixes, in the order of what follows the prefix.
 */
#ifndef PHX_MERGE_H
#define PHX_MERGE_H

#include "src/hbase/reader.h"

/* The keys to read under one prefix. */
typedef struct Lane
{
	KeyRanges ranges;
	int prefix_length;
	Bytes only_region; /* as in HBaseQuery */
} Lane;

typedef struct Merge Merge;

extern Lane *lane_create(KeyRanges ranges, int prefix_length);
extern List *lanes_by_first_byte(const KeyRanges *ranges, int last);

extern Merge *merge_start(HBaseClient *client, const HBaseQuery *query, List *lanes,
						  int max_requests, ReadCounts *counts);
extern const Row *merge_next(Merge *merge);
extern Bytes merge_suffix(const Merge *merge);
extern bool merge_row_is_cut(const Merge *merge);
extern bool merge_gave_up(const Merge *merge);

#endif
