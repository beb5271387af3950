/*
 * channel.c
 *		Calls to HBase's services, many at a time on each connection.
 *
 * Replies come in any order and are matched to calls by number.  Whoever waits does the sending
 * and receiving for all of the client's calls.  Interrupts are handled only between rounds, so an
 * error never leaves a connection in mid-frame, and it stays usable.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/hbase/rpc/channel.h"
#include "src/hbase/rpc/liveness.h"
#include "src/hbase/rpc/sasl.h"
#include "src/hbase/tls.h"

/* The server uses this number for a complaint about the connection itself. */
#define CONNECTION_CALL_ID 0xFFFFFFFF

#define MAX_NOTIFICATION_BYTES 128

static void
free_call(RpcCall *call)
{
	if (call->finalize)
		call->finalize(call);
	socket_set_free_frame(call->channel->socket.set, call->frame,
						  !dlist_is_empty(&call->channel->pending_calls));
	MemoryContextDelete(call->context);
}

static void
complete_call(RpcCall *call)
{
	dlist_delete(&call->pending_link);
	call->base.done = true;
	if (call->released)
		free_call(call);
}

/* Closes the connection, and fails the calls that were waiting on it.  Never throws. */
static void
fail_channel(Channel *channel, const Failure *failure)
{
	bool has_sent = channel->socket.has_sent;

	if (failure_blames_server(failure) &&
		address_equal(&channel->socket.address, &channel->client->meta_server))
		channel->client->meta_server_known = false;
	socket_close(&channel->socket);
	channel->unanswered_notifications = 0;
	while (!dlist_is_empty(&channel->pending_calls))
	{
		RpcCall *call = dlist_head_element(RpcCall, pending_link, &channel->pending_calls);

		call->base.failure = *failure;
		call->base.failure.not_run = !has_sent;
		complete_call(call);
	}
}

static void
flush_channel(Channel *channel)
{
	Failure failure;

	if (socket_is_open(&channel->socket) && !socket_send(&channel->socket, &failure))
		fail_channel(channel, &failure);
}

/* "service" must be a constant. */
Channel *
rpc_channel(RpcClient *client, const Address *address, const char *service)
{
	MemoryContext caller;
	Channel *channel;
	ListCell *lc;

	foreach(lc, client->channels)
	{
		channel = lfirst(lc);
		if (address_equal(&channel->socket.address, address) &&
			strcmp(channel->socket.service, service) == 0)
			return channel;
	}
	caller = MemoryContextSwitchTo(client->base.context);
	channel = palloc0(sizeof(Channel));
	channel->client = client;
	dlist_init(&channel->pending_calls);
	socket_init(&channel->socket, &client->base.sockets, address, service,
				client->base.config.connect_timeout);
	client->channels = lappend(client->channels, channel);
	MemoryContextSwitchTo(caller);
	return channel;
}

static uint32
queue_request(Channel *channel, const RpcMethod *method, const void *request, Bytes cells,
			  int timeout)
{
	Pb__RequestHeader header = PB__REQUEST_HEADER__INIT;
	Pb__CellBlock block = PB__CELL_BLOCK__INIT;

	channel->last_call_id = (channel->last_call_id + 1) & PG_INT32_MAX;
	header.call_id = channel->last_call_id;
	header.method = (char *) method->name;
	header.has_request = true;
	header.priority = method->priority;
	header.timeout = timeout;
	block.has_length = true;
	block.length = cells.len;
	header.cell_block = cells.len > 0 ? &block : NULL;
	wire_append_request(&channel->socket.output, &header, request, cells);
	channel->socket.requests++;
	return header.call_id;
}

/* Gives a closed socket its layers and its first bytes. */
static void
prepare_connection(Channel *channel)
{
	const HBaseConfig *config = &channel->client->base.config;
	const KerberosConfig *kerberos = &config->kerberos;
	Socket *sock = &channel->socket;

	socket_close(sock);
	if (config->tls.mode != TLS_DISABLE)
		tls_push(sock, &config->tls);
	if (kerberos->service)
		sasl_push(sock, kerberos, &channel->client->login);
	else
		append_bytes(&sock->output, bytes_make(SIMPLE_PREAMBLE, PREAMBLE_SIZE));
	wire_append_greeting(&sock->output, sock->service,
						 kerberos->service && !kerberos->impersonates ? NULL : config->user);
}

