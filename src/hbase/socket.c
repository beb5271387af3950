/*
 * socket.c
 *		A non-blocking TCP connection.
 *
 * Nothing here waits, except for name resolution and a layer's exchanges with the KDC, which their
 * libraries offer in no other form.
 */
#include "postgres.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "storage/fd.h"
#include "utils/timestamp.h"

#include "src/hbase/socket.h"

/* *found has what an earlier call found, if anything. */
bool
resolve_address(const Address *address, HostAddresses *found, Failure *failure)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	struct addrinfo *results;
	char port[16];
	int status;

	snprintf(port, sizeof(port), "%d", address->port);
	status = getaddrinfo(address->host, port, &hints, &results);
	if (status != 0)
	{
		/* The name of a server that has died may go before its regions have moved. */
		failure_set(failure, found->count > 0 ? FAILURE_RELOCATE : FAILURE_UNCLEAR,
					ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
					"Could not resolve host name \"%s\": %s.", address->host, gai_strerror(status));
		failure->hint =
			"This host must be able to resolve the names that HBase's servers announce. "
			"Add them to DNS or to /etc/hosts.";
		return false;
	}
	found->count = 0;
	for (struct addrinfo *at = results; at && found->count < MAX_HOST_ADDRESSES; at = at->ai_next)
	{
		memcpy(&found->items[found->count].addr, at->ai_addr, at->ai_addrlen);
		found->items[found->count++].salen = at->ai_addrlen;
	}
	freeaddrinfo(results);
	return true;
}

/* The socket starts closed, and must last as long as the set.  "service" must be a constant. */
void
socket_init(Socket *sock, SocketSet *set, const Address *address, const char *service,
			int connect_timeout)
{
	MemoryContext caller = MemoryContextSwitchTo(set->context);

	memset(sock, 0, sizeof(Socket));
	sock->set = set;
	sock->address = *address;
	sock->name = address_to_string(address);
	sock->service = service;
	sock->fd = PGINVALID_SOCKET;
	sock->connect_timeout = connect_timeout;
	initStringInfo(&sock->output);
	set->sockets = lappend(set->sockets, sock);
	MemoryContextSwitchTo(caller);
}

static void
close_descriptor(Socket *sock)
{
	if (!socket_is_open(sock))
		return;
	socket_set_changed(sock->set);
	close(sock->fd);
	ReleaseExternalFD();
	sock->fd = PGINVALID_SOCKET;
}

/* Drops all unsent and unread bytes.  Never throws. */
void
socket_close(Socket *sock)
{
	layers_release(sock);
	close_descriptor(sock);
	if (sock->frame)
		pfree(sock->frame);
	sock->frame = NULL;
	sock->requests = sock->events = 0;
	sock->connecting = sock->has_sent = sock->has_answered = false;
	sock->output_sent = sock->input_start = sock->input_end = 0;
	resetStringInfo(&sock->output);
}

void
socket_restart_connect_timeout(Socket *sock)
{
	sock->connect_deadline =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), sock->connect_timeout);
}

/* Returns 0 if the connection is under way, or else an errno. */
static int
start_connecting(Socket *sock, const SockAddr *target)
{
	const int on = 1;

	if (!AcquireExternalFD())
		return EMFILE;
	socket_set_changed(sock->set);
	sock->fd = socket(target->addr.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (!socket_is_open(sock))
	{
		ReleaseExternalFD();
		return errno;
	}
	if (setsockopt(sock->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) < 0 ||
		setsockopt(sock->fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on)) < 0 ||
		(connect(sock->fd, (const struct sockaddr *) &target->addr, target->salen) < 0 &&
		 errno != EINPROGRESS && errno != EINTR))
		return errno;

	sock->connecting = true;
	socket_restart_connect_timeout(sock);
	return 0;
}

/* Moves on to the host's next address.  "error" is why the one before failed. */
static bool
try_next_address(Socket *sock, int error, Failure *failure)
{
	while (sock->next_candidate < sock->candidates.count)
	{
		close_descriptor(sock);
		error = start_connecting(sock, &sock->candidates.items[sock->next_candidate++]);
		if (error == 0)
			return true;
	}
	failure_set(failure, error == EMFILE ? FAILURE_FATAL : FAILURE_RELOCATE,
				ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION, "Could not connect to %s: %s.",
				sock->name, strerror(error));
	return false;
}

