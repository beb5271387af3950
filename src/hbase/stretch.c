/*
 * stretch.c
 *		Reading backwards without believing a reversed scan.
 *
 * When HBase 2.6 flushes a region under a reversed scan, that scan can lose a row or a part of one,
 * and says nothing.  So it serves only as a scout, whose reply tells how far down the next rows
 * reach.  That stretch of keys is then read forwards, and its rows are turned around.
 */
#include "postgres.h"

#include "src/hbase/stretch.h"

/* A scan that gets fewer rows than it asked for ends with that reply. */
#define SPARE_ROWS 16

/* How many more than the scout saw may be held. */
#define MAX_UNEXPECTED_ROWS 1000

/* Takes the reply of a reversed scan of "asked".  A heartbeat leaves the stretch unscouted. */
void
stretch_note_scout(Stretch *stretch, const Span *asked, const Reply *reply)
{
	KeyRange keys = span_bounds(asked);

	if (reply->more && reply->nrows == 0)
		return;
	if (reply->more)
	{
		Bytes lowest = reply->rows[reply->nrows - 1].key;
		Bytes above = key_successor(lowest);

		/* A cut row may be too wide to hold.  As a stretch of its own, it need not be turned. */
		keys.start = reply->last_row_cut && !bytes_equal(above, keys.stop) ? above : lowest;
	}
	span_set(&stretch->keys, keys);
	stretch->rows = reply->nrows;
	stretch->is_scouted = true;
}

int
stretch_rows_to_ask(const Stretch *stretch)
{
	return stretch->rows + SPARE_ROWS;
}

/* If so, it has been filled since it was scouted, and a new scout will find a shorter one. */
bool
stretch_is_overfull(const Stretch *stretch, const HeldRows *held, Failure *failure)
{
	if (!stretch->is_scouted || list_length(held->rows) <= stretch->rows + MAX_UNEXPECTED_ROWS)
		return false;
	failure_set(failure, FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE,
				"Rows were added faster than they could be read backwards.");
	return true;
}

/* Leaves a reply of the forward scan with no rows, or with all the stretch's from the top down. */
void
stretch_turn_rows(HeldRows *held, Reply *reply, MemoryContext parent)
{
	if (reply->more || held->rows != NIL)
		held_rows_add(held, reply, parent);
	if (!reply->more && held->context)
		held_rows_release(held, reply);
	for (int low = 0, high = reply->nrows - 1; low < high; low++, high--)
	{
		Row row = reply->rows[low];

		reply->rows[low] = reply->rows[high];
		reply->rows[high] = row;
	}
}
