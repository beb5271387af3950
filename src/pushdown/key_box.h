/*
 * key_box.h
 *		Covering a set of keys with pieces that each lie together in HBase.
 */
#ifndef PHX_KEY_BOX_H
#define PHX_KEY_BOX_H

#include "src/encode/layout.h"
#include "src/pushdown/key_set.h"

/* A place just below or just above a value, which is in ascending form. */
typedef struct Bound
{
	Bytes value;
	bool above;
	bool open; /* the values go on to their end on this side */
} Bound;

/* The keys whose first parts have given values, and whose next may have to lie in a span. */
typedef struct KeyBox
{
	Bytes *pinned; /* empty for NULL */
	int npinned;
	bool has_span; /* a span never holds NULL */
	Bound low;
	Bound high;
	bool is_fringe; /* holds only odd spellings of the value that another box pins */
} KeyBox;

typedef void (*BoxVisitor)(const KeyBox *box, void *argument);

extern bool key_set_visit_boxes(const KeySet *set, const Layout *layout, int depth,
								BoxVisitor visitor, void *argument);
extern bool key_set_has_few_boxes(const KeySet *set, const Layout *layout, int depth, int64 room);
extern bool key_box_is_whole_keys(const Layout *layout, const KeyBox *box);

/* About the memory that one range takes, beside the bytes of its keys. */
#define RANGE_OVERHEAD_BYTES 96

#endif