bool
socket_open(Socket *sock, Failure *failure)
{
	sock->next_candidate = 0;
	return resolve_address(&sock->address, &sock->candidates, failure) &&
		   try_next_address(sock, EADDRNOTAVAIL, failure);
}

/* Starts again with the same address, and keeps the output and the layers. */
bool
socket_reconnect(Socket *sock, Failure *failure)
{
	sock->next_candidate--;
	return try_next_address(sock, EADDRNOTAVAIL, failure);
}

/* For a connecting socket that became ready, or ran out of time.  May change its descriptor. */
static bool
continue_connecting(Socket *sock, bool timed_out, Failure *failure)
{
	int error = ETIMEDOUT;
	socklen_t size = sizeof(error);

	if (!timed_out && getsockopt(sock->fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
		error = errno;
	if (error != 0)
		return try_next_address(sock, error, failure);
	sock->connecting = false;
	return true;
}

/* Returns TRANSFER_FAILED. */
int
socket_lost(const Socket *sock, const char *reason, Failure *failure)
{
	/* A server that dislikes our greeting just hangs up. */
	failure_set(failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
				sock->has_answered ? "The connection to %s was lost: %s."
								   : "The connection to %s ended before any reply, so it may not "
									 "be the right service: %s.",
				sock->name, reason);
	if (!sock->has_answered && sock->layer && sock->layer->is_ready)
		failure->hint = sock->layer->hint_if_dismissed;
	return TRANSFER_FAILED;
}

/* Sends as much of the output as the kernel takes.  Never throws. */
bool
socket_send(Socket *sock, Failure *failure)
{
	Bytes unsent = bytes_slice(bytes_of_buffer(&sock->output), sock->output_sent, sock->output.len);
	int sent = sock->connecting ? 0 : layer_send(sock, sock->layer, unsent, failure);

	if (sent <= 0)
		return sent == 0;
	sock->has_sent = true;
	sock->output_sent += sent;
	if (sock->output_sent == sock->output.len)
	{
		resetStringInfo(&sock->output);
		sock->output_sent = 0;
	}
	return true;
}

/* Reads once.  Take all frames afterwards. */
bool
socket_receive(Socket *sock, Failure *failure)
{
	int buffered = sock->input_end - sock->input_start;
	bool direct = sock->frame != NULL && buffered == 0 && sock->frame_filled < sock->frame_length;
	int received;

	memmove(sock->input, sock->input + sock->input_start, buffered);
	sock->input_start = 0;
	sock->input_end = buffered;

	if (direct)
		received = layer_receive(sock, sock->layer, sock->frame + sock->frame_filled,
								 sock->frame_length - sock->frame_filled, failure);
	else
		received = layer_receive(sock, sock->layer, sock->input + buffered,
								 SOCKET_INPUT_SIZE - buffered, failure);
	if (received == TRANSFER_FAILED)
		return false;

	if (direct)
		sock->frame_filled += received;
	else
		sock->input_end += received;
	return true;
}

/*
 * Goes on connecting or receives, as the latest wait allows.  A reply that is still trickling in is
 * late only because we were busy or idle, so the deadline counts only if nothing has happened.
 */
bool
socket_serve(Socket *sock, TimestampTz deadline, Failure *failure)
{
	TimestampTz now;

	if (layer_has_input(sock->layer))
		sock->events |= WL_SOCKET_READABLE;
	if (sock->events != 0 && layer_is_shaking_hands(sock->layer))
		socket_restart_connect_timeout(sock);
	if (sock->events != 0 && sock->connecting)
		return continue_connecting(sock, false, failure);
	if (sock->events != 0)
		return !(sock->events & WL_SOCKET_READABLE) || socket_receive(sock, failure);

	now = GetCurrentTimestamp();
	if (sock->connecting && sock->connect_deadline <= now)
		return continue_connecting(sock, true, failure);
	if (now < deadline)
		return true;

	/* Closing the connection is the only way to tell a server that we have stopped waiting. */
	failure_set(failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, "%s did not answer in time.",
				sock->name);
	failure->timed_out = true;
	return false;
}
