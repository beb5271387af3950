/*
 * repair.c
 *		Making the entries of a co-located index agree with their rows.
 *
 * An entry is settled at the time of its row's stamp.  If the entry is newer, that would have no
 * effect, and its writer may still be on its way.  Then the row is first fenced: written with no
 * change and a later stamp, which makes that writer's guard fail.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "src/base/clock.h"
#include "src/upkeep/repair.h"

/* A fence would be safe at any age.  This only spares live writers a second try. */
#define ABANDONED_AFTER_MS 3000

/* The keys are copied. */
Suspect *
make_suspect(Bytes row_key, Bytes entry_key, int64 time)
{
	Suspect *suspect = palloc(sizeof(Suspect));

	*suspect = (Suspect){bytes_copy(row_key), bytes_copy(entry_key), time};
	return suspect;
}

/* For all that a row's entry follows from, and its stamp. */
HBaseQuery *
site_row_query(const IndexSite *site)
{
	const Layout *table = site->index->table;
	HBaseQuery *query = palloc(sizeof(HBaseQuery));
	ListCell *lc;

	*query = (HBaseQuery){table->hbase_table, .fears_flushes = true, .reads_all = true};
	if (!layout_has_empty_cell(table) || site->set->expiring_families)
	{
		query->unwanted_families = bytes_of_string(INDEX_FAMILY);
		return query;
	}
	query_add_family(query, table->empty_family)->whole = true;
	query_add_family(query, bytes_of_string(STAMP_FAMILY))->whole = true;
	foreach(lc, site->index->copied)
		query_add_cell(query, ((LayoutColumn *) lfirst(lc))->family,
					   ((LayoutColumn *) lfirst(lc))->qualifier);
	return query;
}

HBaseQuery *
site_entry_query(const IndexSite *site)
{
	HBaseQuery *query = palloc(sizeof(HBaseQuery));

	*query = (HBaseQuery){site->index->table->hbase_table, .fears_flushes = true};
	query_add_family(query, bytes_of_string(INDEX_FAMILY))->whole = true;
	return query;
}

static int
compare_suspects(const ListCell *a, const ListCell *b)
{
	return bytes_compare(((const Suspect *) lfirst(a))->row_key,
						 ((const Suspect *) lfirst(b))->row_key);
}

typedef struct Hearing
{
	List *suspects;
	int heard;
	SuspectVisitor visit;
	void *argument;
} Hearing;

static bool
hear_up_to_last_row(RowBatch rows, void *argument)
{
	Hearing *hearing = argument;
	List *share = NIL;
	ListCell *lc;

	for_each_from(lc, hearing->suspects, hearing->heard)
	{
		if (rows.count > 0 && bytes_compare(((const Suspect *) lfirst(lc))->row_key,
											rows.rows[rows.count - 1].key) > 0)
			break;
		share = lappend(share, lfirst(lc));
	}
	hearing->heard += list_length(share);
	if (share != NIL)
		hearing->visit(share, rows, hearing->argument);
	return true;
}

/* Passes on the suspects with their rows, which may be large: so in shares, in order of row key. */
void
site_visit_suspects(const IndexSite *site, List *suspects, SuspectVisitor visit, void *argument)
{
	Hearing hearing = {list_copy(suspects), 0, visit, argument};
	HBaseQuery *query = site_row_query(site);
	KeyRanges keys = {0};
	ListCell *lc;

	list_sort(hearing.suspects, compare_suspects);
	foreach(lc, hearing.suspects)
		key_ranges_add_key(&keys, ((const Suspect *) lfirst(lc))->row_key);
	key_ranges_normalize(&keys);
	query->in_order = true;
	reader_visit_batches(reader_start(site->client, query, &keys, site->max_requests, NULL),
						 hear_up_to_last_row, &hearing);
	hear_up_to_last_row((RowBatch){0}, &hearing);
}

static Writer *
site_writer(const IndexSite *site)
{
	return writer_create(site->client, site->index->table->hbase_table, site->max_requests);
}

/* For changes of entries, in any order. */
void
site_write(const IndexSite *site, List *mutations)
{
	writer_send_until_applied(site_writer(site), mutations_in_order(mutations),
							  list_length(mutations));
}

/* The suspects of one row. */
typedef struct Case
{
	StampedRow current;
	List *suspects;
	int64 newest; /* of their times */
	Mutation *fence;
} Case;

typedef struct Repair
{
	const IndexSite *site;
	Writer *writer;
	MemoryContext context;
	int settled;
	List *left; /* the suspects whose rows changed meanwhile */
} Repair;

