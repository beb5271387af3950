/*
 * group_commit.c
 *		Gathering the pending rows of a group's members by the HBase rows that they share.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "src/encode/describe.h"
#include "src/write/group_commit.h"
#include "src/write/household.h"
#include "src/write/validate.h"

/* All changes to one HBase row go in one request, which may have 256 MB. */
#define MAX_CHANGE_BYTES (200 * 1024 * 1024)

typedef struct MemberSource
{
	PendingTable *table;
	const Layout *layout;
	PendingCursor *cursor;
} MemberSource;

struct GroupCommit
{
	Target *root;
	List *sources;
	Row *names; /* by member id */
};

static List *
open_sources(const Target *root)
{
	List *sources = NIL;
	ListCell *lc;

	foreach(lc, pending_tables_of(root->table->connection, root->layout->hbase_table))
	{
		MemberSource *source = palloc(sizeof(MemberSource));
		PendingTable *table = lfirst(lc);

		*source = (MemberSource){table, layout_find_member(root->layout, table->member_id),
								 pending_cursor(table, InvalidCommandId)};
		if (source->layout == NULL)
			report_changed_layout(root->layout);
		sources = lappend(sources, source);
	}
	return sources;
}

GroupCommit *
group_commit_create(Target *root)
{
	const Layout *layout = root->layout;
	GroupCommit *commit = palloc(sizeof(GroupCommit));

	*commit = (GroupCommit){root, open_sources(root),
							palloc0((layout->last_member_id + 1) * sizeof(Row))};
	for (int i = 0; i < layout->nmembers; i++)
		commit->names[layout->members[i]->member_id] = member_cell_names(layout->members[i]);
	return commit;
}

/* Of the HBase row that the source's next is in; empty if it has none.  It lasts as the peek does.
 */
static Bytes
next_row_key(const MemberSource *source)
{
	const Bytes *key = pending_cursor_peek(source->cursor);

	return key ? member_place(source->layout, *key).row_key : NO_BYTES;
}

static void
check_change_size(const Layout *root, Bytes row_key, int64 bytes)
{
	if (bytes > MAX_CHANGE_BYTES)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("transaction changes too much of row %s in HBase table \"%s\"",
				   describe_row_key(root, row_key), root->full_name),
			errdetail(
				"The changes to one parent and its children are sent at once, and may take %d MB.",
				MAX_CHANGE_BYTES >> 20),
			errhint("Change its children in several transactions."));
}

/* Takes the sources' rows in the write's HBase row, and adds their size to *total. */
static Household *
gather_household(const Target *root, List *sources, RowWrite *write, int64 *total)
{
	Household *household = palloc(sizeof(Household));
	int64 bytes = 0;
	ListCell *lc;

	*household = (Household){write};
	household_add(household, root->layout, NO_BYTES);
	foreach(lc, sources)
	{
		const MemberSource *source = lfirst(lc);
		PendingRow row;

		while (bytes_equal(next_row_key(source), write->pending.key) &&
			   pending_cursor_next(source->cursor, &row))
		{
			const Target *target = list_nth(source->table->targets, row.target);
			Relative *relative;

			CHECK_FOR_INTERRUPTS();
			if (target->table->layout_edition != root->table->layout_edition)
				report_changed_layout(root->layout);
			if (plan_of_row(target, &row) == PLAN_NOTHING)
				continue;
			relative = household_add(household, source->layout,
									 member_place(source->layout, row.key).tail);
			relative->target = target;
			relative->pending = row;
			bytes += Max(row_size(&row.base) + row_size(&row.changes), (int64) sizeof(Relative));
			check_change_size(root->layout, write->pending.key, bytes);
		}
	}
	*total += bytes;
	return household;
}

static int
count_orphans(const Household *household)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, household->relatives)
		count += ((const Relative *) lfirst(lc))->is_orphan;
	return count;
}

