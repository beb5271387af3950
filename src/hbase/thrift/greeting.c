/*
 * greeting.c
 *		Choosing a gateway, and saying what is wrong with one that will not do.
 *
 * A gateway that is spoken to in the wrong mode hangs up or stays silent.  When it does, we greet
 * it in the other modes too, and the one that it answers is the one to recommend.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/hbase/thrift/greeting.h"
#include "src/hbase/thrift/reply.h"
#include "src/hbase/thrift/request.h"

#define THRIFT2 2
#define NMODES 4

/* A gateway in the right mode answers sooner, unless it is cold or far away. */
#define SUSPICIOUS_SILENCE_MS 500

static const char *const transport_hints[] = {
	"Set the server's option \"thrift_transport\" to 'buffered'.",
	"Set the server's option \"thrift_transport\" to 'framed'."};
static const char *const protocol_hints[] = {
	"Set the server's option \"thrift_protocol\" to 'binary'.",
	"Set the server's option \"thrift_protocol\" to 'compact'."};

static GatewayCall *
start_asking(HBaseClient *client, ThriftMode mode, const char *method, void *arguments, int timeout)
{
	GatewayCall *call = gateway_call_create(client, timeout, sizeof(GatewayCall));

	call_hold(gateway_call_start(call, request_pack_as(mode, call->context, method, arguments)));
	return call;
}

/* Thrift1 has this method too. */
static GatewayCall *
greet(HBaseClient *client, ThriftMode mode)
{
	return start_asking(client, mode, GREETING_METHOD, request_arguments(T_TYPE_EMPTY_CALL),
						client->config.connect_timeout);
}

static bool
has_succeeded(const GatewayCall *call)
{
	return call->base.done && !gateway_call_failed(call);
}

/* Returns the first greeting that is answered, or else "usual" when all have failed. */
static GatewayCall *
try_all_modes(HBaseClient *client, GatewayCall *usual)
{
	ThriftMode mode = usual->request.mode;
	GatewayCall *calls[NMODES] = {usual, greet(client, (ThriftMode){!mode.framed, mode.compact}),
								  greet(client, (ThriftMode){mode.framed, !mode.compact}),
								  greet(client, (ThriftMode){!mode.framed, !mode.compact})};

	for (;;)
	{
		bool all_done = true;

		for (int i = 0; i < NMODES; i++)
		{
			if (has_succeeded(calls[i]))
				return calls[i];
			all_done = all_done && calls[i]->base.done;
		}
		if (all_done)
			return usual;
		client->transport->wait(client, DT_NOEND);
	}
}

static const char *
hint_for_mode(ThriftMode set, ThriftMode found)
{
	if (set.compact == found.compact)
		return transport_hints[found.framed];
	if (set.framed == found.framed)
		return protocol_hints[found.compact];
	return "Set the server's options \"thrift_transport\" and \"thrift_protocol\" to match.";
}

/* Waits for the greeting, and returns it or one in another mode that did better. */
static GatewayCall *
await_greeting(HBaseClient *client, GatewayCall *usual)
{
	TimestampTz until = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SUSPICIOUS_SILENCE_MS);
	GatewayCall *best;

	/* The mode has no part in connecting. */
	while (!call_await(&usual->base, until) &&
		   (usual->link == NULL || usual->link->socket.connecting))
		until = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SUSPICIOUS_SILENCE_MS);
	if (usual->base.done &&
		(usual->base.failure.sqlstate != ERRCODE_CONNECTION_FAILURE || usual->base.failure.not_run))
		return usual;
	best = try_all_modes(client, usual);
	gateway_close_other_modes(client);
	return best;
}

static bool
try_gateway(HBaseClient *base, const Address *seed, Failure *failure)
{
	GatewayClient *client = (GatewayClient *) base;
	GatewayCall *usual;
	GatewayCall *best;
	ThriftMode found;

	client->gateway = (int) (seed - base->config.seeds.items);
	usual = greet(base, base->config.thrift_mode);
	best = await_greeting(base, usual);
	found = best->request.mode;
	if (gateway_call_failed(best))
		*failure = best->base.failure;
	else if (wire_number(&best->result, best->result_type) != THRIFT2)
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
					"%s is a Thrift1 gateway.", address_to_string(seed));
		failure->hint =
			"Start a gateway with \"hbase thrift2\", and give its port in the option \"thrift\".";
	}
	else if (best != usual)
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
					"The gateway %s uses the %s transport and the %s protocol.",
					address_to_string(seed), found.framed ? "framed" : "buffered",
					found.compact ? "compact" : "binary");
		failure->hint = hint_for_mode(usual->request.mode, found);
	}
	else
		return base->has_reached_cluster = client->gateway_greeted = true;
	return false;
}

/*
 * Blocks, and first finds a gateway if the last one failed.  Returns NULL, or a call with a result
 * that lasts as long as the current memory context.
 */
GatewayCall *
gateway_ask(HBaseClient *base, const char *method, void *arguments, int timeout, Failure *failure)
{
	GatewayClient *client = (GatewayClient *) base;
	GatewayCall *call;

	if (!client->gateway_greeted &&
		!hbase_ask_seeds(base, client->gateway, try_gateway,
						 "Check the server's \"thrift\" option, and that a Thrift2 gateway without "
						 "HTTP or SASL is running there and reachable from this host.",
						 failure))
		return NULL;
	call = start_asking(base, base->config.thrift_mode, method, arguments, timeout);
	call_await(&call->base, DT_NOEND);
	*failure = call->base.failure;
	return gateway_call_failed(call) ? NULL : call;
}

/* As reply_was_sound, for such a call. */
bool
gateway_answer_was_sound(GatewayCall *call, Failure *failure)
{
	if (reply_was_sound(call))
		return true;
	*failure = call->base.failure;
	return false;
}
