/*
 * meta.h
 *		Looking regions up in hbase:meta.
 */
#ifndef PHX_META_H
#define PHX_META_H

#include "src/hbase/transport.h"

/* Part of the Transport. */
extern bool rpc_locate(HBaseClient *base, const char *table, Bytes key, Region *region,
					   Failure *failure);
extern List *rpc_list_regions(HBaseClient *base, const char *table);

#endif
