/*
 * reader.c
 *		Reading ranges of keys from many regions at once: every row once, or an error.
 *
 * The keys are dealt out in order to tasks.  A task gets as many as one request to one region can
 * cover, and remembers the first key that it has not delivered.  Whatever goes wrong, it locates
 * that key again and starts a new request there.  That one rule carries it through moves, splits,
 * merges, crashes and expired leases; it never repeats a call whose fate is unknown.
 *
 * A task has one call at a time, and asks for more only when its last reply is taken, so memory
 * holds at most max_requests replies beside the one being read.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/base/cleanup.h"
#include "src/hbase/pieces.h"
#include "src/hbase/reader.h"

/* Replies start small, since a LIMIT may need few rows, and grow. */
#define FIRST_SCAN_ROWS 500
#define MAX_SCAN_ROWS 100000
#define FIRST_GET_KEYS 8
#define MAX_BLIND_GET_KEYS 64 /* while no row has shown how wide they are */
#define MAX_RANGES_PER_REQUEST 1000

typedef struct Task
{
	StringInfoData position; /* the first key not yet delivered */
	StringInfoData limit;	 /* where the next task's keys begin; empty for the table's end */
	bool has_limit;			 /* false until the task's first region has been located */
	bool answered;

	Call *call;
	StringInfoData call_stop; /* where the keys of the call end */
	int first_key;			  /* for Gets, the index of the call's first range; else -1 */
	int nkeys;
	RowPieces pieces;
	Retry retry;
	int64 stalled_micros; /* how long we have waited since it began to fail */
} Task;

struct Reader
{
	MemoryContext context;
	HBaseClient *client;
	const Transport *transport;
	const HBaseQuery *query;
	const KeyRanges *ranges;
	ReadCounts *counts;
	ReadCounts unreported_counts;
	int max_requests;
	int scan_rows; /* how much to ask for next */
	int get_keys;

	List *tasks;			 /* in key order */
	StringInfoData frontier; /* the first key that no task has */
	bool all_dealt;

	/* The reply being read, and scratch space that lasts until the next is taken. */
	MemoryContext reply_context;
	Call *reply_call;
	Reply reply;
	int next_row;
};

static void
set_key(StringInfo buffer, Bytes key)
{
	resetStringInfo(buffer);
	append_bytes(buffer, key);
}

/* Moves *position to the first wanted key at or after "key".  False if none is before "limit". */
static bool
seek(const Reader *reader, StringInfo position, Bytes key, Bytes limit)
{
	int index = key_ranges_search(reader->ranges, key);

	if (index == reader->ranges->count)
		return false;
	if (bytes_compare(reader->ranges->items[index].start, key) > 0)
		key = reader->ranges->items[index].start;
	set_key(position, key);
	return key_is_before_stop(key, limit);
}

static void
release_call(Reader *reader, Call **call)
{
	if (*call)
		reader->transport->release(*call);
	*call = NULL;
}

static void
add_task(Reader *reader)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->context);
	Task *task = palloc0(sizeof(Task));

	initStringInfo(&task->position);
	initStringInfo(&task->limit);
	initStringInfo(&task->call_stop);
	set_key(&task->position, bytes_of_buffer(&reader->frontier));
	reader->tasks = lappend(reader->tasks, task);
	MemoryContextSwitchTo(caller);
}

static void
remove_task(Reader *reader, Task *task)
{
	reader->tasks = list_delete_ptr(reader->tasks, task);
	pfree(task->position.data);
	pfree(task->limit.data);
	pfree(task->call_stop.data);
	pfree(task);
}

/* The ranges for one request, from the task's position to at most "stop". */
static KeyRanges
choose_ranges(const Reader *reader, Task *task, Bytes stop)
{
	Bytes position = bytes_of_buffer(&task->position);
	int first = key_ranges_search(reader->ranges, position);
	int end = Min(reader->ranges->count, first + MAX_RANGES_PER_REQUEST);
	bool by_get = !reader->query->scans_only;
	KeyRanges chosen = {0};

	for (int i = first; i < end; i++)
	{
		KeyRange range = reader->ranges->items[i];

		if (!key_is_before_stop(range.start, stop))
			break;
		by_get = by_get && key_range_is_one_key(range);
		key_ranges_add(&chosen, i == first ? position : range.start,
					   earlier_stop(range.stop, stop));
	}
	if (by_get)
		chosen.count = Min(chosen.count, reader->get_keys);
	task->first_key = by_get ? first : -1;
	task->nkeys = chosen.count;
	return chosen;
}

