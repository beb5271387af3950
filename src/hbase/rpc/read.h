/*
 * read.h
 *		Get, Multi and Scan.
 */
#ifndef PHX_READ_H
#define PHX_READ_H

#include "src/hbase/rpc/channel.h"

#define CLIENT_SERVICE "ClientService"

extern const RpcMethod multi_method;

extern Pb__NamedBytes **rpc_attribute_messages(List *attributes, size_t *count);
extern Pb__RegionName *rpc_region_name(Bytes name);
extern Pb__Scan *rpc_scan_message(const HBaseQuery *query, const KeyRanges *ranges);
extern bool rpc_read_scanned_rows(RpcCall *call, Reply *reply);

/* Parts of the Transport. */
extern Call *rpc_get_rows(HBaseClient *client, const Region *region, const HBaseQuery *query,
						  const KeyRanges *keys);
extern Call *rpc_open_scan(HBaseClient *client, const Region *region, const HBaseQuery *query,
						   const KeyRanges *ranges, int max_rows);
extern Call *rpc_continue_scan(Call *previous, int max_rows);
extern bool rpc_read_reply(Call *base, Reply *reply);

#endif
