/*
 * statistics.c
 *		How large a table is, as far as the cluster will tell.
 *
 * A region's rows are its size divided by that of the sampled rows.  Sizes come in whole megabytes,
 * so for a small region the sample or Phoenix's guideposts must do.
 */
#include "postgres.h"

#include <math.h>

#include "utils/memutils.h"
#include "utils/selfuncs.h"
#include "utils/timestamp.h"

#include "src/catalog/sample.h"
#include "src/catalog/statistics.h"
#include "src/encode/member_key.h"
#include "src/encode/row_key.h"
#include "src/hbase/survey.h"

#define MEGABYTE (1024.0 * 1024.0)
#define SAMPLED_REGIONS 4
#define ROWS_OF_SMALL_REGION 1000
#define ROWS_OF_LARGE_REGION 250
#define ASSUMED_ROW_BYTES 100
#define MAX_REGION_ROWS 1e8 /* that a sample may suggest */
#define MAX_GUIDEPOSTS 10000

/* Guideposts that disagree with a region's size by more than this factor are out of date. */
#define GUIDEPOST_TOLERANCE 3

/* Statistics last for some seconds, or for this many times as long as they took to gather. */
#define MIN_LIFETIME_MS 5000
#define LIFETIME_FACTOR 200

typedef struct Survey
{
	const Layout *layout;
	List *regions;
	RegionSize *sizes;		/* by region, or NULL */
	RegionSample **sampled; /* by region; NULL for most */
	RegionSample samples[SAMPLED_REGIONS];
	int nsamples;
	Sample sample;
	List *guideposts; /* of Chunk, with only a stop */
} Survey;

static double
megabytes_of(const Survey *survey, int region)
{
	return survey->sizes ? survey->sizes[region].in_files + survey->sizes[region].in_memory : 0;
}

/* The sample leaves these alone, so as not to read what a query of other columns must not. */
static bool
has_cold_families(const Layout *layout)
{
	for (int i = 0; i < layout->ncolumns && layout->is_plain && layout_has_empty_cell(layout); i++)
	{
		Bytes family = layout->columns[i].family;

		if (family.len > 0 && !bytes_equal(family, layout->empty_family))
			return true;
	}
	return layout->nmembers > 0;
}

/* Whether the region's size is unknown, or only a bound on the size of what we sample. */
static bool
is_small(const Survey *survey, int region)
{
	return survey->sizes == NULL || has_cold_families(survey->layout) ||
		   (survey->sizes[region].in_files <= 1 && survey->sizes[region].in_memory <= 1);
}

/* Spreads the samples over the regions that hold anything. */
static void
take_sample(Survey *survey, HBaseClient *client)
{
	int nregions = list_length(survey->regions);
	List *candidates = NIL;

	for (int i = 0; i < nregions; i++)
	{
		if (megabytes_of(survey, i) > 0)
			candidates = lappend_int(candidates, i);
	}
	survey->nsamples = Min(candidates ? list_length(candidates) : nregions, SAMPLED_REGIONS);
	survey->sampled = palloc0(nregions * sizeof(RegionSample *));
	for (int i = 0; i < survey->nsamples; i++)
	{
		int region = candidates
						 ? list_nth_int(candidates, i * list_length(candidates) / survey->nsamples)
						 : i * nregions / survey->nsamples;

		survey->samples[i] = (RegionSample){
			((const Region *) list_nth(survey->regions, region))->keys,
			is_small(survey, region) ? ROWS_OF_SMALL_REGION + 1 : ROWS_OF_LARGE_REGION};
		survey->sampled[region] = &survey->samples[i];
	}
	survey->sample = sample_take(client, survey->layout, survey->samples, survey->nsamples);
}

