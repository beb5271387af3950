/*
 * settings.c
 *		The phx_fdw.* configuration parameters.
 */
#include "postgres.h"

#include "utils/plancache.h"

#include "src/base/compat.h"
#include "src/connection/settings.h"

bool pushdown_enabled = true;

/* An old plan would still be right, but would not show what the setting does. */
static void
assign_pushdown(bool value, void *extra)
{
	if (value != pushdown_enabled)
		ResetPlanCache();
}

void
settings_init(void)
{
	DefineCustomBoolVariable("phx_fdw.pushdown", "Lets HBase narrow the rows that a query reads.",
							 "When off, whole tables are read and PostgreSQL does all the work.",
							 &pushdown_enabled, true, PGC_USERSET, GUC_EXPLAIN, NULL,
							 assign_pushdown, NULL);
	MarkGUCPrefixReserved("phx_fdw");
}
