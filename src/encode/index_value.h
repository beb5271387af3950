/*
 * index_value.h
 *		A column's values as the key of an index has them.
 */
#ifndef PHX_INDEX_VALUE_H
#define PHX_INDEX_VALUE_H

#include "src/base/key_range.h"
#include "src/encode/layout.h"

/* The part is one of an index's key.  All values are in ascending form, and empty for NULL. */
extern bool index_part_is_exact(const LayoutColumn *part);
extern bool index_part_holds(const LayoutColumn *part, Bytes indexed, Bytes value);
extern Bytes index_part_encode(const LayoutColumn *part, Bytes value);
extern bool index_part_decode(const LayoutColumn *part, Bytes indexed, Bytes *value);
extern KeyRanges index_part_ranges(const LayoutColumn *part, const KeyRanges *values);

#endif
