/*
 * key_range.c
 *		Collecting ranges of row keys into the sorted, disjoint form that HBase needs.
 */
#include "postgres.h"

#include <ctype.h>
#include <math.h>

#include "miscadmin.h"

#include "src/base/key_range.h"
#include "src/base/row.h"

/* HBase refuses a bound longer than a row key.  This one divides the possible keys alike. */
static Bytes
bound_within_limit(Bytes bound)
{
	if (bound.len <= MAX_ROW_KEY_LENGTH)
		return bound;
	return bytes_past_prefix(bytes_slice(bound, 0, MAX_ROW_KEY_LENGTH));
}

/* The least row key above this one; empty if there is none. */
Bytes
key_successor(Bytes key)
{
	return bound_within_limit(bytes_padded(key, key.len + 1, 0));
}

bool
key_range_is_one_key(KeyRange range)
{
	return range.start.len > 0 && range.stop.len == range.start.len + 1 &&
		   range.stop.data[range.start.len] == 0 && bytes_has_prefix(range.stop, range.start);
}

/* The bounds are not copied.  A range that holds no key is dropped. */
void
key_ranges_add(KeyRanges *ranges, Bytes start, Bytes stop)
{
	KeyRange range = {bound_within_limit(start), bound_within_limit(stop)};

	CHECK_FOR_INTERRUPTS();
	if ((start.len > 0 && range.start.len == 0) || !key_is_before_stop(range.start, range.stop))
		return;
	if (ranges->count == ranges->capacity)
	{
		Size size;

		ranges->capacity = Max(4, ranges->capacity * 2);
		size = ranges->capacity * sizeof(KeyRange);
		ranges->items = ranges->items ? repalloc(ranges->items, size) : palloc(size);
	}
	ranges->items[ranges->count++] = range;
}

/* Copies the key.  Both bounds share the copy, since lists of keys can be long. */
void
key_ranges_add_key(KeyRanges *ranges, Bytes key)
{
	Bytes stop;

	if (key.len == 0)
		return;
	stop = bytes_padded(key, key.len + 1, 0);
	key_ranges_add(ranges, bytes_slice(stop, 0, key.len), stop);
}

/* Copies the prefix. */
void
key_ranges_add_prefix(KeyRanges *ranges, Bytes prefix)
{
	key_ranges_add(ranges, bytes_copy(prefix), bytes_past_prefix(prefix));
}

static int
compare_starts(const void *a, const void *b)
{
	CHECK_FOR_INTERRUPTS();
	return bytes_compare(((const KeyRange *) a)->start, ((const KeyRange *) b)->start);
}

/* Sorts the ranges, and joins those that touch. */
void
key_ranges_normalize(KeyRanges *ranges)
{
	int last = 0;

	if (ranges->count < 2)
		return;
	qsort(ranges->items, ranges->count, sizeof(KeyRange), compare_starts);
	for (int i = 1; i < ranges->count; i++)
	{
		KeyRange *kept = &ranges->items[last];
		KeyRange next = ranges->items[i];

		CHECK_FOR_INTERRUPTS();
		if (kept->stop.len == 0)
			break;
		if (bytes_compare(next.start, kept->stop) > 0)
			ranges->items[++last] = next;
		else if (key_is_before_stop(kept->stop, next.stop))
			kept->stop = next.stop;
	}
	ranges->count = last + 1;
}

