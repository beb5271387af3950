/*
 * row_key.h
 *		Row keys: an optional salt byte, then the key's parts.
 */
#ifndef PHX_ROW_KEY_H
#define PHX_ROW_KEY_H

#include "src/encode/layout.h"

static inline int
salt_width(const Layout *layout)
{
	return layout->salt_buckets > 0 ? 1 : 0;
}

static inline bool
key_part_is_last(const Layout *layout, const LayoutColumn *part)
{
	return part->key_position == layout->key_length - 1;
}

/* Whether the key must end where the part is NULL, since any bytes there may start a value. */
static inline bool
key_part_has_no_null(const LayoutColumn *part)
{
	return (stored_width(&part->type) > 0 && !part->has_null_flag) ||
		   (part->descending && part->type.scalar->escapes_zeros);
}

/* Whether only a delimited key's own separator tells where the part ends. */
static inline bool
key_part_ends_in_separator(const Layout *layout, const LayoutColumn *part)
{
	return layout->is_delimited && stored_width(&part->type) == 0 &&
		   !key_part_is_last(layout, part);
}

extern Bytes key_part_separator(const LayoutColumn *part, uint8 first);
extern bool key_part_is_ordered(const Layout *layout, const LayoutColumn *part);
extern bool key_part_is_never_null(const Layout *layout, int position);

extern bool key_part_holds_separator(const Layout *layout, const LayoutColumn *part, Bytes stored);

extern int row_key_split(const Layout *layout, Bytes key, Bytes *parts, Bytes *rest);

extern int row_key_append_part(const Layout *layout, const LayoutColumn *part, Bytes stored,
							   int shortest, StringInfo key);
extern uint8 row_key_salt(const Layout *layout, Bytes unsalted);
extern void row_key_build(const Layout *layout, const Bytes *parts, int kept, StringInfo key);

#endif
