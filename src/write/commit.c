/*
 * commit.c
 *		Sending or dropping a transaction's writes when it ends.
 *
 * A commit succeeds, or fails with nothing left behind, or fails with 08007.  PostgreSQL can still
 * abort after our pre-commit step, so the undo is kept until it has committed too.
 */
#include "postgres.h"

#include "access/xact.h"

#include "src/pending/history.h"
#include "src/write/apply.h"
#include "src/write/commit.h"

static UndoLog *undo = NULL;

/* Takes the undo, so that it runs once even if a fatal error cuts it short. */
static char *
undo_commit(void)
{
	UndoLog *log = undo;

	undo = NULL;
	return log ? undo_all(log) : NULL;
}

static void
report_partial_commit(int level, const char *tables, const char *cause)
{
	ereport(level, errcode(ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN),
			errmsg("commit failed, and HBase may hold a part of the transaction in %s", tables),
			cause ? errdetail("The cause: %s", cause) : 0,
			errhint("Check the rows that the transaction wrote before running it again."));
}

static void
send_writes(void)
{
	MemoryContext caller = MemoryContextSwitchTo(history_context());

	undo = undo_create();
	PG_TRY();
	{
		apply_pending_rows(undo);
	}
	PG_CATCH();
	{
		ErrorData *error;
		const char *tables;

		MemoryContextSwitchTo(history_context());
		error = CopyErrorData();
		FlushErrorState();
		tables = undo_commit();
		if (tables == NULL)
			ReThrowError(error);
		report_partial_commit(
			ERROR, tables, psprintf("%s. %s", error->message, error->detail ? error->detail : ""));
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
}

static bool
has_pending_rows(void)
{
	ListCell *lc;

	foreach(lc, pending_tables())
	{
		if (pending_cursor_peek(pending_cursor(lfirst(lc), InvalidCommandId)))
			return true;
	}
	return false;
}

static void
end_transaction(XactEvent event, void *unused)
{
	const char *tables;

	switch (event)
	{
		case XACT_EVENT_PRE_COMMIT:
			if (pending_tables() != NIL)
				send_writes();
			break;
		case XACT_EVENT_PRE_PREPARE:
			if (has_pending_rows())
				ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot PREPARE a transaction that has written or locked rows "
							   "through phx_fdw"));
			break;
		case XACT_EVENT_PARALLEL_PRE_COMMIT:
			break;
		case XACT_EVENT_ABORT:
			if ((tables = undo_commit()) != NULL)
				report_partial_commit(WARNING, tables, NULL);
			history_end();
			break;
		default:
			undo = NULL;
			history_end();
			break;
	}
}

void
commit_init(void)
{
	RegisterXactCallback(end_transaction, NULL);
}