/* The index of the first range that ends after "key", or the count if none does. */
int
key_ranges_search(const KeyRanges *ranges, Bytes key)
{
	int low = 0;
	int high = ranges->count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (key_is_before_stop(key, ranges->items[middle].stop))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

bool
key_ranges_contain(const KeyRanges *ranges, Bytes key)
{
	int index = key_ranges_search(ranges, key);

	return index < ranges->count && bytes_compare(ranges->items[index].start, key) <= 0;
}

/* What normalized ranges have in common with the bounds.  No bytes are copied. */
KeyRanges
key_ranges_within(const KeyRanges *ranges, KeyRange bounds)
{
	KeyRanges within = {0};

	for (int i = key_ranges_search(ranges, bounds.start);
		 i < ranges->count && key_is_before_stop(ranges->items[i].start, bounds.stop); i++)
	{
		KeyRange common = key_range_common(ranges->items[i], bounds);

		key_ranges_add(&within, common.start, common.stop);
	}
	return within;
}

/* Adds what two normalized lists have in common. */
void
key_ranges_add_common(KeyRanges *ranges, const KeyRanges *a, const KeyRanges *b)
{
	for (int i = 0; i < b->count; i++)
	{
		KeyRanges part = key_ranges_within(a, b->items[i]);

		for (int j = 0; j < part.count; j++)
			key_ranges_add(ranges, part.items[j].start, part.items[j].stop);
	}
}

/* The gaps between normalized ranges. */
KeyRanges
key_ranges_complement(const KeyRanges *ranges)
{
	KeyRanges gaps = {0};
	Bytes start = NO_BYTES;

	for (int i = 0; i < ranges->count; i++)
	{
		if (ranges->items[i].start.len > 0)
			key_ranges_add(&gaps, start, ranges->items[i].start);
		start = ranges->items[i].stop;
	}
	if (ranges->count == 0 || start.len > 0)
		key_ranges_add(&gaps, start, NO_BYTES);
	return gaps;
}

/* How many bytes all keys in the range share. */
static int
count_common_bytes(KeyRange range)
{
	int common = 0;

	while (common < range.stop.len &&
		   range.stop.data[common] == (common < range.start.len ? range.start.data[common] : 0))
		common++;
	return common;
}

/* The base in which a bound goes on from there: 10 for digits, 36 with letters, else 256. */
static int
base_of_key(Bytes key, int from)
{
	int base = 10;
	int at = from;

	for (; at < key.len && key.data[at] < 0x80 && isalnum(key.data[at]); at++)
		base = isdigit(key.data[at]) ? base : 36;
	return at >= from + 2 ? base : 256;
}

/* A number from 0 to 1 that rises with the key's bytes from there on. */
static double
fraction_of_key(Bytes key, int from, int base)
{
	double fraction = 0;

	for (int at = Min(key.len, from + (int) sizeof(uint64)) - 1; at >= from; at--)
	{
		int digit = key.data[at];

		if (base < 256)
			digit = digit >= 'A' ? pg_ascii_toupper(digit) - 'A' + 10 : Min(digit, '9') - '0';
		fraction = (fraction + Max(Min(digit, base - 1), 0)) / base;
	}
	return fraction;
}

/* About what share of a range another covers, if keys are spread evenly. */
double
key_range_share(KeyRange whole, KeyRange part)
{
	int from = count_common_bytes(whole);
	int base = Max(base_of_key(whole.start, from), base_of_key(whole.stop, from));
	double width = (whole.stop.len > 0 ? fraction_of_key(whole.stop, from, base) : 1) -
				   fraction_of_key(whole.start, from, base);

	part = key_range_common(whole, part);
	if (!key_is_before_stop(part.start, part.stop))
		return 0;
	if (width <= 0)
		return 1;
	return Min(fabs((part.stop.len > 0 ? fraction_of_key(part.stop, from, base) : 1) -
					fraction_of_key(part.start, from, base)) /
				   width,
			   1);
}

/* A key about halfway between the bounds, as bytes go; empty if there is none. */
Bytes
key_range_middle(KeyRange range)
{
	const int width = sizeof(uint64);
	int from = count_common_bytes(range);
	uint64 low = read_big_endian(
		bytes_padded(range.start, range.start.len + from + width, 0).data + from, width);
	uint64 high = PG_UINT64_MAX;
	StringInfoData middle;

	if (range.stop.len > 0)
		high =
			read_big_endian(bytes_padded(range.stop, range.stop.len + width, 0).data + from, width);
	if (high <= low || high - low < 2)
		return NO_BYTES;
	initStringInfo(&middle);
	append_bytes(&middle, bytes_slice(range.stop, 0, from));
	append_big_endian(&middle, low + (high - low) / 2, width);
	return bytes_of_buffer(&middle);
}

KeyRanges *
key_ranges_of(KeyRange range)
{
	KeyRanges *ranges = palloc0(sizeof(KeyRanges));

	key_ranges_add(ranges, range.start, range.stop);
	return ranges;
}
