/*
 * analyze.c
 *		Sampling a foreign table for ANALYZE.
 *
 * A small table is read whole.  HBase cannot name a random row, so in a large one we read short
 * runs at the start of each chunk, and then in the middle of the widest gaps between runs.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "commands/vacuum.h"
#include "lib/pairingheap.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/sampling.h"

#include "src/encode/member_key.h"
#include "src/plan/analyze.h"
#include "src/scan/table_reader.h"

#define MAX_WHOLE_ROWS 100000
#define MAX_WHOLE_BYTES (256.0 * 1024 * 1024)

#define RUN_ROWS 40
#define MAX_RUNS 5000
#define MAX_SAMPLE_BYTES (128.0 * 1024 * 1024)
#define TRIES_PER_RUN 4

/* Keys that have not been read, and about how many rows they have. */
typedef struct Gap
{
	pairingheap_node node;
	KeyRange keys;
	double rows;
	bool is_chunk;
} Gap;

typedef struct Sampler
{
	TableReader *reader;
	ReadPlan *plan;
	TupleTableSlot *slot;
	MemoryContext row_context;
	MemoryContext sample_context;

	HeapTuple *rows;
	int capacity;
	int count;
	double seen;
	ReservoirStateData reservoir;
	double to_skip;
} Sampler;

BlockNumber
pages_of_table(const TableStatistics *statistics)
{
	return (BlockNumber) Min(ceil(statistics->rows * statistics->row_bytes / BLCKSZ), PG_INT32_MAX);
}

bool
analyze_reads_whole(const TableStatistics *statistics)
{
	return statistics->rows <= MAX_WHOLE_ROWS &&
		   statistics->rows * statistics->row_bytes <= MAX_WHOLE_BYTES;
}

/* Where the next row goes in the sample, or -1. */
static int
choose_place(Sampler *sampler)
{
	int place = -1;

	if (sampler->count < sampler->capacity)
		return sampler->count++;
	if (sampler->to_skip < 0)
		sampler->to_skip =
			reservoir_get_next_S(&sampler->reservoir, sampler->seen, sampler->capacity);
	if (sampler->to_skip <= 0)
	{
		place = (int) (sampler->capacity * anl_random_fract()) % sampler->capacity;
		heap_freetuple(sampler->rows[place]);
	}
	sampler->to_skip--;
	return place;
}

/* A run that began among a parent's children would read all that come before. */
static Bytes
start_of_next_run(const Layout *layout, Bytes last)
{
	return layout->root ? member_cut(layout, key_successor(member_place(layout, last).row_key))
						: key_successor(last);
}

/*
 * Reads at most "limit" rows, and returns the keys from the first to the last.  They are empty if
 * none.
 */
static KeyRange
read_rows(Sampler *sampler, KeyRange bounds, double limit)
{
	MemoryContext caller = MemoryContextSwitchTo(sampler->row_context);
	double before = sampler->seen;
	KeyRange found = {NO_BYTES, NO_BYTES};
	Row row;

	table_reader_start_within(sampler->reader, sampler->plan, bounds);
	while (sampler->seen - before < limit && table_reader_next_row(sampler->reader, &row))
	{
		int place = choose_place(sampler);

		if (place >= 0)
			table_reader_decode(sampler->reader, &row, sampler->slot);
		MemoryContextSwitchTo(sampler->sample_context);
		if (place >= 0)
			sampler->rows[place] = ExecCopySlotHeapTuple(sampler->slot);
		if (sampler->seen++ == before)
			found.start = bytes_copy(row.key);
		if (sampler->seen - before >= limit)
			found.stop = start_of_next_run(table_reader_table(sampler->reader)->layout, row.key);
		MemoryContextSwitchTo(sampler->row_context);
		MemoryContextReset(sampler->row_context);
		CHECK_FOR_INTERRUPTS();
	}
	table_reader_stop(sampler->reader);
	MemoryContextSwitchTo(caller);
	return found;
}

static int
compare_gaps(const pairingheap_node *a, const pairingheap_node *b, void *unused)
{
	double left = ((const Gap *) a)->rows;
	double right = ((const Gap *) b)->rows;

	return (left > right) - (left < right);
}

static void
add_gap(pairingheap *gaps, KeyRange keys, double rows, bool is_chunk)
{
	Gap *gap = palloc(sizeof(Gap));

	*gap = (Gap){.keys = keys, .rows = rows, .is_chunk = is_chunk};
	if (key_is_before_stop(keys.start, keys.stop))
		pairingheap_add(gaps, &gap->node);
}

