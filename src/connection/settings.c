/*
 * settings.c
 *		The phx_fdw.* configuration parameters.
 */
#include "postgres.h"

#include "utils/plancache.h"

#include "src/base/clock.h"
#include "src/base/compat.h"
#include "src/connection/settings.h"

/* A writer may know of no index for 3 s after it appears, and its request may then run for 10. */
#define DEFAULT_WRITER_WAIT_MS 13000
#define DEFAULT_PAGE_TIMEOUT_MS (60 * 60 * 1000)

bool pushdown_enabled = true;
bool batched_joins_enabled = true;
bool full_scans_allowed = true;
int writer_wait_ms = DEFAULT_WRITER_WAIT_MS;
int session_conflict_rule = CONFLICT_AS_TABLE;
int page_timeout_ms = DEFAULT_PAGE_TIMEOUT_MS;

/* Parsed when used: PostgreSQL drops a bad value that was set before we were loaded. */
static char *as_of_text;

static const struct config_enum_entry conflict_rules[] = {
	{"table", CONFLICT_AS_TABLE, false},
	{"", CONFLICT_AS_TABLE, true},
	{"error", CONFLICT_ERROR, false},
	{"update", CONFLICT_UPDATE, false},
	{NULL, 0, false},
};

/* An old plan would still be right, but would not show what the setting does. */
static void
assign_pushdown(bool value, void *extra)
{
	if (value != pushdown_enabled)
		ResetPlanCache();
}

static void
assign_full_scans(bool value, void *extra)
{
	if (value != full_scans_allowed)
		ResetPlanCache();
}

static bool
is_set(const char *text)
{
	return text && text[strspn(text, " ")] != '\0';
}

/* The past is not read through indexes. */
static void
assign_as_of(const char *value, void *extra)
{
	if (is_set(value) != is_set(as_of_text))
		ResetPlanCache();
}

bool
reading_the_past(void)
{
	return is_set(as_of_text);
}

static void
as_of_context(void *unused)
{
	errcontext("parameter \"phx_fdw.as_of\"");
}

/* Reads see the cells from before this time of HBase's.  0 stands for the present. */
int64
session_as_of(void)
{
	ErrorContextCallback context = {error_context_stack, as_of_context};
	TimestampTz time;

	if (!reading_the_past())
		return 0;
	error_context_stack = &context;
	time =
		DatumGetTimestampTz(DirectFunctionCall3(timestamptz_in, CStringGetDatum(as_of_text),
												ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	if (time > GetCurrentTimestamp())
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time \"%s\" is in the future", as_of_text));
	error_context_stack = context.previous;
	return Max(hbase_time_from(time), 1);
}

void
refuse_write_to_the_past(const char *table_name)
{
	ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
			errmsg("cannot change or lock rows of foreign table \"%s\" while phx_fdw.as_of is set",
				   table_name),
			errhint("Copy the old rows to a local table, and RESET phx_fdw.as_of."));
}

void
settings_init(void)
{
	DefineCustomBoolVariable("phx_fdw.pushdown", "Lets HBase narrow the rows that a query reads.",
							 "When off, whole tables are read and PostgreSQL does all the work.",
							 &pushdown_enabled, true, PGC_USERSET, GUC_EXPLAIN, NULL,
							 assign_pushdown, NULL);
	DefineCustomBoolVariable(
		"phx_fdw.enable_batched_join", "Enables the planner's use of batched key joins.", NULL,
		&batched_joins_enabled, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"phx_fdw.allow_full_scan", "Allows a query to read a whole HBase table.",
		"When off, a scan with no key range, index or limit is an error.", &full_scans_allowed,
		true, PGC_USERSET, GUC_EXPLAIN, NULL, assign_full_scans, NULL);
	DefineCustomIntVariable(
		"phx_fdw.writer_wait",
		"How long a new index or table group waits for writes that do not know of it.",
		"Zero is safe if no other PostgreSQL server writes the table.", &writer_wait_ms,
		DEFAULT_WRITER_WAIT_MS, 0, PG_INT32_MAX, PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomEnumVariable("phx_fdw.on_conflict", "What INSERT does with a key that exists.",
							 "Anything but \"table\" overrides the option on_conflict.",
							 &session_conflict_rule, CONFLICT_AS_TABLE, conflict_rules, PGC_USERSET,
							 0, NULL, NULL, NULL);
	DefineCustomStringVariable("phx_fdw.as_of", "A past time at which to read foreign tables.",
							   "While it is set, they cannot be written.", &as_of_text, "",
							   PGC_USERSET, GUC_EXPLAIN, NULL, assign_as_of, NULL);
	DefineCustomIntVariable("phx_fdw.page_timeout", "How long a paging session may be idle.",
							"A session keeps the value with which it was opened.", &page_timeout_ms,
							DEFAULT_PAGE_TIMEOUT_MS, 1, PG_INT32_MAX, PGC_USERSET, GUC_UNIT_MS,
							NULL, NULL, NULL);
	MarkGUCPrefixReserved("phx_fdw");
}
