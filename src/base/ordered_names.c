/*
 * ordered_names.c
 *		Parsing lists of column names, each with its direction.
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "src/base/bytes.h"
#include "src/base/ordered_names.h"

/* Reads an SQL identifier and the spaces around it.  NULL if there is none. */
static char *
take_identifier(const char **at)
{
	const char *text = *at + strspn(*at, SPACES);
	int length = (int) strcspn(text, ",\"" SPACES);
	StringInfoData name;

	initStringInfo(&name);
	appendStringInfoString(&name, downcase_truncate_identifier(text, length, false));
	text += length;
	while (length == 0 && *text == '"')
	{
		const char *end = strchr(text + 1, '"');

		if (end == NULL)
			return NULL;
		appendBinaryStringInfo(&name, text + 1, (int) (end - text) - (end[1] != '"'));
		text = end + 1;
	}
	*at = text + strspn(text, SPACES);
	return name.len > 0 ? name.data : NULL;
}

/* A list of OrderedName, empty if the text is NULL or no such list. */
List *
ordered_names_of_text(const char *text)
{
	const char *at = text;
	List *names = NIL;

	while (at != NULL)
	{
		OrderedName *entry = palloc(sizeof(OrderedName));
		const char *order;

		entry->name = take_identifier(&at);
		order = take_identifier(&at);
		entry->descending = order && strcmp(order, "desc") == 0;
		if (entry->name == NULL || (order && !entry->descending && strcmp(order, "asc") != 0) ||
			(*at != ',' && *at != '\0'))
			return NIL;
		names = lappend(names, entry);
		at = *at == ',' && at[1 + strspn(at + 1, SPACES)] != '\0' ? at + 1 : NULL;
	}
	return names;
}
