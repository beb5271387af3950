/*
 * projection.h
 *		Which cells to ask for, to read some columns of every row.
 */
#ifndef PHX_PROJECTION_H
#define PHX_PROJECTION_H

#include "src/encode/row_decoder.h"
#include "src/hbase/query.h"

extern HBaseQuery *query_for_fields(const Layout *layout, List *fields);
extern HBaseQuery *query_for_whole_rows(const Layout *layout, bool hide_expired);

#endif