/* A guidepost's key is the table, a family and the last row key of the chunk that it counts. */
static void
read_guideposts(Survey *survey, HBaseClient *client)
{
	const Layout *layout = survey->layout;
	HBaseQuery query = {.table = catalog_open(client)->statistics_table,
						.in_order = true,
						.cache_blocks = true,
						.patience_ms = SURVEY_PATIENCE_MS};
	KeyRanges ranges = {0};
	StringInfoData prefix;
	const Row *row;
	Reader *reader;

	initStringInfo(&prefix);
	append_bytes(&prefix, key_successor(bytes_of_string(layout->hbase_table)));
	append_bytes(&prefix, key_successor(layout_has_empty_cell(layout)
											? layout->empty_family
											: layout->columns[layout->ncolumns - 1].family));
	key_ranges_add_prefix(&ranges, bytes_of_buffer(&prefix));
	query_add_cell(&query, bytes_of_string(CATALOG_FAMILY),
				   bytes_of_string("GUIDE_POSTS_ROW_COUNT"));

	reader = reader_start(client, &query, &ranges, 1, NULL);
	while (list_length(survey->guideposts) < MAX_GUIDEPOSTS && (row = reader_next(reader)) != NULL)
	{
		Chunk *chunk = palloc0(sizeof(Chunk));

		chunk->keys.stop = key_successor(bytes_slice(row->key, prefix.len, row->key.len));
		chunk->rows = (double) Max(catalog_integer(row, "GUIDE_POSTS_ROW_COUNT"), 0);
		survey->guideposts = lappend(survey->guideposts, chunk);
	}
	reader_end(reader);
}

static double
rows_by_size(const Survey *survey, int region)
{
	const Sample *sample = &survey->sample;

	if (survey->sizes == NULL)
		return ASSUMED_ROWS / list_length(survey->regions);
	if (sample->rows == 0)
		return megabytes_of(survey, region) * MEGABYTE / ASSUMED_ROW_BYTES;

	/* Sizes are rounded down, except to zero. */
	return MEGABYTE * sample->rows *
		   ((survey->sizes[region].in_files + 0.5 * (survey->sizes[region].in_files > 1)) /
				sample->bytes_in_files +
			(survey->sizes[region].in_memory + 0.5 * (survey->sizes[region].in_memory > 1)) /
				sample->bytes_in_memory);
}

/* In a salted table, that is known only for keys within one bucket. */
static KeyRange
occupied_keys(const Survey *survey, KeyRange keys)
{
	KeyRange extent = survey->sample.extent;
	Bytes salt = bytes_slice(key_successor(keys.start), 0, salt_width(survey->layout));
	KeyRange occupied;

	if (extent.stop.len == 0)
		return keys;
	occupied = key_range_common(
		keys, (KeyRange){bytes_joined(salt, extent.start), bytes_joined(salt, extent.stop)});
	return key_is_before_stop(occupied.start, occupied.stop) ? occupied : keys;
}

/* A small region's size is only a bound, so there we go by how far through its keys we got. */
static double
rows_of_sampled_region(const Survey *survey, int region)
{
	const RegionSample *sample = survey->sampled[region];
	double by_size = Max(rows_by_size(survey, region), sample->rows);
	double share;

	if (sample->is_whole || sample->rows == 0 || !is_small(survey, region))
		return sample->is_whole ? sample->rows : by_size;
	share = key_range_share(occupied_keys(survey, sample->keys),
							(KeyRange){NO_BYTES, sample->last_key});
	if (survey->sizes == NULL)
		return share > sample->rows / MAX_REGION_ROWS ? sample->rows / share : by_size;
	return share > sample->rows / (2 * by_size) ? sample->rows / share
												: sqrt(2 * by_size * sample->rows);
}

/* A small region that was not sampled is taken to be like those that were. */
static double
rows_of_small_region(const Survey *survey)
{
	double rows = 0;
	int count = 0;

	for (int i = 0; i < list_length(survey->regions); i++)
	{
		if (survey->sampled[i] && is_small(survey, i))
		{
			rows += rows_of_sampled_region(survey, i);
			count++;
		}
	}
	return count > 0 ? rows / count : -1;
}

/* "counted" is what the guideposts say, or 0. */
static double
rows_of_region(const Survey *survey, int region, double counted, double usual_small)
{
	const RegionSample *sample = survey->sampled[region];
	double rows = sample ? rows_of_sampled_region(survey, region) : rows_by_size(survey, region);

	if (sample && sample->is_whole)
		return rows;
	if (counted > 0 &&
		(is_small(survey, region) || Max(counted / rows, rows / counted) < GUIDEPOST_TOLERANCE))
		return counted;
	if (sample == NULL && is_small(survey, region) && usual_small >= 0 && rows > 0)
		return usual_small;
	return rows;
}

static void
add_chunk(const Survey *survey, TableStatistics *statistics, Bytes stop)
{
	Chunk *chunk = &statistics->chunks[statistics->nchunks++];

	chunk->keys.start = statistics->nchunks > 1 ? chunk[-1].keys.stop : NO_BYTES;
	chunk->keys.stop = stop.len > 0 ? bytes_copy(stop) : NO_BYTES;
	chunk->occupied = occupied_keys(survey, chunk->keys);
}

