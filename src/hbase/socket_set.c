/*
 * socket_set.c
 *		Waiting for any of a client's sockets, or for an interrupt.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "src/base/compat.h"
#include "src/hbase/socket.h"

#define MAX_EVENTS_PER_WAIT 32

/* Never throws. */
void
socket_set_changed(SocketSet *set)
{
	if (set->wait_set)
		FreeWaitEventSet(set->wait_set);
	set->wait_set = NULL;
}

/* It is kept between waits, since building it takes several system calls. */
static void
prepare_wait_set(SocketSet *set)
{
	bool is_new = set->wait_set == NULL;
	WaitEventSet *wait_set =
		is_new ? compat_create_wait_set(list_length(set->sockets) + 2) : set->wait_set;
	ListCell *lc;

	set->wait_set = NULL;
	PG_TRY();
	{
		if (is_new)
		{
			AddWaitEventToSet(wait_set, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
			if (IsUnderPostmaster)
				AddWaitEventToSet(wait_set, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);
		}
		foreach(lc, set->sockets)
		{
			Socket *sock = lfirst(lc);
			uint32 events =
				WL_SOCKET_READABLE | (socket_wants_to_write(sock) ? WL_SOCKET_WRITEABLE : 0);

			if (!socket_is_open(sock))
				continue;
			if (is_new)
				sock->wait_position = AddWaitEventToSet(wait_set, events, sock->fd, NULL, sock);
			else
				ModifyWaitEvent(wait_set, sock->wait_position, events, NULL);
		}
	}
	PG_CATCH();
	{
		FreeWaitEventSet(wait_set);
		PG_RE_THROW();
	}
	PG_END_TRY();
	set->wait_set = wait_set;
}

/*
 * Sets the events of each socket, for socket_serve.  Returns false if the latch woke us, since the
 * sockets may then not have been looked at.
 */
bool
socket_set_wait(SocketSet *set, TimestampTz until)
{
	static uint32 wait_event;
	WaitEvent events[MAX_EVENTS_PER_WAIT];
	TimestampTz now = GetCurrentTimestamp();
	int nevents;
	ListCell *lc;

	until = Min(until, now + USECS_PER_MINUTE);
	foreach(lc, set->sockets)
	{
		Socket *sock = lfirst(lc);

		sock->events = 0;
		if (sock->connecting)
			until = Min(until, sock->connect_deadline);
	}
	prepare_wait_set(set);
	nevents = WaitEventSetWait(set->wait_set, TimestampDifferenceMilliseconds(now, until), events,
							   lengthof(events), compat_wait_event(&wait_event, "PhxFdwHBase"));
	for (int i = 0; i < nevents; i++)
	{
		if (events[i].events & WL_LATCH_SET)
		{
			ResetLatch(MyLatch);
			CHECK_FOR_INTERRUPTS();
			return false;
		}
		((Socket *) events[i].user_data)->events = events[i].events;
	}
	return true;
}
