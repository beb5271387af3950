/*
 * sample.c
 *		What the first rows of a few regions say about a table.
 *
 * Nothing is decoded, so bad bytes cannot fail the planning of a query that would not read them.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "lib/qunique.h"

#include "src/catalog/sample.h"
#include "src/encode/row_key.h"
#include "src/group/counters.h"
#include "src/hbase/reader.h"
#include "src/hbase/survey.h"

#define MAX_BYTES_PER_REGION (512 * 1024)
#define MAX_COLUMNS_EXAMINED 100

/* Beside its value and qualifier; in a file, with the usual FAST_DIFF encoding. */
#define CELL_BYTES_IN_FILE 4
#define CELL_BYTES_IN_MEMORY 24

typedef struct Sampler
{
	const Layout *layout;
	Sample sample;
	int ncolumns;
	uint32 **hashes; /* by column */
	Bytes *parts;
	uint32 *last_prefixes; /* hashes, by key part */
} Sampler;

static void
note_key(Sampler *sampler, Bytes key)
{
	Bytes rest;
	int found = row_key_split(sampler->layout, key, sampler->parts, &rest);
	uint32 prefix = 1;

	for (int i = 0; i < found; i++)
	{
		prefix = hash_combine(prefix, hash_bytes(sampler->parts[i].data, sampler->parts[i].len));
		sampler->sample.runs[i] += prefix != sampler->last_prefixes[i];
		sampler->last_prefixes[i] = prefix;
	}
}

static bool
is_mapped(const Layout *layout, const Cell *cell)
{
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const LayoutColumn *column = &layout->columns[i];

		if (bytes_equal(cell->family, column->family) &&
			(column->role == ROLE_OBJECT ? bytes_has_prefix(cell->qualifier, column->qualifier)
										 : bytes_equal(cell->qualifier, column->qualifier)))
			return true;
	}
	return false;
}

static void
note_children(Sampler *sampler, const Row *row)
{
	const Layout *layout = sampler->layout;

	for (int i = 0; i < layout->nmembers; i++)
		sampler->sample.children[i] +=
			(double) counter_of(layout, row, layout->members[i]->member_id).rows;
}

static void
note_row(Sampler *sampler, const Row *row)
{
	Sample *sample = &sampler->sample;
	bool is_encoded = !sampler->layout->is_plain || layout_has_empty_cell(sampler->layout);

	sample->rows++;
	note_children(sampler, row);
	note_key(sampler, row->key);
	sample->bytes_in_files += row->key.len / 2.0;
	for (int i = 0; i < row->ncells; i++)
	{
		int own_bytes = row->cells[i].qualifier.len + row->cells[i].value.len;

		sample->bytes_in_files +=
			own_bytes + (is_encoded ? CELL_BYTES_IN_FILE : CELL_BYTES_IN_MEMORY + row->key.len);
		sample->bytes_in_memory += CELL_BYTES_IN_MEMORY + row->key.len + own_bytes;
		if (!is_encoded && !sample->has_unmapped_cells)
			sample->has_unmapped_cells = !is_mapped(sampler->layout, &row->cells[i]);
	}
	for (int i = 0; i < sampler->ncolumns; i++)
	{
		const LayoutColumn *column = &sampler->layout->columns[i];
		const Cell *cell = !column_is_cell(column) || column->packed_slot != NOT_PACKED
							   ? NULL
							   : row_find_cell(row, column->family, column->qualifier);

		if (cell && cell->value.len > 0)
			sampler->hashes[i][sample->values[i]++] = hash_bytes(cell->value.data, cell->value.len);
	}
}

