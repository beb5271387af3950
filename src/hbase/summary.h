/*
 * summary.h
 *		Holding back the rows in which a coprocessor sums up a scan, until it has sent them all.
 */
#ifndef PHX_SUMMARY_H
#define PHX_SUMMARY_H

#include "src/hbase/transport.h"

/* All zeros when no row is held. */
typedef struct HeldRows
{
	MemoryContext context;
	List *rows;
} HeldRows;

extern void summary_hold(HeldRows *held, Reply *reply, MemoryContext parent);
extern void summary_release(HeldRows *held, Reply *reply);
extern void summary_discard(HeldRows *held);
extern Bytes summary_greatest_key(const Reply *reply);

#endif