/* Has all of a member's rows under a place deleted.  Returns whether any of them is new to us. */
static bool
adopt_orphans(const GroupCommit *commit, Household *household, const MemberRow *under)
{
	HBaseQuery query = {under->layout->hbase_table, .in_pieces = true, .without_values = true};
	KeyRanges keys = {0};
	int known = count_orphans(household);
	const Row *piece;
	Reader *reader;

	query_add_family(&query, under->layout->empty_family)->whole = true;
	key_ranges_add_prefix(&query.qualifiers, under->place.tail);
	key_ranges_add_key(&keys, under->place.row_key);
	reader = target_start_reading(commit->root, &query, &keys);
	while ((piece = reader_next(reader)) != NULL)
	{
		for (const Cell *cell = piece->cells; cell < piece->cells + piece->ncells; cell++)
		{
			if (bytes_equal(qualifier_number(cell->qualifier), under->layout->empty_qualifier))
				household_add(household, under->layout, bytes_copy(qualifier_tail(cell->qualifier)))
					->is_orphan = true;
		}
		check_change_size(commit->root->layout, piece->key,
						  list_length(household->relatives) * (int64) sizeof(Relative));
	}
	reader_end(reader);
	household_sort(household);
	return count_orphans(household) > known;
}

/* Reads and validates households that are in key order. */
static void
work_out(const GroupCommit *commit, List *households)
{
	List *unfinished = NIL;
	MemberExtent extent = WITH_STAMPS;
	MemberRow **rows;
	int count = 0;
	ListCell *household;
	ListCell *lc;

	check_stack_depth();
	foreach(household, households)
	{
		household_sort(lfirst(household));
		count += list_length(((const Household *) lfirst(household))->relatives);
	}
	rows = palloc(count * sizeof(MemberRow *));
	count = 0;
	foreach(household, households)
	{
		foreach(lc, ((const Household *) lfirst(household))->relatives)
		{
			const Relative *relative = lfirst(lc);

			rows[count++] = lfirst(lc);
			if (relative->target && relative->row.layout->parent == NULL)
				extent = WITH_WHOLE_ROOTS;
		}
	}
	member_rows_read(commit->root, rows, count, extent);

	/* If there is none to adopt, they have gone meanwhile and the stamp has changed, or else a
	 * counter is too high. */
	foreach(household, households)
	{
		bool has_grown = false;

		foreach(lc, household_work_out(lfirst(household), commit->names))
			has_grown |= adopt_orphans(commit, lfirst(household), lfirst(lc));
		unfinished = has_grown ? lappend(unfinished, lfirst(household)) : unfinished;
	}
	if (unfinished != NIL)
		work_out(commit, unfinished);
}

/* Refills the root's batch with a validated write for each of the next HBase rows, or returns
 * false. */
bool
group_commit_fill(GroupCommit *commit, Batch *batch)
{
	List *households = NIL;

	batch_clear(batch);
	while (!batch_is_full(batch))
	{
		PendingRow row = pending_row_start(NO_BYTES, EXPECT_ANYTHING);
		ListCell *lc;

		foreach(lc, commit->sources)
			row.key = earlier_stop(bytes_copy(next_row_key(lfirst(lc))), row.key);
		if (row.key.len == 0)
			break;
		households = lappend(households, gather_household(commit->root, commit->sources,
														  batch_add(batch, &row), &batch->bytes));
	}
	if (households != NIL)
		work_out(commit, households);
	return households != NIL;
}

/* The same again for some writes, which are in key order. */
void
group_commit_redo(const GroupCommit *commit, List *writes)
{
	List *sources = open_sources(commit->root);
	List *households = NIL;
	int64 bytes = 0;
	ListCell *write;
	ListCell *lc;

	foreach(write, writes)
	{
		foreach(lc, sources)
		{
			const MemberSource *source = lfirst(lc);

			pending_cursor_skip_to(
				source->cursor,
				member_key(source->layout,
						   (MemberPlace){((RowWrite *) lfirst(write))->pending.key}));
		}
		households =
			lappend(households, gather_household(commit->root, sources, lfirst(write), &bytes));
	}
	work_out(commit, households);
}
