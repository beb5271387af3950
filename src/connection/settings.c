/*
 * settings.c
 *		The phx_fdw.* configuration parameters.
 */
#include "postgres.h"

#include "utils/plancache.h"

#include "src/base/compat.h"
#include "src/connection/settings.h"

bool pushdown_enabled = true;
bool batched_joins_enabled = true;
bool full_scans_allowed = true;
int session_conflict_rule = CONFLICT_AS_TABLE;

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
	DefineCustomEnumVariable("phx_fdw.on_conflict", "What INSERT does with a key that exists.",
							 "Anything but \"table\" overrides the option on_conflict.",
							 &session_conflict_rule, CONFLICT_AS_TABLE, conflict_rules, PGC_USERSET,
							 0, NULL, NULL, NULL);
	MarkGUCPrefixReserved("phx_fdw");
}
