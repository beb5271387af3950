/*
 * target.c
 *		A table or view that the transaction writes through, as one role.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/catalog/phoenix_table.h"
#include "src/catalog/plain_table.h"
#include "src/connection/settings.h"
#include "src/encode/describe.h"
#include "src/index/entry.h"
#include "src/pending/history.h"
#include "src/pushdown/projection.h"
#include "src/write/member_rows.h"
#include "src/write/target.h"

/* A server looks in each row for every name in a request. */
#define MAX_SHARED_NAMES 500

/* How old our knowledge of a plain table's indexes may be.  phx_fdw.writer_wait counts on it. */
#define WRITER_LEASE_MS 1000

Target *
target_get(RemoteTable *table)
{
	PendingTable *pending =
		pending_table_get(table->connection, table->layout->hbase_table, table->layout->member_id);
	MemoryContext caller;
	Target *target;
	ListCell *lc;

	foreach(lc, pending->targets)
	{
		if (((Target *) lfirst(lc))->table == table)
			return lfirst(lc);
	}
	caller = MemoryContextSwitchTo(history_context());
	remote_table_hold(table);
	target = palloc0(sizeof(Target));
	target->table = table;
	target->layout = table->layout;
	target->encoder = row_encoder_create(table->layout);
	target->empty_cell = empty_cell(table->layout);
	target->pending = pending;
	target->index = list_length(pending->targets);
	target->layout_witnesses = table->witnesses;
	pending->targets = lappend(pending->targets, target);
	MemoryContextSwitchTo(caller);
	return target;
}

/* In the same group.  It has yet to be made writable. */
Target *
target_of_member(const Target *target, int member_id)
{
	return target_get(remote_table_of_member(target->table, member_id));
}

/* The table keeps the result for later transactions. */
static void
load_upkeep(Target *target, const Layout *layout)
{
	RemoteTable *table = target->table;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw indexes", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Catalog *catalog = layout->is_plain ? NULL : catalog_open(table->connection->client);

	/* This transaction's mutations may still point to the old one. */
	if (table->upkeep)
		MemoryContextSetParent(GetMemoryChunkContext(table->upkeep), history_context());
	table->upkeep = NULL;
	target->upkeep = table->upkeep =
		catalog ? index_upkeep_load(catalog, table->connection->tenant_id, layout)
				: plain_upkeep_load(table->connection->client, layout);
	if (catalog)
		catalog_close(catalog);
	MemoryContextSetParent(context, table->context);
	MemoryContextSwitchTo(caller);
}

void
target_load_upkeep(Target *target)
{
	if (target->upkeep == NULL)
		target->upkeep = target->table->upkeep;
	if (target->upkeep == NULL)
		load_upkeep(target, target->layout);
}

/* Raises the error if the table or its indexes cannot be written, as far as we last knew. */
void
target_require_writable(Target *target)
{
	if (reading_the_past())
		refuse_write_to_the_past(target->table->name);
	if (target->layout->why_read_only)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot write to foreign table \"%s\"", target->table->name),
				errdetail("%s", target->layout->why_read_only));
	target_load_upkeep(target);
}

bool
target_lease_is_over(const Target *target)
{
	return target->layout->is_plain && target->upkeep &&
		   witness_is_older(linitial(target->upkeep->witnesses), WRITER_LEASE_MS);
}

/* Extends it if it is over and nothing has changed. */
bool
target_lease_holds(const Target *target)
{
	return !target_lease_is_over(target) ||
		   witnesses_agree(target->upkeep->witnesses, target->table->connection->client, true);
}

/* For a plain table.  Returns whether its indexes may have changed. */
bool
target_renew_lease(Target *target)
{
	if (witnesses_agree(target->upkeep->witnesses, target->table->connection->client, true))
		return false;
	load_upkeep(target, target->layout);
	return true;
}

/* Raises the error if a row with these cells could have no entry in some index. */
void
target_check_entries(const Target *target, const Row *image)
{
	ListCell *lc;

	foreach(lc, index_set_live(target->upkeep->colocated))
		colocated_require_entry(lfirst(lc), image);
}

