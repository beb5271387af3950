/*
 * call.c
 *		Calls to a Thrift2 gateway, over a small pool of connections.
 *
 * A gateway works on one request of a connection at a time, so calls queue for idle links.  Whoever
 * waits does the sending and receiving for all of the client's calls.  When a link fails, its call
 * fails, and the next gateway in the list gets its turn.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/hbase/thrift/reply.h"

/* Each holds a thread of the gateway's. */
#define MAX_LINKS 8

/* The most that a gateway takes in a frame by default.  At more, it hangs up without a word. */
#define MAX_FRAMED_REQUEST_BYTES (2 * 1024 * 1024)

static GatewayClient *
client_of(const GatewayCall *call)
{
	return (GatewayClient *) call->base.client;
}

static bool
modes_are_equal(ThriftMode a, ThriftMode b)
{
	return a.framed == b.framed && a.compact == b.compact;
}

/* "state_size" zeroed bytes that begin with a GatewayCall, in a memory context of their own. */
GatewayCall *
gateway_call_create(HBaseClient *client, int timeout, Size state_size)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw call", ALLOCSET_DEFAULT_SIZES);
	GatewayCall *call = MemoryContextAllocZero(context, state_size);

	call->base.client = client;
	call->base.done = true;
	call->context = context;
	call->timeout = timeout;
	return call;
}

/* Queues the call's next request, which must last as long as the call.  Never throws. */
void
gateway_call_send(GatewayCall *call, GatewayRequest request)
{
	call->request = request;
	call->link = NULL;
	call->base.answered = false;
	if (request.mode.framed && request.bytes.len > MAX_FRAMED_REQUEST_BYTES)
	{
		failure_set(&call->base.failure, FAILURE_FATAL, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					"A request of %d bytes is too large for a framed gateway, which takes 2 MB.",
					request.bytes.len);
		call->base.failure.hint =
			"Use a gateway that is not framed, with thrift_transport 'buffered'.";
		call->base.failure.not_run = true;
		return;
	}
	call->base.done = false;
	call->deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), call->timeout);
	dlist_push_tail(&client_of(call)->queue, &call->queue_link);
}

/* The same for its first.  From now on the caller must release the call. */
Call *
gateway_call_start(GatewayCall *call, GatewayRequest request)
{
	MemoryContextSetParent(call->context, call->base.client->context);
	gateway_call_send(call, request);
	return &call->base;
}

/* Makes the latest reply last as long as the call.  Only one can. */
void
gateway_call_keep_frame(GatewayCall *call)
{
	call->kept_frame = call->frame;
	call->frame = NO_BYTES;
}

/* Binds the call to the connection on which it has just opened a scanner. */
void
gateway_call_own_scanner(GatewayCall *call, GatewayRequest farewell)
{
	call->farewell = farewell;
	call->scanner_link = call->link;
	call->scanner_link_closings = call->link->closings;
	call->link->has_scanners = true;
}

void
gateway_call_take_scanner(GatewayCall *call, GatewayCall *previous)
{
	GatewayRequest farewell = previous->farewell;
	MemoryContext caller = MemoryContextSwitchTo(call->context);

	farewell.bytes = bytes_copy(farewell.bytes);
	MemoryContextSwitchTo(caller);
	call->farewell = farewell;
	call->scanner_link = previous->scanner_link;
	call->scanner_link_closings = previous->scanner_link_closings;
	previous->farewell.method = NULL;
}

static bool
has_lost_scanner(const GatewayCall *call)
{
	return call->scanner_link && call->scanner_link->closings != call->scanner_link_closings;
}

/* Throws only for a large request, and then leaves the call in the queue. */
static void
put_on_link(GatewayCall *call, Link *link)
{
	StringInfo output = &link->socket.output;

	enlargeStringInfo(output, call->request.bytes.len + 4);
	if (link->mode.framed)
		append_big_endian(output, call->request.bytes.len, 4);
	append_bytes(output, call->request.bytes);
	link->socket.requests++;
	link->walk.length = link->walk.depth = 0;
	link->call = call;
	dlist_delete(&call->queue_link);
	call->link = link;
	call->sent_at = GetCurrentTimestamp();
	call->deadline = TimestampTzPlusMilliseconds(call->sent_at, call->timeout);
}

