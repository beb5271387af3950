/*
 * sweep.c
 *		Passes over a whole co-located index, or over its table, while others read and write.
 *
 * A row and its entry are read at different times, so a write between the two looks like a fault.
 * We count one only if what we read first is still the same after the second.
 */
#include "postgres.h"

#include "src/hbase/region.h"
#include "src/upkeep/sweep.h"

typedef struct Sweep
{
	const IndexSite *site;
	bool repair;
	IndexAudit audit;
	List *regions;
	RowBatch entries; /* that are being checked */

	/* For a build. */
	SweepProgress progress;
	int64 rows;
	MemoryContext context;
	Row misfit;

	const KeyRanges *keys; /* of the only rows that matter */
} Sweep;

static void
visit_entries(Sweep *sweep, BatchVisitor visit)
{
	const IndexSite *site = sweep->site;
	KeyRanges all = colocated_all_entries(site->index);

	reader_visit_batches(
		reader_start(site->client, site_entry_query(site), &all, site->max_requests, NULL), visit,
		sweep);
}

static void
visit_rows(Sweep *sweep, BatchVisitor visit)
{
	const IndexSite *site = sweep->site;

	reader_visit_batches(reader_start(site->client, site_row_query(site), key_ranges_of(EVERY_KEY),
									  site->max_requests, NULL),
						 visit, sweep);
}

static RowBatch
read_entries(const IndexSite *site, List *suspects)
{
	KeyRanges keys = {0};
	ListCell *lc;

	foreach(lc, suspects)
		key_ranges_add_key(&keys, ((const Suspect *) lfirst(lc))->entry_key);
	return row_batch_read(site->client, site_entry_query(site), keys, site->max_requests);
}

/* NULL if the batch lacks it. */
static const Cell *
cell_of_suspect(const IndexSite *site, RowBatch entries, const Suspect *suspect)
{
	Row entry = row_batch_find(entries, suspect->entry_key);

	return colocated_cell(site->index, &entry);
}

static int
compare_key_with_region(const void *key, const void *cell)
{
	KeyRange keys = ((const Region *) lfirst((const ListCell *) cell))->keys;

	return key_range_contains(keys, *(const Bytes *) key)
			   ? 0
			   : bytes_compare(*(const Bytes *) key, keys.start);
}

static bool
is_misplaced(const Sweep *sweep, const Suspect *suspect)
{
	const ListCell *region = sweep->regions ? bsearch(&suspect->row_key, list_head(sweep->regions),
													  list_length(sweep->regions), sizeof(ListCell),
													  compare_key_with_region)
											: NULL;

	return region &&
		   !key_range_contains(((const Region *) lfirst(region))->keys, suspect->entry_key);
}

static List *
suspects_of_entries(const ColocatedIndex *index, RowBatch entries)
{
	List *suspects = NIL;

	for (const Row *entry = entries.rows; entry < entries.rows + entries.count; entry++)
	{
		const Cell *cell = colocated_cell(index, entry);

		if (cell)
			suspects =
				lappend(suspects,
						make_suspect(colocated_row_key(index, colocated_suffix(index, entry->key)),
									 entry->key, cell->timestamp));
	}
	return suspects;
}

static void
compare_entries(List *all, RowBatch rows, void *argument)
{
	Sweep *sweep = argument;
	const IndexSite *site = sweep->site;
	RowBatch entries = sweep->entries;
	List *differing = NIL;
	List *faulty = NIL;
	RowBatch again;
	ListCell *lc;

	foreach(lc, all)
	{
		Suspect *suspect = lfirst(lc);
		const Cell *cell = cell_of_suspect(site, entries, suspect);
		Row row = row_without_hidden(row_batch_find(rows, suspect->row_key));
		IndexEntry own = colocated_entry_if_any(site->index, &row);

		sweep->audit.entries++;
		sweep->audit.misplaced += is_misplaced(sweep, suspect);
		if (!colocated_is_committed(cell))
			faulty = lappend(faulty, suspect);
		else if (!bytes_equal(own.key, suspect->entry_key) || !bytes_equal(own.value, cell->value))
			differing = lappend(differing, suspect);
	}
	sweep->audit.uncertain += list_length(faulty);

	again = read_entries(site, differing);
	foreach(lc, differing)
	{
		const Cell *cell = cell_of_suspect(site, again, lfirst(lc));

		if (cell && cell->timestamp == ((const Suspect *) lfirst(lc))->time &&
			colocated_is_committed(cell))
		{
			sweep->audit.stale++;
			faulty = lappend(faulty, lfirst(lc));
		}
	}
	if (sweep->repair)
		repair_entries(site, faulty);
}

static bool
check_entries(RowBatch entries, void *argument)
{
	Sweep *sweep = argument;

	sweep->entries = entries;
	site_visit_suspects(sweep->site, suspects_of_entries(sweep->site->index, entries),
						compare_entries, sweep);
	return true;
}

static void
confirm_missing(List *absent, RowBatch rows, void *argument)
{
	Sweep *sweep = argument;
	List *missing = NIL;
	ListCell *lc;

	foreach(lc, absent)
	{
		const Suspect *suspect = lfirst(lc);
		StampedRow now = stamped_row(row_batch_find(rows, suspect->row_key));

		if (now.row.ncells > 0 && now.stamp.time == suspect->time)
			missing = lappend(missing, lfirst(lc));
	}
	sweep->audit.missing += list_length(missing);
	if (sweep->repair)
		repair_entries(sweep->site, missing);
}

