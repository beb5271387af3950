/*
 * read.h
 *		Get, Multi and Scan.
 */
#ifndef PHX_READ_H
#define PHX_READ_H

#include "src/hbase/rpc/channel.h"

#define CLIENT_SERVICE "ClientService"
#define META_PRIORITY 200

extern const RpcMethod multi_method;

extern Pb__NamedBytes **rpc_attribute_messages(List *attributes, size_t *count);
extern Pb__RegionName *rpc_region_name(Bytes name);

/* Parts of the Transport. */
extern bool rpc_scan_meta(HBaseClient *base, const HBaseQuery *query, Bytes from, Bytes to,
						  int max_rows, Reply *reply, Failure *failure);
extern Call *rpc_get_rows(HBaseClient *client, const Region *region, const HBaseQuery *query,
						  const KeyRanges *keys);
extern Call *rpc_open_scan(HBaseClient *client, const Region *region, const HBaseQuery *query,
						   const KeyRanges *ranges, int max_rows);
extern Call *rpc_continue_scan(Call *previous, int max_rows);
extern bool rpc_read_reply(Call *base, Reply *reply);

#endif
