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
	ListCell *lc;

	foreach(lc, family->qualifiers)
	{
		if (bytes_equal(*(Bytes *) lfirst(lc), qualifier))
			return;
	}
	family->qualifiers = lappend(family->qualifiers, bytes_boxed(qualifier));
}

void
query_add_prefix(HBaseQuery *query, Bytes family_name, Bytes prefix)
{
	QueryFamily *family = query_add_family(query, family_name);

	family->prefixes = lappend(family->prefixes, bytes_boxed(prefix));
}

/* Those that a request names; NIL stands for all. */
List *
query_scanned_families(const HBaseQuery *query)
{
	return query->in_any_family ? NIL : query->families;
}

/* Whether a request names none of the family's qualifiers. */
bool
query_reads_whole(const HBaseQuery *query, const QueryFamily *family)
{
	return family->whole || family->prefixes != NIL || query->keep_every_row;
}

/* Left to itself, the server takes such a scan for a long one, and streams. */
bool
query_skips_about(const HBaseQuery *query, const KeyRanges *ranges)
{
	return ranges->count > 1 || query->filter_seeks || query->reversed || query->wanted_rows > 0;
}

/* Our Gets ask for the newest cells, and bring each row in one piece. */
bool
query_suits_gets(const HBaseQuery *query)
{
	return !query->scans_only && !query->reversed && !query->in_pieces &&
		   query->qualifiers.count == 0 && query->start_time == 0 && query->stop_time == 0 &&
		   query->max_versions == 0;
}

/* Whether a flush may have one family of a row sent ahead of the others. */
bool
query_may_split_rows(const HBaseQuery *query)
{
	return query->fears_flushes && !query->reversed &&
		   list_length(query_scanned_families(query)) != 1;
}

/*
 * Whether the last row of a reply must wait for the next, which alone can show that it came early.
 * Under a filter the next may be far off, so a row is trusted there if it has several families.
 */
bool
query_doubts_last_row(const HBaseQuery *query, const Row *row)
{
	return query_may_split_rows(query) &&
		   (query->cell_test == NULL ||
			bytes_equal(row->cells[0].family, row->cells[row->ncells - 1].family));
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

/* Leaves out what was there only to keep rows that lack the named cells. */
void
query_read_only_named(HBaseQuery *query, bool whole_families_stay)
{
	ListCell *lc;

	foreach(lc, query->families)
	{
		QueryFamily *family = lfirst(lc);

		family->whole = family->whole && whole_families_stay;
		if (family->qualifiers == NIL && family->prefixes == NIL)
			query->families = foreach_delete_current(query->families, lc);
	}
}

/*
 * It passes the empty qualifier too.  A seek from such a cell would miss the family's delete
 * markers, which are stored behind it, and bring deleted cells back.
 */
void
query_limit_qualifiers(HBaseQuery *query, KeyRange range)
{
	query->qualifiers = *key_ranges_of((KeyRange){NO_BYTES, ABOVE_NULL});
	key_ranges_add(&query->qualifiers, range.start, range.stop);
	key_ranges_normalize(&query->qualifiers);
}

/* Has a scan send delete markers too, and the cells that they hide.  A flush keeps the markers. */
void
query_read_raw(HBaseQuery *query)
{
	query_add_attribute(query, "_raw_", bytes_of_string("\xFF"));
	query->scans_only = true;
	query->fears_flushes = false;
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
