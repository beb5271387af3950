/*
 * commit.c
 *		Sending or dropping a transaction's writes when it ends.
 *
 * A commit succeeds, or fails with nothing left behind, or fails with 08007.  PostgreSQL can still
 * abort after our pre-commit step, so the undo is kept until it has committed too.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"

#include "src/pending/history.h"
#include "src/write/apply.h"
#include "src/write/commit.h"

#define CANCEL_ECHO_MICROS 30000

static UndoLog *undo = NULL;

/* Takes the undo, so that it runs once even if a fatal error cuts it short. */
static UndoResult
undo_commit(void)
{
	UndoLog *log = undo;

	undo = NULL;
	return log ? undo_all(log) : (UndoResult){0};
}

static void
report_partial_commit(int level, UndoResult result, const char *cause)
{
	ereport(
		level, errcode(ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN),
		errmsg("commit failed, and HBase may hold a part of the transaction in %s", result.tables),
		errdetail("The cause: %s. The undo: %s.", cause,
				  result.obstacle ? result.obstacle : "some writes cannot be undone"),
		errhint("Check the rows that the transaction wrote before running it again."));
}

/* The postmaster signals a backend and then its process group, so one cancel can come twice. */
static void
absorb_echo_of_cancel(void)
{
	if (!QueryCancelPending)
		pg_usleep(CANCEL_ECHO_MICROS);
	QueryCancelPending = false;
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
		UndoResult result;

		MemoryContextSwitchTo(history_context());
		error = CopyErrorData();
		FlushErrorState();
		if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
			absorb_echo_of_cancel();
		result = undo_commit();
		if (result.tables == NULL)
			ReThrowError(error);
		report_partial_commit(ERROR, result, error->message);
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
		if (pending_table_has_rows(lfirst(lc)))
			return true;
	}
	return false;
}

static void
end_transaction(XactEvent event, void *unused)
{
	UndoResult result;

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
			result = undo_commit();
			if (result.tables)
				report_partial_commit(WARNING, result, "PostgreSQL aborted the transaction");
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
