/*
 * layout.c
 *		The names in a layout.  Builds without the server.
 */
#include "postgres.h"

#include "src/encode/layout.h"

/*
 * The column with exactly this name, or NULL.  With no family given, any will do, and *ambiguous
 * says whether several have the name.
 */
const LayoutColumn *
layout_find_column(const Layout *layout, const char *family_name, const char *name, bool *ambiguous)
{
	const LayoutColumn *found = NULL;

	*ambiguous = false;
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const LayoutColumn *column = &layout->columns[i];

		if (strcmp(column->name, name) != 0)
			continue;
		if (family_name && (column_is_key(column) || strcmp(column->family_name, family_name) != 0))
			continue;

		/* A key column has no family to tell it by, so the bare name is its own. */
		if (column_is_key(column))
		{
			*ambiguous = false;
			return column;
		}
		*ambiguous = found != NULL;
		found = column;
	}
	return found;
}

/* A name as PostgreSQL would have it: in lower case, if Phoenix's is all in upper case. */
char *
layout_local_name(const char *name)
{
	char *local = pstrdup(name);
	bool has_lower = strpbrk(name, "abcdefghijklmnopqrstuvwxyz") != NULL;

	for (char *c = local; *c && !has_lower; c++)
		*c = (char) pg_ascii_tolower((unsigned char) *c);
	return local;
}
