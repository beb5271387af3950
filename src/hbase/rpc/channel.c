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
#include "utils/timestamp.h"

#include "src/base/cleanup.h"
#include "src/base/compat.h"
#include "src/hbase/rpc/channel.h"

/* The server uses this number for a complaint about the connection itself. */
#define CONNECTION_CALL_ID 0xFFFFFFFF

#define MAX_NOTIFICATION_BYTES 128
#define MAX_EVENTS_PER_WAIT 32

static void
discard_wait_set(RpcClient *client)
{
	if (client->wait_set)
		FreeWaitEventSet(client->wait_set);
	client->wait_set = NULL;
}

static void
free_call(RpcCall *call)
{
	if (call->finalize)
		call->finalize(call);
	socket_free_frame(&call->channel->socket, call->frame,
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

	discard_wait_set(channel->client);
	socket_close(&channel->socket);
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
		if (channel->socket.address.port == address->port &&
			strcmp(channel->socket.address.host, address->host) == 0 &&
			strcmp(channel->service, service) == 0)
			return channel;
	}
	caller = MemoryContextSwitchTo(client->base.context);
	channel = palloc0(sizeof(Channel));
	channel->client = client;
	channel->service = service;
	dlist_init(&channel->pending_calls);
	socket_init(&channel->socket, address, client->base.config.connect_timeout);
	client->channels = lappend(client->channels, channel);
	MemoryContextSwitchTo(caller);
	return channel;
}

/* One call gets half of the operation's time, so that a silent server leaves room for a retry. */
int
rpc_call_timeout(const RpcClient *client)
{
	return Max(client->base.config.operation_timeout / 2, 1);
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
	channel->requests++;
	return header.call_id;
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
	{
		socket_close(&channel->socket);
		wire_append_greeting(&channel->socket.output, channel->service, client->config.user);
		channel->requests = 0;
	}
	call->context = context;
	call->channel = channel;
	call->method = method;
	call->id = queue_request(channel, method, request, cells, timeout);
	call->deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout);

	/* Nothing throws from here on. */
	MemoryContextSetParent(context, client->context);
	dlist_push_tail(&channel->pending_calls, &call->pending_link);
	if (must_connect)
	{
		discard_wait_set(channel->client);
		if (!socket_open(&channel->socket, &failure))
			fail_channel(channel, &failure);
	}
	return call;
}

/* Sends a small request whose reply nobody wants, if that takes no effort.  Never throws. */
void
rpc_notify(Channel *channel, const RpcMethod *method, const void *request)
{
	StringInfo output = &channel->socket.output;

	if (!socket_is_open(&channel->socket) || output->maxlen - output->len < MAX_NOTIFICATION_BYTES)
		return;
	queue_request(channel, method, request, NO_BYTES, rpc_call_timeout(channel->client));
	flush_channel(channel);
}

/* A call that is not done stays until its reply comes, since that may leave a scanner open. */
void
rpc_release(Call *base)
{
	RpcCall *call = (RpcCall *) base;

	if (base->done)
		free_call(call);
	else
		call->released = true;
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

	socket_free_frame(&channel->socket, frame, false);
	if (header && header->call_id <= channel->last_call_id)
		return true; /* the reply to a notification */
	if (header && header->call_id == CONNECTION_CALL_ID && header->exception)
	{
		read_exception(header->exception, failure);
		failure->kind = FAILURE_FATAL;
	}
	else
		failure_set(failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
					"%s sent something that is not an HBase reply.", channel->socket.name);
	return false;
}

static bool
receive_frames(Channel *channel, Failure *failure)
{
	Bytes frame;

	if (!socket_receive(&channel->socket, failure))
		return false;
	while (socket_take_frame(&channel->socket, &frame, failure))
	{
		if (frame.len == 0)
			return true;
		if (!dispatch_frame(channel, frame, failure))
			return false;
	}
	return false;
}

static bool
continue_connecting(Channel *channel, bool timed_out, Failure *failure)
{
	if (!socket_continue_connecting(&channel->socket, timed_out, failure))
		return false;
	if (channel->socket.connecting)
		discard_wait_set(channel->client); /* it has moved on to another address */
	return true;
}

static void
handle_event(Channel *channel, uint32 events)
{
	Failure failure;
	bool healthy = true;

	channel->active = true;
	if (channel->socket.connecting)
		healthy = continue_connecting(channel, false, &failure);
	else if (events & WL_SOCKET_READABLE)
		healthy = receive_frames(channel, &failure);

	if (healthy)
		flush_channel(channel);
	else
		fail_channel(channel, &failure);
}

static TimestampTz
channel_deadline(Channel *channel)
{
	TimestampTz deadline = channel->socket.connecting ? channel->socket.connect_deadline : DT_NOEND;
	dlist_iter iter;

	dlist_foreach(iter, &channel->pending_calls)
		deadline = Min(deadline, dlist_container(RpcCall, pending_link, iter.cur)->deadline);
	return deadline;
}

