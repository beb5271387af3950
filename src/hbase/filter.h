/*
 * filter.h
 *		HBase's stock filters.
 */
#ifndef PHX_FILTER_H
#define PHX_FILTER_H

#include "src/base/key_range.h"
#include "src/base/row.h"
#include "src/hbase/protobuf.h"
#include "src/hbase/query.h"

#define COMPARE_LESS 0
#define COMPARE_EQUAL 2
#define COMPARE_UNEQUAL 3
#define COMPARE_AT_LEAST 4

extern Pb__NamedBytes *binary_comparator(Bytes value);
extern Pb__NamedBytes *filter_for_cells(const Row *expected);
extern Pb__NamedBytes *named_bytes(const char *name, Bytes value);
extern Pb__NamedBytes *filter_for_query(const HBaseQuery *query, const KeyRanges *ranges);

#endif
