/*
 * held_rows.c
 *		Holding back the rows of a scan until it has sent them all.
 *
 * The rows in which a coprocessor sums up a scan say nothing of how far it has got.  After a
 * failure it must start over, and what it had sent would then count twice.  The rows of a stretch
 * wait in order to be turned around.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/hbase/held_rows.h"

/* Moves the reply's rows to a context under "parent". */
void
held_rows_add(HeldRows *held, Reply *reply, MemoryContext parent)
{
	MemoryContext caller;

	if (held->context == NULL)
		held->context = AllocSetContextCreate(parent, "phx_fdw held rows", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(held->context);
	for (int i = 0; i < reply->nrows; i++)
		held->rows = lappend(held->rows, row_copy(&reply->rows[i]));
	MemoryContextSwitchTo(caller);
	reply->nrows = 0;
}

/* Makes the held rows the reply's, in the current memory context. */
void
held_rows_release(HeldRows *held, Reply *reply)
{
	ListCell *lc;

	reply->rows = palloc(list_length(held->rows) * sizeof(Row));
	foreach(lc, held->rows)
		reply->rows[reply->nrows++] = *(Row *) lfirst(lc);
	MemoryContextSetParent(held->context, CurrentMemoryContext);
	*held = (HeldRows){0};
}

void
held_rows_discard(HeldRows *held)
{
	if (held->context)
		MemoryContextDelete(held->context);
	*held = (HeldRows){0};
}

Bytes
reply_greatest_key(const Reply *reply)
{
	Bytes greatest = NO_BYTES;

	for (int i = 0; i < reply->nrows; i++)
	{
		if (bytes_compare(reply->rows[i].key, greatest) > 0)
			greatest = reply->rows[i].key;
	}
	return greatest;
}