/* For a call that is done and released.  It lives on if it has a scanner to close. */
static void
retire_call(GatewayCall *call)
{
	GatewayClient *client = client_of(call);
	bool expect_more = !dlist_is_empty(&client->queue);
	Link *link = call->scanner_link;
	Failure ignored;
	ListCell *lc;

	foreach(lc, client->links)
		expect_more = expect_more || ((Link *) lfirst(lc))->call != NULL;
	socket_set_free_frame(&client->base.sockets, call->frame, expect_more);
	socket_set_free_frame(&client->base.sockets, call->kept_frame, expect_more);
	call->frame = call->kept_frame = NO_BYTES;
	if (call->farewell.method == NULL || has_lost_scanner(call))
	{
		MemoryContextDelete(call->context);
		return;
	}
	gateway_call_send(call, call->farewell);
	call->farewell.method = NULL;
	if (link->call == NULL)
	{
		put_on_link(call, link);
		socket_send(&link->socket, &ignored);
	}
}

static void
fail_call(GatewayCall *call, const Failure *failure, bool not_run)
{
	call->base.failure = *failure;
	call->base.failure.not_run = not_run;
	call->base.done = true;
	if (call->released)
		retire_call(call);
}

static void
fail_queued_call(GatewayCall *call, FailureKind kind, const char *why)
{
	Failure failure;

	failure_set(&failure, kind, ERRCODE_CONNECTION_FAILURE, "%s", why);
	dlist_delete(&call->queue_link);
	fail_call(call, &failure, true);
}

/* The failure is for the link's call, if it has one.  Never throws. */
static void
close_link(Link *link, const Failure *failure)
{
	GatewayCall *call = link->call;
	bool not_run = link->socket.output.len > 0; /* part of a request does nothing */

	socket_close(&link->socket);
	link->closings++;
	link->has_scanners = false;
	link->call = NULL;
	if (call)
		fail_call(call, failure, not_run);
}

static void
abandon_link(Link *link)
{
	Failure failure;

	failure_set(&failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, "We disconnected.");
	close_link(link, &failure);
}

/* A gateway closes idle connections, and that says nothing against it. */
static void
fail_link(GatewayClient *client, Link *link, const Failure *failure)
{
	if (link->call && link->gateway == client->gateway && client->gateway_greeted)
	{
		client->gateway = (client->gateway + 1) % client->base.config.seeds.count;
		client->gateway_greeted = false;
		client->last_failure = *failure;
	}
	close_link(link, failure);
}

/* Otherwise we could not tell whether a write that went to a closed connection was run. */
static void
close_if_hung_up(Link *link)
{
	Socket *sock = &link->socket;
	Failure failure;

	if (socket_is_open(sock) &&
		(!socket_receive(sock, &failure) || sock->input_start < sock->input_end))
		close_link(link, &failure);
}

static Link *
add_link(GatewayClient *client, ThriftMode mode)
{
	const HBaseConfig *config = &client->base.config;
	MemoryContext caller = MemoryContextSwitchTo(client->base.context);
	Link *link = palloc0(sizeof(Link));

	link->gateway = client->gateway;
	link->mode = mode;
	socket_init(&link->socket, &client->base.sockets, &config->seeds.items[link->gateway],
				"THBaseService", config->connect_timeout);
	client->links = lappend(client->links, link);
	MemoryContextSwitchTo(caller);
	return link;
}

/* An idle link, preferably an open one; or NULL. */
static Link *
find_link(GatewayClient *client, ThriftMode mode)
{
	Link *closed = NULL;
	Link *unwanted = NULL;
	int count = 0;
	ListCell *lc;

	foreach(lc, client->links)
	{
		Link *link = lfirst(lc);

		if (link->gateway != client->gateway || !modes_are_equal(link->mode, mode))
			continue;
		count++;
		if (link->call == NULL)
			close_if_hung_up(link);
		if (link->call == NULL && socket_is_open(&link->socket))
			return link;
		if (link->call == NULL)
			closed = link;
		else if (link->call->released && !link->has_scanners)
			unwanted = link;
	}
	if (closed || count < MAX_LINKS)
		return closed ? closed : add_link(client, mode);
	if (unwanted)
		abandon_link(unwanted);
	return unwanted;
}