/* Closing the connection is the only way to tell a server that we have stopped waiting. */
static void
handle_timeout(Channel *channel, TimestampTz now)
{
	Socket *sock = &channel->socket;
	Failure failure;

	if (sock->connecting && sock->connect_deadline <= now)
	{
		if (continue_connecting(channel, true, &failure))
			return;
	}
	else
		failure_set(&failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
					"%s did not answer in time.", sock->name);
	fail_channel(channel, &failure);
}

/* The set is kept between waits, since building it takes several system calls. */
static void
prepare_wait_set(RpcClient *client)
{
	bool is_new = client->wait_set == NULL;
	WaitEventSet *set =
		is_new ? compat_create_wait_set(list_length(client->channels) + 2) : client->wait_set;
	ListCell *lc;

	client->wait_set = NULL;
	PG_TRY();
	{
		if (is_new)
		{
			AddWaitEventToSet(set, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
			if (IsUnderPostmaster)
				AddWaitEventToSet(set, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);
		}
		foreach(lc, client->channels)
		{
			Channel *channel = lfirst(lc);
			Socket *sock = &channel->socket;
			uint32 events =
				WL_SOCKET_READABLE | (socket_wants_to_write(sock) ? WL_SOCKET_WRITEABLE : 0);

			if (!socket_is_open(sock))
				continue;
			if (is_new)
				channel->wait_position = AddWaitEventToSet(set, events, sock->fd, NULL, channel);
			else
				ModifyWaitEvent(set, channel->wait_position, events, NULL);
		}
	}
	PG_CATCH();
	{
		FreeWaitEventSet(set);
		PG_RE_THROW();
	}
	PG_END_TRY();
	client->wait_set = set;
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
	static uint32 wait_event;
	RpcClient *client = (RpcClient *) base;
	WaitEvent events[MAX_EVENTS_PER_WAIT];
	TimestampTz now;
	int nevents;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, client->channels)
	{
		Channel *channel = lfirst(lc);
		bool was_open = socket_is_open(&channel->socket);

		flush_channel(channel);
		if (was_open && !socket_is_open(&channel->socket))
			return; /* its calls have just failed */
		channel->active = false;
		until = Min(until, channel_deadline(channel));
	}

	prepare_wait_set(client);
	now = GetCurrentTimestamp();
	until = Min(until, now + USECS_PER_MINUTE);
	nevents =
		WaitEventSetWait(client->wait_set, TimestampDifferenceMilliseconds(now, until), events,
						 lengthof(events), compat_wait_event(&wait_event, "PhxFdwHBase"));
	for (int i = 0; i < nevents; i++)
	{
		if (events[i].events & WL_LATCH_SET)
		{
			/* The sockets may not have been looked at, so this round judges no deadline. */
			ResetLatch(MyLatch);
			CHECK_FOR_INTERRUPTS();
			return;
		}
		handle_event(events[i].user_data, events[i].events);
	}

	/* A reply that is still trickling in is late only because we were busy or idle. */
	now = GetCurrentTimestamp();
	foreach(lc, client->channels)
	{
		Channel *channel = lfirst(lc);

		if (!channel->active && channel_deadline(channel) <= now)
			handle_timeout(channel, now);
	}
}

static void
release_on_reset(void *call)
{
	HBaseClient *client = &((RpcCall *) call)->channel->client->base;

	rpc_release(call);
	hbase_client_unpin(client);
}

/* Waits for the call, and says whether it succeeded.  The current memory context releases it. */
bool
rpc_call_finish(RpcCall *call)
{
	on_context_end(release_on_reset, call);
	hbase_client_pin(&call->channel->client->base);
	while (!call->base.done)
		rpc_wait(&call->channel->client->base, call->deadline);
	return call->response != NULL;
}

List *
rpc_list_sockets(HBaseClient *base)
{
	List *sockets = NIL;
	ListCell *lc;

	foreach(lc, ((RpcClient *) base)->channels)
	{
		const Channel *channel = lfirst(lc);
		SocketInfo *info;

		if (!socket_is_open(&channel->socket))
			continue;
		info = palloc(sizeof(SocketInfo));
		*info = (SocketInfo){channel->socket.name, channel->service, channel->requests};
		sockets = lappend(sockets, info);
	}
	return sockets;
}

void
rpc_disconnect(HBaseClient *base)
{
	Failure failure;
	ListCell *lc;

	failure_set(&failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, "We disconnected.");
	discard_wait_set((RpcClient *) base);
	foreach(lc, ((RpcClient *) base)->channels)
		fail_channel(lfirst(lc), &failure);
}
