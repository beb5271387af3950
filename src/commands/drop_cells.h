/*
 * drop_cells.h
 *		Deleting what a plain table has stored for a column.
 */
#ifndef PHX_DROP_CELLS_H
#define PHX_DROP_CELLS_H

#include "src/encode/layout.h"
#include "src/hbase/client.h"

extern void drop_cells(HBaseClient *client, const Layout *remaining, const LayoutColumn *column);

#endif