/* Sends the request that starts at the task's position, or notes why it could not. */
static void
open_task(Reader *reader, Task *task)
{
	const HBaseQuery *query = reader->query;
	const Region *region;
	KeyRanges ranges;
	Failure failure;
	Bytes stop;

	region =
		region_locate(reader->client, query->table, bytes_of_buffer(&task->position), &failure);
	if (region == NULL)
	{
		retry_note_failure(&task->retry, &failure);
		return;
	}

	stop = earlier_stop(region->keys.stop, bytes_of_buffer(&task->limit));
	ranges = choose_ranges(reader, task, stop);
	stop = ranges.items[ranges.count - 1].stop;
	set_key(&task->call_stop, stop);
	if (!task->has_limit)
	{
		task->has_limit = true;
		set_key(&task->limit, stop);
		reader->all_dealt = stop.len == 0 || !seek(reader, &reader->frontier, stop, NO_BYTES);
	}

	reader->counts->requests++;
	if (task->first_key >= 0)
		task->call = reader->transport->get_rows(reader->client, region, query, &ranges);
	else
		task->call =
			reader->transport->open_scan(reader->client, region, query, &ranges, reader->scan_rows);
	pfree(ranges.items);
}

/* Gives every task that is due a call, and adds tasks while there is room. */
static void
send_requests(Reader *reader)
{
	for (int i = 0; i < reader->max_requests; i++)
	{
		Task *task;

		if (i == list_length(reader->tasks))
		{
			if (reader->all_dealt)
				break;
			add_task(reader);
		}
		task = list_nth(reader->tasks, i);
		if (task->call == NULL && !retry_is_hopeless(&task->retry) &&
			(task->retry.failures == 0 || task->retry.not_before <= GetCurrentTimestamp()))
		{
			open_task(reader, task);
			if (task->call == NULL)
				break; /* a lookup can take long to fail, and the deadline may have passed */
		}
		if (!task->has_limit)
			break; /* the next task's keys are not known yet */
	}
}

static void
fail_call(Reader *reader, Task *task)
{
	retry_note_failure(&task->retry, &task->call->failure);
	if (task->call->failure.kind != FAILURE_BUSY)
		region_forget(reader->client, reader->query->table, bytes_of_buffer(&task->position));
	release_call(reader, &task->call);
	pieces_discard(&task->pieces);

	/* Heartbeats and pieces of a row renew the deadline, but a retry throws them away. */
	if (task->stalled_micros / 1000 > reader->client->config.operation_timeout)
		hbase_report_failure(reader->client, reader->query->table, &task->retry.last);
}

/* A server that strays from the order or the ranges could make us repeat or leak a row. */
static void
check_keys(const Reader *reader, const Task *task, const Reply *reply)
{
	Bytes previous = bytes_of_buffer(&task->position);
	const KeyRange *range = reader->ranges->items + key_ranges_search(reader->ranges, previous);

	for (int i = 0; i < reply->nrows; i++)
	{
		Bytes key = reply->rows[i].key;
		int order = bytes_compare(key, previous);
		bool expected = (order > 0 || (order == 0 && i == 0 && key.len > 0)) &&
						key_is_before_stop(key, bytes_of_buffer(&task->call_stop));

		/* The call ends within the last range, so this cannot run off the array. */
		while (expected && !key_is_before_stop(key, range->stop))
			range++;
		if (!expected || bytes_compare(key, range->start) < 0)
		{
			Failure failure;

			failure_set(&failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
						"The server sent row %s out of order, or unasked.", bytes_to_hex(key));
			hbase_report_failure(reader->client, reader->query->table, &failure);
		}
		previous = key;
	}
}

static void
adapt_request_size(Reader *reader, const Task *task, const Reply *reply)
{
	if (task->first_key < 0)
	{
		if (reply->nrows >= reader->scan_rows)
			reader->scan_rows = Min(reader->scan_rows * 4, MAX_SCAN_ROWS);
	}
	else
	{
		/* The server puts no useful cap on the reply to a batch of Gets, so we do. */
		int64 fitting = reply->nrows > 0
							? (int64) REPLY_TARGET_BYTES * reply->nrows / (reply->bytes + 1)
							: Max(reader->get_keys, MAX_BLIND_GET_KEYS);

		fitting = Min(fitting, Min(4 * reader->get_keys, MAX_RANGES_PER_REQUEST));
		reader->get_keys = (int) Max(fitting, 1);
	}
}

/* Moves the task past the reply that was just taken from it. */
static void
advance_task(Reader *reader, Task *task, const Reply *reply)
{
	Bytes resume = bytes_of_buffer(&task->call_stop);

	if (reply->more)
	{
		if (reply->nrows > 0)
			resume = key_successor(reply->rows[reply->nrows - 1].key);

		/* After a row that is the last possible, the scanner has nothing left to say. */
		if (reply->nrows == 0 || (resume.len > 0 && seek(reader, &task->position, resume,
														 bytes_of_buffer(&task->call_stop))))
		{
			reader->counts->requests++;
			task->call = reader->transport->continue_scan(reader->reply_call, reader->scan_rows);
			return;
		}
		resume = bytes_of_buffer(&task->call_stop);
		pieces_discard(&task->pieces);
	}
	else if (task->first_key >= 0 && reply->keys_answered < task->nkeys)
		resume = reader->ranges->items[task->first_key + reply->keys_answered].start;

	if (resume.len == 0 || !seek(reader, &task->position, resume, bytes_of_buffer(&task->limit)))
		remove_task(reader, task);
}

