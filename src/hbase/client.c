/*
 * client.c
 *		The life of an HBaseClient, and the errors that end a request.
 *
 * A client lives as long as someone pins it.  Its creator holds the first pin and each reader
 * another, so a cursor keeps working after the connection cache has let go.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/base/cleanup.h"
#include "src/hbase/client.h"
#include "src/hbase/transport.h"

/* A cancel may have to wait this long. */
#define MAX_LINGER_MS 100

static void
copy_optional_texts(HBaseConfig *config)
{
	char **texts[] = {
		&config->znode_parent,	  &config->kerberos.service,	 &config->kerberos.principal,
		&config->kerberos.keytab, &config->tls.root_certificate, &config->tls.certificate,
		&config->tls.key};

	for (int i = 0; i < lengthof(texts); i++)
		*texts[i] = *texts[i] ? pstrdup(*texts[i]) : NULL;
}

/* Opens no connection yet. */
HBaseClient *
hbase_client_create(const HBaseConfig *config)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw client", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Transport *transport =
		config->bootstrap == BOOTSTRAP_THRIFT ? &gateway_transport : &rpc_transport;
	HBaseClient *client = transport->create();
	Size seeds_size = config->seeds.count * sizeof(Address);

	client->transport = transport;
	client->context = context;
	client->sockets.context = context;
	client->pins = 1;
	client->config = *config;
	client->config.name = pstrdup(config->name);
	client->config.user = pstrdup(config->user);
	client->config.seeds.items = memcpy(palloc(seeds_size), config->seeds.items, seeds_size);
	copy_optional_texts(&client->config);

	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, TopMemoryContext);
	return client;
}

void
hbase_client_pin(HBaseClient *client)
{
	client->pins++;
}

/* A server drops the requests of a connection that has closed, and keeps its scanners. */
static void
end_scans(HBaseClient *client)
{
	TimestampTz until = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), MAX_LINGER_MS);
	MemoryContext caller = MemoryContextSwitchTo(client->context);

	HOLD_INTERRUPTS();
	while (client->transport->is_ending_scans(client) && GetCurrentTimestamp() < until)
		client->transport->wait(client, until);
	RESUME_INTERRUPTS();
	SetLatch(MyLatch); /* the wait may have taken a wake-up that was not for us */
	MemoryContextSwitchTo(caller);
}

/* Throws only for a lack of memory. */
void
hbase_client_unpin(HBaseClient *client)
{
	if (--client->pins > 0)
		return;
	end_scans(client);
	client->transport->disconnect(client);
	socket_set_changed(&client->sockets);
	MemoryContextDelete(client->context);
}

static void
unpin(void *client)
{
	hbase_client_unpin(client);
}

/* When the current memory context ends. */
void
hbase_client_unpin_later(HBaseClient *client)
{
	on_context_end(unpin, client);
}

static void
release_held_call(void *argument)
{
	HBaseClient *client = ((Call *) argument)->client;

	client->transport->release(argument);
	hbase_client_unpin(client);
}

/* Leaves the release of the call to the current memory context. */
void
call_hold(Call *call)
{
	on_context_end(release_held_call, call);
	hbase_client_pin(call->client);
}

/* Returns whether the call is done by then. */
bool
call_await(Call *call, TimestampTz until)
{
	while (!call->done && GetCurrentTimestamp() < until)
		call->client->transport->wait(call->client, until);
	return call->done;
}

bool
hbase_has_coprocessor_guards(const HBaseClient *client)
{
	return client->transport->has_coprocessor_guards;
}

/* Asks each seed until one succeeds.  If none does, "hint" applies unless they give a better. */
bool
hbase_ask_seeds(HBaseClient *client, int first, AskSeed ask, const char *hint, Failure *failure)
{
	const AddressList *seeds = &client->config.seeds;
	StringInfoData reasons;
	Failure latest = {0};

	initStringInfo(&reasons);
	for (int i = 0; i < seeds->count; i++)
	{
		if (ask(client, &seeds->items[(first + i) % seeds->count], &latest))
			return true;
		appendStringInfo(&reasons, "%s%s", i > 0 ? " " : "", latest.text);
		if (latest.hint && latest.kind != FAILURE_UNCLEAR)
			hint = latest.hint;
	}

	/* A cluster that has never answered is more likely misnamed than down, so say so at once. */
	if (latest.kind == FAILURE_FATAL)
		failure_set(failure, FAILURE_FATAL, latest.sqlstate, "%s", reasons.data);
	else
		failure_set(failure, client->has_reached_cluster ? FAILURE_RELOCATE : FAILURE_FATAL,
					ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION, "%s", reasons.data);
	if (latest.sqlstate == ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION)
	{
		failure->sqlstate = latest.sqlstate;
		hint = latest.hint;
	}
	failure->in_tls = latest.in_tls;
	failure->hint = hint;
	failure->not_run = true;
	return false;
}

/* One call gets half of the operation's time, so that a silent server leaves room for a retry. */
int
hbase_call_timeout(const HBaseClient *client)
{
	return Max(client->config.operation_timeout / 2, 1);
}

/* When to give up on a request that makes no progress from now on. */
TimestampTz
hbase_deadline(const HBaseClient *client)
{
	return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), client->config.operation_timeout);
}

/* Raises the error for a failure that is fatal, or else for having run out of time. */
void
hbase_report_failure(const HBaseClient *client, const char *table, const Failure *failure)
{
	const char *server = client->config.name;

	if (failure->kind != FAILURE_FATAL)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("timed out waiting for HBase table \"%s\" on server \"%s\"", table, server),
				failure->kind == FAILURE_NONE ? errdetail("No reply came.")
											  : errdetail("The last failure: %s", failure->text),
				errhint("Check the cluster's health, or raise operation_timeout (now %d ms).%s%s",
						client->config.operation_timeout, failure->hint ? " " : "",
						failure->hint ? failure->hint : ""));

	ereport(ERROR, errcode(failure->sqlstate),
			failure->sqlstate == ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION ||
					failure->sqlstate == ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION
				? errmsg("could not connect to server \"%s\"", server)
				: errmsg("could not access HBase table \"%s\" on server \"%s\"", table, server),
			errdetail_internal("%s", failure->text),
			failure->hint ? errhint("%s", failure->hint) : 0);
}

/* Waits until the next try is due, or raises the error if there is to be none. */
void
hbase_pause_or_fail(HBaseClient *client, const char *table, const Retry *retry,
					TimestampTz deadline)
{
	if (retry_is_hopeless(retry) || retry->not_before >= deadline)
		hbase_report_failure(client, table, &retry->last);
	while (GetCurrentTimestamp() < retry->not_before)
		client->transport->wait(client, retry->not_before);
}
