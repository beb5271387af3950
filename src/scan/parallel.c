/*
 * parallel.c
 *		Sharing a table's chunks among parallel workers.
 *
 * The leader publishes where the chunks end.  Each process works out the scan's ranges for itself,
 * and claims chunks until none is left.  The bounds are only keys, so a split cannot spoil them.
 */
#include "postgres.h"

#include "storage/spin.h"

#include "src/catalog/statistics.h"
#include "src/pending/pending.h"
#include "src/scan/foreign_scan.h"

struct SharedScan
{
	slock_t lock;
	ReadCounts counts; /* of the workers */
	int next_chunk;

	int nchunks;
	int nprocesses;
	int offsets[FLEXIBLE_ARRAY_MEMBER]; /* of each chunk's stop in the bytes that follow, and of
										   their end */
};

static ExecutorStart_hook_type next_executor_start = NULL;

/* Workers cannot see pending writes, not even from a function, so a plan then runs without them. */
static void
start_executor(QueryDesc *query, int eflags)
{
	if (query->plannedstmt->parallelModeNeeded && pending_tables() != NIL)
	{
		query->plannedstmt =
			memcpy(palloc(sizeof(PlannedStmt)), query->plannedstmt, sizeof(PlannedStmt));
		query->plannedstmt->parallelModeNeeded = false;
	}
	(next_executor_start ? next_executor_start : standard_ExecutorStart)(query, eflags);
}

void
parallel_init(void)
{
	next_executor_start = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}

/* Only partial paths are then marked safe, so that no worker repeats another's requests. */
bool
parallel_is_safe(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	return true;
}

Size
parallel_estimate(ForeignScanState *node, ParallelContext *context)
{
	PhxScanState *state = node->fdw_state;
	const TableStatistics *statistics = state->statistics = table_statistics(state->table);
	Size size = offsetof(SharedScan, offsets) + (statistics->nchunks + 1) * sizeof(int);

	for (int i = 0; i < statistics->nchunks; i++)
		size += statistics->chunks[i].keys.stop.len;
	return size;
}

static uint8 *
stop_bytes(SharedScan *shared)
{
	return (uint8 *) (shared->offsets + shared->nchunks + 1);
}

void
parallel_begin(ForeignScanState *node, ParallelContext *context, void *memory)
{
	PhxScanState *state = node->fdw_state;
	SharedScan *shared = memory;

	*shared =
		(SharedScan){.nchunks = state->statistics->nchunks, .nprocesses = context->nworkers + 1};
	SpinLockInit(&shared->lock);
	shared->offsets[0] = 0;
	for (int i = 0; i < shared->nchunks; i++)
	{
		Bytes stop = state->statistics->chunks[i].keys.stop;

		if (stop.len > 0)
			memcpy(stop_bytes(shared) + shared->offsets[i], stop.data, stop.len);
		shared->offsets[i + 1] = shared->offsets[i] + stop.len;
	}
	state->shared = shared;
}

void
parallel_restart(ForeignScanState *node, ParallelContext *context, void *memory)
{
	((SharedScan *) memory)->next_chunk = 0;
}

void
parallel_join(ForeignScanState *node, shm_toc *contents, void *memory)
{
	((PhxScanState *) node->fdw_state)->shared = memory;
}

static void
move_counts(ReadCounts *from, ReadCounts *to)
{
	to->requests += from->requests;
	to->rows_fetched += from->rows_fetched;
	to->rows_examined += from->rows_examined;
	to->bytes_fetched += from->bytes_fetched;
	*from = (ReadCounts){0};
}

/* Counts flow from the workers to the leader, whose EXPLAIN shows them. */
static void
exchange_counts(PhxScanState *state)
{
	SharedScan *shared = state->shared;

	SpinLockAcquire(&shared->lock);
	if (IsParallelWorker())
		move_counts(&state->counts, &shared->counts);
	else
		move_counts(&shared->counts, &state->counts);
	SpinLockRelease(&shared->lock);
}

void
parallel_end(ForeignScanState *node)
{
	PhxScanState *state = node->fdw_state;

	if (state && state->shared)
	{
		exchange_counts(state);
		state->shared = NULL;
	}
}

static Bytes
chunk_stop(SharedScan *shared, int chunk)
{
	return chunk < 0 ? NO_BYTES
					 : bytes_make(stop_bytes(shared) + shared->offsets[chunk],
								  shared->offsets[chunk + 1] - shared->offsets[chunk]);
}

/* Claims as many chunks as this process may have requests, but fewer toward the end. */
bool
parallel_start_next_share(PhxScanState *state)
{
	SharedScan *shared = state->shared;
	int max_requests = Max(state->table->max_requests / shared->nprocesses, 1);
	int first;
	int end;

	exchange_counts(state);
	SpinLockAcquire(&shared->lock);
	first = shared->next_chunk;
	end = first + Min(max_requests, Max((shared->nchunks - first) / shared->nprocesses, 1));
	shared->next_chunk = end = Min(end, shared->nchunks);
	SpinLockRelease(&shared->lock);
	if (first == end)
		return false;

	state->plan->max_requests = max_requests;
	table_reader_start_within(
		state->reader, state->plan,
		(KeyRange){chunk_stop(shared, first - 1), chunk_stop(shared, end - 1)});
	return true;
}
