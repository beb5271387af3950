/*
 * key_range.h
 *		Half-open ranges of row keys.
 */
#ifndef PHX_KEY_RANGE_H
#define PHX_KEY_RANGE_H

#include "src/base/bytes.h"

/*
 * Ranges also serve for a column's values.  This lies between NULL, which has no bytes, and all
 * others.
 */
#define ABOVE_NULL bytes_make("", 1)

typedef struct KeyRange
{
	Bytes start; /* inclusive */
	Bytes stop;	 /* exclusive; empty means no end */
} KeyRange;

/* Sorted and disjoint, once key_ranges_normalize has run. */
typedef struct KeyRanges
{
	KeyRange *items;
	int count;
	int capacity;
} KeyRanges;

static inline bool
key_is_before_stop(Bytes key, Bytes stop)
{
	return stop.len == 0 || bytes_compare(key, stop) < 0;
}

static inline Bytes
earlier_stop(Bytes a, Bytes b)
{
	return a.len > 0 && key_is_before_stop(a, b) ? a : b;
}

static inline bool
key_range_contains(KeyRange range, Bytes key)
{
	return bytes_compare(range.start, key) <= 0 && key_is_before_stop(key, range.stop);
}

/* It may hold no key. */
static inline KeyRange
key_range_common(KeyRange a, KeyRange b)
{
	return (KeyRange){bytes_compare(a.start, b.start) > 0 ? a.start : b.start,
					  earlier_stop(a.stop, b.stop)};
}

/* From the start of the first to the stop of the last; there must be some. */
static inline KeyRange
key_ranges_hull(const KeyRanges *ranges)
{
	return (KeyRange){ranges->items[0].start, ranges->items[ranges->count - 1].stop};
}

static inline bool
key_ranges_are_all(const KeyRanges *ranges)
{
	return ranges->count == 1 && ranges->items[0].start.len == 0 && ranges->items[0].stop.len == 0;
}

extern Bytes key_successor(Bytes key);
extern bool key_range_is_one_key(KeyRange range);
extern double key_range_share(KeyRange whole, KeyRange part);
extern Bytes key_range_middle(KeyRange range);

#define EVERY_KEY ((KeyRange){NO_BYTES, NO_BYTES})

extern KeyRanges *key_ranges_of(KeyRange range);
extern void key_ranges_add(KeyRanges *ranges, Bytes start, Bytes stop);
extern void key_ranges_add_key(KeyRanges *ranges, Bytes key);
extern void key_ranges_add_prefix(KeyRanges *ranges, Bytes prefix);
extern void key_ranges_normalize(KeyRanges *ranges);
extern int key_ranges_search(const KeyRanges *ranges, Bytes key);
extern bool key_ranges_contain(const KeyRanges *ranges, Bytes key);
extern KeyRanges key_ranges_within(const KeyRanges *ranges, KeyRange bounds);
extern void key_ranges_add_common(KeyRanges *ranges, const KeyRanges *a, const KeyRanges *b);
extern KeyRanges key_ranges_complement(const KeyRanges *ranges);

#endif
