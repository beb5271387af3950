/*
 * projection.h
 *		Which cells to ask for, to read some columns of every row.
 */
#ifndef PHX_PROJECTION_H
#define PHX_PROJECTION_H

#include "src/encode/row_decoder.h"
#include "src/hbase/merge.h"

extern HBaseQuery *query_for_fields(const Layout *layout, List *fields);
extern void query_add_member(HBaseQuery *query, const Layout *layout, List *fields);
extern HBaseQuery *query_for_whole_rows(const Layout *layout, bool hide_expired);
extern List *lanes_for_ranges(const Layout *layout, const KeyRanges *ranges, bool in_order);

#endif
