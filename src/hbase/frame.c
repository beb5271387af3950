/*
 * frame.c
 *		Cutting what a socket receives into frames, and the memory for them.
 */
#include "postgres.h"

#include "src/hbase/socket.h"

#define MAX_FRAME_BYTES (MAX_FRAME_MEGABYTES << 20)

static bool
is_reusable(uint64 length)
{
	return length > SOCKET_INPUT_SIZE && length <= REUSED_FRAME_SIZE;
}

static uint8 *
allocate_frame(SocketSet *set, uint64 length)
{
	if (!is_reusable(length))
		return MemoryContextAlloc(set->context, length);
	if (set->nspares > 0)
		return set->spare_frames[--set->nspares];
	return MemoryContextAlloc(set->context, REUSED_FRAME_SIZE);
}

/*
 * While more replies are expected, the memory is kept for them.  Once freed it goes back to the
 * kernel, and faulting it in again would take a quarter of a scan's time.
 */
void
socket_set_free_frame(SocketSet *set, Bytes frame, bool expect_more)
{
	if (is_reusable(frame.len) && set->nspares < lengthof(set->spare_frames))
		set->spare_frames[set->nspares++] = (uint8 *) frame.data;
	else if (frame.len > 0)
		pfree((uint8 *) frame.data);
	while (!expect_more && set->nspares > 0)
		pfree(set->spare_frames[--set->nspares]);
}

static void
fill_frame(Socket *sock)
{
	int moved = Min(sock->input_end - sock->input_start, sock->frame_length - sock->frame_filled);

	memcpy(sock->frame + sock->frame_filled, sock->input + sock->input_start, moved);
	sock->input_start += moved;
	sock->frame_filled += moved;
}

/* Hands over what has arrived of the frame.  The caller must free it. */
Bytes
socket_take_gathered(Socket *sock)
{
	Bytes frame = bytes_make(sock->frame, sock->frame_filled);

	sock->frame = NULL;
	sock->has_answered = true;
	return frame;
}

/* For frames that begin with their length.  Sets *frame to the next whole one, or to NO_BYTES. */
bool
socket_take_frame(Socket *sock, Bytes *frame, Failure *failure)
{
	*frame = NO_BYTES;
	if (sock->frame == NULL)
	{
		uint64 length;

		if (sock->input_end - sock->input_start < 4)
			return true;
		length = read_big_endian(sock->input + sock->input_start, 4);
		if (length == 0 || length > MAX_FRAME_BYTES)
		{
			failure_set(failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
						"%s announced a reply of " UINT64_FORMAT " bytes; the limit is %d MB.",
						sock->name, length, MAX_FRAME_MEGABYTES);
			failure->too_large = length > 0;
			return false;
		}
		sock->frame = allocate_frame(sock->set, length);
		sock->frame_length = (int) length;
		sock->frame_filled = 0;
		sock->input_start += 4;
	}
	fill_frame(sock);
	if (sock->frame_filled == sock->frame_length)
		*frame = socket_take_gathered(sock);
	return true;
}

/* It grows in such steps that the final length still tells whether it is reusable. */
static void
grow_frame(Socket *sock, int needed)
{
	Bytes old = bytes_make(sock->frame, sock->frame_filled);
	int length = needed <= SOCKET_INPUT_SIZE   ? SOCKET_INPUT_SIZE
				 : needed <= REUSED_FRAME_SIZE ? REUSED_FRAME_SIZE
											   : Min(2 * needed, MAX_FRAME_BYTES);

	if (sock->frame_length > REUSED_FRAME_SIZE)
		sock->frame = repalloc(sock->frame, length);
	else
	{
		sock->frame = allocate_frame(sock->set, length);
		if (old.len > 0)
			memcpy(sock->frame, old.data, old.len);
		socket_set_free_frame(sock->set, old, true);
	}
	sock->frame_length = length;
}

/* For a frame whose end only its contents tell.  Sets *so_far to all that has arrived. */
bool
socket_gather(Socket *sock, Bytes *so_far, Failure *failure)
{
	int needed;

	if (sock->frame == NULL)
		sock->frame_filled = sock->frame_length = 0;
	needed = sock->frame_filled + sock->input_end - sock->input_start;
	if (needed > MAX_FRAME_BYTES)
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
					"%s sent a reply of more than %d MB, which is the limit.", sock->name,
					MAX_FRAME_MEGABYTES);
		failure->too_large = true;
		return false;
	}
	if (needed > sock->frame_length)
		grow_frame(sock, needed);
	if (sock->frame)
		fill_frame(sock);
	*so_far = bytes_make(sock->frame, sock->frame_filled);
	return true;
}
