/*
 * admin.h
 *		What the region servers say about the sizes of a table's regions.
 */
#ifndef PHX_ADMIN_H
#define PHX_ADMIN_H

#include "src/hbase/rpc/channel.h"

/* Part of the Transport. */
extern bool rpc_measure_regions(HBaseClient *base, const char *table, List *regions, int timeout,
								RegionSize *sizes);

#endif