static bool
check_rows(RowBatch rows, void *argument)
{
	Sweep *sweep = argument;
	const IndexSite *site = sweep->site;
	List *suspects = NIL;
	List *absent = NIL;
	RowBatch found;
	ListCell *lc;

	for (int i = 0; i < rows.count; i++)
	{
		StampedRow one = stamped_row(rows.rows[i]);

		if (one.row.ncells > 0)
			suspects = lappend(
				suspects, make_suspect(one.row.key,
									   (sweep->repair ? colocated_entry : colocated_entry_if_any)(
										   site->index, &one.row)
										   .key,
									   one.stamp.time));
	}
	found = read_entries(site, suspects);
	foreach(lc, suspects)
	{
		if (cell_of_suspect(site, found, lfirst(lc)) == NULL)
			absent = lappend(absent, lfirst(lc));
	}
	site_visit_suspects(site, absent, confirm_missing, sweep);
	return true;
}

/* The counts are of what was found, before any repair. */
IndexAudit
sweep_verify(const IndexSite *site, bool repair)
{
	Sweep sweep = {
		site, .regions = hbase_table_regions(site->client, site->index->table->hbase_table, true)};

	visit_entries(&sweep, check_entries);
	sweep.repair = repair;
	visit_rows(&sweep, check_rows);

	/* Had this come first, it would have made entries that were missing. */
	if (repair && sweep.audit.stale + sweep.audit.uncertain > 0)
		visit_entries(&(Sweep){site, true}, check_entries);
	return sweep.audit;
}

static bool
expires_in_parts(const IndexSet *set, const StampedRow *one)
{
	for (int i = 0; i < one->row.ncells; i++)
	{
		if (one->row.cells[i].timestamp < one->stamp.time &&
			index_set_expires(set, one->row.cells[i].family))
			return true;
	}
	return false;
}

static bool
index_rows(RowBatch rows, void *argument)
{
	Sweep *sweep = argument;
	const IndexSite *site = sweep->site;
	List *settled = NIL;
	List *uneven = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		StampedRow one = stamped_row(rows.rows[i]);
		IndexEntry own = colocated_entry_if_any(site->index, &one.row);

		if (one.row.ncells == 0)
			continue;
		if (own.key.len == 0)
		{
			MemoryContextSwitchTo(sweep->context);
			sweep->misfit = *row_copy(&one.row);
			return false;
		}
		if (expires_in_parts(site->set, &one))
			uneven = lappend(uneven, make_suspect(one.row.key, NO_BYTES, 0));
		else
			settled = lappend(settled, colocated_settle(site->index, own.key, own, one.stamp.time));
		sweep->rows++;
	}
	site_write(site, settled);
	repair_entries(site, uneven);
	sweep->progress(site->index, sweep->rows, false);
	return true;
}

/*
 * Call it once all writers know of the index.  It stops at a row that can have no entry, and
 * returns that; or else one with no cells.
 */
Row
sweep_build(const IndexSite *site, SweepProgress progress)
{
	Sweep sweep = {site, true, .progress = progress, .context = CurrentMemoryContext};

	/* A writer that did not know may have followed one that did. */
	visit_entries(&sweep, check_entries);
	visit_rows(&sweep, index_rows);
	if (sweep.misfit.ncells == 0)
		progress(site->index, sweep.rows, true);
	return sweep.misfit;
}

static bool
repair_entries_of_keys(RowBatch entries, void *argument)
{
	const Sweep *sweep = argument;
	List *suspects = suspects_of_entries(sweep->site->index, entries);
	ListCell *lc;

	foreach(lc, suspects)
	{
		if (!key_ranges_contain(sweep->keys, ((const Suspect *) lfirst(lc))->row_key))
			suspects = foreach_delete_current(suspects, lc);
	}
	repair_entries(sweep->site, suspects);
	return true;
}

/* Makes the index right for some rows, whatever they were before.  The ranges are single keys, in
 * order. */
void
sweep_rows(const IndexSite *site, const KeyRanges *keys)
{
	List *suspects = NIL;

	for (int i = 0; i < keys->count; i++)
		suspects = lappend(suspects, make_suspect(keys->items[i].start, NO_BYTES, 0));
	repair_entries(site, suspects);
	visit_entries(&(Sweep){site, .keys = keys}, repair_entries_of_keys);
}

static bool
remove_entries(RowBatch entries, void *argument)
{
	const IndexSite *site = ((const Sweep *) argument)->site;
	List *removals = NIL;

	for (const Row *entry = entries.rows; entry < entries.rows + entries.count; entry++)
	{
		const Cell *cell = colocated_cell(site->index, entry);

		if (cell)
			removals = lappend(removals, colocated_settle(site->index, entry->key, (IndexEntry){0},
														  cell->timestamp));
	}
	site_write(site, removals);
	return true;
}

/* Deletes all entries of an index that nobody reads or keeps any more. */
void
sweep_remove(const IndexSite *site)
{
	visit_entries(&(Sweep){site}, remove_entries);
}
