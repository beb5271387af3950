/*
 * filters.h
 *		Phoenix's own filters, which need its classes on the server but no coprocessor.
 */
#ifndef PHX_FILTERS_H
#define PHX_FILTERS_H

#include "src/encode/layout.h"
#include "src/hbase/query.h"

/* Values of a key part as stored, with both ends included.  An empty one is open. */
typedef struct SkipRange
{
	Bytes first;
	Bytes last;
} SkipRange;

extern void phoenix_filter_rows(HBaseQuery *query, const Bytes *condition, bool reads_cells);
extern void phoenix_skip_keys(HBaseQuery *query, const Layout *layout, List *ranges_by_part);

#endif
