/*
 * naming.c
 *		Local names for remote tables and columns.
 */
#include "postgres.h"

#include "catalog/heap.h"
#include "mb/pg_wchar.h"
#include "utils/hsearch.h"

#include "src/catalog/phoenix_table.h"
#include "src/commands/naming.h"
#include "src/encode/layout.h"

/* The name with "_2" or the like if "number" is above 1, cut to fit an identifier. */
static char *
numbered(const char *name, int number)
{
	const char *suffix = number > 1 ? psprintf("_%d", number) : "";
	int room = NAMEDATALEN - 1 - (int) strlen(suffix);

	return psprintf("%.*s%s", pg_mbcliplen(name, (int) strlen(name), room), name, suffix);
}

static bool
claim(HTAB *taken, const char *name, bool for_column)
{
	bool found;

	hash_search(taken, name, HASH_ENTER, &found);
	return !found && !(for_column && SystemAttributeByName(name));
}

/* One for each remote name.  A name that is free goes to the first who wants it unchanged. */
List *
distinct_local_names(List *remote_names, bool for_columns)
{
	HASHCTL control = {
		.keysize = NAMEDATALEN, .entrysize = NAMEDATALEN, .hcxt = CurrentMemoryContext};
	HTAB *taken = hash_create("phx_fdw names", list_length(remote_names), &control,
							  HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	List *names = NIL;
	ListCell *remote;
	ListCell *local;

	foreach(remote, remote_names)
	{
		char *name = layout_local_name(lfirst(remote));

		names = lappend(
			names, strlen(name) < NAMEDATALEN && claim(taken, name, for_columns) ? name : NULL);
	}
	forboth(remote, remote_names, local, names)
	{
		for (int number = 1; lfirst(local) == NULL; number++)
		{
			char *name = numbered(layout_local_name(lfirst(remote)), number);

			if (claim(taken, name, for_columns))
				lfirst(local) = name;
		}
	}
	hash_destroy(taken);
	return names;
}

/* The name as it stands, or with a number if that is among the strings. */
char *
free_local_name(const char *wanted, List *taken)
{
	for (int number = 1;; number++)
	{
		char *name = numbered(wanted, number);
		bool is_free = true;
		ListCell *lc;

		foreach(lc, taken)
			is_free = is_free && strcmp(lfirst(lc), name) != 0;
		if (is_free)
			return name;
	}
}

/* The same pointer if the name is not in double quotes. */
const char *
unquoted_index_name(const char *name)
{
	size_t length = strlen(name);

	return length > 2 && name[0] == '"' && name[length - 1] == '"' ? pnstrdup(name + 1, length - 2)
																   : name;
}

/* How Phoenix may spell the name that a function is given.  Double quotes make it exact. */
List *
index_name_spellings(const char *name)
{
	const char *bare = unquoted_index_name(name);

	return bare == name ? default_spellings(name) : list_make1((char *) bare);
}
