/*
 * tape.c
 *		Recording what a statement hears from HBase, and playing it back with one piece replaced.
 *
 * During a playback no name is resolved, no socket is connected, and no real time is spent waiting.
 * A statement that waits more often than it did on the tape is cancelled.
 */
#include "postgres.h"

#include <netdb.h>
#include <sys/socket.h>

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "src/hbase/reader.h"
#include "test/fuzz/tape.h"

#define MAX_SOCKETS 32

/* So that no loop on the clock is endless. */
#define MICROS_PER_LOOK 10

WRAP(GetCurrentTimestamp);
WRAP(WaitLatch);
WRAP(pg_usleep);
WRAP(getaddrinfo);
WRAP(connect);
WRAP(send);
WRAP(recv);
WRAP(socket_set_wait);
WRAP(reader_next);

typedef struct Wait
{
	TimestampTz ended;
	uint32 events[MAX_SOCKETS];
} Wait;

typedef struct Playback
{
	const Tape *tape; /* NULL if there is none */
	PieceKind kind;
	int number;
	Bytes replacement;

	TimestampTz now;
	int waits_played;
	int pieces_played[PIECE_KINDS];
	MemoryContext context;
} Playback;

static Tape *recording;
static Playback playback;

void
tape_record(Tape *tape)
{
	tape->began = real_GetCurrentTimestamp();
	recording = tape;
}

/* A row that replaces another lasts as long as the current memory context. */
void
tape_play(Tape *tape, PieceKind kind, int number, Bytes replacement)
{
	playback =
		(Playback){tape, kind, number, replacement, tape->began, .context = CurrentMemoryContext};
}

void
tape_stop(void)
{
	recording = NULL;
	playback.tape = NULL;
}

static void
record_piece(PieceKind kind, Bytes piece)
{
	MemoryContext caller = MemoryContextSwitchTo(recording->context);

	recording->pieces[kind] = lappend(recording->pieces[kind], bytes_boxed(bytes_copy(piece)));
	MemoryContextSwitchTo(caller);
}

/* Moves on by one piece, and says whether that is the one to replace. */
static bool
pass_piece(PieceKind kind)
{
	return playback.pieces_played[kind]++ == playback.number && kind == playback.kind;
}

TimestampTz
wrap_GetCurrentTimestamp(void)
{
	return playback.tape ? playback.now += MICROS_PER_LOOK : real_GetCurrentTimestamp();
}

void
wrap_pg_usleep(long micros)
{
	if (playback.tape)
		playback.now += micros;
	else
		real_pg_usleep(micros);
}

int
wrap_WaitLatch(Latch *latch, int events, long timeout, uint32 name)
{
	if (playback.tape == NULL)
		return real_WaitLatch(latch, events, timeout, name);
	playback.now += timeout * 1000;
	return WL_TIMEOUT;
}

/* A name has the same addresses in a recording as in its playback. */
int
wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
				 struct addrinfo **found)
{
	return real_getaddrinfo(playback.tape || recording ? "127.0.0.1" : host, port, hints, found);
}

int
wrap_connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	return playback.tape ? 0 : real_connect(fd, address, length);
}

ssize_t
wrap_send(int fd, const void *data, size_t length, int flags)
{
	return playback.tape ? (ssize_t) length : real_send(fd, data, length, flags);
}

static ssize_t
play_received(void *buffer, size_t room)
{
	List *pieces = playback.tape->pieces[PIECE_RECEIVED];
	int number = playback.pieces_played[PIECE_RECEIVED];
	Bytes piece = number < list_length(pieces) ? *(Bytes *) list_nth(pieces, number) : NO_BYTES;

	if (pass_piece(PIECE_RECEIVED))
		piece = playback.replacement;
	if (piece.len == 0)
	{
		errno = EAGAIN;
		return -1;
	}
	memcpy(buffer, piece.data, Min(room, piece.len));
	return (ssize_t) Min(room, piece.len);
}

ssize_t
wrap_recv(int fd, void *buffer, size_t room, int flags)
{
	ssize_t count =
		playback.tape ? play_received(buffer, room) : real_recv(fd, buffer, room, flags);
	int error = errno;

	if (recording)
		record_piece(PIECE_RECEIVED, bytes_make(buffer, Max(count, 0)));
	errno = error;
	return count;
}

static void
record_wait(const SocketSet *set)
{
	MemoryContext caller = MemoryContextSwitchTo(recording->context);
	Wait *wait = palloc0(sizeof(Wait));

	wait->ended = real_GetCurrentTimestamp();
	for (int i = 0; i < Min(list_length(set->sockets), MAX_SOCKETS); i++)
		wait->events[i] = ((const Socket *) list_nth(set->sockets, i))->events;
	recording->waits = lappend(recording->waits, wait);
	MemoryContextSwitchTo(caller);
}

static void
play_wait(const SocketSet *set)
{
	const Wait silence = {playback.now + USECS_PER_MINUTE};
	const Wait *wait = &silence;

	if (playback.waits_played < list_length(playback.tape->waits))
		wait = list_nth(playback.tape->waits, playback.waits_played++);
	else if (INTERRUPTS_CAN_BE_PROCESSED())
		ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED), errmsg("the tape has ended"));
	playback.now = Max(playback.now, wait->ended);
	for (int i = 0; i < list_length(set->sockets); i++)
	{
		Socket *sock = list_nth(set->sockets, i);

		sock->events = i < MAX_SOCKETS && socket_is_open(sock) ? wait->events[i] : 0;
	}
}

bool
wrap_socket_set_wait(SocketSet *set, TimestampTz until)
{
	if (playback.tape)
		play_wait(set);
	else if (recording == NULL)
		return real_socket_set_wait(set, until);
	else
	{
		while (!real_socket_set_wait(set, until))
			continue;
		record_wait(set);
	}
	return true;
}

const Row *
wrap_reader_next(Reader *reader)
{
	const Row *row = real_reader_next(reader);

	if (row && recording)
		record_piece(PIECE_ROW, input_of_row(row));
	if (row && playback.tape && pass_piece(PIECE_ROW))
	{
		MemoryContext caller = MemoryContextSwitchTo(playback.context);

		row = row_of_input(playback.replacement);
		MemoryContextSwitchTo(caller);
	}
	return row;
}
