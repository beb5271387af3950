/*
 * liveness.c
 *		Telling a region server that is slow from one that is gone.
 *
 * A server that freezes or loses power closes no connection, and a call to it would wait out its
 * time while the regions are open elsewhere.  That time is long, since a call may be hard work.  So
 * a silent server is sent an empty request, which it must answer as promptly as it would connect.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/hbase/rpc/liveness.h"
#include "src/hbase/rpc/read.h"

/* With this priority it does not queue behind the calls that keep the server busy. */
static const RpcMethod probe_method = {CLIENT_SERVICE, "Multi", &pb__multi_response__descriptor,
									   META_PRIORITY};

/* The silence counts from now. */
void
liveness_trust(Channel *channel)
{
	channel->is_probed = false;
	channel->trusted_until =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), channel->socket.connect_timeout / 2);
}

TimestampTz
liveness_next_check(Channel *channel)
{
	if (dlist_is_empty(&channel->pending_calls) || channel->socket.connecting ||
		strcmp(channel->socket.service, CLIENT_SERVICE) != 0)
		return DT_NOEND;
	return channel->trusted_until;
}

/* Call it after each wait.  Returns false if the server must be given up. */
bool
liveness_check(Channel *channel, Failure *failure)
{
	Pb__MultiRequest nothing = PB__MULTI_REQUEST__INIT;
	TimestampTz now = GetCurrentTimestamp();

	if (channel->socket.events != 0)
		liveness_trust(channel);
	else if (now >= liveness_next_check(channel) && channel->is_probed)
	{
		failure_set(failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
					"%s gives no sign of life.", channel->socket.name);
		failure->timed_out = true;
		return false;
	}
	else if (now >= liveness_next_check(channel))
	{
		channel->is_probed = true;
		channel->trusted_until = TimestampTzPlusMilliseconds(now, channel->socket.connect_timeout);
		rpc_notify(channel, &probe_method, &nothing);
	}
	return true;
}
