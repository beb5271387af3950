/*
 * attributes.c
 *		The attributes by which a scan speaks to Phoenix's coprocessors.
 */
#include "postgres.h"

#include "src/phoenix/attributes.h"

/* Without this, the catalog logs a warning for each scan, and answers in an old form. */
void
phoenix_state_version(HBaseQuery *query)
{
	static const uint8 version[] = {0, 5, 2, 0};

	query_add_attribute(query, "_ClientVersion", bytes_make(version, sizeof(version)));
}

/*
 * Phoenix switches HBase's TTL off, and hides expired rows only from scans that name the empty
 * cell and select it.
 */
void
phoenix_hide_expired(HBaseQuery *query, const Layout *layout)
{
	query_add_attribute(query, "_NonAggregateQuery", bytes_of_string("\x01"));
	query_add_attribute(query, "_EmptyCFName", layout->empty_family);
	query_add_attribute(query, "_EmptyCQName", layout->empty_qualifier);
	query_add_cell(query, layout->empty_family, layout->empty_qualifier);
	query->scans_only = true;
}

/* Has a Put leave an existing row alone, as ON DUPLICATE KEY IGNORE does. */
QueryAttribute *
phoenix_ignore_duplicates(void)
{
	return make_attribute("_ATOMIC_OP_ATTRIB", bytes_of_string("\x01"));
}

/* The server's answer to such a Put when the row exists: the INTEGER 0. */
Bytes
phoenix_duplicate_answer(void)
{
	return bytes_make("\x80\0\0\0", 4);
}
