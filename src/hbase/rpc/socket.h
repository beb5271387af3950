/*
 * socket.h
 *		A non-blocking TCP connection that carries length-prefixed frames.
 */
#ifndef PHX_SOCKET_H
#define PHX_SOCKET_H

#include "libpq/pqcomm.h"

#include "src/hbase/address.h"
#include "src/hbase/failure.h"

#define MAX_HOST_ADDRESSES 8
#define SOCKET_INPUT_SIZE 16384

/* Room for any reply to a scan of ordinary rows. */
#define REUSED_FRAME_SIZE 3000000

typedef struct HostAddresses
{
	SockAddr items[MAX_HOST_ADDRESSES];
	int count;
} HostAddresses;

typedef struct Socket
{
	MemoryContext context; /* for frames */
	Address address;
	char *name; /* the address, for messages */

	pgsocket fd; /* PGINVALID_SOCKET while closed */
	bool connecting;
	TimestampTz connect_deadline;
	int connect_timeout;
	HostAddresses candidates;
	int next_candidate;

	StringInfoData output;
	int output_sent;

	/* Small frames arrive through this buffer; the bulk of a large one goes straight to it. */
	uint8 input[SOCKET_INPUT_SIZE];
	int input_start;
	int input_end;
	uint8 *frame;
	int frame_length;
	int frame_filled;
	uint8 *spares[4];
	int nspares;
	bool has_sent;
	bool has_answered;
} Socket;

static inline bool
socket_is_open(const Socket *sock)
{
	return sock->fd != PGINVALID_SOCKET;
}

static inline bool
socket_wants_to_write(const Socket *sock)
{
	return sock->connecting || sock->output.len > 0;
}

extern bool resolve_address(const Address *address, HostAddresses *found, Failure *failure);

extern void socket_init(Socket *sock, const Address *address, int connect_timeout);
extern void socket_close(Socket *sock);

/* These return false, with *failure set, when the socket must be closed. */
extern bool socket_open(Socket *sock, Failure *failure);
extern bool socket_continue_connecting(Socket *sock, bool timed_out, Failure *failure);
extern bool socket_send(Socket *sock, Failure *failure);
extern bool socket_receive(Socket *sock, Failure *failure);
extern bool socket_take_frame(Socket *sock, Bytes *frame, Failure *failure);
extern void socket_free_frame(Socket *sock, Bytes frame, bool expect_more);

#endif
