/*
 * failure.c
 *		Sorting HBase's exceptions by what to do about them, and pacing retries.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/hbase/failure.h"

#define MAX_UNCLEAR_FAILURES 7
#define FIRST_PAUSE_MS 20
#define LONGEST_PAUSE_MS 1000

/* The class outranks the server's do-not-retry flag, which recoverable scanner errors carry. */
static const struct
{
	const char *class_name;
	FailureKind kind;
	int sqlstate;
	bool not_run;
} known_exceptions[] = {
	{"NotServingRegionException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, true},
	{"RegionOpeningException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, true},
	{"RegionMovedException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, true},
	{"WrongRegionException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, true},
	{"RegionServerStoppedException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE},
	{"RegionServerAbortedException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE},
	{"ServerNotRunningYetException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE, true},
	{"PleaseHoldException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE},
	{"MasterNotRunningException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE},
	{"MasterStoppedException", FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE},

	{"CallQueueTooBigException", FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE, true},
	{"CallDroppedException", FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE, true},
	{"RegionTooBusyException", FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE},
	{"RpcThrottlingException", FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE, true},
	{"TimeoutIOException", FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE},
	{"MultiActionResultTooLarge", FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE},
	{"RetryImmediatelyException", FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE},

	{"UnknownScannerException", FAILURE_UNCLEAR, ERRCODE_FDW_ERROR},
	{"ScannerResetException", FAILURE_UNCLEAR, ERRCODE_FDW_ERROR},
	{"OutOfOrderScannerNextException", FAILURE_UNCLEAR, ERRCODE_FDW_ERROR},
	{"LeaseException", FAILURE_UNCLEAR, ERRCODE_FDW_ERROR},

	{"AccessDeniedException", FAILURE_FATAL, ERRCODE_INSUFFICIENT_PRIVILEGE, true},
	{"TableNotFoundException", FAILURE_FATAL, ERRCODE_UNDEFINED_TABLE, true},
	{"TableNotEnabledException", FAILURE_FATAL, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, true},
	{"TableExistsException", FAILURE_FATAL, ERRCODE_DUPLICATE_TABLE, true},
	{"NamespaceNotFoundException", FAILURE_FATAL, ERRCODE_UNDEFINED_SCHEMA, true},
	{"NamespaceExistException", FAILURE_FATAL, ERRCODE_DUPLICATE_SCHEMA, true},
	{"NoSuchColumnFamilyException", FAILURE_FATAL, ERRCODE_UNDEFINED_COLUMN, true},
	{"RowTooBigException", FAILURE_FATAL, ERRCODE_PROGRAM_LIMIT_EXCEEDED},
	{"FailedSanityCheckException", FAILURE_FATAL, ERRCODE_FDW_ERROR, true},
	{"SpaceLimitingException", FAILURE_FATAL, ERRCODE_CONFIGURATION_LIMIT_EXCEEDED, true},
	{"QuotaExceededException", FAILURE_FATAL, ERRCODE_CONFIGURATION_LIMIT_EXCEEDED, true},
};

void
failure_set(Failure *failure, FailureKind kind, int sqlstate, const char *format, ...)
{
	va_list arguments;

	failure->kind = kind;
	failure->sqlstate = sqlstate;
	failure->not_run = failure->timed_out = failure->too_large = failure->in_tls = false;
	failure->hint = NULL;
	va_start(arguments, format);
	vsnprintf(failure->text, sizeof(failure->text), format, arguments);
	va_end(arguments);

	/* The text comes partly from the network, and must be valid in any encoding. */
	for (char *c = failure->text; *c; c++)
	{
		if (IS_HIGHBIT_SET(*c) || (unsigned char) *c < ' ')
			*c = '?';
	}
}

/* The first class that the text names decides. */
static void
classify(Failure *failure, const char *text)
{
	const char *first = NULL;

	for (int i = 0; i < lengthof(known_exceptions); i++)
	{
		const char *found = strstr(text, known_exceptions[i].class_name);

		if (found == NULL || (first && first < found))
			continue;
		first = found;
		failure->kind = known_exceptions[i].kind;
		failure->sqlstate = known_exceptions[i].sqlstate;
		failure->not_run = known_exceptions[i].not_run;
	}
}

/* Phoenix wraps what a closing region throws in an exception that claims to be final. */
static void
notice_closing_region(Failure *failure, const char *text)
{
	if (failure->sqlstate == ERRCODE_FDW_ERROR &&
		(strstr(text, "(XCL08)") || strstr(text, "Region is getting closed")))
	{
		failure->kind = FAILURE_RELOCATE;
		failure->sqlstate = ERRCODE_CONNECTION_FAILURE;
	}
}

/* "trace" is a Java stack trace, whose first line has the class and the message. */
void
failure_from_exception(Failure *failure, const char *class_name, Bytes trace, bool do_not_retry)
{
	const char *dot = strrchr(class_name, '.');
	const char *short_name = dot ? dot + 1 : class_name;
	Bytes message = bytes_slice(trace, 0, bytes_find(trace, 0, '\n'));

	if (bytes_has_prefix(message, bytes_of_string(class_name)))
		message = bytes_slice(message, (int) strlen(class_name) + 2, message.len);
	failure_set(failure, do_not_retry ? FAILURE_FATAL : FAILURE_UNCLEAR, ERRCODE_FDW_ERROR,
				"%s: %.*s", short_name, message.len,
				message.len > 0 ? (const char *) message.data : "");
	classify(failure, short_name);
	notice_closing_region(failure, bytes_to_string(trace));
}

/*
 * For an exception of which a gateway has kept only the message.  That names the class of a region
 * server's exception.  If it names none, a retry finds out whether the table is gone or disabled.
 */
void
failure_from_message(Failure *failure, const char *message, bool do_not_retry)
{
	failure_set(failure,
				do_not_retry && strstr(message, "Exception") ? FAILURE_FATAL : FAILURE_UNCLEAR,
				ERRCODE_FDW_ERROR, "The gateway says: %.*s", (int) strcspn(message, "\n"), message);
	classify(failure, message);
	notice_closing_region(failure, message);
}

void
retry_reset(Retry *retry)
{
	retry->failures = 0;
	retry->unclear_failures = 0;
	retry->not_before = 0;
	retry->last.kind = FAILURE_NONE;
}

void
retry_note_failure(Retry *retry, const Failure *failure)
{
	/* The first retry is immediate: a stale location or an idle socket needs no pause. */
	int pause = retry->failures == 0 ? 0 : FIRST_PAUSE_MS << Min(retry->failures - 1, 10);

	retry->failures++;
	retry->last = *failure;
	retry->not_before =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), Min(pause, LONGEST_PAUSE_MS));
	if (failure->kind == FAILURE_UNCLEAR && ++retry->unclear_failures > MAX_UNCLEAR_FAILURES)
		retry->last.kind = FAILURE_FATAL;
}
