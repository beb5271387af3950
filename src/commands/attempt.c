/*
 * attempt.c
 *		Steps that a command can do without.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "src/commands/attempt.h"

/* Whether an error is about the thing in hand, and not about the cluster or the session. */
static bool
is_about_the_object(int sqlstate)
{
	int category = ERRCODE_TO_CATEGORY(sqlstate);

	return category == ERRCODE_FEATURE_NOT_SUPPORTED || category == ERRCODE_DATA_EXCEPTION ||
		   category == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
		   (category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
			sqlstate != ERRCODE_INSUFFICIENT_PRIVILEGE);
}

/* Runs the step in a subtransaction, and returns its error or NULL. */
ErrorData *
catch_error(void (*step)(void *), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		step(argument);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

/* The same, but an error about the object gives a warning of the consequence, and false. */
bool
attempt(void (*step)(void *), void *argument, const char *consequence)
{
	ErrorData *error = catch_error(step, argument);

	if (error && !is_about_the_object(error->sqlerrcode))
		ReThrowError(error);
	if (error)
		ereport(WARNING, errcode(error->sqlerrcode), errmsg("%s", consequence),
				error->detail ? errdetail_internal("%s", error->detail)
							  : errdetail("The error was: %s.", error->message));
	return error == NULL;
}
