/*
 * skip_scan.c
 *		Having the server seek from one value of an open key part to the next.
 *
 * Phoenix's filter leaves a value by adding one to its bytes.  That jumps over a value such as
 * 1.0005 after 1, and fails after the greatest.  So each part gets one more range at the very top,
 * and the filter seeks to that instead.  The row filter beside it drops what the ranges add.
 */
#include "postgres.h"

#include "src/encode/row_key.h"
#include "src/phoenix/filters.h"
#include "src/pushdown/server_filter.h"

/* Each range of row keys takes a request, and each range of values a seek in every group. */
#define MAX_KEY_RANGES 256
#define MAX_VALUE_RANGES 100

/* No text starts with this, nor any DECIMAL but the hugest. */
#define TOP_BYTE "\xFE"

/* The value nearest to a cut, as stored. */
static Bytes
value_at_cut(const LayoutColumn *part, Bytes cut, bool is_high)
{
	int width = stored_width(&part->type);

	if (width == 0)
		return bytes_slice(cut, 0, bytes_find(cut, 0, 0));
	if (cut.len < width)
		cut = bytes_padded(cut, width, cut.len == 0 && is_high ? 0xFF : 0);
	return column_flip(part, bytes_slice(cut, 0, width));
}

/* The ranges must come in ascending order. */
static List *
add_range(List *ranges, Bytes first, Bytes last)
{
	SkipRange *range = ranges ? llast(ranges) : NULL;

	if (range == NULL || (range->last.len > 0 && bytes_compare(first, range->last) > 0))
	{
		range = palloc(sizeof(SkipRange));
		range->first = first;
		ranges = lappend(ranges, range);
	}
	range->last = last;
	return ranges;
}

/* NIL if the filter should allow any value. */
static List *
ranges_of_part(const LayoutColumn *part, const KeyRanges *values)
{
	int width = stored_width(&part->type);
	Bytes top = width > 0 ? bytes_padded(NO_BYTES, width, 0xFF) : bytes_of_string(TOP_BYTE);
	List *ranges = NIL;

	if (values->count == 0 || values->count > MAX_VALUE_RANGES ||
		key_ranges_contain(values, NO_BYTES) || (width == 0 && part->descending))
		return NIL;
	for (int i = 0; i < values->count; i++)
	{
		KeyRange range = values->items[part->descending ? values->count - 1 - i : i];
		Bytes low = value_at_cut(part, range.start, false);
		Bytes high = value_at_cut(part, range.stop, true);
		Bytes first = part->descending ? high : low;
		Bytes last = part->descending ? low : high;

		if (bytes_compare(first, top) < 0)
			ranges = add_range(ranges, first, bytes_compare(last, top) < 0 ? last : NO_BYTES);
	}
	ranges = add_range(ranges, top, NO_BYTES);
	if (list_length(ranges) == 1 &&
		bytes_trim_end(((SkipRange *) linitial(ranges))->first, 0).len == 0)
		return NIL;
	return ranges;
}

/* Adds the filter if a key part is limited after one that takes many values.  Only for forward. */
bool
skip_scan_attach(const KeyPlan *plan, HBaseQuery *query)
{
	const Layout *layout = plan->layout;
	List *slots = NIL;
	int nslots = 0;
	bool passed_open_part = false;

	if (plan->exact || plan->ranges.count > MAX_KEY_RANGES || !layout_is_native(layout) ||
		layout->ascending_separators)
		return false;

	/* The filter is told the type of every part. */
	for (int i = 0; i < layout->key_length; i++)
	{
		if (stored_is_read_only(&layout->key[i]->type))
			return false;
	}
	for (int i = 0; i < layout->key_length; i++)
	{
		Field part = {layout->key[i]};
		KeyRanges values = key_set_values(plan->set, i);

		if (!field_is_readable_by_server(layout, &part))
			break;
		slots = lappend(slots, passed_open_part ? ranges_of_part(part.column, &values) : NIL);
		if (llast(slots) != NIL)
			nslots = i + 1;
		for (int j = 0; j < values.count; j++)
			passed_open_part = passed_open_part || values.items[j].stop.len == 0 ||
							   !bytes_equal(bytes_trim_end(values.items[j].start, 0),
											bytes_trim_end(values.items[j].stop, 0));
	}
	if (nslots > 0)
		phoenix_skip_keys(query, layout, list_truncate(slots, nslots));
	return nslots > 0;
}