/*
 * Queues a call, connecting first if need be.  The result is "state_size" zeroed bytes that begin
 * with an RpcCall; the caller must release it.
 */
RpcCall *
rpc_call_start(Channel *channel, const RpcMethod *method, const void *request, Bytes cells,
			   int timeout, Size state_size)
{
	HBaseClient *client = &channel->client->base;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw call", ALLOCSET_DEFAULT_SIZES);
	RpcCall *call = MemoryContextAllocZero(context, state_size);
	bool must_connect = !socket_is_open(&channel->socket);
	Failure failure;

	if (must_connect)
		prepare_connection(channel);
	call->base.client = client;
	call->context = context;
	call->channel = channel;
	call->method = method;
	call->id = queue_request(channel, method, request, cells, timeout);
	call->deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout);

	/* Nothing throws from here on. */
	MemoryContextSetParent(context, client->context);
	if (dlist_is_empty(&channel->pending_calls))
		liveness_trust(channel);
	dlist_push_tail(&channel->pending_calls, &call->pending_link);
	if (must_connect && !socket_open(&channel->socket, &failure))
		fail_channel(channel, &failure);
	return call;
}

/* Sends a small request whose reply nobody wants, if that takes no effort.  Never throws. */
void
rpc_notify(Channel *channel, const RpcMethod *method, const void *request)
{
	StringInfo output = &channel->socket.output;

	if (!socket_is_open(&channel->socket) || output->maxlen - output->len < MAX_NOTIFICATION_BYTES)
		return;
	queue_request(channel, method, request, NO_BYTES, hbase_call_timeout(&channel->client->base));
	channel->unanswered_notifications++;
	flush_channel(channel);
}

/* A call that is not done stays until its reply comes, since that may leave a scanner open. */
void
rpc_release(Call *base)
{
	RpcCall *call = (RpcCall *) base;

	/* The session may go idle now, and read no reply for a long time. */
	if (!base->done && call->finalize)
		call->finalize(call);
	if (base->done)
	{
		free_call(call);
		return;
	}
	call->released = true;

	/* A change that is still in the buffer must not go out with some later statement. */
	if (call->channel->socket.output.len > 0 && strcmp(call->method->name, "Scan") != 0)
	{
		Failure failure;

		failure_set(&failure, FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE,
					"We closed the connection to withdraw a request.");
		fail_channel(call->channel, &failure);
	}
}

/* Fails a call whose reply is not what its method promises.  Returns false. */
bool
rpc_call_reject(RpcCall *call, const char *problem)
{
	failure_set(&call->base.failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
				"The reply of %s to %s %s.", call->channel->socket.name, call->method->name,
				problem);
	return false;
}

static void
read_exception(const Pb__Exception *exception, Failure *failure)
{
	failure_from_exception(failure, exception->class_name ? exception->class_name : "Exception",
						   from_binary(exception->trace), exception->do_not_retry);
}

static void
read_response(RpcCall *call, const Pb__ResponseHeader *header, Bytes rest)
{
	MemoryContext caller = MemoryContextSwitchTo(call->context);
	void *response = NULL;

	if (header->exception)
		read_exception(header->exception, &call->base.failure);
	else if ((response = wire_take_message(call->method->response_type, &rest)) == NULL)
		rpc_call_reject(call, "is malformed");
	else if (rest.len != (header->cell_block ? (int64) header->cell_block->length : 0))
		rpc_call_reject(call, "has a cell block of the wrong length");
	else
	{
		call->response = response;
		call->cell_block = rest;
	}
	MemoryContextSwitchTo(caller);
}

static RpcCall *
find_call(Channel *channel, uint32 id)
{
	dlist_iter iter;

	dlist_foreach(iter, &channel->pending_calls)
	{
		RpcCall *call = dlist_container(RpcCall, pending_link, iter.cur);

		if (call->id == id)
			return call;
	}
	return NULL;
}

/* For a server that will not have the connection at all. */
static const char *
hint_for_denial(const KerberosConfig *kerberos)
{
	if (kerberos->service == NULL)
		return "If the cluster uses Kerberos, give the server the option \"kerberos_service\", and "
			   "the user mapping \"principal\" and \"keytab\".";
	return kerberos->impersonates ? "To act for the user mapping's \"user\", its \"principal\" "
									"needs the cluster's hadoop.proxyuser settings."
								  : NULL;
}

