/*
 * overlay.c
 *		HBase's rows as a transaction's own writes leave them: a merge by key.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/scan/overlay.h"
#include "src/scan/stored_rows.h"

struct Overlay
{
	const KeyRanges *ranges;
	PendingCursor *pending; /* if there is no list */
	const PendingList *list;
	int next_listed;
	StoredRows *rows;
	const Row *stored; /* the next from HBase */
	bool stored_is_used;
};

/*
 * The rows must be of the same ranges, in the order of the list, or with none in that of the keys.
 */
Overlay *
overlay_create(PendingTable *table, CommandId command, const PendingList *list,
			   const KeyRanges *ranges, StoredRows *rows)
{
	Overlay *overlay = palloc(sizeof(Overlay));

	*overlay =
		(Overlay){ranges, list ? NULL : pending_cursor(table, command), list, 0, rows, NULL, true};
	if (list == NULL && ranges->count > 0)
		pending_cursor_skip_to(overlay->pending, ranges->items[0].start);
	return overlay;
}

static const Bytes *
next_listed_key(Overlay *overlay)
{
	for (; overlay->next_listed < list_length(overlay->list->rows); overlay->next_listed++)
	{
		const PendingRow *row = list_nth(overlay->list->rows, overlay->next_listed);

		if (key_ranges_contain(overlay->ranges, row->key))
			return &row->key;
	}
	return NULL;
}

static const Bytes *
next_pending_key(Overlay *overlay)
{
	const KeyRanges *ranges = overlay->ranges;
	const Bytes *key;

	while ((key = pending_cursor_peek(overlay->pending)) != NULL)
	{
		int index = key_ranges_search(ranges, *key);

		CHECK_FOR_INTERRUPTS();
		if (index == ranges->count)
			return NULL;
		if (bytes_compare(ranges->items[index].start, *key) <= 0)
			break;
		pending_cursor_skip_to(overlay->pending, ranges->items[index].start);
	}
	return key;
}

static int
compare_keys(const PendingList *list, Bytes a, Bytes b)
{
	int skipped = list ? list->prefix_length : 0;
	int order = bytes_compare(bytes_slice(a, skipped, a.len), bytes_slice(b, skipped, b.len));

	return list && list->reversed ? -order : order;
}

static bool
take_pending_row(Overlay *overlay, PendingRow *row)
{
	if (overlay->list == NULL)
		return pending_cursor_next(overlay->pending, row);
	*row = *(const PendingRow *) list_nth(overlay->list->rows, overlay->next_listed++);
	return true;
}

/* The image has no cells if the row is deleted.  It is in the current memory context. */
bool
overlay_next(Overlay *overlay, OverlaidRow *row)
{
	const Bytes *key;
	PendingRow pending;
	int order;

	if (overlay->stored_is_used)
		overlay->stored = stored_rows_next(overlay->rows);
	key = overlay->list ? next_listed_key(overlay) : next_pending_key(overlay);
	overlay->stored_is_used = false;
	if (key == NULL && overlay->stored == NULL)
		return false;

	order = key == NULL				  ? 1
			: overlay->stored == NULL ? -1
									  : compare_keys(overlay->list, *key, overlay->stored->key);
	overlay->stored_is_used = order >= 0;
	row->image = row->stored = order >= 0 ? *overlay->stored : NO_ROW;
	row->added = NO_ROW;
	if (order <= 0 && take_pending_row(overlay, &pending))
	{
		row->stored.key = pending.key;
		row->image = pending_row_image(&pending, row->stored);
		row->added = pending.added;
	}
	return true;
}

/* The rows in these ranges, in key order; NULL if they take more than work_mem. */
PendingList *
pending_list_load(PendingTable *table, CommandId command, const KeyRanges *ranges)
{
	Size limit = MemoryContextMemAllocated(CurrentMemoryContext, false) + (Size) work_mem * 1024;
	Overlay *walk = overlay_create(table, command, NULL, ranges, NULL);
	PendingList *list = palloc0(sizeof(PendingList));

	while (next_pending_key(walk) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		list->rows = lappend(list->rows, palloc(sizeof(PendingRow)));
		take_pending_row(walk, llast(list->rows));
		if (MemoryContextMemAllocated(CurrentMemoryContext, false) > limit)
			return NULL;
	}
	return list;
}

static int
compare_listed(const void *a, const void *b, void *list)
{
	CHECK_FOR_INTERRUPTS();
	return compare_keys(list, ((const PendingRow *) lfirst((const ListCell *) a))->key,
						((const PendingRow *) lfirst((const ListCell *) b))->key);
}

void
pending_list_sort(PendingList *list, int prefix_length, bool reversed)
{
	list->prefix_length = prefix_length;
	list->reversed = reversed;
	if (list->rows != NIL)
		qsort_arg(list_head(list->rows), list_length(list->rows), sizeof(ListCell), compare_listed,
				  list);
}