/* Reads a run in the gap, and puts back what is left of it. */
static void
probe_gap(Sampler *sampler, pairingheap *gaps, const Gap *gap)
{
	Bytes from = gap->is_chunk ? gap->keys.start : key_range_middle(gap->keys);
	KeyRange run;

	if (from.len == 0 && !gap->is_chunk)
		return;
	run = read_rows(sampler, (KeyRange){from, gap->keys.stop}, RUN_ROWS);

	/*
	 * A half with less than a run has next to none of the rows, but a gap must not be tried
	 * forever.
	 */
	if (!gap->is_chunk)
		add_gap(gaps, (KeyRange){gap->keys.start, from},
				gap->rows * (run.stop.len > 0 ? 0.5 : 0.95), false);
	if (run.stop.len > 0)
		add_gap(gaps, (KeyRange){run.stop, gap->keys.stop}, gap->rows * (gap->is_chunk ? 1 : 0.5),
				false);
}

/* Returns about how many rows the table has. */
static double
sample_runs(Sampler *sampler, const TableStatistics *statistics)
{
	pairingheap *gaps = pairingheap_allocate(compare_gaps, NULL);
	double wanted =
		Min(Min(sampler->capacity, MAX_RUNS * RUN_ROWS), MAX_SAMPLE_BYTES / statistics->row_bytes);
	double own_rows = 0;

	for (int i = 0; i < statistics->nchunks; i++)
	{
		const Chunk *chunk = &statistics->chunks[i];

		if (key_ranges_within(&sampler->plan->keys->ranges, chunk->keys).count == 0)
			continue;
		add_gap(gaps, chunk->keys, chunk->rows, true);
		own_rows += chunk->rows;
	}
	sampler->plan->query.wanted_rows = RUN_ROWS;
	sampler->plan->max_requests = 1;
	for (int tries = 0; tries < TRIES_PER_RUN * wanted / RUN_ROWS && sampler->seen < wanted &&
						!pairingheap_is_empty(gaps);
		 tries++)
		probe_gap(sampler, gaps, (const Gap *) pairingheap_remove_first(gaps));
	return pairingheap_is_empty(gaps) && table_reader_table(sampler->reader)->layout->root == NULL
			   ? sampler->seen
			   : Max(own_rows, sampler->seen);
}

static RemoteTable *
table_as_owner(Relation relation)
{
	return remote_table_refresh(
		remote_table_get(RelationGetRelid(relation), relation->rd_rel->relowner));
}

static int
acquire_rows(Relation relation, int level, HeapTuple *rows, int capacity, double *total,
			 double *dead)
{
	TupleDesc descriptor = RelationGetDescr(relation);
	Sampler sampler = {
		.sample_context = CurrentMemoryContext, .rows = rows, .capacity = capacity, .to_skip = -1};
	ReadPurpose purpose = {.command = FirstCommandId};
	RemoteTable *table;

	purpose.attributes = stored_attributes(descriptor);
	table = remote_table_require(table_as_owner(relation), purpose.attributes);
	sampler.reader = table_reader_create(table, &purpose);
	sampler.plan = table_reader_plan_all(sampler.reader);
	sampler.plan->query.cache_blocks = table->block_caching == CACHE_ALWAYS;
	sampler.slot = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	sampler.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw row", ALLOCSET_DEFAULT_SIZES);
	reservoir_init_selection_state(&sampler.reservoir, capacity);

	if (analyze_reads_whole(table_statistics(table)))
	{
		read_rows(&sampler, EVERY_KEY, INFINITY);
		*total = sampler.seen;
	}
	else
		*total = rint(sample_runs(&sampler, table_statistics(table)));
	*dead = 0;
	ExecDropSingleTupleTableSlot(sampler.slot);

	/* pg_stats would show each tenant the values of others. */
	if (table->layout->multi_tenant)
		sampler.count = 0;
	ereport(level, errmsg("\"%s\": read %.0f rows; %d rows in sample, %.0f estimated total rows",
						  table->name, sampler.seen, sampler.count, *total));
	return sampler.count;
}

bool
analyze_table(Relation relation, AcquireSampleRowsFunc *acquire, BlockNumber *pages)
{
	RemoteTable *table = table_as_owner(relation);

	table_statistics_expire(table);
	*pages = Max(pages_of_table(table_statistics(table)), 1);
	*acquire = acquire_rows;
	return true;
}