/* Returns false if the call failed on the spot. */
static bool
dispatch_call(GatewayClient *client, GatewayCall *call)
{
	Failure failure;
	Link *link;

	/* The next gateway may be of no use.  Locating the region again finds one that is. */
	if (!client->gateway_greeted && call->scanner_link == NULL &&
		strcmp(call->request.method, GREETING_METHOD) != 0)
	{
		fail_queued_call(call, FAILURE_RELOCATE, client->last_failure.text);
		return false;
	}
	link = call->scanner_link ? call->scanner_link : find_link(client, call->request.mode);
	if (has_lost_scanner(call))
	{
		fail_queued_call(call, FAILURE_BUSY, "The connection of a scanner was lost.");
		return false;
	}
	if (link == NULL || link->call != NULL)
		return true;
	put_on_link(call, link);
	if (socket_is_open(&link->socket) || socket_open(&link->socket, &failure))
		return true;
	fail_link(client, link, &failure);
	return false;
}

/* Returns false if any call failed. */
static bool
send_requests(GatewayClient *client)
{
	bool healthy = true;
	dlist_mutable_iter iter;
	Failure failure;
	ListCell *lc;

	dlist_foreach_modify(iter, &client->queue)
		healthy &= dispatch_call(client, dlist_container(GatewayCall, queue_link, iter.cur));
	foreach(lc, client->links)
	{
		Link *link = lfirst(lc);

		if (socket_send(&link->socket, &failure))
			continue;
		fail_link(client, link, &failure);
		healthy = false;
	}
	return healthy;
}

void
gateway_flush(HBaseClient *base)
{
	send_requests((GatewayClient *) base);
}

/* Returns false if the link is of no more use. */
static bool
receive_reply(Link *link, Failure *failure)
{
	GatewayCall *call = link->call;
	Bytes frame;

	if (link->socket.events == 0)
		return true;
	if (!reply_take_frame(link, &frame, failure))
		return false;
	if (frame.len == 0)
		return true;

	socket_set_free_frame(link->socket.set, call->frame, true);
	call->frame = frame;
	call->base.done = call->base.answered = true;
	link->call = NULL;
	if (!call->released || call->opens_scanner)
		reply_read(call);
	if (call->released)
		retire_call(call);
	return true;
}

void
gateway_wait(HBaseClient *base, TimestampTz until)
{
	GatewayClient *client = (GatewayClient *) base;
	dlist_mutable_iter iter;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	if (!send_requests(client))
		return;
	foreach(lc, client->links)
	{
		if (((Link *) lfirst(lc))->call)
			until = Min(until, ((Link *) lfirst(lc))->call->deadline);
	}
	dlist_foreach_modify(iter, &client->queue)
	{
		GatewayCall *call = dlist_container(GatewayCall, queue_link, iter.cur);

		until = Min(until, call->deadline);
		if (call->deadline <= GetCurrentTimestamp())
			fail_queued_call(call, FAILURE_BUSY, "All connections to the gateway were busy.");
	}
	if (!socket_set_wait(&base->sockets, until))
		return;
	foreach(lc, client->links)
	{
		Link *link = lfirst(lc);
		Failure failure;

		if (!socket_serve(&link->socket, link->call ? link->call->deadline : DT_NOEND, &failure) ||
			!receive_reply(link, &failure))
			fail_link(client, link, &failure);
	}
}

/* Ends the call if its request has not left the queue. */
void
gateway_call_withdraw(GatewayCall *call)
{
	if (call->base.done || call->link)
		return;
	dlist_delete(&call->queue_link);
	call->base.done = true;
}

/* A call on a link stays until its reply comes, or another call needs the link. */
void
gateway_release(Call *base)
{
	GatewayCall *call = (GatewayCall *) base;

	call->released = true;
	gateway_call_withdraw(call);
	if (base->done)
		retire_call(call);
}

/* Closes the links that were only opened to find out a gateway's mode. */
void
gateway_close_other_modes(HBaseClient *base)
{
	ListCell *lc;

	foreach(lc, ((GatewayClient *) base)->links)
	{
		if (!modes_are_equal(((Link *) lfirst(lc))->mode, base->config.thrift_mode))
			abandon_link(lfirst(lc));
	}
}

bool
gateway_is_ending_scans(const HBaseClient *base)
{
	ListCell *lc;

	foreach(lc, ((const GatewayClient *) base)->links)
	{
		const Link *link = lfirst(lc);

		if (link->call && (link->has_scanners || link->call->opens_scanner))
			return true;
	}
	return false;
}

void
gateway_disconnect(HBaseClient *base)
{
	ListCell *lc;

	foreach(lc, ((GatewayClient *) base)->links)
		abandon_link(lfirst(lc));
}
