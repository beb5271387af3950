/*
 * summary.c
 *		Holding back the rows in which a coprocessor sums up a scan, until it has sent them all.
 *
 * Such rows say nothing of how far the scan has got.  After a failure it must start over, and what
 * it had sent would then count twice.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/hbase/summary.h"

/* Moves the reply's rows to a context under "parent". */
void
summary_hold(HeldRows *held, Reply *reply, MemoryContext parent)
{
	MemoryContext caller;

	if (held->context == NULL)
		held->context = AllocSetContextCreate(parent, "phx_fdw summary", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(held->context);
	for (int i = 0; i < reply->nrows; i++)
		held->rows = lappend(held->rows, row_copy(&reply->rows[i]));
	MemoryContextSwitchTo(caller);
	reply->nrows = 0;
}

/* Makes the held rows the reply's, in the current memory context. */
void
summary_release(HeldRows *held, Reply *reply)
{
	ListCell *lc;

	reply->rows = palloc(list_length(held->rows) * sizeof(Row));
	foreach(lc, held->rows)
		reply->rows[reply->nrows++] = *(Row *) lfirst(lc);
	MemoryContextSetParent(held->context, CurrentMemoryContext);
	*held = (HeldRows){0};
}

void
summary_discard(HeldRows *held)
{
	if (held->context)
		MemoryContextDelete(held->context);
	*held = (HeldRows){0};
}

Bytes
summary_greatest_key(const Reply *reply)
{
	Bytes greatest = NO_BYTES;

	for (int i = 0; i < reply->nrows; i++)
	{
		if (bytes_compare(reply->rows[i].key, greatest) > 0)
			greatest = reply->rows[i].key;
	}
	return greatest;
}
