/*
 * overlay.h
 *		HBase's rows as a transaction's own writes leave them.
 */
#ifndef PHX_OVERLAY_H
#define PHX_OVERLAY_H

#include "src/hbase/reader.h"
#include "src/pending/pending.h"

typedef struct OverlaidRow
{
	Row image;	/* as the transaction sees it */
	Row stored; /* as HBase has it, with no cells if it has none */
	Row added;	/* names the cells that hold the result of an addition */
} OverlaidRow;

typedef struct Overlay Overlay;

extern Overlay *overlay_create(PendingTable *table, CommandId command, const KeyRanges *ranges,
							   Reader *rows);
extern bool overlay_next(Overlay *overlay, OverlaidRow *row);

#endif
