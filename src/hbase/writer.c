/*
 * writer.c
 *		Sending mutations to many regions at once.
 *
 * Only a mutation that is known to have had no effect is sent again here.  What to do about one
 * whose outcome is unknown is for the caller to decide.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/base/cleanup.h"
#include "src/hbase/transport.h"
#include "src/hbase/writer.h"

#define MAX_REQUEST_ROWS 1000

/* The server takes each such row as a batch of its own. */
#define MAX_REQUEST_GUARDED_ROWS 100

/* A lost request holds up its sender for this long, so it is short. */
#define MAX_REQUEST_TIMEOUT_MS 10000

/* The server's clock for a request starts when it arrives. */
#define TRANSIT_ALLOWANCE_MS 100

#define TRY_ROUNDS 3

typedef struct Flight
{
	Call *call;
	Mutation **mutations;
	int count;
	TimestampTz expires;
} Flight;

struct Writer
{
	MemoryContext scratch;
	HBaseClient *client;
	const char *table;
	Flight *flights;
	int nflights;
	int max_requests;
	Retry retry;
	TimestampTz deadline;
	TimestampTz quiet_at; /* when no lost request can run any more */
};

static void
release_writer(void *argument)
{
	Writer *writer = argument;

	for (int i = 0; i < writer->nflights; i++)
		writer->client->transport->release(writer->flights[i].call);
	hbase_client_unpin(writer->client);
}

/* It lasts as long as the current memory context. */
Writer *
writer_create(HBaseClient *client, const char *table, int max_requests)
{
	Writer *writer = palloc0(sizeof(Writer));

	writer->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw request", ALLOCSET_DEFAULT_SIZES);
	writer->client = client;
	writer->table = table;
	writer->max_requests = max_requests;
	writer->flights = palloc(max_requests * sizeof(Flight));
	on_context_end(release_writer, writer);
	hbase_client_pin(client);
	return writer;
}

static bool
companions_fit(const Region *region, const Mutation *mutation)
{
	ListCell *lc;

	foreach(lc, mutation->together ? mutation->companions : NIL)
	{
		if (!key_range_contains(region->keys, ((const Mutation *) lfirst(lc))->changes.key))
			return false;
	}
	return true;
}

static int64
mutation_size(const Mutation *mutation)
{
	int64 bytes = row_size(&mutation->changes) + row_size(&mutation->expected);
	ListCell *lc;

	foreach(lc, mutation->together ? mutation->companions : NIL)
		bytes += row_size(&((const Mutation *) lfirst(lc))->changes);
	return bytes;
}

/* How many of the mutations, from the first, can share a request. */
static int
count_for_request(const Region *region, Mutation **mutations, int available)
{
	const Mutation *first = mutations[0];
	bool batched =
		first->guard == GUARD_NONE || first->guard == GUARD_COPROCESSOR || first->together;
	int64 bytes = 0;
	int count = 0;

	available = Min(available, batched ? MAX_REQUEST_ROWS : MAX_REQUEST_GUARDED_ROWS);
	for (; count < available && bytes < REPLY_TARGET_BYTES; count++)
	{
		const Mutation *next = mutations[count];

		if (next->outcome != OUTCOME_UNSENT || next->together != first->together ||
			(next->guard != first->guard && !first->together) ||
			!key_is_before_stop(next->changes.key, region->keys.stop) ||
			!companions_fit(region, next))
			break;
		bytes += mutation_size(next);
	}
	return count;
}

/* Sends a request that starts with the first mutation.  Returns how many it has dealt with. */
static int
launch(Writer *writer, Mutation **mutations, int available)
{
	HBaseClient *client = writer->client;
	int timeout = Max(Min(client->config.operation_timeout / 4, MAX_REQUEST_TIMEOUT_MS), 1);
	Flight flight = {.mutations = mutations};
	Failure failure;
	const Region *region =
		region_locate(client, writer->table, mutations[0]->changes.key, &failure);

	if (region == NULL)
	{
		retry_note_failure(&writer->retry, &failure);
		return 0;
	}
	if (!companions_fit(region, mutations[0]))
	{
		mutations[0]->outcome = OUTCOME_REFUSED;
		return 1;
	}
	flight.count = count_for_request(region, mutations, available);
	flight.call =
		client->transport->mutate(client, region, writer->table, mutations, flight.count, timeout);
	flight.expires =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout + TRANSIT_ALLOWANCE_MS);
	for (int i = 0; i < flight.count; i++)
		mutations[i]->outcome = OUTCOME_IN_FLIGHT;
	writer->flights[writer->nflights++] = flight;
	client->transport->flush(client);
	return flight.count;
}

static void
land(Writer *writer, const Flight *flight)
{
	Call *call = flight->call;

	writer->client->transport->read_outcomes(call, flight->mutations, flight->count);
	if (call->failure.kind == FAILURE_NONE)
	{
		if (!retry_is_hopeless(&writer->retry))
			retry_reset(&writer->retry);
		writer->deadline = hbase_deadline(writer->client);
		return;
	}
	if (!call->answered && !call->failure.not_run)
		writer->quiet_at = Max(writer->quiet_at, flight->expires);
	if (!retry_is_hopeless(&writer->retry))
		retry_note_failure(&writer->retry, &call->failure);
	region_distrust(writer->client, writer->table, flight->mutations[0]->changes.key,
					&call->failure);
}