/* Makes the task's reply the one being read, or arranges a retry and returns false. */
static bool
take_reply(Reader *reader, Task *task)
{
	Reply reply = {0};

	if (!reader->transport->read_reply(task->call, &reply))
	{
		fail_call(reader, task);
		return false;
	}
	reader->reply_call = task->call;
	task->call = NULL;
	task->answered = true;

	pieces_complete_rows(&task->pieces, &reply, reader->context);
	check_keys(reader, task, &reply);
	if (reply.nrows > 0 || !reply.more)
	{
		retry_reset(&task->retry);
		task->stalled_micros = 0;
	}

	reader->counts->rows_fetched += reply.nrows;
	reader->counts->rows_examined += reply.rows_examined;
	reader->counts->bytes_fetched += reply.bytes;
	adapt_request_size(reader, task, &reply);
	advance_task(reader, task, &reply);
	reader->reply = reply;
	return true;
}

/*
 * A task whose call is done.  None overtakes a task that has yet to answer at all, so a small
 * result comes in key order, and the same each time.
 */
static Task *
find_ready_task(const Reader *reader)
{
	ListCell *lc;

	foreach(lc, reader->tasks)
	{
		Task *task = lfirst(lc);

		if (task->call && task->call->done)
			return task;
		if (!task->answered)
			break;
	}
	return NULL;
}

/* Waits for the network or the next retry, or raises the error if waiting is of no use. */
static void
wait_for_tasks(Reader *reader, TimestampTz deadline)
{
	const Retry *blamed = &((Task *) linitial(reader->tasks))->retry;
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz until = deadline;
	ListCell *lc;

	foreach(lc, reader->tasks)
	{
		const Task *task = lfirst(lc);

		if (retry_is_hopeless(&task->retry))
			hbase_report_failure(reader->client, reader->query->table, &task->retry.last);
		if (task->retry.failures > blamed->failures)
			blamed = &task->retry;
		if (task->call == NULL)
			until = Min(until, task->retry.not_before);
	}
	if (now >= deadline)
		hbase_report_failure(reader->client, reader->query->table, &blamed->last);
	reader->transport->wait(reader->client, until);
	foreach(lc, reader->tasks)
	{
		if (((Task *) lfirst(lc))->retry.failures > 0)
			((Task *) lfirst(lc))->stalled_micros += GetCurrentTimestamp() - now;
	}
}

/* Replaces the reply being read.  Returns false when all keys have been read. */
static bool
next_reply(Reader *reader)
{
	/* Only time spent here counts: a cursor may have been idle for hours. */
	TimestampTz deadline = hbase_deadline(reader->client);

	reader->reply.nrows = reader->next_row = 0;
	release_call(reader, &reader->reply_call);
	for (;;)
	{
		Task *task;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(reader->reply_context);
		send_requests(reader);
		if (reader->tasks == NIL)
			return false;

		task = find_ready_task(reader);
		if (task == NULL)
			wait_for_tasks(reader, deadline);
		else if (take_reply(reader, task))
		{
			/* Let the servers work while the caller does. */
			send_requests(reader);
			reader->transport->flush(reader->client);
			return true;
		}
	}
}

static void
release_reader(void *argument)
{
	Reader *reader = argument;
	ListCell *lc;

	foreach(lc, reader->tasks)
		release_call(reader, &((Task *) lfirst(lc))->call);
	release_call(reader, &reader->reply_call);
	hbase_client_unpin(reader->client);
}

/*
 * Queues the first requests; they leave when anyone next waits on the client.  A failure is raised
 * only by reader_next.  The query, the normalized ranges and the counts, which may be NULL, must
 * outlive the reader.  It ends with the current memory context at the latest.
 */
Reader *
reader_start(HBaseClient *client, const HBaseQuery *query, const KeyRanges *ranges,
			 int max_requests, ReadCounts *counts)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw reader", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Reader *reader = palloc0(sizeof(Reader));

	reader->context = context;
	reader->reply_context = AllocSetContextCreate(context, "phx_fdw reply", ALLOCSET_DEFAULT_SIZES);
	reader->client = client;
	reader->transport = client->transport;
	reader->query = query;
	reader->ranges = ranges;
	reader->counts = counts ? counts : &reader->unreported_counts;
	reader->max_requests = max_requests;
	reader->scan_rows = FIRST_SCAN_ROWS;
	reader->get_keys = FIRST_GET_KEYS;
	initStringInfo(&reader->frontier);
	reader->all_dealt = !seek(reader, &reader->frontier, NO_BYTES, NO_BYTES);

	on_context_end(release_reader, reader);
	hbase_client_pin(client);

	MemoryContextSwitchTo(reader->reply_context);
	send_requests(reader);
	MemoryContextSwitchTo(caller);
	return reader;
}

/* The next row, valid until the next call, or NULL.  Only max_requests = 1 promises key order. */
const Row *
reader_next(Reader *reader)
{
	while (reader->next_row == reader->reply.nrows)
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->reply_context);
		bool found = next_reply(reader);

		MemoryContextSwitchTo(caller);
		if (!found)
			return NULL;
	}
	return &reader->reply.rows[reader->next_row++];
}

void
reader_end(Reader *reader)
{
	MemoryContextDelete(reader->context);
}