static List *
open_cases(List *suspects, RowBatch rows)
{
	List *cases = NIL;
	Case *last = NULL;
	ListCell *lc;

	foreach(lc, suspects)
	{
		Suspect *suspect = lfirst(lc);

		if (last == NULL || !bytes_equal(last->current.row.key, suspect->row_key))
		{
			cases = lappend(cases, last = palloc(sizeof(Case)));
			*last = (Case){stamped_row(row_batch_find(rows, suspect->row_key))};
		}
		last->suspects = lappend(last->suspects, suspect);
		last->newest = Max(last->newest, Min(suspect->time, SERVER_TIME - 2));
	}
	return cases;
}

static Mutation *
plan_fence(const IndexSite *site, Case *one, int64 time)
{
	one->fence = palloc(sizeof(Mutation));
	*one->fence = (Mutation){{one->current.row.key}};
	stamp_mutation(one->fence, site->set, one->current, one->current.row, time);
	return one->fence;
}

/* Adds those that will have an effect, and that of the row's own entry if it is asked for. */
static List *
add_settlements(List *settled, const ColocatedIndex *index, const Case *one, bool own_too)
{
	IndexEntry own = colocated_entry_if_any(index, &one->current.row);
	int64 time = one->fence && one->fence->outcome == OUTCOME_APPLIED ? one->fence->timestamp
																	  : one->current.stamp.time;
	ListCell *lc;

	foreach(lc, one->suspects)
	{
		const Suspect *suspect = lfirst(lc);

		if (suspect->entry_key.len > 0 && suspect->time <= time &&
			!(own_too && bytes_equal(suspect->entry_key, own.key)))
			settled = lappend(settled, colocated_settle(index, suspect->entry_key, own, time));
	}
	return own_too && own.key.len > 0
			   ? lappend(settled, colocated_settle(index, own.key, own, time))
			   : settled;
}

static void
settle_marks(List *suspects, RowBatch rows, void *argument)
{
	Repair *repair = argument;
	const IndexSite *site = repair->site;
	Writer *writer = repair->writer;
	List *cases = open_cases(suspects, rows);
	List *fences = NIL;
	List *settled = NIL;
	ListCell *lc;

	/* Under a TTL a fence would prolong the row's life, and the mark expires by itself. */
	foreach(lc, site->set->expiring_families ? NIL : cases)
	{
		Case *one = lfirst(lc);

		if (one->newest > one->current.stamp.time &&
			hbase_time_now() - one->newest >= ABANDONED_AFTER_MS)
			fences = lappend(fences, plan_fence(site, one, one->newest));
	}
	writer_try(writer, mutations_in_order(fences), list_length(fences));
	foreach(lc, cases)
		settled = add_settlements(settled, site->index, lfirst(lc), false);
	writer_try(writer, mutations_in_order(settled), list_length(settled));
	foreach(lc, settled)
		repair->settled += ((const Mutation *) lfirst(lc))->outcome == OUTCOME_APPLIED;
}

/* For uncertain entries, as far as HBase lets us write.  Returns how many are settled. */
int
repair_marks(const IndexSite *site, List *suspects)
{
	Repair repair = {site, site_writer(site)};

	site_visit_suspects(site, suspects, settle_marks, &repair);
	return repair.settled;
}

static void
try_repairing(List *suspects, RowBatch rows, void *argument)
{
	Repair *repair = argument;
	const IndexSite *site = repair->site;
	Writer *writer = repair->writer;
	List *cases = open_cases(suspects, rows);
	int count = list_length(cases);
	Mutation **fences = palloc(count * sizeof(Mutation *));
	List *settled = NIL;
	List *left = NIL;
	MemoryContext caller;
	ListCell *lc;

	foreach(lc, cases)
	{
		Case *one = lfirst(lc);
		int64 time = Max(one->newest, one->current.stamp.time) + 1;

		/* The clock is past any marker that hides the row's entry, but would put off its expiry. */
		fences[foreach_current_index(lc)] = plan_fence(
			site, one, site->set->expiring_families ? time : Max(time, hbase_time_now()));
	}
	stamped_mark_entries(writer, fences, count);
	writer_send(writer, fences, count);
	stamped_settle_entries(writer, fences, count);
	foreach(lc, cases)
	{
		const Case *one = lfirst(lc);

		if (one->fence->outcome == OUTCOME_APPLIED)
			settled = add_settlements(settled, site->index, one, true);
		else
			left = list_concat(left, one->suspects);
	}
	site_write(site, settled);
	caller = MemoryContextSwitchTo(repair->context);
	repair->left = list_concat(repair->left, left);
	MemoryContextSwitchTo(caller);
}

/* For any suspects, even where another program has changed the row behind its stamp. */
void
repair_entries(const IndexSite *site, List *suspects)
{
	Repair repair = {site, site_writer(site), CurrentMemoryContext};

	while (suspects != NIL)
	{
		CHECK_FOR_INTERRUPTS();
		repair.left = NIL;
		site_visit_suspects(site, suspects, try_repairing, &repair);
		suspects = repair.left;
	}
}
