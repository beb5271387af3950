/*
 * overlay.c
 *		HBase's rows as a transaction's own writes leave them: a merge by key.
 */
#include "postgres.h"

#include "src/scan/overlay.h"

struct Overlay
{
	const KeyRanges *ranges;
	PendingCursor *pending;
	Reader *rows;
	const Row *stored; /* the next from HBase */
	bool stored_is_used;
};

/* The reader must give the same ranges, in key order. */
Overlay *
overlay_create(PendingTable *table, CommandId command, const KeyRanges *ranges, Reader *rows)
{
	Overlay *overlay = palloc(sizeof(Overlay));

	*overlay = (Overlay){ranges, pending_cursor(table, command), rows, NULL, true};
	if (ranges->count > 0)
		pending_cursor_skip_to(overlay->pending, ranges->items[0].start);
	return overlay;
}

static const Bytes *
next_pending_key(Overlay *overlay)
{
	const KeyRanges *ranges = overlay->ranges;
	const Bytes *key;

	while ((key = pending_cursor_peek(overlay->pending)) != NULL)
	{
		int index = key_ranges_search(ranges, *key);

		if (index == ranges->count)
			return NULL;
		if (bytes_compare(ranges->items[index].start, *key) <= 0)
			break;
		pending_cursor_skip_to(overlay->pending, ranges->items[index].start);
	}
	return key;
}

/* The image has no cells if the row is deleted.  It is in the current memory context. */
bool
overlay_next(Overlay *overlay, OverlaidRow *row)
{
	const Bytes *key;
	PendingRow pending;
	int order;

	if (overlay->stored_is_used)
		overlay->stored = reader_next(overlay->rows);
	key = next_pending_key(overlay);
	overlay->stored_is_used = false;
	if (key == NULL && overlay->stored == NULL)
		return false;

	order = key == NULL				  ? 1
			: overlay->stored == NULL ? -1
									  : bytes_compare(*key, overlay->stored->key);
	overlay->stored_is_used = order >= 0;
	row->image = row->stored = order >= 0 ? *overlay->stored : NO_ROW;
	row->added = NO_ROW;
	if (order <= 0 && pending_cursor_next(overlay->pending, &pending))
	{
		row->stored.key = pending.key;
		row->image = pending_row_image(&pending, row->stored);
		row->added = pending.added;
	}
	return true;
}
