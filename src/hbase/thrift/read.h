/*
 * read.h
 *		Gets and scans through a gateway.
 */
#ifndef PHX_THRIFT_READ_H
#define PHX_THRIFT_READ_H

#include "src/hbase/thrift/request.h"
#include "src/hbase/thrift/rows.h"

/* How many rows to ask for while none has shown how wide they are. */
#define BLIND_SCAN_ROWS 32

typedef struct GatewayRead
{
	GatewayCall call;
	Reply reply;
	bool can_ask_for_less;
	bool may_throw; /* as in the query */
} GatewayRead;

/* In get.c. */
extern void add_query_columns(GPtrArray *columns, const HBaseQuery *query);
extern Bytes pack_filter(const void *filter);
extern TGetsCall *gets_call(const HBaseQuery *query, const KeyRanges *keys);
extern bool take_rows(GatewayRead *read, int max_results, Results *results);

/* Parts of the Transport. */
extern bool gateway_scan_meta(HBaseClient *client, const HBaseQuery *query, Bytes from, Bytes to,
							  int max_rows, Reply *reply, Failure *failure);
extern Call *gateway_get_rows(HBaseClient *client, const Region *region, const HBaseQuery *query,
							  const KeyRanges *keys);
extern Call *gateway_open_scan(HBaseClient *client, const Region *region, const HBaseQuery *query,
							   const KeyRanges *ranges, int max_rows);
extern Call *gateway_continue_scan(Call *previous, int max_rows);
extern bool gateway_read_reply(Call *call, Reply *reply);

#endif
