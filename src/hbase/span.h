/*
 * span.h
 *		The keys that are left to read between two bounds, in either direction.
 */
#ifndef PHX_SPAN_H
#define PHX_SPAN_H

#include "src/base/key_range.h"
#include "src/base/row.h"

typedef struct Span
{
	const KeyRanges *ranges; /* only keys in these count */
	bool reversed;			 /* it is used up from the top */
	StringInfoData start;
	StringInfoData stop;
} Span;

static inline KeyRange
span_bounds(const Span *span)
{
	return (KeyRange){bytes_of_buffer(&span->start), bytes_of_buffer(&span->stop)};
}

extern void span_init(Span *span, const KeyRanges *ranges, bool reversed);
extern void span_free(Span *span);

/* These return whether any key is left. */
extern bool span_set(Span *span, KeyRange bounds);
extern bool span_pass(Span *span, KeyRange done);
extern bool span_pass_key(Span *span, Bytes key);
extern bool span_pass_to_key(Span *span, Bytes key);

extern KeyRanges span_first_ranges(const Span *span, KeyRange within, int limit);
extern const Row *span_find_stray(const Span *span, const Row *rows, int count);

#endif
