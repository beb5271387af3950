/*
 * pending_row.c
 *		All that a transaction has done to one HBase row, and what it relied on.
 *
 * Each state sums up those before it, so a reader or a commit needs only one.
 */
#include "postgres.h"

#include "src/pending/pending_row.h"

PendingRow
pending_row_start(Bytes key, Expectation expect)
{
	return (PendingRow){.key = key, .expect = expect, .changed_by = InvalidCommandId};
}

/* The row as the transaction sees it, with no cells if it is deleted.  "stored" is HBase's. */
Row
pending_row_image(const PendingRow *row, Row stored)
{
	Row under = row->cleared										   ? NO_ROW
				: row->expect == EXPECT_ANYTHING || expects_cells(row) ? stored
																	   : row->base;
	Row image = row_apply(under, row->changes);

	image.key = row->key;
	return image;
}

/* Notes that a statement has used what HBase holds.  The first reading is the one that counts. */
void
pending_row_rely_on(PendingRow *row, Row stored, bool on_values)
{
	if (row->expect == EXPECT_ANYTHING && !row->cleared)
	{
		row->expect = stored.ncells > 0 ? EXPECT_PRESENT : EXPECT_NEW_OR_RETRY;
		row->base = stored;
	}
	if (row->expect == EXPECT_PRESENT && on_values && !row->cleared)
		row->expect = EXPECT_BASE;

	/* Later work has built on the row, so it can no longer be skipped in silence. */
	if (row->expect == EXPECT_NEW_OR_SKIP)
		row->expect = EXPECT_NEW_OR_RETRY;
}

void
pending_row_change(PendingRow *row, Row changes)
{
	row->changes = row->changes.ncells > 0 ? row_overlay(row->changes, changes) : changes;
	if (row->added.ncells > 0)
		row->added = row_without(row->added, changes);
	row->deleted = row->moved = false;
}

void
pending_row_delete(PendingRow *row)
{
	row->cleared = row->deleted = true;
	row->changes = NO_ROW;
}

static void
append_cells(StringInfo out, Row row)
{
	row.key = NO_BYTES;
	row_serialize(out, row);
}

static Row
take_cells(Bytes key, Bytes *in)
{
	Row row = row_deserialize(in);

	row.key = key;
	return row;
}

/* All but the key. */
void
pending_row_serialize(StringInfo out, const PendingRow *row)
{
	append_size(out, row->target);
	append_size(out, row->expect << 3 | row->moved << 2 | row->cleared << 1 | row->deleted);
	append_size(out, row->changed_by);
	append_cells(out, row->base);
	append_cells(out, row->changes);
	append_cells(out, row->added);
}

/* The row points into the key and the bytes, which this moves past. */
PendingRow
pending_row_deserialize(Bytes key, Bytes *in)
{
	PendingRow row = {key, (int) take_size(in)};
	uint64 flags = take_size(in);

	row.expect = (Expectation) (flags >> 3);
	row.moved = (flags & 4) != 0;
	row.cleared = (flags & 2) != 0;
	row.deleted = (flags & 1) != 0;
	row.changed_by = (CommandId) take_size(in);
	row.base = take_cells(key, in);
	row.changes = take_cells(key, in);
	row.added = take_cells(key, in);
	return row;
}
