/*
 * overlay.h
 *		HBase's rows as a transaction's own writes leave them.
 */
#ifndef PHX_OVERLAY_H
#define PHX_OVERLAY_H

#include "src/hbase/merge.h"
#include "src/pending/pending.h"

typedef struct OverlaidRow
{
	Row image;	/* as the transaction sees it */
	Row stored; /* as HBase has it, with no cells if it has none */
	Row added;	/* names the cells that hold the result of an addition */
} OverlaidRow;

/* Pending rows in memory, for a scan that does not go up the row keys. */
typedef struct PendingList
{
	List *rows;		   /* of PendingRow */
	int prefix_length; /* the bytes of a key that its order ignores */
	bool reversed;
} PendingList;

typedef struct Overlay Overlay;

struct StoredRows;

extern PendingList *pending_list_load(PendingTable *table, CommandId command,
									  const KeyRanges *ranges);
extern void pending_list_sort(PendingList *list, int prefix_length, bool reversed);

extern Overlay *overlay_create(PendingTable *table, CommandId command, const PendingList *list,
							   const KeyRanges *ranges, struct StoredRows *rows);
extern bool overlay_next(Overlay *overlay, OverlaidRow *row);

#endif
