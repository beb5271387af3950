/*
 * admin.h
 *		What the master and the region servers say about a table.
 */
#ifndef PHX_ADMIN_H
#define PHX_ADMIN_H

#include "src/hbase/rpc/channel.h"

/* Parts of the Transport. */
extern bool rpc_describe_table(HBaseClient *base, const char *table, int timeout,
							   TableDescriptor *descriptor);
extern bool rpc_measure_regions(HBaseClient *base, const char *table, List *regions, int timeout,
								RegionSize *sizes);

#endif