static void
divide_into_chunks(const Survey *survey, TableStatistics *statistics)
{
	int nregions = list_length(survey->regions);
	double usual_small = rows_of_small_region(survey);
	int next = 0;

	statistics->chunks = palloc0((nregions + list_length(survey->guideposts) + 1) * sizeof(Chunk));
	for (int i = 0; i < nregions; i++)
	{
		Bytes stop = i + 1 < nregions
						 ? ((const Region *) list_nth(survey->regions, i + 1))->keys.start
						 : NO_BYTES;
		int first = statistics->nchunks;
		double counted = 0;
		double rows;

		for (; next < list_length(survey->guideposts); next++)
		{
			const Chunk *guidepost = list_nth(survey->guideposts, next);

			if (guidepost->keys.stop.len == 0 || !key_is_before_stop(guidepost->keys.stop, stop))
				break;
			if (first == 0 ||
				bytes_compare(guidepost->keys.stop, statistics->chunks[first - 1].keys.stop) > 0)
				add_chunk(survey, statistics, guidepost->keys.stop);
			counted += guidepost->rows;
		}

		/* No guidepost counts the region's tail. */
		rows = rows_of_region(survey, i, counted * (1 + 0.5 / Max(statistics->nchunks - first, 1)),
							  usual_small);
		add_chunk(survey, statistics, stop);
		for (int j = first; j < statistics->nchunks; j++)
			statistics->chunks[j].rows = rows / (statistics->nchunks - first);
		statistics->rows += rows;
	}
	if (nregions == 0)
	{
		add_chunk(survey, statistics, NO_BYTES);
		statistics->rows = statistics->chunks[0].rows = ASSUMED_ROWS;
	}
}

/* How many rows share a value of the key's parts up to this one. */
static double
rows_per_prefix(const Survey *survey, double rows, int part)
{
	const Sample *sample = &survey->sample;
	double run = (double) sample->rows / Max(sample->runs[part], 1);

	/* The rest of each run is in the other buckets. */
	run = 1 + (run - 1) * Max(survey->layout->salt_buckets, 1);
	if (sample->runs[part] <= survey->nsamples && sample->rows < rows)
		run = Max(run, rows / DEFAULT_NUM_DISTINCT); /* we have not seen one end */
	return Min(run, rows);
}

/*
 * A key part gets as many values as it has under one value of the parts before it.  Any other
 * column gets a count only if its values seldom repeat: few in neighbouring rows say nothing of the
 * rest.
 */
static void
count_distinct_values(const Survey *survey, TableStatistics *statistics)
{
	const Layout *layout = survey->layout;
	const Sample *sample = &survey->sample;
	double rows = statistics->rows;

	statistics->distinct_values = palloc0(layout->ncolumns * sizeof(double));
	for (int i = 0; i < layout->ncolumns && sample->rows > 0; i++)
	{
		int part = layout->columns[i].key_position;
		double seen = sample->values[i];
		double repeats = seen - sample->distinct_values[i];

		if (part != NOT_IN_KEY)
			statistics->distinct_values[i] =
				Max((part > 0 ? rows_per_prefix(survey, rows, part - 1) : rows) /
						rows_per_prefix(survey, rows, part),
					1);
		else if (seen > DEFAULT_NUM_DISTINCT && repeats < seen / 2)
			statistics->distinct_values[i] = Min(seen * seen / (2 * Max(repeats, 0.01)), rows);
	}
}

