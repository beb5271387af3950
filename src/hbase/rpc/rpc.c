/*
 * rpc.c
 *		HBase's native RPC as a Transport.
 */
#include "postgres.h"

#include "src/hbase/rpc/admin.h"
#include "src/hbase/rpc/endpoint.h"
#include "src/hbase/rpc/master.h"
#include "src/hbase/rpc/read.h"
#include "src/hbase/rpc/write.h"

static HBaseClient *
rpc_create(void)
{
	RpcClient *client = palloc0(sizeof(RpcClient));

	return &client->base;
}

const Transport rpc_transport = {
	.has_coprocessor_guards = true,
	.create = rpc_create,
	.scan_meta = rpc_scan_meta,
	.describe_table = rpc_describe_table,
	.measure_regions = rpc_measure_regions,
	.list_tables = rpc_list_tables,
	.change_schema = rpc_change_schema,
	.describe_cluster = rpc_describe_cluster,
	.call_endpoint = rpc_call_endpoint,
	.get_rows = rpc_get_rows,
	.open_scan = rpc_open_scan,
	.continue_scan = rpc_continue_scan,
	.mutate = rpc_mutate,
	.read_outcomes = rpc_read_outcomes,
	.flush = rpc_flush,
	.wait = rpc_wait,
	.read_reply = rpc_read_reply,
	.release = rpc_release,
	.is_ending_scans = rpc_is_ending_scans,
	.disconnect = rpc_disconnect,
};
