/*
 * endpoint.h
 *		Calls to coprocessors.
 */
#ifndef PHX_RPC_ENDPOINT_H
#define PHX_RPC_ENDPOINT_H

#include "src/hbase/rpc/channel.h"

extern Call *rpc_mutate_together(Channel *channel, const Region *region, Mutation **mutations,
								 int count, int timeout);
extern Outcome rpc_outcome_together(RpcCall *call);

/* Part of the Transport. */
extern bool rpc_call_endpoint(HBaseClient *client, const Region *region, const EndpointCall *call,
							  Bytes *reply, Failure *failure);

#endif