static Reader *
start_reading(HBaseClient *client, const Layout *layout, KeyRange keys, int wanted, bool reversed)
{
	HBaseQuery *query = palloc(sizeof(HBaseQuery));

	*query = (HBaseQuery){.table = layout->hbase_table,
						  .wanted_rows = wanted,
						  .reversed = reversed,
						  .in_pieces = layout->is_plain,
						  .max_versions = layout->versions,
						  .reply_bytes = MAX_BYTES_PER_REGION,
						  .patience_ms = SURVEY_PATIENCE_MS};
	if (layout_has_empty_cell(layout) && !layout->by_cell)
		query_add_family(query, layout->empty_family)->whole = true;
	if (layout->only_family.len > 0)
		query_add_family(query, layout->only_family)->whole = true;
	if (layout->has_hidden_families)
		query->unwanted_families = bytes_of_string(HIDDEN_FAMILY_PREFIX);

	/* A scan of all families would first have to pass a region's entries. */
	for (int i = 0; i < layout->ncolumns && (!layout->is_plain || (layout->has_hidden_families &&
																   !layout_has_empty_cell(layout)));
		 i++)
	{
		if (layout->columns[i].family.len > 0)
			query_add_family(query, layout->columns[i].family)->whole = true;
	}
	return reader_start(client, query, key_ranges_of(keys), 1, NULL);
}

static Bytes
unsalted(const Layout *layout, Bytes key)
{
	return bytes_slice(key, salt_width(layout), key.len);
}

static void
read_region(Sampler *sampler, Reader *reader, RegionSample *region)
{
	double limit = sampler->sample.bytes_in_memory + MAX_BYTES_PER_REGION / 2.0;
	Row left = NO_ROW;

	while (region->rows < region->wanted && sampler->sample.bytes_in_memory < limit)
	{
		const Row *row = left.ncells > 0 ? &left : reader_next(reader);
		int taken;

		if (row == NULL)
		{
			region->is_whole = !reader_gave_up(reader);
			break;
		}
		taken = sampler->layout->by_cell ? 1 : row->ncells;
		note_row(sampler, &(Row){row->key, row->cells, taken});
		left = (Row){row->key, row->cells + taken, row->ncells - taken};
		region->last_key = bytes_copy(row->key);
		if (region->rows++ == 0)
			sampler->sample.extent.start = earlier_stop(unsalted(sampler->layout, region->last_key),
														sampler->sample.extent.start);
	}
	reader_end(reader);
}

static int
compare_hashes(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint32));
}

/* In the current memory context.  A region that does not answer soon gives no rows. */
Sample
sample_take(HBaseClient *client, const Layout *layout, RegionSample *regions, int count)
{
	Sampler sampler = {layout, .ncolumns = Min(layout->ncolumns, MAX_COLUMNS_EXAMINED)};
	Sample *sample = &sampler.sample;
	Reader **readers = palloc(count * sizeof(Reader *));
	Reader *last = start_reading(client, layout, EVERY_KEY, 1, true);
	int capacity = 0;
	const Row *row;

	for (int i = 0; i < count; i++)
	{
		readers[i] = start_reading(client, layout, regions[i].keys, regions[i].wanted, false);
		capacity += regions[i].wanted;
	}
	sampler.parts = palloc(layout->key_length * sizeof(Bytes));
	sampler.last_prefixes = palloc0(layout->key_length * sizeof(uint32));
	sampler.hashes = palloc(sampler.ncolumns * sizeof(uint32 *));
	for (int i = 0; i < sampler.ncolumns; i++)
		sampler.hashes[i] = palloc(capacity * sizeof(uint32));
	sample->children = palloc0(layout->nmembers * sizeof(double));
	sample->runs = palloc0(layout->key_length * sizeof(int));
	sample->values = palloc0(layout->ncolumns * sizeof(int));
	sample->distinct_values = palloc0(layout->ncolumns * sizeof(int));

	for (int i = 0; i < count; i++)
		read_region(&sampler, readers[i], &regions[i]);
	if ((row = reader_next(last)) != NULL)
		sample->extent.stop = key_successor(unsalted(layout, row->key));
	reader_end(last);
	for (int i = 0; i < sampler.ncolumns; i++)
	{
		qsort(sampler.hashes[i], sample->values[i], sizeof(uint32), compare_hashes);
		sample->distinct_values[i] =
			(int) qunique(sampler.hashes[i], sample->values[i], sizeof(uint32), compare_hashes);
	}
	return *sample;
}
