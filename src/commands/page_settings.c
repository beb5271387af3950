/*
 * page_settings.c
 *		Making a paging session mean the same on every connection.
 *
 * Its constants and names are written in full.  That does not fix what a cast or a function does
 * with them, so each page also runs under the settings with which the session was opened.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "src/commands/page_settings.h"

static const char *const captured_settings[] = {
	"TimeZone",
	"DateStyle",
	"IntervalStyle",
	"extra_float_digits",
	"bytea_output",
	"lc_monetary",
	"lc_numeric",
	"lc_time",
	"default_text_search_config",
	"standard_conforming_strings",
	"phx_fdw.as_of",
};

static void
set(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

/* The current one, in an order in which nothing hides a built-in name. */
static char *
lasting_search_path(void)
{
	List *schemas = fetch_search_path(false);
	StringInfoData path;
	ListCell *lc;

	initStringInfo(&path);
	appendStringInfoString(&path, "pg_catalog");
	foreach(lc, schemas)
	{
		char *name = get_namespace_name(lfirst_oid(lc));

		if (name && !isAnyTempNamespace(lfirst_oid(lc)))
			appendStringInfo(&path, ", %s", quote_identifier(name));
	}
	appendStringInfoString(&path, ", pg_temp");
	return path.data;
}

/* Names and values in turn. */
List *
page_settings_capture(void)
{
	List *captured = list_make2("search_path", lasting_search_path());

	for (int i = 0; i < (int) lengthof(captured_settings); i++)
	{
		captured = lappend(captured, pstrdup(captured_settings[i]));
		captured = lappend(captured, pstrdup(GetConfigOption(captured_settings[i], false, false)));
	}
	return captured;
}

int
page_settings_adopt(List *captured)
{
	int level = NewGUCNestLevel();

	for (int i = 0; i + 1 < list_length(captured); i += 2)
	{
		const char *name = list_nth(captured, i);
		const char *value = list_nth(captured, i + 1);

		/* Some are slow to set, and most connections agree. */
		if (strcmp(GetConfigOption(name, false, true), value) != 0)
			set(name, value);
	}

	/* These would misread what PostgreSQL itself has written. */
	set("array_nulls", "on");
	set("transform_null_equals", "off");
	return level;
}

/* For text that reads back as the same values and objects. */
int
page_settings_write_exactly(void)
{
	int level = NewGUCNestLevel();

	set("search_path", "pg_catalog, pg_temp");
	set("DateStyle", "ISO");
	set("IntervalStyle", "postgres");
	set("extra_float_digits", "3");
	return level;
}

int
page_settings_avoid_sorts(void)
{
	int level = NewGUCNestLevel();

	set("enable_sort", "off");

	/* The penalty for a sort that cannot be avoided would set it off. */
	set("jit", "off");
	return level;
}

void
page_settings_restore(int level)
{
	AtEOXact_GUC(true, level);
}
