/*
 * write.h
 *		Mutations as Multi calls.
 */
#ifndef PHX_RPC_WRITE_H
#define PHX_RPC_WRITE_H

#include "src/hbase/rpc/channel.h"

extern Pb__Condition *rpc_condition(const Mutation *mutation);

/* Parts of the Transport. */
extern Call *rpc_mutate(HBaseClient *client, const Region *region, const char *table,
						Mutation **mutations, int count, int timeout);
extern void rpc_read_outcomes(Call *call, Mutation **mutations, int count);

#endif