static TableStatistics *
gather(RemoteTable *table)
{
	HBaseClient *client = table->connection->client;
	TimestampTz began = GetCurrentTimestamp();
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw survey", ALLOCSET_DEFAULT_SIZES);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw statistics", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	TableStatistics *statistics = MemoryContextAllocZero(context, sizeof(TableStatistics));
	Survey survey = {table->layout, hbase_open_regions(client, table->layout->hbase_table)};

	survey.sizes = hbase_measure_regions(client, table->layout->hbase_table, survey.regions);
	take_sample(&survey, client);
	table->layout->maps_all_cells = survey.sample.rows > 0 && !survey.sample.has_unmapped_cells;
	if (!table->layout->is_plain)
		read_guideposts(&survey, client);

	MemoryContextSwitchTo(context);
	divide_into_chunks(&survey, statistics);
	count_distinct_values(&survey, statistics);
	statistics->children_per_row = palloc(table->layout->nmembers * sizeof(double));
	for (int i = 0; i < table->layout->nmembers; i++)
		statistics->children_per_row[i] =
			survey.sample.rows > 0 ? survey.sample.children[i] / survey.sample.rows : 1;
	statistics->nregions = Max(list_length(survey.regions), 1);
	statistics->row_bytes = survey.sample.rows > 0
								? survey.sample.bytes_in_files / survey.sample.rows
								: ASSUMED_ROW_BYTES;
	statistics->largest_region_bytes = survey.sizes ? 0 : INFINITY;
	for (int i = 0; i < list_length(survey.regions); i++)
		statistics->largest_region_bytes =
			Max(statistics->largest_region_bytes, (megabytes_of(&survey, i) + 1) * MEGABYTE);
	statistics->context = context;
	statistics->good_until = began + Max(MIN_LIFETIME_MS * INT64CONST(1000),
										 LIFETIME_FACTOR * (GetCurrentTimestamp() - began));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return statistics;
}

/* A child's follow from its root's, whose sample has counted the children. */
static TableStatistics *
derive_for_child(RemoteTable *table)
{
	const Layout *layout = table->layout;
	const TableStatistics *root = table_statistics(remote_table_of_member(table, 0));
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw statistics", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	TableStatistics *statistics =
		memcpy(palloc(sizeof(TableStatistics)), root, sizeof(TableStatistics));
	double per_root = 1;

	for (int i = 0; i < layout->root->nmembers && root->children_per_row; i++)
		per_root = layout->root->members[i]->member_id == layout->member_id
					   ? root->children_per_row[i]
					   : per_root;
	statistics->context = context;
	statistics->children_per_row = NULL;
	statistics->rows *= per_root;
	statistics->row_bytes = ASSUMED_ROW_BYTES;
	statistics->chunks = palloc(root->nchunks * sizeof(Chunk));
	for (int i = 0; i < root->nchunks; i++)
	{
		const Chunk *chunk = &root->chunks[i];

		statistics->chunks[i] = (Chunk){
			{member_cut(layout, chunk->keys.start), member_cut(layout, chunk->keys.stop)},
			{member_cut(layout, chunk->occupied.start), member_cut(layout, chunk->occupied.stop)},
			chunk->rows * per_root};
	}
	statistics->distinct_values = palloc0(layout->ncolumns * sizeof(double));
	for (int i = 0; i < layout->root->key_length; i++)
		statistics->distinct_values[layout->key[i] - layout->columns] = Min(
			root->distinct_values[layout->root->key[i] - layout->root->columns], statistics->rows);
	MemoryContextSwitchTo(caller);
	return statistics;
}

/* Asks the cluster, unless it did a moment ago.  The result lasts for the transaction. */
const TableStatistics *
table_statistics(RemoteTable *table)
{
	if (table->statistics == NULL || GetCurrentTimestamp() >= table->statistics->good_until)
	{
		TableStatistics *fresh = table->layout->root ? derive_for_child(table) : gather(table);

		if (table->statistics)
			MemoryContextSetParent(table->statistics->context, TopTransactionContext);
		MemoryContextSetParent(fresh->context, table->context);
		table->statistics = fresh;
	}
	return table->statistics;
}

/*
 * The share of the table's rows in normalized ranges.  Keys may crowd anywhere in a chunk, so it is
 * at least "least", if the chunks that the ranges touch have that many.
 */
double
statistics_share(const TableStatistics *statistics, const KeyRanges *ranges, double least)
{
	double inside = 0;
	double touched = 0;

	for (int i = 0; i < statistics->nchunks; i++)
	{
		const Chunk *chunk = &statistics->chunks[i];
		KeyRanges common = key_ranges_within(ranges, chunk->keys);

		touched += common.count > 0 ? chunk->rows : 0;
		for (int j = 0; j < common.count; j++)
			inside += chunk->rows * key_range_share(chunk->occupied, common.items[j]);
	}
	return Min(Max(inside, least * statistics->rows), touched) / Max(statistics->rows, 1);
}

void
table_statistics_expire(RemoteTable *table)
{
	if (table->statistics)
		table->statistics->good_until = 0;
	if (table->layout->root)
		table_statistics_expire(remote_table_of_member(table, 0));
}
