/*
 * pending.c
 *		A transaction's unsent writes, by HBase table and row key.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "src/hbase/region.h"
#include "src/pending/history.h"
#include "src/pending/pending.h"

/* For all tables together. */
#define MAX_MEMORY_BYTES (16 * 1024 * 1024)

static List *tables = NIL;
static int64 memory_used = 0;
static StringInfoData buffer;

List *
pending_tables(void)
{
	return tables;
}

static void
forget_tables(void *unused)
{
	tables = NIL;
	memory_used = 0;
}

/* Two foreign servers may be one cluster. */
static bool
leads_to(PendingTable *table, Connection *connection)
{
	MemoryContext caller;
	bool same;

	if (list_member_oid(table->servers, connection->server))
		return true;
	if (list_member_oid(table->other_servers, connection->server))
		return false;
	same = hbase_same_table(table->connection->client, connection->client, table->name);
	caller = MemoryContextSwitchTo(history_context());
	if (same)
		table->servers = lappend_oid(table->servers, connection->server);
	else
		table->other_servers = lappend_oid(table->other_servers, connection->server);
	MemoryContextSwitchTo(caller);
	return same;
}

/* NULL if the transaction has not written to the table. */
PendingTable *
pending_table_find(Connection *connection, const char *name, int member_id)
{
	ListCell *lc;

	foreach(lc, tables)
	{
		PendingTable *table = lfirst(lc);

		if (table->member_id == member_id && strcmp(table->name, name) == 0 &&
			leads_to(table, connection))
			return table;
	}
	return NULL;
}

/* Those that have rows for an HBase table: several, if it holds a group. */
List *
pending_tables_of(Connection *connection, const char *name)
{
	List *found = NIL;
	ListCell *lc;

	foreach(lc, tables)
	{
		PendingTable *table = lfirst(lc);

		if (strcmp(table->name, name) == 0 && leads_to(table, connection) &&
			pending_table_has_rows(table))
			found = lappend(found, table);
	}
	return found;
}

PendingTable *
pending_table_get(Connection *connection, const char *name, int member_id)
{
	PendingTable *table = pending_table_find(connection, name, member_id);
	MemoryContext caller;

	if (table)
		return table;
	caller = MemoryContextSwitchTo(history_context());
	if (tables == NIL)
	{
		on_context_end(forget_tables, NULL);
		initStringInfo(&buffer);
	}
	table = palloc0(sizeof(PendingTable));
	table->name = pstrdup(name);
	table->member_id = member_id;
	table->connection = connection_hold(connection);
	table->servers = list_make1_oid(connection->server);
	table->store = store_create();
	table->first_command = InvalidCommandId;
	tables = lappend(tables, table);
	MemoryContextSwitchTo(caller);
	return table;
}

static void
spill_largest(void)
{
	Store *largest = ((PendingTable *) linitial(tables))->store;
	ListCell *lc;

	memory_used = 0;
	foreach(lc, tables)
	{
		Store *store = ((PendingTable *) lfirst(lc))->store;

		memory_used += store_memory(store);
		if (store_memory(store) > store_memory(largest))
			largest = store;
	}
	memory_used -= store_memory(largest);
	store_spill(largest);
}

/* Commands after this one will see the row so. */
void
pending_put(PendingTable *table, const PendingRow *row, CommandId command)
{
	int64 before = store_memory(table->store);

	resetStringInfo(&buffer);
	pending_row_serialize(&buffer, row);
	store_add(table->store, row->key, bytes_of_buffer(&buffer), command);
	table->first_command = Min(table->first_command, command);
	table->any_relies = table->any_relies || pending_row_relies(row);
	memory_used += store_memory(table->store) - before;
	if (memory_used > MAX_MEMORY_BYTES)
		spill_largest();
}

/* The row's latest state, whichever command made it. */
bool
pending_find(PendingTable *table, Bytes key, PendingRow *row)
{
	Bytes content;

	if (!store_find(table->store, key, &content))
		return false;
	*row = pending_row_deserialize(key, &content);
	return true;
}

/* The same, or a state to start from if the row has none. */
PendingRow
pending_latest(PendingTable *table, Bytes key)
{
	PendingRow row;

	return pending_find(table, key, &row) ? row : pending_row_start(key, EXPECT_ANYTHING);
}

/*
 * Once the result of an addition has been read, it must not be worked out anew.  No rollback takes
 * that back, so it is kept apart from the rows.
 */
void
pending_note_sums_seen(PendingTable *table, Bytes key)
{
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(uint64), .hcxt = history_context()};
	uint64 hash = hash_bytes_extended(key.data, key.len, 0);

	if (table->seen_sums == NULL)
		table->seen_sums =
			hash_create("phx_fdw sums", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	hash_search(table->seen_sums, &hash, HASH_ENTER, NULL);
}

/* Notes that a statement has relied on every value of the row, the sums too. */
void
pending_rely_on_all(PendingTable *table, PendingRow *row, Row stored)
{
	pending_row_rely_on(row, stored, true);
	if (row->added.ncells > 0)
		pending_note_sums_seen(table, row->key);
}

bool
pending_sums_seen(PendingTable *table, Bytes key)
{
	uint64 hash;

	if (table->seen_sums == NULL)
		return false;
	hash = hash_bytes_extended(key.data, key.len, 0);
	return hash_search(table->seen_sums, &hash, HASH_FIND, NULL) != NULL;
}

/* For the rows as the commands before this one left them; InvalidCommandId for the latest. */
PendingCursor *
pending_cursor(PendingTable *table, CommandId before)
{
	PendingCursor *cursor = palloc(sizeof(PendingCursor));

	cursor->versions = store_cursor(table->store, before);
	initStringInfo(&cursor->from);
	return cursor;
}

/* The next row's key, or NULL.  It is valid until anything else is done to the table. */
const Bytes *
pending_cursor_peek(PendingCursor *cursor)
{
	const Version *version = store_cursor_seek(cursor->versions, bytes_of_buffer(&cursor->from));

	return version ? &version->key : NULL;
}

void
pending_cursor_skip_to(PendingCursor *cursor, Bytes key)
{
	resetStringInfo(&cursor->from);
	append_bytes(&cursor->from, key);
}

/* Copies the next row into the current memory context. */
bool
pending_cursor_next(PendingCursor *cursor, PendingRow *row)
{
	const Version *version = store_cursor_seek(cursor->versions, bytes_of_buffer(&cursor->from));
	Bytes content;

	if (version == NULL)
		return false;
	content = bytes_copy(version->content);
	*row = pending_row_deserialize(bytes_copy(version->key), &content);
	pending_cursor_skip_to(cursor, row->key);
	appendStringInfoChar(&cursor->from, '\0');
	return true;
}

/* The table may be NULL. */
bool
pending_table_has_rows(PendingTable *table)
{
	return table && pending_cursor_peek(pending_cursor(table, InvalidCommandId));
}
