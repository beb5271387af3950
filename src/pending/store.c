/*
 * store.c
 *		The versions of one table's rows, by key, in bounded memory.
 *
 * New versions go to a skip list, which spills to a run.  Whenever there are MERGE_WIDTH runs of
 * about one size they become one, so that a row is rewritten only a few times in any load.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "src/pending/history.h"
#include "src/pending/skip_list.h"
#include "src/pending/store.h"

#define MERGE_WIDTH 8

struct Store
{
	MemoryContext context;
	SkipList *newest;
	List *runs; /* newest first */
	int64 spills;
	uint64 shape; /* changes whenever a list or a run goes away */
};

struct StoreCursor
{
	Store *store;
	CommandId before;
	MemoryContext context;
	uint64 shape;
	const SkipNode *node;
	RunCursor *runs;
};

Store *
store_create(void)
{
	Store *store = palloc0(sizeof(Store));

	store->context = CurrentMemoryContext;
	store->newest = skip_list_create();
	store->shape = 1;
	return store;
}

/* What a spill would free. */
int64
store_memory(const Store *store)
{
	return store->newest->bytes;
}

void
store_add(Store *store, Bytes key, Bytes content, CommandId command)
{
	Version version = {key, content, history_next_number(), command};

	skip_list_add(store->newest, &version);
}

/* Among equal keys, the first cursor has the newest version. */
static RunCursor *
least_cursor(RunCursor *cursors, int count)
{
	RunCursor *least = NULL;

	for (int i = 0; i < count; i++)
	{
		if (!cursors[i].at_end &&
			(least == NULL || bytes_compare(cursors[i].version.key, least->version.key) < 0))
			least = &cursors[i];
	}
	return least;
}

static void
merge_newest_runs(Store *store)
{
	RunCursor cursors[MERGE_WIDTH];
	RunCursor *least;
	int64 length = 0;
	Run *merged;

	for (int i = 0; i < MERGE_WIDTH; i++)
	{
		cursors[i] = run_cursor(list_nth(store->runs, i), NO_BYTES);
		length += run_length(cursors[i].run);
	}
	merged = run_create(length);
	while ((least = least_cursor(cursors, MERGE_WIDTH)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (!history_rolled_back(least->version.number))
			run_add(merged, &least->version);
		run_cursor_next(least);
	}
	run_finish(merged, store->context);

	for (int i = 0; i < MERGE_WIDTH; i++)
		run_destroy(cursors[i].run);
	store->runs = list_delete_first_n(store->runs, MERGE_WIDTH - 1);
	linitial(store->runs) = merged;
}

/* An error leaves the store whole, since a savepoint may let the transaction go on. */
void
store_spill(Store *store)
{
	MemoryContext scratch =
		AllocSetContextCreate(history_context(), "phx_fdw spill", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	SkipList *empty = skip_list_create();
	Run *run = run_create(store->newest->length);

	for (const SkipNode *node = store->newest->head->next[0]; node; node = node->next[0])
	{
		if (!history_rolled_back(node->version.number))
			run_add(run, &node->version);
	}
	run_finish(run, store->context);
	MemoryContextSwitchTo(store->context);
	store->runs = lcons(run, store->runs);
	MemoryContextSetParent(empty->context, store->context);
	MemoryContextDelete(store->newest->context);
	store->newest = empty;
	store->shape++;

	MemoryContextSwitchTo(scratch);
	for (int64 carry = ++store->spills; carry % MERGE_WIDTH == 0; carry /= MERGE_WIDTH)
		merge_newest_runs(store);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static bool
is_visible(const Version *version, CommandId before)
{
	return version->command < before && !history_rolled_back(version->number);
}

/* Sets *content to a copy of the key's newest version, if it has one. */
bool
store_find(Store *store, Bytes key, Bytes *content)
{
	const SkipNode *node = skip_list_seek(store->newest, key);
	ListCell *lc;

	for (; node && bytes_equal(node->version.key, key); node = node->next[0])
	{
		if (!is_visible(&node->version, InvalidCommandId))
			continue;
		*content = bytes_copy(node->version.content);
		return true;
	}
	foreach(lc, store->runs)
	{
		RunCursor cursor;

		if (!run_may_hold(lfirst(lc), key))
			continue;
		for (cursor = run_cursor(lfirst(lc), key);
			 !cursor.at_end && bytes_equal(cursor.version.key, key); run_cursor_next(&cursor))
		{
			*content = cursor.version.content;
			if (is_visible(&cursor.version, InvalidCommandId))
				return true;
		}
	}
	return false;
}

/* For the rows as the commands before this one left them.  The store may change meanwhile. */
StoreCursor *
store_cursor(Store *store, CommandId before)
{
	StoreCursor *cursor = palloc0(sizeof(StoreCursor));

	cursor->store = store;
	cursor->before = before;
	cursor->context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw cursor", ALLOCSET_DEFAULT_SIZES);
	return cursor;
}

static void
open_sources(StoreCursor *cursor, Bytes from)
{
	Store *store = cursor->store;
	MemoryContext caller;
	ListCell *lc;

	MemoryContextReset(cursor->context);
	caller = MemoryContextSwitchTo(cursor->context);
	cursor->node = skip_list_seek(store->newest, from);
	cursor->runs = palloc(list_length(store->runs) * sizeof(RunCursor));
	foreach(lc, store->runs)
		cursor->runs[foreach_current_index(lc)] = run_cursor(lfirst(lc), from);
	cursor->shape = store->shape;
	MemoryContextSwitchTo(caller);
}

static bool
is_before(const SkipNode *node, Bytes from)
{
	return node && bytes_compare(node->version.key, from) < 0;
}

/*
 * The version of the first row whose key is not before "from", which may only grow from call to
 * call.  NULL if there is none.  It is valid until the store changes or the cursor moves.
 */
const Version *
store_cursor_seek(StoreCursor *cursor, Bytes from)
{
	int nruns = list_length(cursor->store->runs);
	const RunCursor *least;

	if (cursor->shape != cursor->store->shape)
		open_sources(cursor, from);

	if (is_before(cursor->node, from))
		cursor->node = cursor->node->next[0];
	if (is_before(cursor->node, from))
		cursor->node = skip_list_seek(cursor->store->newest, from);
	while (cursor->node && !is_visible(&cursor->node->version, cursor->before))
		cursor->node = cursor->node->next[0];

	for (int i = 0; i < nruns; i++)
	{
		RunCursor *run = &cursor->runs[i];

		run_cursor_seek(run, from);
		while (!run->at_end && !is_visible(&run->version, cursor->before))
		{
			CHECK_FOR_INTERRUPTS();
			run_cursor_next(run);
		}
	}
	least = least_cursor(cursor->runs, nruns);
	if (least &&
		(cursor->node == NULL || bytes_compare(least->version.key, cursor->node->version.key) < 0))
		return &least->version;
	return cursor->node ? &cursor->node->version : NULL;
}