/* Makes sure that the pending rows still fit the table, and that we know all its indexes. */
void
target_refresh(Target *target)
{
	const Connection *connection = target->table->connection;
	const Layout *old = target->layout;
	MemoryContext caller;
	Catalog *catalog;
	Layout *layout;

	/* A target that only locked rows has no upkeep, and needs none. */
	target->refreshes_with_read = false;
	if (target->upkeep == NULL)
		return;
	if (old->is_plain)
	{
		target_renew_lease(target);
		if (target->upkeep->layout_edition != target->table->layout_edition)
			report_changed_layout(old);
		return;
	}
	if (witnesses_agree(list_concat_copy(target->layout_witnesses, target->upkeep->witnesses),
						connection->client, true))
		return;

	caller = MemoryContextSwitchTo(history_context());
	catalog = catalog_open(connection->client);
	layout = phoenix_table_load(catalog, connection->tenant_id, old->schema_name,
								list_make1(old->table_name), &target->layout_witnesses);
	catalog_close(catalog);
	if (layout->why_read_only || !layout_extends(layout, old))
		report_changed_layout(old);
	load_upkeep(target, layout);
	MemoryContextSwitchTo(caller);
}

static bool
maintains_index(const Target *target, const char *name)
{
	ListCell *lc;

	foreach(lc, target->upkeep->index_names)
	{
		if (strcmp(lfirst(lc), name) == 0)
			return true;
	}
	return false;
}

/* All of a row's changes go as one mutation, with the indexes of the last target to write it. */
static void
take_over_row(const Target *target, const PendingRow *row)
{
	const Target *earlier = list_nth(target->pending->targets, row->target);
	ListCell *lc;

	if (!connection_may_speak_for(target->table->connection, earlier->table->connection))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot change a row as two HBase users, or under two protections, in one "
				   "transaction"),
			errdetail("This transaction has already changed row %s through foreign table \"%s\".",
					  describe_row_key(target->layout, row->key), earlier->table->name),
			errhint("Commit between the two changes."));
	foreach(lc, earlier->upkeep->index_names)
	{
		if (!maintains_index(target, lfirst(lc)))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot keep index \"%s\" right", (char *) lfirst(lc)),
					errdetail(
						"This transaction has already changed row %s through foreign table \"%s\".",
						describe_row_key(target->layout, row->key), earlier->table->name),
					errhint("Commit between the two changes."));
	}

	/* This target may not know the columns that were added to. */
	if (row->added.ncells > 0)
		pending_note_sums_seen(target->pending, row->key);
}

/* All of a group's changes go by one connection, which is that of this target. */
void
target_check_group_writers(const Target *root)
{
	Connection *sender = root->table->connection;
	ListCell *table;
	ListCell *lc;

	foreach(table, pending_tables_of(sender, root->layout->hbase_table))
	{
		foreach(lc, ((const PendingTable *) lfirst(table))->targets)
		{
			if (!connection_may_speak_for(sender, ((const Target *) lfirst(lc))->table->connection))
				ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot change a table group as two HBase users, or under two "
							   "protections, in one transaction"),
						errdetail("The group is in HBase table \"%s\".", root->layout->full_name),
						errhint("Commit between the two changes."));
		}
	}
}

/* A pending row knows all of its HBase row or just some cells, and cannot be both. */
void
target_check_mixing(const Target *target, const PendingRow *row)
{
	const Target *earlier = list_nth(target->pending->targets, row->target);
	bool is_new = row->changed_by == InvalidCommandId && row->expect == EXPECT_ANYTHING;

	if (!is_new && earlier->layout->by_cell != target->layout->by_cell)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot change a row both as a whole and by cell in one transaction"),
				errdetail("This transaction has already changed or locked row %s through foreign "
						  "table \"%s\".",
						  describe_row_key(target->layout, row->key), earlier->table->name),
				errhint("Commit between the two changes."));
}

/* Notes that the command has changed the row.  Later commands will see it so. */
void
target_keep_row(const Target *target, PendingRow *row, CommandId command)
{
	if (row->changed_by != InvalidCommandId && row->target != target->index)
	{
		target_check_mixing(target, row);
		take_over_row(target, row);
	}
	row->target = target->index;
	row->changed_by = command;
	pending_put(target->pending, row, command);
}

Reader *
target_start_reading(Target *target, const HBaseQuery *query, const KeyRanges *keys)
{
	Reader *reader = reader_start(target->table->connection->client, query, keys,
								  target->table->max_requests, NULL);

	if (target->refreshes_with_read)
		target_refresh(target);
	return reader;
}

/* Their keys sort as their places do. */
static void
read_children(Target *target, Row *rows, int count)
{
	MemberRow *children = palloc(count * sizeof(MemberRow));
	MemberRow **sorted = palloc(count * sizeof(MemberRow *));

	for (int i = 0; i < count; i++)
	{
		children[i] =
			(MemberRow){target->layout, member_place(target->layout, rows[i].key), rows[i]};
		sorted[i] = &children[i];
	}
	member_rows_read(target, sorted, count, ONLY_MEMBERS);
	for (int i = 0; i < count; i++)
	{
		if (row_search_cell(&children[i].stored, &target->empty_cell))
			rows[i] = children[i].stored;
	}
}

