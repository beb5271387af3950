/*
 * endpoint.c
 *		Calling a coprocessor's method on the region that holds a row.
 */
#include "postgres.h"

#include "src/hbase/transport.h"

bool
hbase_has_endpoints(const HBaseClient *client)
{
	return client->transport->call_endpoint != NULL;
}

/* A call whose reply is lost is sent again.  The reply lasts as long as the memory context. */
Bytes
hbase_call_endpoint(HBaseClient *client, EndpointCall *call)
{
	TimestampTz deadline = hbase_deadline(client);
	Retry retry = {0};

	for (;;)
	{
		Failure failure;
		const Region *region = region_locate(client, call->table, call->row, &failure);
		Bytes reply;

		if (region && client->transport->call_endpoint(client, region, call, &reply, &failure))
			return reply;
		call->may_have_run = call->may_have_run || (region && !failure.not_run);
		region_distrust(client, call->table, call->row, &failure);
		retry_note_failure(&retry, &failure);
		hbase_pause_or_fail(client, call->table, &retry, deadline);
	}
}
