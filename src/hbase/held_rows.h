/*
 * held_rows.h
 *		Holding back the rows of a scan until it has sent them all.
 */
#ifndef PHX_HELD_ROWS_H
#define PHX_HELD_ROWS_H

#include "src/hbase/transport.h"

/* All zeros when no row is held. */
typedef struct HeldRows
{
	MemoryContext context;
	List *rows;
} HeldRows;

extern void held_rows_add(HeldRows *held, Reply *reply, MemoryContext parent);
extern void held_rows_release(HeldRows *held, Reply *reply);
extern void held_rows_discard(HeldRows *held);
extern Bytes reply_greatest_key(const Reply *reply);

#endif
