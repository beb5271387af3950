/*
 * zookeeper.c
 *		Reading one znode, with ZooKeeper's single-threaded client.
 *
 * Each read has a session of its own.  A backend that sits idle could not keep one alive, and
 * needs ZooKeeper again only when hbase:meta moves.
 */
#include "postgres.h"

#include <netdb.h>
#include <zookeeper/zookeeper.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/timestamp.h"

#include "src/base/compat.h"
#include "src/hbase/rpc/zookeeper.h"
#include "src/hbase/socket.h"

#define MAX_ZNODE_BYTES 4096
#define MIN_SESSION_TIMEOUT_MS 10000

/* The library calls back into this, and its frames must never be left by an error. */
typedef struct Session
{
	zhandle_t *handle;
	int fd;
	bool done;
	int status;
	int system_error;
	int length;
	char value[MAX_ZNODE_BYTES];
} Session;

static void
discard_log_message(const char *message)
{
}

static void
ignore_event(zhandle_t *handle, int type, int state, const char *path, void *context)
{
}

static void
receive_value(int status, const char *value, int length, const struct Stat *stat, const void *data)
{
	Session *session = (Session *) data;

	if (session->done)
		return;
	session->done = true;
	session->status = status == ZOK && length > MAX_ZNODE_BYTES ? ZMARSHALLINGERROR : status;
	if (session->status == ZOK && length > 0)
	{
		memcpy(session->value, value, length);
		session->length = length;
	}
}

/* Takes note of a status that the library returned. */
static void
check_status(Session *session, int status)
{
	if (status == ZOK || status == ZNOTHING)
		return;
	session->system_error = errno;
	session->fd = -1; /* the library has closed it */
	if (!session->done)
		session->status = status;
	session->done = true;
}

static void
run_session(Session *session, TimestampTz deadline)
{
	static uint32 wait_event;

	while (!session->done)
	{
		long timeout = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);
		int wanted = WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH;
		struct timeval patience;
		int interest = 0;
		int events;

		if (timeout <= 0)
		{
			session->status = ZOPERATIONTIMEOUT;
			return;
		}
		check_status(session,
					 zookeeper_interest(session->handle, &session->fd, &interest, &patience));
		if (session->done)
			return;

		if (session->fd >= 0 && (interest & ZOOKEEPER_READ))
			wanted |= WL_SOCKET_READABLE;
		if (session->fd >= 0 && (interest & ZOOKEEPER_WRITE))
			wanted |= WL_SOCKET_WRITEABLE;
		timeout = Min(timeout, patience.tv_sec * 1000 + patience.tv_usec / 1000 + 1);
		events = WaitLatchOrSocket(MyLatch, wanted, session->fd, timeout,
								   compat_wait_event(&wait_event, "PhxFdwZooKeeper"));
		if (events & WL_LATCH_SET)
			ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();

		interest = (events & WL_SOCKET_READABLE ? ZOOKEEPER_READ : 0) |
				   (events & WL_SOCKET_WRITEABLE ? ZOOKEEPER_WRITE : 0);
		if (interest != 0)
			check_status(session, zookeeper_process(session->handle, interest));
	}
}

static void
close_session(Session *session)
{
	/* The library says goodbye, then blocks for the answer unless there is nothing to read. */
	if (session->fd >= 0)
		shutdown(session->fd, SHUT_RD);
	session->done = true;
	zookeeper_close(session->handle);
}

static void
read_from(const SockAddr *target, int port, const char *path, int timeout, Session *session)
{
	char host[NI_MAXHOST];
	char *endpoint;

	*session = (Session){.fd = -1, .status = ZSYSTEMERROR};
	if (getnameinfo((const struct sockaddr *) &target->addr, target->salen, host, sizeof(host),
					NULL, 0, NI_NUMERICHOST) != 0)
		return;
	endpoint = psprintf("%s:%d", host, port);

	zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
	session->handle = zookeeper_init2(endpoint, ignore_event, Max(timeout, MIN_SESSION_TIMEOUT_MS),
									  NULL, NULL, 0, discard_log_message);
	if (session->handle == NULL)
		return;

	ReserveExternalFD();
	PG_TRY();
	{
		check_status(session, zoo_aget(session->handle, path, 0, receive_value, session));
		run_session(session, TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout));
	}
	PG_FINALLY();
	{
		close_session(session);
		ReleaseExternalFD();
	}
	PG_END_TRY();
}

/* Tries each of the server's addresses for up to "timeout" milliseconds. */
bool
zookeeper_read(const Address *server, const char *path, int timeout, Bytes *value, Failure *failure)
{
	Session *session = palloc0(sizeof(Session));
	HostAddresses addresses = {0};

	if (!resolve_address(server, &addresses, failure))
		return false;
	for (int i = 0; i < addresses.count; i++)
	{
		read_from(&addresses.items[i], server->port, path, timeout, session);
		if (session->status == ZOK)
		{
			*value = bytes_make(session->value, session->length);
			return true;
		}
		if (session->status == ZNOAUTH || session->status == ZSESSIONCLOSEDREQUIRESASLAUTH)
		{
			failure_set(failure, FAILURE_FATAL, ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
						"ZooKeeper at %s shows znode \"%s\" only to those who authenticate.",
						address_to_string(server), path);
			failure->hint = "phx_fdw uses neither SASL nor TLS with ZooKeeper. Give the server the "
							"option \"masters\" instead.";
			return false;
		}
		if (session->status == ZNONODE)
		{
			failure_set(failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
						"ZooKeeper at %s has no znode \"%s\".", address_to_string(server), path);
			failure->hint = "Check that HBase is running. The \"zookeeper\" option must end in its "
							"zookeeper.znode.parent, unless that is /hbase: 'zk1,zk2:2181/parent'.";
			return false;
		}
	}
	failure_set(failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
				"Could not read from ZooKeeper at %s: %s.", address_to_string(server),
				session->system_error == ECONNREFUSED ? strerror(ECONNREFUSED)
													  : zerror(session->status));
	if (session->system_error != ECONNREFUSED)
		failure->hint = "Check that the port is ZooKeeper's, which is usually 2181.";
	return false;
}
