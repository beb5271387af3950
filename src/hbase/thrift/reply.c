/*
 * reply.c
 *		Where a gateway's reply ends, and whether it is a result or an exception.
 */
#include "postgres.h"

#include "src/hbase/thrift/reply.h"

/* A reply is a struct with the result as field 0, or an exception as another. */
#define REPLY_RESULT 0
#define EXCEPTION_MESSAGE 1
#define EXCEPTION_CAN_RETRY 2

/* Room for any stack trace. */
#define MAX_MESSAGE_BYTES (1024 * 1024)

/* HBase's RPC answers a stranger with a complaint that quotes this, the start of its greeting. */
#define RPC_MAGIC "HBas"

static bool
not_a_reply(const Link *link, Bytes bytes, Failure *failure)
{
	const char *name = link->socket.name;

	if (bytes.len == 0 || memmem(bytes.data, bytes.len, RPC_MAGIC, strlen(RPC_MAGIC)) == NULL)
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
					"%s sent something that is not a Thrift reply.", name);
		return false;
	}
	failure_set(failure, FAILURE_FATAL, ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
				"%s is a port of HBase's own RPC, not a Thrift gateway.", name);
	failure->hint =
		"Give a gateway's port in the option \"thrift\", or use the option \"masters\".";
	return false;
}

/* Sets *frame to the whole reply, or to NO_BYTES.  False if the link is of no more use. */
bool
reply_take_frame(Link *link, Bytes *frame, Failure *failure)
{
	Socket *sock = &link->socket;
	WireState state;
	Bytes so_far;

	*frame = NO_BYTES;
	if (link->call == NULL || sock->output.len > 0)
		return sock->input_start == sock->input_end ||
			   not_a_reply(link, bytes_make(sock->input, sock->input_end), failure);
	if (link->mode.framed)
		return socket_take_frame(sock, frame, failure);

	if (!socket_gather(sock, &so_far, failure))
		return false;
	state =
		so_far.len > 0 ? wire_find_end(&link->walk, so_far, link->mode.compact) : WIRE_CUT_SHORT;
	if (state == WIRE_MALFORMED || (state == WIRE_OK && link->walk.length < so_far.len))
		return not_a_reply(link, so_far, failure);
	if (state == WIRE_OK)
		*frame = socket_take_gathered(sock);
	return true;
}

/* Call this after taking a result, and before trusting it.  If it is false, the call has failed. */
bool
reply_was_sound(GatewayCall *call)
{
	if (call->result.state == WIRE_OK)
		return true;
	failure_set(&call->base.failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
				"The reply of %s to %s is malformed.", call->link->socket.name,
				call->request.method);
	return false;
}

/* "is_foreign" means Thrift's own exception, for what the gateway's code did not expect. */
static void
read_exception(GatewayCall *call, bool is_foreign)
{
	WireCursor *cursor = &call->result;
	Failure *failure = &call->base.failure;
	Bytes message = NO_BYTES;
	bool can_retry = true;

	for (WireField field = {0}; wire_next_field(cursor, &field);)
	{
		if (field.id == EXCEPTION_MESSAGE)
			message = wire_binary(cursor, field.type);
		else if (field.id == EXCEPTION_CAN_RETRY)
			can_retry = wire_number(cursor, field.type);
		else
			wire_skip(cursor, field.type);
	}
	if (!reply_was_sound(call))
		return;
	message = bytes_slice(message, 0, Min(message.len, MAX_MESSAGE_BYTES));
	if (is_foreign)
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_FDW_ERROR, "%s answered: %s.",
					call->link->socket.name, bytes_to_string(message));
		failure->hint = "The gateway's log may say more.";
		((GatewayClient *) call->base.client)->gateway_greeted = false;
		return;
	}
	failure_from_message(failure, bytes_to_string(message), !can_retry);
	if (strstr(bytes_to_string(message), "ClassNotFoundException"))
	{
		failure->kind = FAILURE_FATAL;
		failure->hint =
			"The gateway needs the same jars as the region servers, Phoenix's included.";
	}
}

static void
read_outcome(GatewayCall *call)
{
	WireCursor *cursor = &call->result;
	WireField field = {0};
	bool is_exception;

	*cursor = wire_cursor(call->frame, call->request.mode.compact);
	if (!bytes_equal(wire_message(cursor, &is_exception), bytes_of_string(call->request.method)))
		not_a_reply(call->link, call->frame, &call->base.failure);
	else if (is_exception)
		read_exception(call, true);
	else if (wire_next_field(cursor, &field) && field.id != REPLY_RESULT)
	{
		wire_struct(cursor, field.type);
		read_exception(call, false);
	}
	else if (reply_was_sound(call))
	{
		call->result_type = field.type;
		if (call->on_result)
			call->on_result(call);
	}
}

/* Fails the call, or hands it its result. */
void
reply_read(GatewayCall *call)
{
	MemoryContext caller = MemoryContextSwitchTo(call->context);

	PG_TRY();
	{
		read_outcome(call);
	}
	PG_CATCH();
	{
		/* The error may be raised to another call's owner, and this one's may live on. */
		failure_set(&call->base.failure, FAILURE_FATAL, ERRCODE_OUT_OF_MEMORY,
					"There was no memory for a reply.");
		MemoryContextSwitchTo(caller);
		PG_RE_THROW();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
}
