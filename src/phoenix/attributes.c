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
	static const uint8 version[] = {0, PHOENIX_CLIENT_VERSION >> 16,
									(PHOENIX_CLIENT_VERSION >> 8) & 0xFF, 0};

	query_add_attribute(query, "_ClientVersion", bytes_make(version, sizeof(version)));
}

/*
 * Phoenix switches HBase's TTL off, and hides expired rows only from scans that wake a coprocessor,
 * name the empty cell and select it.
 */
void
phoenix_name_empty_cell(HBaseQuery *query, const Layout *layout)
{
	query->scans_only = true;
	query_read_families_whole(query);
	if (!layout_has_empty_cell(layout))
		return;
	query_add_attribute(query, "_EmptyCFName", layout->empty_family);
	query_add_attribute(query, "_EmptyCQName", layout->empty_qualifier);
}

void
phoenix_hide_expired(HBaseQuery *query, const Layout *layout)
{
	query_add_attribute(query, "_NonAggregateQuery", bytes_of_string("\x01"));
	phoenix_name_empty_cell(query, layout);
}

/*
 * Under a coprocessor, HBase cannot end a call until it has a row to send.  With this, Phoenix
 * makes one up whenever about this long has gone by without.
 */
void
phoenix_limit_silence(HBaseQuery *query, int milliseconds)
{
	StringInfoData value;

	initStringInfo(&value);
	append_big_endian(&value, milliseconds, sizeof(int64));
	query_add_attribute(query, "_ServerPageSizeMs", bytes_of_buffer(&value));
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
