/*
 * thrift.c
 *		HBase's Thrift2 gateway as a Transport.
 */
#include "postgres.h"

#include "src/hbase/thrift/admin.h"
#include "src/hbase/thrift/read.h"
#include "src/hbase/thrift/write.h"

static HBaseClient *
gateway_create(void)
{
	GatewayClient *client = palloc0(sizeof(GatewayClient));

	dlist_init(&client->queue);
	return &client->base;
}

const Transport gateway_transport = {
	.blind_scan_rows = BLIND_SCAN_ROWS,
	.create = gateway_create,
	.scan_meta = gateway_scan_meta,
	.describe_table = gateway_describe_table,
	.list_tables = gateway_list_tables,
	.change_schema = gateway_change_schema,
	.get_rows = gateway_get_rows,
	.open_scan = gateway_open_scan,
	.continue_scan = gateway_continue_scan,
	.mutate = gateway_mutate,
	.curtail = gateway_curtail,
	.read_outcomes = gateway_read_outcomes,
	.flush = gateway_flush,
	.wait = gateway_wait,
	.read_reply = gateway_read_reply,
	.release = gateway_release,
	.is_ending_scans = gateway_is_ending_scans,
	.disconnect = gateway_disconnect,
};
