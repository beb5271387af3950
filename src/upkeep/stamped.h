/*
 * stamped.h
 *		Writing rows on condition of their stamps, with their index entries.
 */
#ifndef PHX_STAMPED_H
#define PHX_STAMPED_H

#include "src/hbase/writer.h"
#include "src/index/entry.h"
#include "src/index/stamp.h"

/* A row as it was read, with no cells if there is none. */
typedef struct StampedRow
{
	Row row;
	Stamp stamp;
} StampedRow;

extern StampedRow stamped_row(Row stored);
extern void stamp_mutation(Mutation *mutation, const IndexSet *set, StampedRow before, Row after,
						   int64 time);

/* The steps around the sending of such mutations. */
extern void stamped_mark_entries(Writer *writer, Mutation **mutations, int count);
extern void stamped_judge(HBaseClient *client, const char *table, Mutation **mutations, int count,
						  bool can_still_run);
extern void stamped_settle_entries(Writer *writer, Mutation **mutations, int count);

#endif
