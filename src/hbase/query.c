/*
 * query.c
 *		Building an HBaseQuery.  Names and values are not copied.
 */
#include "postgres.h"

#include "src/hbase/query.h"

/* Returns the family's entry, which is new only if the query had none. */
QueryFamily *
query_add_family(HBaseQuery *query, Bytes name)
{
	QueryFamily *family;
	ListCell *lc;

	foreach(lc, query->families)
	{
		family = lfirst(lc);
		if (bytes_equal(family->name, name))
			return family;
	}
	family = palloc0(sizeof(QueryFamily));
	family->name = name;
	query->families = lappend(query->families, family);
	return family;
}

void
query_add_cell(HBaseQuery *query, Bytes family_name, Bytes qualifier)
{
	QueryFamily *family = query_add_family(query, family_name);
	Bytes *entry;
	ListCell *lc;

	foreach(lc, family->qualifiers)
	{
		if (bytes_equal(*(Bytes *) lfirst(lc), qualifier))
			return;
	}
	entry = palloc(sizeof(Bytes));
	*entry = qualifier;
	family->qualifiers = lappend(family->qualifiers, entry);
}

/* Keeps every row without the filter for that, which would hide cells from others. */
void
query_read_families_whole(HBaseQuery *query)
{
	ListCell *lc;

	foreach(lc, query->keep_every_row ? query->families : NIL)
		((QueryFamily *) lfirst(lc))->whole = true;
	query->keep_every_row = false;
}

QueryAttribute *
make_attribute(const char *name, Bytes value)
{
	QueryAttribute *attribute = palloc(sizeof(QueryAttribute));

	attribute->name = name;
	attribute->value = value;
	return attribute;
}

void
query_add_attribute(HBaseQuery *query, const char *name, Bytes value)
{
	query->attributes = lappend(query->attributes, make_attribute(name, value));
}
