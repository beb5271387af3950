/*
 * target.c
 *		A table or view that the transaction writes through, as one role.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/catalog/phoenix_table.h"
#include "src/encode/describe.h"
#include "src/pending/history.h"
#include "src/pushdown/projection.h"
#include "src/write/target.h"

Target *
target_get(RemoteTable *table)
{
	PendingTable *pending = pending_table_get(table->connection, table->layout->hbase_table);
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

/* The table keeps the result for later transactions. */
static void
load_upkeep(Target *target, const Layout *layout)
{
	RemoteTable *table = target->table;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw indexes", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Catalog *catalog = catalog_open(table->connection->client);

	/* This transaction's mutations may still point to the old one. */
	if (table->upkeep)
		MemoryContextSetParent(GetMemoryChunkContext(table->upkeep), history_context());
	table->upkeep = NULL;
	target->upkeep = table->upkeep =
		index_upkeep_load(catalog, table->connection->tenant_id, layout);
	catalog_close(catalog);
	MemoryContextSetParent(context, table->context);
	MemoryContextSwitchTo(caller);
}

/* Raises the error if the table or its indexes cannot be written, as far as we last knew. */
void
target_require_writable(Target *target)
{
	if (target->layout->why_read_only)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot write to foreign table \"%s\"", target->table->name),
				errdetail("%s", target->layout->why_read_only));
	if (target->upkeep == NULL)
		target->upkeep = target->table->upkeep;
	if (target->upkeep == NULL)
		load_upkeep(target, target->layout);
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
	if (target->upkeep == NULL ||
		witnesses_agree(list_concat_copy(target->layout_witnesses, target->upkeep->witnesses),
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

/* Notes that the command has changed the row.  Later commands will see it so. */
void
target_keep_row(const Target *target, PendingRow *row, CommandId command)
{
	if (row->changed_by != InvalidCommandId && row->target != target->index)
		take_over_row(target, row);
	row->target = target->index;
	row->changed_by = command;
	pending_put(target->pending, row, command);
}

/* One row for each of the sorted, distinct keys, with no cells if there is none. */
Row *
target_read_rows(const Target *target, const Bytes *keys, int count, RowView view)
{
	HBaseQuery *query = query_for_whole_rows(target->layout, view == ROWS_AS_PHOENIX_SHOWS);
	Row *rows = palloc(count * sizeof(Row));
	KeyRanges ranges = {0};
	const Row *row;
	Reader *reader;

	if (view == ROWS_WITH_MARKERS)
		query_add_attribute(query, "_raw_", bytes_of_string("\x01"));
	for (int i = 0; i < count; i++)
	{
		rows[i] = (Row){keys[i]};
		key_ranges_add_key(&ranges, keys[i]);
	}
	key_ranges_normalize(&ranges);
	reader = reader_start(target->table->connection->client, query, &ranges,
						  target->table->max_requests, NULL);
	while ((row = reader_next(reader)) != NULL)
	{
		if (layout_sees_row(target->layout, row))
			*rows_find(rows, count, row->key) = *row_copy(row);
	}
	reader_end(reader);
	return rows;
}

void
report_duplicate_key(const Target *target, Bytes key)
{
	const Layout *layout = target->layout;
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < layout->key_length; i++)
		appendStringInfo(&names, "%s%s", i > 0 ? ", " : "",
						 layout_local_name(layout->key[i]->name));
	ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
			errmsg("duplicate key value violates the primary key of foreign table \"%s\"",
				   target->table->name),
			errdetail("Key (%s)=%s already exists.", names.data,
					  strchr(describe_row_key(layout, key), '(')));
}

void
report_changed_layout(const Layout *layout)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not serialize access due to a concurrent change of Phoenix table \"%s\"",
				   layout->full_name));
}
