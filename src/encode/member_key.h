/*
 * member_key.h
 *		The keys of a table group's children.
 *
 * A child has no HBase row of its own, so it gets a key that sorts as its cells lie: any salt, the
 * rest of its root's row key with each 00 as 00 01, then 00 00, and then its tail.  The tail holds
 * its own key parts, and starts each of its qualifiers.  A child's key starts with its parent's.
 */
#ifndef PHX_MEMBER_KEY_H
#define PHX_MEMBER_KEY_H

#include "src/base/key_range.h"
#include "src/encode/layout.h"

/* For any member.  A root's key is the row key itself, and its tail is empty. */
typedef struct MemberPlace
{
	Bytes row_key;
	Bytes tail;
} MemberPlace;

extern MemberPlace member_place(const Layout *layout, Bytes key);
extern void member_key_append(const Layout *layout, MemberPlace place, StringInfo key);
extern Bytes member_key(const Layout *layout, MemberPlace place);
extern Bytes member_tail_of(const Layout *layout, Bytes tail, const Layout *ancestor);

/* These are for a child. */
extern int member_key_split(const Layout *layout, Bytes key, Bytes *parts, Bytes *rest);
extern void member_key_build(const Layout *layout, const Bytes *parts, StringInfo key);
extern Bytes member_cut(const Layout *layout, Bytes row_key);
extern KeyRanges member_ranges(const Layout *layout, const KeyRanges *row_keys);
extern KeyRanges member_row_ranges(const Layout *layout, const KeyRanges *keys);

static inline Bytes
qualifier_tail(Bytes qualifier)
{
	return bytes_slice(qualifier, 0, qualifier.len - COLUMN_NUMBER_BYTES);
}

static inline Bytes
qualifier_number(Bytes qualifier)
{
	return bytes_slice(qualifier, Max(qualifier.len - COLUMN_NUMBER_BYTES, 0), qualifier.len);
}

#endif
