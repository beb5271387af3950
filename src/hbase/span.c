/*
 * span.c
 *		The keys that are left to read between two bounds, in either direction.
 *
 * The bound at which reading goes on is always moved up to a wanted key, so that it names the
 * region to ask.
 */
#include "postgres.h"

#include "src/hbase/span.h"

void
span_init(Span *span, const KeyRanges *ranges, bool reversed)
{
	span->ranges = ranges;
	span->reversed = reversed;
	initStringInfo(&span->start);
	initStringInfo(&span->stop);
}

void
span_free(Span *span)
{
	pfree(span->start.data);
	pfree(span->stop.data);
}

static void
set_key(StringInfo buffer, Bytes key)
{
	if (key.data == (const uint8 *) buffer->data)
		return;
	resetStringInfo(buffer);
	append_bytes(buffer, key);
}

/* The index of the range in which reading goes on.  It is out of bounds if there is none. */
static int
next_range(const Span *span, KeyRange bounds)
{
	const KeyRanges *ranges = span->ranges;
	int index;

	if (!span->reversed)
		return key_ranges_search(ranges, bounds.start);
	index = bounds.stop.len > 0 ? key_ranges_search(ranges, bounds.stop) : ranges->count;
	if (index == ranges->count || !key_is_before_stop(ranges->items[index].start, bounds.stop))
		index--;
	return index;
}

/* The bounds are copied. */
bool
span_set(Span *span, KeyRange bounds)
{
	int index = next_range(span, bounds);
	KeyRange wanted;

	if (index < 0 || index == span->ranges->count)
		return false;
	wanted = key_range_common(span->ranges->items[index], bounds);
	if (!key_is_before_stop(wanted.start, wanted.stop))
		return false;
	set_key(&span->start, span->reversed ? bounds.start : wanted.start);
	set_key(&span->stop, span->reversed ? wanted.stop : bounds.stop);
	return true;
}

/* Drops the keys up to the far end of "done". */
bool
span_pass(Span *span, KeyRange done)
{
	KeyRange bounds = span_bounds(span);

	if (span->reversed)
		return done.start.len > 0 && span_set(span, (KeyRange){bounds.start, done.start});
	return done.stop.len > 0 && span_set(span, (KeyRange){done.stop, bounds.stop});
}

bool
span_pass_key(Span *span, Bytes key)
{
	return span_pass(span, (KeyRange){key, key_successor(key)});
}

/* Keeps the key itself. */
bool
span_pass_to_key(Span *span, Bytes key)
{
	return span_pass(span, (KeyRange){key_successor(key), key});
}

/*
 * At most "limit" ranges, the first to be read, cut to a region's keys and in ascending order.
 * They may point into the span.
 */
KeyRanges
span_first_ranges(const Span *span, KeyRange within, int limit)
{
	const KeyRanges *all = span->ranges;
	KeyRange bounds = key_range_common(span_bounds(span), within);
	int first = next_range(span, bounds);
	KeyRanges chosen = {0};

	/* Backwards, a range with no end goes alone: a filter could not tell where to seek for it. */
	if (span->reversed && earlier_stop(all->items[first].stop, bounds.stop).len > 0)
		first = Max(first - limit + 1, key_ranges_search(all, bounds.start));
	for (int i = first; i < Min(all->count, first + limit); i++)
	{
		KeyRange range = key_range_common(all->items[i], bounds);

		if (!key_is_before_stop(range.start, range.stop))
			break;
		key_ranges_add(&chosen, range.start, range.stop);
	}
	return chosen;
}

/* The first row that is out of order or outside the span, or NULL. */
const Row *
span_find_stray(const Span *span, const Row *rows, int count)
{
	for (int i = 0; i < count; i++)
	{
		Bytes key = rows[i].key;
		int order = i > 0 ? bytes_compare(key, rows[i - 1].key) : 0;

		if (key.len == 0 || (i > 0 && (span->reversed ? order >= 0 : order <= 0)) ||
			!key_ranges_contain(span->ranges, key))
			return &rows[i];
		if ((i == 0 || i == count - 1) && !key_range_contains(span_bounds(span), key))
			return &rows[i];
	}
	return NULL;
}