/* Hands the frame to its call, or frees it.  Returns false if the connection is of no more use. */
static bool
dispatch_frame(Channel *channel, Bytes frame, Failure *failure)
{
	Bytes rest = frame;
	Pb__ResponseHeader *header = wire_take_message(&pb__response_header__descriptor, &rest);
	RpcCall *call = header ? find_call(channel, header->call_id) : NULL;

	if (call)
	{
		call->frame = frame;
		call->base.answered = true;
		read_response(call, header, rest);
		complete_call(call);
		return true;
	}

	socket_set_free_frame(channel->socket.set, frame, false);
	if (header && header->call_id <= channel->last_call_id)
	{
		channel->unanswered_notifications--;
		return true;
	}
	if (header && header->call_id == CONNECTION_CALL_ID && header->exception)
	{
		read_exception(header->exception, failure);
		failure->kind = FAILURE_FATAL;
		if (failure->sqlstate == ERRCODE_INSUFFICIENT_PRIVILEGE)
			failure->hint = hint_for_denial(&channel->client->base.config.kerberos);
	}
	else
		failure_set(failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
					"%s sent something that is not an HBase reply.", channel->socket.name);
	return false;
}

static bool
dispatch_frames(Channel *channel, Failure *failure)
{
	Bytes frame;

	while (socket_take_frame(&channel->socket, &frame, failure))
	{
		if (frame.len == 0)
			return true;
		if (!dispatch_frame(channel, frame, failure))
			return false;
	}
	if (!channel->socket.has_answered)
		failure->hint = "Check that this is an HBase RPC port.";
	return false;
}

static TimestampTz
channel_deadline(Channel *channel)
{
	const Socket *sock = &channel->socket;
	TimestampTz deadline = layer_is_shaking_hands(sock->layer) && socket_is_open(sock)
							   ? sock->connect_deadline
							   : DT_NOEND;
	dlist_iter iter;

	dlist_foreach(iter, &channel->pending_calls)
		deadline = Min(deadline, dlist_container(RpcCall, pending_link, iter.cur)->deadline);
	return deadline;
}

void
rpc_flush(HBaseClient *base)
{
	ListCell *lc;

	foreach(lc, ((RpcClient *) base)->channels)
		flush_channel(lfirst(lc));
}

void
rpc_wait(HBaseClient *base, TimestampTz until)
{
	RpcClient *client = (RpcClient *) base;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, client->channels)
	{
		Channel *channel = lfirst(lc);
		bool was_open = socket_is_open(&channel->socket);

		until = Min(until, liveness_next_check(channel));
		flush_channel(channel);
		if (was_open && !socket_is_open(&channel->socket))
			return; /* its calls have just failed */
		until = layer_has_input(channel->socket.layer) ? 0 : Min(until, channel_deadline(channel));
	}
	if (!socket_set_wait(&base->sockets, until))
		return;
	foreach(lc, client->channels)
	{
		Channel *channel = lfirst(lc);
		Failure failure;

		if (socket_serve(&channel->socket, channel_deadline(channel), &failure) &&
			dispatch_frames(channel, &failure) && liveness_check(channel, &failure))
			flush_channel(channel);
		else
			fail_channel(channel, &failure);
	}
}

/* Waits for the call, and says whether it succeeded.  The current memory context releases it. */
bool
rpc_call_finish(RpcCall *call)
{
	call_hold(&call->base);
	call_await(&call->base, DT_NOEND);
	return call->response != NULL;
}

bool
rpc_is_ending_scans(const HBaseClient *base)
{
	ListCell *lc;

	foreach(lc, ((const RpcClient *) base)->channels)
	{
		Channel *channel = lfirst(lc);
		dlist_iter iter;

		if (channel->unanswered_notifications > 0)
			return true;
		dlist_foreach(iter, &channel->pending_calls)
		{
			if (dlist_container(RpcCall, pending_link, iter.cur)->finalize)
				return true;
		}
	}
	return false;
}

void
rpc_disconnect(HBaseClient *base)
{
	Failure failure;
	ListCell *lc;

	failure_set(&failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, "We disconnected.");
	foreach(lc, ((RpcClient *) base)->channels)
		fail_channel(lfirst(lc), &failure);
	kerberos_log_out(&((RpcClient *) base)->login);
}
