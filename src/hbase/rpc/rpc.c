/*
 * rpc.c
 *		HBase's native RPC as a Transport.
 */
#include "postgres.h"

#include "src/hbase/rpc/admin.h"
#include "src/hbase/rpc/master.h"
#include "src/hbase/rpc/read.h"
#include "src/hbase/rpc/write.h"

static HBaseClient *
rpc_create(void)
{
	RpcClient *client = palloc0(sizeof(RpcClient));

	return &client->base;
}

static bool
rpc_call_endpoint(HBaseClient *client, const Region *region, const EndpointCall *call, Bytes *reply,
				  Failure *failure)
{
	static const RpcMethod method = {CLIENT_SERVICE, "ExecService",
									 &pb__endpoint_response__descriptor, 0};
	Pb__EndpointRequest request = PB__ENDPOINT_REQUEST__INIT;
	Pb__EndpointCall message = PB__ENDPOINT_CALL__INIT;
	RpcCall *rpc;

	message.row = to_binary(call->row);
	message.service = (char *) call->service;
	message.method = (char *) call->method;
	message.request = to_binary(call->request);
	request.region = rpc_region_name(region->name);
	request.call = &message;
	rpc =
		rpc_call_start(rpc_channel((RpcClient *) client, &region->server, CLIENT_SERVICE), &method,
					   &request, NO_BYTES, client->config.operation_timeout, sizeof(RpcCall));
	if (rpc_call_finish(rpc))
		*reply = from_binary(((const Pb__EndpointResponse *) rpc->response)->reply->value);
	*failure = rpc->base.failure;
	return rpc->response != NULL;
}

const Transport rpc_transport = {
	.has_coprocessor_guards = true,
	.create = rpc_create,
	.scan_meta = rpc_scan_meta,
	.describe_table = rpc_describe_table,
	.measure_regions = rpc_measure_regions,
	.list_tables = rpc_list_tables,
	.change_schema = rpc_change_schema,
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
	.disconnect = rpc_disconnect,
};
