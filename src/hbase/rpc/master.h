/*
 * master.h
 *		Calls to the active master.
 */
#ifndef PHX_MASTER_H
#define PHX_MASTER_H

#include "src/hbase/rpc/channel.h"

extern Pb__TableRequest *rpc_table_request(const char *table);

/* Parts of the Transport. */
extern bool rpc_describe_table(HBaseClient *base, const char *table, int timeout,
							   TableDescriptor *descriptor, Failure *failure);
extern bool rpc_list_tables(HBaseClient *base, const char *namespace, List **tables,
							Failure *failure);
extern bool rpc_describe_cluster(HBaseClient *base, Bytes *version, List **servers,
								 Failure *failure);
extern bool rpc_change_schema(HBaseClient *base, const SchemaChange *change, Failure *failure);

#endif
