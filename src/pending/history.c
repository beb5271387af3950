/*
 * history.c
 *		Numbering a transaction's writes, and knowing which were rolled back.
 *
 * Rolling back to a savepoint cancels all writes from some number on.  They stay where they are,
 * and readers pass over them, so it takes no I/O and cannot fail.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "src/pending/history.h"

/* A subtransaction that has written, or whose children have. */
typedef struct Level
{
	SubTransactionId id;
	uint64 first;
} Level;

typedef struct Span
{
	uint64 first;
	uint64 end;
} Span;

typedef struct History
{
	MemoryContext context;
	uint64 next;
	Level *levels;
	int nlevels;
	Span *cancelled; /* in order */
	int ncancelled;
	int capacity; /* of each array; every level can become a span without growing them */
} History;

static History history;

static void
end_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *unused)
{
	Level *top = history.nlevels > 0 ? &history.levels[history.nlevels - 1] : NULL;

	if (top == NULL || top->id != id)
		return;
	if (event == SUBXACT_EVENT_ABORT_SUB)
	{
		while (history.ncancelled > 0 &&
			   history.cancelled[history.ncancelled - 1].first >= top->first)
			history.ncancelled--;
		history.cancelled[history.ncancelled++] = (Span){top->first, history.next};
		history.nlevels--;
	}
	else if (event == SUBXACT_EVENT_COMMIT_SUB && history.nlevels > 1 && top[-1].id == parent)
		history.nlevels--;
	else if (event == SUBXACT_EVENT_COMMIT_SUB)
		top->id = parent;
}

void
history_init(void)
{
	RegisterSubXactCallback(end_subtransaction, NULL);
}

/* For all that must last until the transaction's writes are sent or dropped. */
MemoryContext
history_context(void)
{
	if (history.context == NULL)
		history.context =
			AllocSetContextCreate(TopTransactionContext, "phx_fdw pending", ALLOCSET_DEFAULT_SIZES);
	return history.context;
}

void
history_end(void)
{
	if (history.context)
		MemoryContextDelete(history.context);
	history = (History){0};
}

static void *
resized(void *array, Size size)
{
	return array ? repalloc(array, size) : MemoryContextAlloc(history_context(), size);
}

uint64
history_next_number(void)
{
	SubTransactionId id = GetCurrentSubTransactionId();

	if (history.nlevels > 0 && history.levels[history.nlevels - 1].id == id)
		return history.next++;
	if (history.nlevels + history.ncancelled == history.capacity)
	{
		int capacity = Max(8, 2 * history.capacity);

		history.levels = resized(history.levels, capacity * sizeof(Level));
		history.cancelled = resized(history.cancelled, capacity * sizeof(Span));
		history.capacity = capacity;
	}
	history.levels[history.nlevels++] = (Level){id, history.next};
	return history.next++;
}

bool
history_rolled_back(uint64 number)
{
	int low = 0;
	int high = history.ncancelled;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (history.cancelled[middle].end <= number)
			low = middle + 1;
		else
			high = middle;
	}
	return low < history.ncancelled && history.cancelled[low].first <= number;
}
