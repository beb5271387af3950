/*
 * pending.h
 *		A transaction's unsent writes, by HBase table and row key.
 */
#ifndef PHX_PENDING_H
#define PHX_PENDING_H

#include "utils/hsearch.h"

#include "src/connection/connection.h"
#include "src/pending/pending_row.h"
#include "src/pending/store.h"

typedef struct PendingTable
{
	char *name;
	int member_id;			/* in a group, each child has a table of its own */
	Connection *connection; /* the first that wrote to it */
	List *servers;			/* the foreign servers known to lead to it */
	List *other_servers;	/* and to another table of that name */
	List *targets;			/* for the writers to keep */
	Store *store;
	CommandId first_command;
	bool any_relies; /* some row may depend on what HBase holds */
	HTAB *seen_sums;
} PendingTable;

/* Walks a table's rows in key order. */
typedef struct PendingCursor
{
	StoreCursor *versions;
	StringInfoData from;
} PendingCursor;

extern List *pending_tables(void);
extern PendingTable *pending_table_find(Connection *connection, const char *name, int member_id);
extern PendingTable *pending_table_get(Connection *connection, const char *name, int member_id);
extern List *pending_tables_of(Connection *connection, const char *name);

extern bool pending_table_has_rows(PendingTable *table);

extern void pending_put(PendingTable *table, const PendingRow *row, CommandId command);
extern bool pending_find(PendingTable *table, Bytes key, PendingRow *row);
extern PendingRow pending_latest(PendingTable *table, Bytes key);
extern void pending_note_sums_seen(PendingTable *table, Bytes key);
extern void pending_rely_on_all(PendingTable *table, PendingRow *row, Row stored);
extern bool pending_sums_seen(PendingTable *table, Bytes key);

extern PendingCursor *pending_cursor(PendingTable *table, CommandId before);
extern const Bytes *pending_cursor_peek(PendingCursor *cursor);
extern void pending_cursor_skip_to(PendingCursor *cursor, Bytes key);
extern bool pending_cursor_next(PendingCursor *cursor, PendingRow *row);

#endif