/* Waits until a request is done.  Each has a timeout of its own. */
static void
await_any_reply(Writer *writer)
{
	const Transport *transport = writer->client->transport;

	for (;;)
	{
		for (int i = 0; i < writer->nflights; i++)
		{
			Flight *flight = &writer->flights[i];

			if (!flight->call->done)
				continue;
			land(writer, flight);
			transport->release(flight->call);
			*flight = writer->flights[--writer->nflights];
			return;
		}
		transport->wait(writer->client, DT_NOEND);
	}
}

static void
await_all_replies(Writer *writer)
{
	while (writer->nflights > 0)
		await_any_reply(writer);
}

/* After an error in writer_send, this leaves no mutation in flight, and sends no more. */
void
writer_await_replies(Writer *writer)
{
	const Transport *transport = writer->client->transport;

	for (int i = 0; i < writer->nflights && transport->curtail; i++)
		transport->curtail(writer->flights[i].call);
	await_all_replies(writer);
}

/* Waits until no request that got no reply can still take effect. */
void
writer_await_lost_requests(Writer *writer)
{
	while (GetCurrentTimestamp() < writer->quiet_at)
		writer->client->transport->wait(writer->client, writer->quiet_at);
}

/* Sends each unsent mutation once, or stops at the first failure.  Says whether there were any. */
static bool
send_round(Writer *writer, Mutation **mutations, int count, WritePermit permit, void *argument)
{
	int failures = writer->retry.failures;
	bool any = false;

	for (int i = 0; i < count && writer->retry.failures <= failures &&
					!(any && retry_is_hopeless(&writer->retry));)
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(writer->scratch);
		if (mutations[i]->outcome != OUTCOME_UNSENT)
			i++;
		else if (writer->nflights == writer->max_requests)
			await_any_reply(writer);
		else
		{
			if (!any && failures > 0)
				hbase_pause_or_fail(writer->client, writer->table, &writer->retry,
									writer->deadline);
			if (permit && !permit(argument))
				break;
			any = true;
			i += launch(writer, mutations + i, count - i);
		}
	}
	await_all_replies(writer);
	return any;
}

/*
 * Sends the unsent mutations, which are of distinct rows in key order, until none is left.  The
 * array must last until writer_await_replies if this raises an error.
 */
void
writer_send(Writer *writer, Mutation **mutations, int count)
{
	writer_send_while(writer, mutations, count, NULL, NULL);
}

/* The same, but it stops when the permit, which may be NULL, forbids the next request. */
void
writer_send_while(Writer *writer, Mutation **mutations, int count, WritePermit permit,
				  void *argument)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->scratch);

	if (writer->retry.failures == 0)
		writer->deadline = hbase_deadline(writer->client);
	while (send_round(writer, mutations, count, permit, argument))
	{
		if (retry_is_hopeless(&writer->retry))
			hbase_report_failure(writer->client, writer->table, &writer->retry.last);
	}
	MemoryContextSwitchTo(caller);
}

/* As writer_send, for mutations that can be done without.  A failure raises no error. */
void
writer_try(Writer *writer, Mutation **mutations, int count)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->scratch);
	Retry before = writer->retry;
	TimestampTz deadline = writer->deadline;

	/* The later rounds are for regions that have moved. */
	for (int round = 0; round < TRY_ROUNDS; round++)
	{
		retry_reset(&writer->retry);
		if (!send_round(writer, mutations, count, NULL, NULL) || retry_is_hopeless(&writer->retry))
			break;
	}
	writer->retry = before;
	writer->deadline = deadline;
	MemoryContextSwitchTo(caller);
}

static int
compare_mutations(const void *a, const void *b)
{
	return bytes_compare((*(Mutation *const *) a)->changes.key,
						 (*(Mutation *const *) b)->changes.key);
}

/* An array of the list's mutations, in the order that a writer needs. */
Mutation **
mutations_in_order(List *mutations)
{
	Mutation **sorted = palloc(list_length(mutations) * sizeof(Mutation *));
	ListCell *lc;

	foreach(lc, mutations)
		sorted[foreach_current_index(lc)] = lfirst(lc);
	qsort(sorted, list_length(mutations), sizeof(Mutation *), compare_mutations);
	return sorted;
}

/* For mutations that have no guard, and can do no harm if they run twice. */
void
writer_send_until_applied(Writer *writer, Mutation **mutations, int count)
{
	for (bool again = count > 0; again;)
	{
		writer_send(writer, mutations, count);
		again = false;
		for (int i = 0; i < count; i++)
		{
			if (mutations[i]->outcome == OUTCOME_APPLIED)
				continue;
			mutations[i]->outcome = OUTCOME_UNSENT;
			again = true;
		}
	}
}
