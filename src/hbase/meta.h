/*
 * meta.h
 *		Looking regions up in hbase:meta.
 */
#ifndef PHX_META_H
#define PHX_META_H

#include "src/hbase/transport.h"

#define META_TABLE "hbase:meta"

extern bool meta_locate(HBaseClient *client, const char *table, Bytes key, Region *region,
						Failure *failure);
extern List *meta_list_servers(HBaseClient *client);
extern List *meta_list_regions(HBaseClient *client, const char *table);
extern bool meta_row_confirms(const Row *row, int64 opened_at);

#endif