/* Fills in the cells of rows that have sorted, distinct keys. */
static void
read_into(Target *target, const HBaseQuery *query, Row *rows, int count, bool with_stamps)
{
	KeyRanges ranges = {0};
	const Row *row;
	Reader *reader;

	for (int i = 0; i < count; i++)
		key_ranges_add_key(&ranges, rows[i].key);
	key_ranges_normalize(&ranges);
	reader = target_start_reading(target, query, &ranges);
	while ((row = reader_next(reader)) != NULL)
	{
		if (with_stamps)
			*rows_find(rows, count, row->key) = *row_copy(row);
		else if (layout_sees_row(target->layout, row))
			*rows_find(rows, count, row->key) = row_without_hidden(*row_copy(row));
	}
	reader_end(reader);
}

/* One row for each of the sorted, distinct keys, with no cells if there is none. */
Row *
target_read_rows(Target *target, const Bytes *keys, int count, RowView view)
{
	HBaseQuery *query = query_for_whole_rows(target->layout, view == ROWS_AS_PHOENIX_SHOWS);
	Row *rows = palloc(count * sizeof(Row));

	if (view == ROWS_WITH_MARKERS)
		query_read_raw(query);
	for (int i = 0; i < count; i++)
		rows[i] = (Row){keys[i]};
	if (target->layout->root)
		read_children(target, rows, count);
	else
		read_into(target, query, rows, count, view == ROWS_WITH_STAMPS);
	return rows;
}

/* Reads the rows with one list of the names that any of them asks for. */
static void
read_named_cells(Target *target, const Row *names, Row *rows, int count, int ncells)
{
	HBaseQuery *query = query_for_whole_rows(target->layout, false);
	Row all = {NO_BYTES, palloc(ncells * sizeof(Cell))};

	query->scans_only = true; /* each Get would carry the list */
	for (int i = 0; i < count; i++)
	{
		rows[i] = (Row){names[i].key};
		memcpy(all.cells + all.ncells, names[i].cells, names[i].ncells * sizeof(Cell));
		all.ncells += names[i].ncells;
	}
	row_sort_cells(&all);
	for (int i = 0; i < all.ncells; i++)
	{
		QueryFamily *family = query_add_family(query, all.cells[i].family);

		if (i == 0 ||
			cell_compare_name(&all.cells[i - 1], family->name, all.cells[i].qualifier) != 0)
			family->qualifiers = lappend(family->qualifiers, &all.cells[i].qualifier);
	}
	read_into(target, query, rows, count, false);
	for (int i = 0; i < count; i++)
		rows[i] = row_within(rows[i], names[i]);
}

/* The same for rows that may be too wide to read whole: just their cells of these names. */
Row *
target_read_cells(Target *target, const Row *names, int count)
{
	Row *rows = palloc(count * sizeof(Row));

	for (int from = 0, to = 0; from < count; from = to)
	{
		int ncells = 0;

		while (to < count && ncells < MAX_SHARED_NAMES)
			ncells += names[to++].ncells;
		read_named_cells(target, names + from, rows + from, to - from, ncells);
	}
	return rows;
}

/* Such as "(a, b)=(1, 2)". */
char *
describe_key_columns(const Layout *layout, Bytes key)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < layout->key_length; i++)
		appendStringInfo(&names, "%s%s", i > 0 ? ", " : "",
						 layout_local_name(layout->key[i]->name));
	return psprintf("(%s)=%s", names.data, strchr(describe_row_key(layout, key), '('));
}

void
report_duplicate_key(const Target *target, Bytes key)
{
	ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
			errmsg("duplicate key value violates the primary key of foreign table \"%s\"",
				   target->table->name),
			errdetail("Key %s already exists.", describe_key_columns(target->layout, key)));
}

void
report_duplicate_cell(const Target *target, Bytes key, const Cell *cell)
{
	ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
			errmsg("duplicate key value violates the primary key of foreign table \"%s\"",
				   target->table->name),
			errdetail("Row %s already has the cell %s.", describe_row_key(target->layout, key),
					  describe_cell(cell)));
}

void
report_changed_layout(const Layout *layout)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not serialize access due to a concurrent change of %s table \"%s\"",
				   layout_system_name(layout), layout->full_name));
}
