/*
 * socket.h
 *		A non-blocking TCP connection that carries frames, and waiting on many of them.
 */
#ifndef PHX_SOCKET_H
#define PHX_SOCKET_H

#include "libpq/pqcomm.h"
#include "nodes/pg_list.h"
#include "storage/latch.h"

#include "src/hbase/address.h"
#include "src/hbase/layer.h"

#define MAX_HOST_ADDRESSES 8
#define SOCKET_INPUT_SIZE 16384

/* Servers cut their replies at about 100 MB. */
#define MAX_FRAME_MEGABYTES 256

/* Room for any reply to a scan of ordinary rows. */
#define REUSED_FRAME_SIZE 3000000

typedef struct HostAddresses
{
	SockAddr items[MAX_HOST_ADDRESSES];
	int count;
} HostAddresses;

/* All the sockets of one client. */
typedef struct SocketSet
{
	MemoryContext context; /* for frames too */
	List *sockets;
	WaitEventSet *wait_set; /* NULL when the sockets have changed */
	uint8 *spare_frames[4];
	int nspares;
} SocketSet;

typedef struct Socket
{
	SocketSet *set;
	Address address;
	char *name; /* the address, for messages */
	const char *service;
	int64 requests; /* since it was opened */

	pgsocket fd; /* PGINVALID_SOCKET while closed */
	int wait_position;
	uint32 events; /* of the latest wait */
	bool connecting;
	TimestampTz connect_deadline;
	int connect_timeout;
	HostAddresses candidates;
	int next_candidate;
	Layer *layer; /* the topmost, or NULL */

	StringInfoData output;
	int output_sent;

	/* Small frames arrive through this buffer; the bulk of a large one goes straight to it. */
	uint8 input[SOCKET_INPUT_SIZE];
	int input_start;
	int input_end;
	uint8 *frame;
	int frame_length;
	int frame_filled;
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
	return sock->connecting || layer_wants_to_write(sock->layer, sock->output.len > 0);
}

extern bool resolve_address(const Address *address, HostAddresses *found, Failure *failure);

extern void socket_init(Socket *sock, SocketSet *set, const Address *address, const char *service,
						int connect_timeout);
extern void socket_close(Socket *sock);

/* These return false, with *failure set, when the socket must be closed. */
extern bool socket_open(Socket *sock, Failure *failure);
extern bool socket_send(Socket *sock, Failure *failure);
extern bool socket_receive(Socket *sock, Failure *failure);
extern bool socket_serve(Socket *sock, TimestampTz deadline, Failure *failure);

/* For layers. */
extern bool socket_reconnect(Socket *sock, Failure *failure);
extern void socket_restart_connect_timeout(Socket *sock);
extern int socket_lost(const Socket *sock, const char *reason, Failure *failure);

/* In frame.c.  These return false in the same way. */
extern bool socket_take_frame(Socket *sock, Bytes *frame, Failure *failure);
extern bool socket_gather(Socket *sock, Bytes *so_far, Failure *failure);
extern Bytes socket_take_gathered(Socket *sock);
extern void socket_set_free_frame(SocketSet *set, Bytes frame, bool expect_more);

/* In socket_set.c. */
extern void socket_set_changed(SocketSet *set);
extern bool socket_set_wait(SocketSet *set, TimestampTz until);

#endif
